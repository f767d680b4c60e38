/* Copies between the host and a device that are large enough to be staged: where their pieces go,
 * and which commands they follow. */
#include "tests/support/fixture.h"

enum {
    WORD = sizeof(u32)
};

/* Large copies are cut into pieces. Single pixels, which are not, show where those have gone. */
DEVICE_TEST(large_images_of_every_kind_keep_their_pixels_in_place)
{
    static const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT32};
    static const struct {
        cl_mem_object_type type;
        size_t region[3];
    } kinds[] = {
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, {301, 500, 1}}, {CL_MEM_OBJECT_IMAGE2D, {9001, 17, 1}},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, {21, 19, 400}}, {CL_MEM_OBJECT_IMAGE3D, {21, 19, 400}},
        {CL_MEM_OBJECT_IMAGE3D, {210, 190, 4}},
    };
    u64 random = 1;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const size_t *region = kinds[i].region, zero[3] = {0}, one[3] = {1, 1, 1};
        bool has_layered_rows = kinds[i].type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
        const cl_image_desc desc = {kinds[i].type, region[0], region[1], region[2],
                                    .image_array_size = region[has_layered_rows ? 1 : 2]};
        size_t row = (region[0] + 1) * sizeof(cl_uint4), slice = row * (region[1] + 1);
        size_t slice_pitch = has_layered_rows ? row : region[2] > 1 ? slice : 0;
        size_t count = slice * region[2] / WORD;
        u32 *words = allocate(count * WORD), *got = allocate(count * WORD), pixel[4];
        fill(words, count, (u32)i);
        cl_mem image = CREATE(clCreateImage, context, 0, &format, &desc, NULL);
        CL(clEnqueueWriteImage(queue, image, CL_TRUE, zero, region, row, slice_pitch, words, 0,
                               NULL, NULL));
        CL(clEnqueueReadImage(queue, image, CL_TRUE, zero, region, row, slice_pitch, got, 0, NULL,
                              NULL));
        for (int sample = 0; sample < 200; sample++) {
            size_t at[3];
            for (int d = 0; d < 3; d++)
                at[d] = sample ? random_below(&random, (u32)region[d]) : region[d] - 1;
            size_t first = (at[0] * sizeof pixel + at[1] * row + at[2] * slice) / WORD;
            CL(clEnqueueReadImage(queue, image, CL_TRUE, at, one, 0, 0, pixel, 0, NULL, NULL));
            expect_words(pixel, words + first, COUNT(pixel));
            expect_words(got + first, pixel, COUNT(pixel));
        }
        CL(clReleaseMemObject(image));
    }
}

/* Each goes round a staging ring, in pieces that are parts of rows, rows, or slices. Short reads,
 * which are not staged, show where those have gone. */
DEVICE_TEST(large_rectangles_keep_their_rows_in_place)
{
    static const size_t regions[][3] = {
        {(9 << 20) + 5, 1, 1}, {75001, 11, 3}, {9001, 90, 3}, {251, 37, 260}};
    const size_t zero[3] = {0}, short_read = 32 << 10;
    for (size_t i = 0; i < COUNT(regions); i++) {
        const size_t *words = regions[i], region[3] = {words[0] * WORD, words[1], words[2]};
        size_t rows = words[1] * words[2], pitch = words[0] + 3, count = rows * pitch;
        u32 *packed = allocate(count * WORD), *got = allocate(count * WORD);
        fill(packed, count, (u32)i);
        cl_mem buffer = CREATE(clCreateBuffer, context, 0, count * WORD, NULL);
        CL(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, zero, zero, region, pitch * WORD, 0, 0,
                                    0, packed, 0, NULL, NULL));
        for (size_t at = 0; at < count; at += short_read)
            CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, at * WORD,
                                   (count - at < short_read ? count - at : short_read) * WORD,
                                   got + at, 0, NULL, NULL));
        for (size_t row = 0; row < rows; row++)
            expect_words(got + row * pitch, packed + row * words[0], words[0]);
        CL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, region, pitch * WORD, 0, 0,
                                   0, got, 0, NULL, NULL));
        expect_words(got, packed, rows * words[0]);
        CL(clReleaseMemObject(buffer));
    }
}

/* Such a kernel has an address that an earlier one took, in memory or in a by-value struct. */
DEVICE_TEST(a_large_copy_follows_a_kernel_that_has_only_the_address_of_its_buffer)
{
    static const char kernels[] =
        SOURCE(
        struct field { global uint *p; };
        struct holder : field {};
        kernel void take(global ulong *link, global uint *p) { *link = (ulong)p; }
        kernel void in_memory(global ulong *link) { ++*(global uint *)*link; }
        kernel void in_struct(holder h) { ++*h.p; });
    const size_t count = 1 << 20;
    cl_program program = build(program_from(kernels), "-cl-std=CLC++");
    cl_kernel take = kernel_in(program, "take");
    cl_kernel adding[] = {kernel_in(program, "in_memory"), kernel_in(program, "in_struct")};
    u32 *words = allocate(count * WORD);
    cl_mem buffer = buffer_with(0, count, NULL);
    u64 address;
    set_buffer(take, 0, slot(0));
    set_buffer(take, 1, buffer);
    run(take, 1, 1);
    download(slot(0), &address, 2);
    set_buffer(adding[0], 0, slot(0));
    SET(adding[1], 0, address);
    for (size_t i = 0; i < COUNT(adding); i++) {
        words[0] = 7;
        enqueue(adding[i], 1, 1, NULL);
        upload(buffer, words, count);
        enqueue(adding[i], 1, 1, NULL);
        download(buffer, words, count);
        EXPECT_EQUAL(words[0], 8);
        download(buffer, words, 1);
        EXPECT_EQUAL(words[0], 8);
    }
    CL(clReleaseMemObject(buffer));
}

DEVICE_TEST(a_large_copy_is_profiled_from_its_start_to_its_end)
{
    const size_t bytes = 32 << 20;
    cl_command_queue profiled = queue_with(CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = buffer_with(0, bytes / WORD, NULL);
    cl_event event;
    CL(clEnqueueReadBuffer(profiled, buffer, CL_TRUE, 0, bytes, allocate(bytes), 0, NULL, &event));
    u64 start = INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    u64 end = INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
    EXPECT(end - start > bytes / 1000); /* no bus moves a terabyte a second */
    CL(clReleaseEvent(event));
    CL(clReleaseMemObject(buffer));
}
