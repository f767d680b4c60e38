/* Creating images, and queries about them. */
#include "icd/image.h"

#include <string.h>

#include "icd/pixel.h"
#include "icd/query.h"

static bool is_image_type(cl_mem_object_type type)
{
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

static bool has_rows(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE3D;
}

static bool has_format(const struct device *device, const cl_image_format *format)
{
    for (size_t i = 0; i < device->info.images.format_count; i++)
        if (memcmp(&device->info.images.formats[i], format, sizeof *format) == 0)
            return true;
    return false;
}

cl_int check_image_support(cl_context context)
{
    for (unsigned slot = 0; slot < context->backend_count; slot++)
        if (context->backends[slot]->info.images.format_count)
            return CL_SUCCESS;
    return reject(CL_INVALID_OPERATION, "no device of the context has images");
}

cl_int check_image_on(const struct device *device, const struct image_layout *image)
{
    const struct image_limits *limits = &device->info.images;
    size_t most[3] = {limits->size_2d[0], limits->size_2d[1], limits->layers};
    if (image->type == CL_MEM_OBJECT_IMAGE3D)
        memcpy(most, limits->size_3d, sizeof most);
    if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        most[0] = limits->buffer_pixels;
    if (!limits->format_count)
        return reject(CL_INVALID_OPERATION, "%s has no images", device->info.name);
    for (unsigned d = 0; d < 3; d++)
        if (image->extent[d] > most[d])
            return reject(CL_INVALID_IMAGE_SIZE, "size %zu is more than %zu", image->extent[d],
                          most[d]);
    if (!has_format(device, &image->format))
        return reject(CL_IMAGE_FORMAT_NOT_SUPPORTED, "%s lacks this format", device->info.name);
    return CL_SUCCESS;
}

/* Fills in all but the pitches. */
static cl_int read_shape(const cl_image_format *format, const cl_image_desc *desc,
                         struct image_layout *image)
{
    if (!format || !pixel_size(format))
        return reject(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is NULL or not valid");
    if (!desc || !is_image_type(desc->image_type) || desc->num_mip_levels || desc->num_samples)
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is NULL, or of no known type");
    cl_mem_object_type type = desc->image_type;
    *image =
        (struct image_layout){type, *format, pixel_size(format), {desc->image_width, 1, 1}, 0, 0};
    if (has_rows(type))
        image->extent[1] = desc->image_height;
    if (image_has_slices(type))
        image->extent[2] = image_is_array(type) ? desc->image_array_size : desc->image_depth;
    if (!image->extent[0] || !image->extent[1] || !image->extent[2])
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "the image is empty");
    return CL_SUCCESS;
}

static cl_int check_fits_somewhere(cl_context context, const struct image_layout *image)
{
    cl_int err = CL_INVALID_OPERATION;
    for (unsigned slot = 0; err && slot < context->backend_count; slot++)
        if (context->backends[slot]->info.images.format_count)
            err = check_image_on(context->backends[slot], image);
    return err;
}

/* The image's sizes are within a device's limits, so only the pitches can overflow. */
static cl_int read_pitches(const cl_image_desc *desc, const struct image_layout *image,
                           struct copy_end *host)
{
    size_t row = image->extent[0] * image->pixel_size, slice = 0, whole = 0;
    size_t given_slice = image_has_slices(image->type) ? desc->image_slice_pitch : 0;
    bool has_memory = host->host || desc->buffer;
    if (!has_memory && (desc->image_row_pitch || given_slice))
        return reject(CL_INVALID_IMAGE_DESCRIPTOR,
                      "pitches are given without host_ptr or a buffer");
    host->row_pitch = desc->image_row_pitch ? desc->image_row_pitch : row;
    if (host->row_pitch < row || host->row_pitch % image->pixel_size ||
        !size_add_product(&slice, host->row_pitch, image->extent[1]))
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "row pitch %zu does not suit the image",
                      host->row_pitch);
    host->slice_pitch = given_slice ? given_slice : slice;
    if (host->slice_pitch < slice || host->slice_pitch % host->row_pitch ||
        !size_add_product(&whole, host->slice_pitch, image->extent[2]))
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "slice pitch %zu does not suit the image",
                      host->slice_pitch);
    return CL_SUCCESS;
}

static cl_int check_alignment(const struct device *device, const struct image_layout *image,
                              size_t origin)
{
    const struct image_limits *limits = &device->info.images;
    if (image->type == CL_MEM_OBJECT_IMAGE2D &&
        (image->row_pitch % limits->pitch_alignment || origin % limits->base_alignment))
        return reject(
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "on %s, a 2-D image of a buffer needs a row pitch that is a multiple of %u bytes, "
            "and an origin that is a multiple of %u",
            device->info.name, limits->pitch_alignment, limits->base_alignment);
    if (origin % image->pixel_size)
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "the sub-buffer's origin is within a pixel");
    return CL_SUCCESS;
}

static cl_int read_buffer(cl_context context, const cl_image_desc *desc, struct mem_spec *spec)
{
    if (desc->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER && !desc->buffer)
        return CL_SUCCESS;
    if (desc->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER &&
        desc->image_type != CL_MEM_OBJECT_IMAGE2D)
        return reject(CL_INVALID_IMAGE_DESCRIPTOR,
                      "this type of image cannot be made from a buffer");
    if (!is_object(desc->buffer, OBJECT_MEM) || !mem_is_buffer(desc->buffer) ||
        desc->buffer->context != context)
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor needs a buffer of this context");
    if (spec->size > desc->buffer->size)
        return reject(CL_INVALID_IMAGE_SIZE, "the image is larger than its buffer");
    for (unsigned slot = 0; slot < context->backend_count; slot++)
        TRY(check_alignment(context->backends[slot], spec->image, desc->buffer->origin));
    spec->parent = desc->buffer;
    return inherit_mem_flags(desc->buffer, &spec->flags);
}

