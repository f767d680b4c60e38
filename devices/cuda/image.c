/* Images: CUDA arrays with their texture and surface objects, and the descriptors that lead kernels
 * to them. An image of a buffer has no array and no surface. In two dimensions it has textures,
 * which read the buffer's memory. */
#include <string.h>

#include "devices/cuda/driver.h"

static nv_enum array_format(const struct image_descriptor *descriptor)
{
    static const nv_enum integers[2][3] = {
        {NV_AD_FORMAT_UNSIGNED_INT8, NV_AD_FORMAT_UNSIGNED_INT16, NV_AD_FORMAT_UNSIGNED_INT32},
        {NV_AD_FORMAT_SIGNED_INT8, NV_AD_FORMAT_SIGNED_INT16, NV_AD_FORMAT_SIGNED_INT32},
    };
    if (descriptor->encoding == IMAGE_HALF)
        return NV_AD_FORMAT_HALF;
    if (descriptor->encoding == IMAGE_FLOAT)
        return NV_AD_FORMAT_FLOAT;
    return integers[descriptor->is_signed][descriptor->channel_bits / 16];
}

static unsigned channel_count(const struct image_descriptor *descriptor)
{
    return 8 * descriptor->pixel_size / descriptor->channel_bits;
}

static nv_result create_array(struct cuda_image *image)
{
    const struct image_layout *layout = &image->layout;
    bool layered = image_is_array(layout->type);
    bool has_rows =
        layout->type != CL_MEM_OBJECT_IMAGE1D && layout->type != CL_MEM_OBJECT_IMAGE1D_ARRAY;
    struct nv_array_desc desc = {
        .width = layout->extent[0],
        .height = has_rows ? layout->extent[1] : 0,
        .depth = layered || layout->type == CL_MEM_OBJECT_IMAGE3D ? layout->extent[2] : 0,
        .format = array_format(&image->descriptor),
        .channels = channel_count(&image->descriptor),
        .flags = NV_ARRAY3D_SURFACE_LDST | (layered ? NV_ARRAY3D_LAYERED : 0),
    };
    return cuda.array_create(&image->array, &desc);
}

static struct nv_texture_desc texture_settings(const struct cuda_image *image,
                                               enum image_texture which)
{
    bool integers = image->descriptor.encoding == IMAGE_INTEGER;
    nv_enum mode = which == TEXTURE_LINEAR_BORDER   ? NV_TR_ADDRESS_MODE_BORDER
                   : which == TEXTURE_LINEAR_REPEAT ? NV_TR_ADDRESS_MODE_WRAP
                                                    : NV_TR_ADDRESS_MODE_CLAMP;
    /* A 1-D array is sampled as one row, along its upper edge. No border may be mixed in there. */
    nv_enum across = image->layout.type == CL_MEM_OBJECT_IMAGE1D ? NV_TR_ADDRESS_MODE_CLAMP : mode;
    return (struct nv_texture_desc){
        .addressing = {mode, across, across},
        .filter = which == TEXTURE_NEAREST ? NV_TR_FILTER_MODE_POINT : NV_TR_FILTER_MODE_LINEAR,
        .flags = (integers ? NV_TRSF_READ_AS_INTEGER : 0) |
                 (which == TEXTURE_LINEAR_REPEAT ? NV_TRSF_NORMALIZED_COORDINATES : 0),
    };
}

static unsigned texture_count(const struct image_descriptor *descriptor)
{
    return descriptor->encoding == IMAGE_INTEGER ? 1 : TEXTURE_COUNT;
}

static struct nv_resource_desc resource_of(const struct cuda_image *image)
{
    if (image->array)
        return (struct nv_resource_desc){.type = NV_RESOURCE_TYPE_ARRAY, .array = image->array};
    return (struct nv_resource_desc){
        .type = NV_RESOURCE_TYPE_PITCH2D,
        .rows = {.address = image->descriptor.pixels,
                 .format = array_format(&image->descriptor),
                 .channels = channel_count(&image->descriptor),
                 .width = image->layout.extent[0],
                 .height = image->layout.extent[1],
                 .pitch = image->layout.row_pitch},
    };
}

