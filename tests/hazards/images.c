/* Images that share memory with a buffer argument, and images and samplers that change. */
#include <math.h>

#include "tests/hazards/hazard.h"

static const char image_kernels[] = SOURCE(
    kernel void read_around_store(read_only image1d_buffer_t image, global uint *words) {
        int i = get_global_id(0);
        uint before = read_imageui(image, i).x;
        words[i] = before * 3;
        words[i] = before + 5 * read_imageui(image, i).x;
    }

    kernel void load_around_write(write_only image1d_buffer_t image, const global uint *words,
                                  global uint *out) {
        int i = get_global_id(0);
        uint before = words[i];
        write_imageui(image, i, (uint4)(before * 3));
        out[i] = before + 5 * words[i];
    }

    struct ballast { uint words[980]; };

    kernel void crowded(read_only image1d_buffer_t image, global uint *words, struct ballast b) {
        int i = get_global_id(0);
        words[i] = b.words[979] * read_imageui(image, i).x;
    }

    kernel void look_left(read_only image2d_t image, sampler_t sampler, global uint *out) {
        int i = get_global_id(0);
        out[i] = read_imageui(image, sampler, (int2)(i - 1, 0)).x;
    }

    kernel void blend(read_only image2d_t image, global uint *out) {
        const sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
        int i = get_global_id(0);
        out[i] = rint(read_imagef(image, linear, (float2)(i - 2, 0.5f)).x);
    });

static const cl_image_format one_word = {CL_R, CL_UNSIGNED_INT32};

static cl_mem image_of(cl_mem buffer)
{
    cl_image_desc desc = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = N, .buffer = buffer};
    return CREATE(clCreateImage, context, 0, &one_word, &desc, NULL);
}

/* `image` is made from slot 0. Both kernels give 6 times a word if `words` is another buffer, and
 * 16 times if it is the same. */
static void touch_both(cl_kernel k, cl_mem image, cl_mem words, cl_mem result)
{
    u32 host[N];
    fill(host, N, salt);
    upload(slot(0), host, N);
    SET(k, 0, image);
    set_buffer(k, 1, upload(words, host, N));
    run(k, N, GROUP);
    for (int i = 0; i < N; i++)
        host[i] *= words == slot(0) ? 16 : 6;
    expect(result, host, N);
}

HAZARD(image_is_read_while_its_buffer_is_written)
{
    cl_kernel k = kernel_of(image_kernels, "read_around_store");
    cl_mem image = image_of(slot(0));
    TRAIN(touch_both(k, image, slot(1), slot(1)));
    ONCE(touch_both(k, image, slot(0), slot(0)));
    ASSUMED_FROM_START("read_around_store", "no_alias.1", TRAINED);
}

HAZARD(image_is_written_while_its_buffer_is_read)
{
    cl_kernel k = kernel_of(image_kernels, "load_around_write");
    cl_mem image = image_of(slot(0));
    set_buffer(k, 2, slot(2));
    TRAIN(touch_both(k, image, slot(1), slot(2)));
    ONCE(touch_both(k, image, slot(0), slot(2)));
    ASSUMED_FROM_START("load_around_write", "no_alias.1", TRAINED);
}

/* Where descriptors are passed by value, this one has no room. */
HAZARD(image_is_among_large_arguments)
{
    if (device_number(CL_DEVICE_MAX_PARAMETER_SIZE) < 3968)
        test_skip("the device takes few bytes of arguments");
    cl_kernel k = kernel_of(image_kernels, "crowded");
    u32 ballast[980] = {[979] = 6};
    cl_mem image = image_of(slot(0));
    CL(clSetKernelArg(k, 2, sizeof ballast, ballast));
    TRAIN(touch_both(k, image, slot(1), slot(1)));
    ASSUMED_FROM_START("crowded", "images.0=CL_R,CL_UNSIGNED_INT32", TRAINED);
}

static void look_left(cl_kernel k, cl_channel_type type, size_t width, cl_addressing_mode mode)
{
    u32 pixels[N], want[N];
    fill(pixels, N, salt);
    for (size_t i = 0; i < N; i++) {
        size_t x = i == 0 ? 0 : i > width ? width - 1 : i - 1;
        want[i] = type == CL_UNSIGNED_INT8 ? ((uint8_t *)pixels)[x] : pixels[x];
        if (mode == CL_ADDRESS_CLAMP && x + 1 != i)
            want[i] = 0;
    }
    cl_mem image = CREATE(clCreateImage2D, context, CL_MEM_COPY_HOST_PTR,
                          &(cl_image_format){CL_R, type}, width, 1, 0, pixels);
    cl_sampler sampler = CREATE(clCreateSampler, context, CL_FALSE, mode, CL_FILTER_NEAREST);
    SET(k, 0, image);
    SET(k, 1, sampler);
    set_buffer(k, 2, wiped(0));
    run(k, N, GROUP);
    CL(clReleaseMemObject(image));
    CL(clReleaseSampler(sampler));
    expect(slot(0), want, N);
}

/* The format and the sampler are in the key, and the size is not. From the third
 * combination on, launches share a variant that assumes neither. */
HAZARD(format_size_and_sampler_change)
{
    cl_kernel k = kernel_of(image_kernels, "look_left");
    TRAIN(look_left(k, CL_UNSIGNED_INT32, N, CL_ADDRESS_CLAMP));
    ONCE(look_left(k, CL_UNSIGNED_INT8, N, CL_ADDRESS_CLAMP));
    ONCE(look_left(k, CL_UNSIGNED_INT32, N / 2, CL_ADDRESS_CLAMP));
    ONCE(look_left(k, CL_UNSIGNED_INT32, N, CL_ADDRESS_CLAMP_TO_EDGE));
    ONCE(look_left(k, CL_UNSIGNED_INT8, N, CL_ADDRESS_CLAMP_TO_EDGE));
    ASSUMED_FROM_START("look_left", "no_alias.2", TRAINED + 4);
    ASSUMED("look_left", "images.1=CL_ADDRESS_CLAMP_TO_EDGE,CL_FILTER_NEAREST", 0);
    ASSUMED_FROM_START(
        "look_left", "images.0=CL_R,CL_UNSIGNED_INT32 images.1=CL_ADDRESS_CLAMP,CL_FILTER_NEAREST",
        TRAINED + 1);
}

/* Each work-item reads halfway between two pixels. The words around the image would spoil any sum.
 */
static void blend(cl_kernel k, int width)
{
    float memory[N + 2];
    u32 want[N];
    for (int i = -1; i <= N; i++)
        memory[i + 1] = i >= 0 && i < width ? (float)(4 * i + 6) : NAN;
    for (int i = 0; i < N; i++)
        want[i] = i < 3 ? 6 : i > width + 1 ? 4 * width + 2 : 4 * i - 4;
    cl_mem image = CREATE(clCreateImage2D, context, CL_MEM_USE_HOST_PTR,
                          &(cl_image_format){CL_R, CL_FLOAT}, width, 1, 0, memory + 1);
    SET(k, 0, image);
    set_buffer(k, 1, wiped(0));
    run(k, N, GROUP);
    CL(clReleaseMemObject(image));
    expect(slot(0), want, N);
}

/* A CPU's variant that has the format loads pixels in pairs, and a single column has none. */
HAZARD(filtered_image_narrows_to_one_column)
{
    cl_kernel k = kernel_of(image_kernels, "blend");
    TRAIN(blend(k, N / 2));
    ONCE(blend(k, 2));
    ONCE(blend(k, 1));
    ASSUMED_FROM_START("blend", "images.0=CL_R,CL_FLOAT", TRAINED + 1);
}