static cl_int create_image(cl_context context, struct mem_spec spec, const cl_image_format *format,
                           const cl_image_desc *desc, cl_mem *out)
{
    struct image_layout image;
    TRY(check_object(context, OBJECT_CONTEXT));
    TRY(check_image_support(context));
    if (spec.properties && spec.properties[0])
        return reject(CL_INVALID_PROPERTY, "there are no image properties");
    TRY(check_mem_flags(spec.flags, spec.host.host));
    TRY(read_shape(format, desc, &image));
    TRY(check_fits_somewhere(context, &image));
    TRY(read_pitches(desc, &image, &spec.host));

    bool in_place =
        spec.flags & CL_MEM_USE_HOST_PTR || (desc->buffer && image.type == CL_MEM_OBJECT_IMAGE2D);
    image.row_pitch = in_place ? spec.host.row_pitch : image.extent[0] * image.pixel_size;
    image.slice_pitch = in_place ? spec.host.slice_pitch : image.row_pitch * image.extent[1];
    spec.size = image.slice_pitch * image.extent[2];
    spec.image = &image;
    TRY(read_buffer(context, desc, &spec));
    if (!spec.flags)
        spec.flags = CL_MEM_READ_WRITE;
    return mem_create(context, &spec, out);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *format,
                                   const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
    cl_mem image = NULL;
    struct mem_spec spec = {.flags = flags, .properties = properties, .host.host = host_ptr};
    cl_int err = create_image(context, spec, format, desc, &image);
    return created(image, err, errcode_ret);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
    return clCreateImageWithProperties(context, NULL, flags, format, desc, host_ptr, errcode_ret);
}

/* The functions of OpenCL 1.1 take no descriptor, so they report a bad one as a bad size. */
static cl_mem create_old_image(cl_context context, cl_mem_flags flags,
                               const cl_image_format *format, const cl_image_desc *desc,
                               void *host_ptr, cl_int *errcode_ret)
{
    cl_int err;
    cl_mem image = clCreateImage(context, flags, format, desc, host_ptr, &err);
    return result(image, err == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : err,
                  errcode_ret);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t row_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                          .image_width = width,
                          .image_height = height,
                          .image_row_pitch = row_pitch};
    return create_old_image(context, flags, format, &desc, host_ptr, errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void *host_ptr, cl_int *errcode_ret)
{
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE3D,
                          .image_width = width,
                          .image_height = height,
                          .image_depth = depth > 1 ? depth : 0,
                          .image_row_pitch = row_pitch,
                          .image_slice_pitch = slice_pitch};
    return create_old_image(context, flags, format, &desc, host_ptr, errcode_ret);
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint capacity, cl_image_format *formats, cl_uint *count_ret)
{
    TRY(check_object(context, OBJECT_CONTEXT));
    TRY(check_mem_flags(flags & ~(cl_mem_flags)(CL_MEM_KERNEL_READ_AND_WRITE | CL_MEM_USE_HOST_PTR |
                                                CL_MEM_COPY_HOST_PTR),
                        NULL));
    if (!is_image_type(type) || (formats && !capacity))
        return reject(CL_INVALID_VALUE, "%#x is no image type, or there is no room for formats",
                      type);

    cl_uint count = 0;
    for (unsigned slot = 0; slot < context->backend_count; slot++) {
        const struct image_limits *limits = &context->backends[slot]->info.images;
        for (size_t i = 0; i < limits->format_count; i++) {
            unsigned first = 0;
            while (!has_format(context->backends[first], &limits->formats[i]))
                first++;
            if (first == slot && formats && count < capacity)
                formats[count] = limits->formats[i];
            count += first == slot;
        }
    }
    if (count_ret)
        *count_ret = count;
    return CL_SUCCESS;
}

cl_int clGetImageInfo(cl_mem mem, cl_image_info name, size_t capacity, void *value,
                      size_t *size_ret)
{
    struct query query = {capacity, value, size_ret};
    TRY(check_object(mem, OBJECT_MEM));
    if (mem_is_buffer(mem))
        return reject(CL_INVALID_MEM_OBJECT, "it is a buffer, not an image");
    const struct image_layout *image = &mem->image;
    switch (name) {
    case CL_IMAGE_FORMAT:
        return answer(query, &image->format, sizeof image->format);
    case CL_IMAGE_ELEMENT_SIZE:
        return ANSWER(size_t, image->pixel_size);
    case CL_IMAGE_ROW_PITCH:
        return ANSWER(size_t, image->row_pitch);
    case CL_IMAGE_SLICE_PITCH:
        return ANSWER(size_t, image_has_slices(image->type) ? image->slice_pitch : 0);
    case CL_IMAGE_WIDTH:
        return ANSWER(size_t, image->extent[0]);
    case CL_IMAGE_HEIGHT:
        return ANSWER(size_t, has_rows(image->type) ? image->extent[1] : 0);
    case CL_IMAGE_DEPTH:
        return ANSWER(size_t, image->type == CL_MEM_OBJECT_IMAGE3D ? image->extent[2] : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return ANSWER(size_t, image_is_array(image->type) ? image->extent[2] : 0);
    case CL_IMAGE_BUFFER:
        return ANSWER(cl_mem, mem->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return ANSWER(cl_uint, 0);
    default:
        return UNKNOWN_QUERY(name);
    }
}
