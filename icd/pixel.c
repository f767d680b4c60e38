#include "icd/pixel.h"

#include <CL/cl_half.h>
#include <math.h>
#include <string.h>

#include "base/bytes.h"

/* Each letter is a channel in memory: which of the colour's components it holds, or x for none. */
static const struct {
    cl_channel_order order;
    const char *channels;
} orders[] = {
    {CL_R, "r"},        {CL_A, "a"},        {CL_INTENSITY, "r"}, {CL_LUMINANCE, "r"},
    {CL_DEPTH, "r"},    {CL_RG, "rg"},      {CL_RA, "ra"},       {CL_Rx, "rx"},
    {CL_RGx, "rgx"},    {CL_RGB, "rgb"},    {CL_RGBx, "rgbx"},   {CL_RGBA, "rgba"},
    {CL_BGRA, "bgra"},  {CL_ARGB, "argb"},  {CL_ABGR, "abgr"},   {CL_sRGB, "rgb"},
    {CL_sRGBx, "rgbx"}, {CL_sRGBA, "rgba"}, {CL_sBGRA, "bgra"},
};

enum encoding {
    UNORM,
    SNORM,
    UNSIGNED,
    SIGNED,
    FLOAT,
    PACKED, /* `size` is that of the pixel */
};

static const struct channel_type {
    cl_channel_type type;
    enum encoding encoding;
    size_t size;
} types[] = {
    {CL_UNORM_INT8, UNORM, 1},        {CL_UNORM_INT16, UNORM, 2},
    {CL_SNORM_INT8, SNORM, 1},        {CL_SNORM_INT16, SNORM, 2},
    {CL_UNSIGNED_INT8, UNSIGNED, 1},  {CL_UNSIGNED_INT16, UNSIGNED, 2},
    {CL_UNSIGNED_INT32, UNSIGNED, 4}, {CL_SIGNED_INT8, SIGNED, 1},
    {CL_SIGNED_INT16, SIGNED, 2},     {CL_SIGNED_INT32, SIGNED, 4},
    {CL_HALF_FLOAT, FLOAT, 2},        {CL_FLOAT, FLOAT, 4},
    {CL_UNORM_SHORT_565, PACKED, 2},  {CL_UNORM_SHORT_555, PACKED, 2},
    {CL_UNORM_INT_101010, PACKED, 4}, {CL_UNORM_INT_101010_2, PACKED, 4},
};

static const char *channels_of(cl_channel_order order)
{
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i].order == order)
            return orders[i].channels;
    return NULL;
}

static const struct channel_type *type_of(cl_channel_type type)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].type == type)
            return &types[i];
    return NULL;
}

size_t pixel_size(const cl_image_format *format)
{
    cl_channel_order order = format->image_channel_order;
    const char *channels = channels_of(order);
    const struct channel_type *type = type_of(format->image_channel_data_type);
    if (!channels || !type)
        return 0;
    if (type->type == CL_UNORM_INT_101010_2)
        return order == CL_RGBA ? type->size : 0;
    if (type->encoding == PACKED || order == CL_RGB || order == CL_RGBx)
        return type->encoding == PACKED && (order == CL_RGB || order == CL_RGBx) ? type->size : 0;
    return strlen(channels) * type->size;
}

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

static uint32_t encode(const struct channel_type *type, uint32_t bits)
{
    const int64_t top = (INT64_C(1) << 8 * type->size) - 1, half = top / 2;
    float real;
    memcpy(&real, &bits, sizeof real);
    switch (type->encoding) {
    case UNORM:
        return (uint32_t)lrintf(fminf(fmaxf(real, 0), 1) * (float)top);
    case SNORM:
        return isnan(real) ? 0
                           : (uint32_t)lrintf(
                                 fminf(fmaxf(real * (float)half, (float)(-half - 1)), (float)half));
    case UNSIGNED:
        return (uint32_t)clamp(bits, 0, top);
    case SIGNED:
        return (uint32_t)clamp((int32_t)bits, -half - 1, half);
    default:
        return type->size == 2 ? cl_half_from_float(real, CL_HALF_RTE) : bits;
    }
}

void pixel_pack(const cl_image_format *format, const void *color, uint8_t pixel[MAX_PIXEL_SIZE])
{
    static const char components[] = "rgba";
    const char *channels = channels_of(format->image_channel_order);
    const struct channel_type *type = type_of(format->image_channel_data_type);
    for (size_t i = 0; channels && type && channels[i]; i++) {
        const char *component = strchr(components, channels[i]);
        uint32_t bits = 0;
        if (component)
            memcpy(&bits, (const uint32_t *)color + (component - components), sizeof bits);
        bits = encode(type, bits);
        memcpy(pixel + i * type->size, &bits, type->size);
    }
}
