/* The image functions of OpenCL C. An image is a pointer to its descriptor and a sampler is its
 * bits, so a constant sampler folds away, and no pass has to match samplers with images.
 *
 * Built three times. With TEXTURES, NVIDIA's texture units fetch, convert and filter, except from
 * read-write images and 1-D images of buffers. Without, all images are ordinary memory, and PAIRS
 * is for CPUs. Addressing is done here in all, which makes it exact and lets four texture objects serve all samplers.
 *
 * Where the result is undefined, nothing outside the image is touched: reads clamp to the edge, and
 * writes are dropped. Only built-in functions that the passes turn into instructions are used.
 *
 * A place has x, y and z, and the layer of either kind of array is z. What a type lacks is 0. */
#include "image_pixels.h"
#include "vectors.h"
#ifdef TEXTURES
#include "image_textures.h"
#endif

#define SAMPLERLESS (CLK_ADDRESS_NONE | CLK_FILTER_NEAREST)

HELPER uint addressing_of(uint sampler)
{
    return sampler & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_MIRRORED_REPEAT);
}

HELPER int4 extent_of(descriptor image, struct image_shape shape)
{
    return (int4)(image->extent[0], shape.dims > 1 ? image->extent[1] : 1,
                  shape.dims > 2 || shape.layered ? image->extent[2] : 1, 1);
}

HELPER int4 clamp_to_edge(descriptor image, struct image_shape shape, int4 at)
{
    int4 last = extent_of(image, shape) - 1;
    /* One by one, the reads of a window share the coordinates of their rows and columns. */
    return (int4)(clamp(at.x, 0, last.x), clamp(at.y, 0, last.y), clamp(at.z, 0, last.z), 0);
}

/* ---- Reading ---- */

/* The channels of a pixel that exists. */
HELPER uint4 fetch(descriptor image, struct image_shape shape, enum component component, int4 at)
{
#ifdef TEXTURES
    if (!shape.is_buffer && !shape.is_read_write)
        return texture_fetch(image, shape, at);
    if (!shape.is_buffer)
        return decode(image, component, has_surface(image, shape) ? surface_load(image, shape, at)
                                                                  : load_pixel(image, at));
#endif
    return read_pixel(image, component, at);
}

/* Returns the channels at `at`, given those at `inside`, the nearest place in the image. Channels of
 * 0 make the border colour of every channel order. */
HELPER uint4 or_border(struct image_shape shape, uint sampler, int4 at, int4 inside, uint4 channels)
{
    int4 moved = inside ^ at;
    bool outside = moved.x | (shape.dims > 1 ? moved.y : 0) | (shape.dims > 2 ? moved.z : 0);
    return outside && addressing_of(sampler) == CLK_ADDRESS_CLAMP ? (uint4)0 : channels;
}

HELPER uint4 fetch_anywhere(descriptor image, struct image_shape shape, enum component component,
                            uint sampler, int4 at)
{
    int4 inside = clamp_to_edge(image, shape, at);
    return or_border(shape, sampler, at, inside, fetch(image, shape, component, inside));
}

HELPER uint4 read_at(descriptor image, struct image_shape shape, enum component component, uint sampler,
                     int4 at)
{
    return colour_of(image, component, fetch_anywhere(image, shape, component, sampler, at));
}