static nv_result create_objects(struct cuda_image *image)
{
    struct image_descriptor *descriptor = &image->descriptor;
    struct nv_resource_desc resource = resource_of(image);
    nv_object surface = 0;
    nv_result result = image->array ? cuda.surface_create(&surface, &resource) : NV_SUCCESS;
    descriptor->surface = surface;
    for (unsigned i = 0; !result && i < texture_count(descriptor); i++) {
        struct nv_texture_desc settings = texture_settings(image, i);
        nv_object texture = 0;
        result = cuda.texture_create(&texture, &resource, &settings, NULL);
        descriptor->textures[i] = texture;
    }
    /* read_imagef() on integers is undefined, but an invalid object would ruin the context. */
    for (unsigned i = texture_count(descriptor); i < TEXTURE_COUNT; i++)
        descriptor->textures[i] = descriptor->textures[TEXTURE_NEAREST];
    return result;
}

/* Each stream writes the same bytes ahead of its first launch, so none waits for another. A new
 * stream may have the handle of an old one, but that had finished its work. */
static nv_result upload_descriptor(struct cuda_image *image, nv_stream stream)
{
    for (size_t i = 0; i < COUNT_OF(image->informed); i++)
        if (image->informed[i] == stream)
            return NV_SUCCESS;
    nv_result result =
        cuda.copy_to_device(image->argument, &image->descriptor, sizeof image->descriptor, stream);
    if (!result)
        image->informed[image->informed_count++ % COUNT_OF(image->informed)] = stream;
    return result;
}

static void destroy_objects(struct cuda_image *image)
{
    struct image_descriptor *descriptor = &image->descriptor;
    for (unsigned i = 0; i < texture_count(descriptor); i++)
        if (descriptor->textures[i])
            cuda.texture_destroy(descriptor->textures[i]);
    if (descriptor->surface)
        cuda.surface_destroy(descriptor->surface);
    memset(descriptor->textures, 0, sizeof descriptor->textures);
    descriptor->surface = 0;
}

nv_result cuda_image_init(struct cuda_image *image, const struct image_layout *layout,
                          nv_address pixels)
{
    *image = (struct cuda_image){.layout = *layout, .descriptor = image_describe(layout)};
    pthread_mutex_init(&image->lock, NULL);
    image->descriptor.pixels = pixels;
    return pixels ? NV_SUCCESS : create_array(image);
}

nv_result cuda_image_prepare(struct cuda_image *image)
{
    nv_result result = NV_SUCCESS;
    pthread_mutex_lock(&image->lock);
    if (!image->descriptor.textures[0] && image->layout.type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        result = create_objects(image);
    if (result)
        destroy_objects(image);
    pthread_mutex_unlock(&image->lock);
    return result;
}

nv_result cuda_image_upload(struct cuda_image *image, nv_stream stream, uint64_t *address)
{
    nv_result result = NV_SUCCESS;
    pthread_mutex_lock(&image->lock);
    if (!image->argument)
        result = cuda.mem_alloc(&image->argument, sizeof image->descriptor);
    if (!result)
        result = upload_descriptor(image, stream);
    *address = image->argument;
    pthread_mutex_unlock(&image->lock);
    return result;
}

nv_result cuda_image_finish(struct cuda_image *image)
{
    destroy_objects(image);
    nv_result result = image->argument ? cuda.mem_free(image->argument) : NV_SUCCESS;
    if (image->array)
        cuda.array_destroy(image->array);
    pthread_mutex_destroy(&image->lock);
    return result;
}

struct nv_copy_end cuda_image_place(const struct cuda_image *image, size_t offset)
{
    size_t in_slice = offset % image->layout.slice_pitch;
    return (struct nv_copy_end){
        .type = NV_MEMORYTYPE_ARRAY,
        .array = image->array,
        .x = in_slice % image->layout.row_pitch,
        .y = in_slice / image->layout.row_pitch,
        .z = offset / image->layout.slice_pitch,
    };
}