/* Brings repeating coordinates into [0, 1]. */
HELPER float4 fold(uint sampler, float4 at)
{
    if (addressing_of(sampler) == CLK_ADDRESS_REPEAT)
        return at - floor(at);
    if (addressing_of(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        return fabs(at - 2 * rint(0.5f * at));
    return at;
}

HELPER float4 in_pixels(descriptor image, struct image_shape shape, uint sampler, float4 at)
{
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? at * convert_float4(extent_of(image, shape)) : at;
}

/* For places that are at most one period away. */
HELPER int4 wrap(descriptor image, struct image_shape shape, uint sampler, int4 at)
{
    int4 extent = extent_of(image, shape);
    if (addressing_of(sampler) != CLK_ADDRESS_REPEAT)
        return at;
    return at < 0 ? at + extent : at >= extent ? at - extent : at;
}

HELPER int4 in_layer(struct image_shape shape, int4 at, int layer)
{
    return (int4)(at.x, shape.dims > 1 ? at.y : 0, shape.dims > 2 ? at.z : layer, 0);
}

#ifdef TEXTURES

HELPER uint4 filter(descriptor image, struct image_shape shape, uint sampler, float4 at, int layer)
{
    if (addressing_of(sampler) == CLK_ADDRESS_REPEAT)
        return texture_filter(image->textures[TEXTURE_LINEAR_REPEAT], shape, at, layer);
    enum image_texture texture =
        addressing_of(sampler) == CLK_ADDRESS_CLAMP ? TEXTURE_LINEAR_BORDER : TEXTURE_LINEAR_EDGE;
    return texture_filter(image->textures[texture], shape, in_pixels(image, shape, sampler, at),
                          layer);
}

#else

/* A CPU's vectors load from one place at a time. Two small pixels cost them no more than one, if
 * the two are known to be neighbours. */
HELPER bool loads_pairs(descriptor image, uint sampler)
{
#ifdef PAIRS
    return image->swizzle & IMAGE_IN_PAIRS && addressing_of(sampler) != CLK_ADDRESS_REPEAT;
#else
    return false;
#endif
}

/* Fetches two places that differ only in x, by at most 1 unless they have wrapped. */
HELPER void fetch_two(descriptor image, struct image_shape shape, uint sampler, int4 first,
                      int4 second, float4 channels[2])
{
    int4 a = clamp_to_edge(image, shape, first), b = clamp_to_edge(image, shape, second);
    int4 left = a, right = b;
    if (loads_pairs(image, sampler)) {
        left.x = min(a.x, image->extent[0] - 2);
        right.x = left.x + 1;
    }
    uint4 of_left = fetch(image, shape, REAL, left), of_right = fetch(image, shape, REAL, right);
    channels[0] = as_float4(or_border(shape, sampler, first, a, a.x == left.x ? of_left : of_right));
    channels[1] = as_float4(or_border(shape, sampler, second, b, b.x == right.x ? of_right : of_left));
}

HELPER uint4 filter(descriptor image, struct image_shape shape, uint sampler, float4 at, int layer)
{
    float4 centred = in_pixels(image, shape, sampler, at) - 0.5f, below = floor(centred);
    float4 upper_share = centred - below, sum = 0;

    /* Further out, both neighbours are outside the image all the same. */
    float4 extent = convert_float4(extent_of(image, shape));
    below = below > -2 ? below : -2;
    int4 start = convert_int4(below < extent ? below : extent);
    int4 lower = wrap(image, shape, sampler, start), upper = wrap(image, shape, sampler, start + 1);
    for (int row = 0; row < 1 << (shape.dims - 1); row++) {
        int4 is_upper = (row & (int4)(0, 1, 2, 0)) != 0;
        int4 first = in_layer(shape, is_upper ? upper : lower, layer);
        float4 share = is_upper ? upper_share : 1 - upper_share, channels[2];
        float of_y = shape.dims > 1 ? share.y : 1, of_z = shape.dims > 2 ? share.z : 1;
        fetch_two(image, shape, sampler, first, (int4)(upper.x, first.yzw), channels);
        sum += share.x * of_y * of_z * channels[0];
        sum += upper_share.x * of_y * of_z * channels[1];
    }
    return as_uint4(sum);
}

#endif

HELPER uint4 sample(descriptor image, struct image_shape shape, enum component component, uint sampler,
                    float4 at)
{
    int layer = shape.layered ? clamp(convert_int_sat_rte(at.z), 0, image->extent[2] - 1) : 0;
    at = fold(sampler, at);
    if (component == REAL && sampler & CLK_FILTER_LINEAR)
        return colour_of(image, REAL, filter(image, shape, sampler, at, layer));
    int4 nearest = convert_int4_sat_rtn(in_pixels(image, shape, sampler, at));
    return read_at(image, shape, component, sampler,
                   in_layer(shape, wrap(image, shape, sampler, nearest), layer));
}

/* ---- Writing ---- */

HELPER void write_at(descriptor image, struct image_shape shape, enum component component, int4 at,
                     uint4 colour)
{
    int4 moved = clamp_to_edge(image, shape, at) ^ at;
    if (moved.x | moved.y | moved.z)
        return;
    uint4 channels = channels_of(image, colour);
#ifdef TEXTURES
    if (!shape.is_buffer) {
        uint4 words = encode(image, component, channels);
        if (has_surface(image, shape))
            surface_store(image, shape, at, words);
        else
            store_pixel(image, at, words);
        return;
    }
#endif
    write_pixel(image, component, at, channels);
}

HELPER struct image_shape as_read_write(struct image_shape shape)
{
    shape.is_read_write = true;
    return shape;
}

/* ---- The functions, for each type of image ---- */

#define DESCRIPTOR __builtin_astype(image, descriptor)
#define SAMPLER ((uint)(ulong) __builtin_astype(sampler, constant void *))

/* `n` is the width of the coordinates, and `place` is made from them. */
#define READ(access, suffix, T, component, type, shape, n, place)                               \
    BUILTIN T read_image##suffix(access type image, int##n at)                                  \
    {                                                                                           \
        return as_##T(read_at(DESCRIPTOR, shape, component, SAMPLERLESS, (int4)place));         \
    }

#define WRITE(access, suffix, T, component, type, shape, n, place)                              \
    BUILTIN void write_image##suffix(access type image, int##n at, T colour)                    \
    {                                                                                           \
        write_at(DESCRIPTOR, shape, component, (int4)place, as_uint4(colour));                  \
    }

#define ACCESSES(suffix, T, component, type, shape, n, place)                                   \
    READ(read_only, suffix, T, component, type, shape, n, place)                                \
    READ(read_write, suffix, T, component, type, as_read_write(shape), n, place)                \
    WRITE(write_only, suffix, T, component, type, shape, n, place)                              \
    WRITE(read_write, suffix, T, component, type, shape, n, place)

#define SAMPLINGS(suffix, T, component, type, shape, n, place)                                  \
    BUILTIN T read_image##suffix(read_only type image, sampler_t sampler, int##n at)            \
    {                                                                                           \
        return as_##T(read_at(DESCRIPTOR, shape, component, SAMPLER, (int4)place));        \
    }                                                                                           \
    BUILTIN T read_image##suffix(read_only type image, sampler_t sampler, float##n at)          \
    {                                                                                           \
        return as_##T(sample(DESCRIPTOR, shape, component, SAMPLER, (float4)place));       \
    }

#define EACH_COMPONENT(X, ...)       \
    X(f, float4, REAL, __VA_ARGS__)  \
    X(i, int4, SIGNED, __VA_ARGS__)  \
    X(ui, uint4, UNSIGNED, __VA_ARGS__)

#define QUERY_OF(access, T, name, type, value)                                                  \
    BUILTIN T get_image_##name(access type image)                                               \
    {                                                                                           \
        return value;                                                                           \
    }

#define QUERY(...)                                                                              \
    QUERY_OF(read_only, __VA_ARGS__)                                                            \
    QUERY_OF(write_only, __VA_ARGS__)                                                           \
    QUERY_OF(read_write, __VA_ARGS__)

#define WIDTH DESCRIPTOR->extent[0]
#define HEIGHT DESCRIPTOR->extent[1]
#define SLICES DESCRIPTOR->extent[2]

#define ANY_IMAGE(type, ...)                                    \
    EACH_COMPONENT(ACCESSES, type, __VA_ARGS__)                 \
    QUERY(int, width, type, WIDTH)                              \
    QUERY(int, channel_order, type, DESCRIPTOR->channel_order)  \
    QUERY(int, channel_data_type, type, DESCRIPTOR->channel_type)

#define SAMPLED_IMAGE(...) \
    ANY_IMAGE(__VA_ARGS__) \
    EACH_COMPONENT(SAMPLINGS, __VA_ARGS__)

ANY_IMAGE(image1d_buffer_t, ((struct image_shape){1, .is_buffer = true}), , (at, 0, 0, 0))

SAMPLED_IMAGE(image1d_t, ((struct image_shape){1}), , (at, 0, 0, 0))

SAMPLED_IMAGE(image1d_array_t, ((struct image_shape){1, .layered = true}), 2, (at.x, 0, at.y, 0))
QUERY(size_t, array_size, image1d_array_t, SLICES)

SAMPLED_IMAGE(image2d_t, ((struct image_shape){2}), 2, (at, 0, 0))
QUERY(int, height, image2d_t, HEIGHT)
QUERY(int2, dim, image2d_t, (int2)(WIDTH, HEIGHT))

SAMPLED_IMAGE(image2d_array_t, ((struct image_shape){2, .layered = true}), 4, (at.xyz, 0))
QUERY(int, height, image2d_array_t, HEIGHT)
QUERY(int2, dim, image2d_array_t, (int2)(WIDTH, HEIGHT))
QUERY(size_t, array_size, image2d_array_t, SLICES)

SAMPLED_IMAGE(image3d_t, ((struct image_shape){3}), 4, (at.xyz, 0))
QUERY(int, height, image3d_t, HEIGHT)
QUERY(int, depth, image3d_t, SLICES)
QUERY(int4, dim, image3d_t, (int4)(WIDTH, HEIGHT, SLICES, 0))
