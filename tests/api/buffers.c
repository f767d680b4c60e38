/* Creating, describing and mapping buffers and sub-buffers. */
#include <string.h>

#include "icd/nv_buffer.h"
#include "tests/support/fixture.h"

#define MEM(type, of, name) INFO(type, clGetMemObjectInfo, of, name)

enum {
    BYTES = N * sizeof(u32)
};

static const char kernels[] =
    SOURCE(
    kernel void triple(global uint *data) { data[get_global_id(0)] *= 3; });

/* Triples the buffer's first N words on the device, and `model` alike. */
static void triple(cl_mem buffer, u32 *model)
{
    cl_kernel k = kernel_of(kernels, "triple");
    set_buffer(k, 0, buffer);
    run(k, N, GROUP);
    CL(clReleaseKernel(k));
    for (size_t i = 0; i < N; i++)
        model[i] *= 3;
}

static u32 *map(cl_mem buffer, cl_map_flags flags, size_t first_word, size_t words)
{
    return CREATE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, first_word * sizeof(u32),
                  words * sizeof(u32), 0, NULL, NULL);
}

static void unmap(cl_mem buffer, void *mapped)
{
    CL(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    CL(clFinish(queue));
}

DEVICE_TEST(buffer_describes_itself)
{
    u32 host[N];
    cl_mem buffer = buffer_with(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, N, host);
    EXPECT_EQUAL(MEM(cl_mem_object_type, buffer, CL_MEM_TYPE), CL_MEM_OBJECT_BUFFER);
    EXPECT_EQUAL(MEM(cl_mem_flags, buffer, CL_MEM_FLAGS), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR);
    EXPECT_EQUAL(MEM(size_t, buffer, CL_MEM_SIZE), BYTES);
    EXPECT_EQUAL(MEM(size_t, buffer, CL_MEM_OFFSET), 0);
    EXPECT_EQUAL(MEM(cl_uint, buffer, CL_MEM_MAP_COUNT), 0);
    EXPECT_EQUAL(MEM(cl_bool, buffer, CL_MEM_USES_SVM_POINTER), CL_FALSE);
    EXPECT(!MEM(void *, buffer, CL_MEM_HOST_PTR));
    EXPECT(!MEM(cl_mem, buffer, CL_MEM_ASSOCIATED_MEMOBJECT));
    EXPECT(MEM(cl_context, buffer, CL_MEM_CONTEXT) == context);
    EXPECT_EQUAL(INFO_SIZE(clGetMemObjectInfo, buffer, CL_MEM_PROPERTIES), 0);
    FAILS(CL_INVALID_VALUE, clGetMemObjectInfo(buffer, UNKNOWN_QUERY, sizeof host, host, NULL));
    CL(clReleaseMemObject(buffer));
}

DEVICE_TEST(buffer_takes_only_an_empty_property_list)
{
    cl_mem_properties none[] = {0}, unknown[] = {UNKNOWN_QUERY, 1, 0};
    cl_mem buffer = CREATE(clCreateBufferWithProperties, context, none, 0, BYTES, NULL);
    EXPECT_EQUAL(MEM(cl_mem_properties, buffer, CL_MEM_PROPERTIES), 0);
    CL(clReleaseMemObject(buffer));
    CREATE_FAILS(CL_INVALID_PROPERTY, clCreateBufferWithProperties, context, unknown, 0, BYTES,
                 NULL);
}

DEVICE_TEST(bad_buffer_arguments_are_refused)
{
    static const cl_mem_flags conflicts[] = {CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                                             CL_MEM_READ_WRITE | CL_MEM_READ_ONLY,
                                             CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY,
                                             CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY,
                                             CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
                                             CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
                                             1 << 20};
    u32 host[N];
    size_t largest = device_number(device_has_extension("cl_nv_device_attribute_query")
                                       ? CL_DEVICE_GLOBAL_MEM_SIZE
                                       : CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    for (size_t i = 0; i < COUNT(conflicts); i++)
        CREATE_FAILS(CL_INVALID_VALUE, clCreateBuffer, context, conflicts[i], BYTES,
                     conflicts[i] & CL_MEM_USE_HOST_PTR ? host : NULL);
    CREATE_FAILS(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
    CREATE_FAILS(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, largest + 1, NULL);
    CREATE_FAILS(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, SIZE_MAX, NULL);
    CREATE_FAILS(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_USE_HOST_PTR, BYTES, NULL);
    CREATE_FAILS(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, BYTES, NULL);
    CREATE_FAILS(CL_INVALID_HOST_PTR, clCreateBuffer, context, 0, BYTES, host);
    CREATE_FAILS(CL_INVALID_CONTEXT, clCreateBuffer, (cl_context)queue, 0, BYTES, NULL);
}

DEVICE_TEST(copied_host_memory_is_free_at_once)
{
    static const cl_mem_flags extras[] = {0, CL_MEM_ALLOC_HOST_PTR};
    u32 host[N], model[N];
    for (size_t i = 0; i < COUNT(extras); i++) {
        fill(host, N, 1);
        fill(model, N, 1);
        cl_mem buffer = buffer_with(CL_MEM_COPY_HOST_PTR | extras[i], N, host);
        fill_untouched(host, N);
        triple(buffer, model);
        expect(buffer, model, N);
        EXPECT_EQUAL(host[0], UNTOUCHED);
        CL(clReleaseMemObject(buffer));
    }
}

DEVICE_TEST(used_host_memory_is_what_a_map_gives)
{
    u32 model[N], *host = (u32 *)allocate(2 * BYTES) + 1;
    fill(host, N, 1);
    fill(model, N, 1);
    cl_mem buffer = buffer_with(CL_MEM_USE_HOST_PTR, N, host);
    EXPECT(MEM(void *, buffer, CL_MEM_HOST_PTR) == host);
    triple(buffer, model);
    u32 *mapped = map(buffer, CL_MAP_READ | CL_MAP_WRITE, 10, 20);
    REQUIRE(mapped == host + 10);
    expect_words(mapped, model + 10, 20);
    mapped[3] = model[13] = 77;
    unmap(buffer, mapped);
    triple(buffer, model);
    expect(buffer, model, N);
    CL(clReleaseMemObject(buffer));
}

DEVICE_TEST(maps_and_kernels_see_each_others_writes)
{
    static const cl_mem_flags kinds[] = {0, CL_MEM_ALLOC_HOST_PTR};
    u32 model[N];
    for (size_t i = 0; i < COUNT(kinds); i++) {
        cl_mem buffer = buffer_with(kinds[i], N, NULL);
        u32 *mapped = map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, N);
        fill(mapped, N, 2);
        fill(model, N, 2);
        unmap(buffer, mapped);
        triple(buffer, model);
        mapped = map(buffer, CL_MAP_WRITE, 100, 50); /* what is not overwritten must stay */
        mapped[7] = model[107] = 5;
        unmap(buffer, mapped);
        triple(buffer, model);
        mapped = map(buffer, CL_MAP_READ, 0, N);
        expect_words(mapped, model, N);
        unmap(buffer, mapped);
        CL(clReleaseMemObject(buffer));
    }
}

DEVICE_TEST(several_maps_are_open_at_once)
{
    u32 model[N];
    fill(model, N, 3);
    cl_mem buffer = buffer_with(CL_MEM_COPY_HOST_PTR, N, model);
    u32 *first = map(buffer, CL_MAP_READ, 0, 64), *again = map(buffer, CL_MAP_READ, 0, 64);
    u32 *low = map(buffer, CL_MAP_WRITE, 64, 64), *high = map(buffer, CL_MAP_WRITE, 128, 64);
    EXPECT_EQUAL(MEM(cl_uint, buffer, CL_MEM_MAP_COUNT), 4);
    unmap(buffer, first);
    expect_words(again, model, 64);
    low[63] = model[127] = 1;
    high[0] = model[128] = 2;
    unmap(buffer, high);
    unmap(buffer, low);
    unmap(buffer, again);
    EXPECT_EQUAL(MEM(cl_uint, buffer, CL_MEM_MAP_COUNT), 0);
    FAILS(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, buffer, low, 0, NULL, NULL));
    expect(buffer, model, N);
}

DEVICE_TEST(waiting_map_gives_its_pointer_early_and_its_data_late)
{
    u32 host[N];
    cl_event gate = closed_gate(), done;
    fill(host, N, 4);
    CL(clEnqueueWriteBuffer(queue, wiped(0), CL_FALSE, 0, BYTES, host, 1, &gate, NULL));
    u32 *mapped =
        CREATE(clEnqueueMapBuffer, queue, slot(0), CL_FALSE, CL_MAP_READ, 0, BYTES, 0, NULL, &done);
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CL(clWaitForEvents(1, &done));
    expect_words(mapped, host, N);
    unmap(slot(0), mapped);
}

#define MAP_FAILS(code, buffer, flags, offset, size)                                             \
    CREATE_FAILS(code, clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, offset, size, 0, NULL, \
                 NULL)

DEVICE_TEST(bad_map_arguments_are_refused)
{
    u32 word;
    cl_mem buffer = buffer_with(0, N, NULL);
    MAP_FAILS(CL_INVALID_VALUE, buffer, CL_MAP_READ, 0, 0);
    MAP_FAILS(CL_INVALID_VALUE, buffer, CL_MAP_READ, 4, BYTES);
    MAP_FAILS(CL_INVALID_VALUE, buffer, CL_MAP_READ, SIZE_MAX, 2);
    MAP_FAILS(CL_INVALID_VALUE, buffer, 1 << 10, 0, BYTES);
    MAP_FAILS(CL_INVALID_VALUE, buffer, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, BYTES);
    MAP_FAILS(CL_INVALID_MEM_OBJECT, NULL, CL_MAP_READ, 0, BYTES);
    FAILS(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, buffer, &word, 0, NULL, NULL));
    EXPECT_EQUAL(MEM(cl_uint, buffer, CL_MEM_MAP_COUNT), 0);
}

static void expect_host_access(cl_mem buffer, bool may_read, bool may_write)
{
    static const size_t zero[3] = {0}, region[3] = {4, 1, 1};
    cl_int reading = may_read ? CL_SUCCESS : CL_INVALID_OPERATION;
    cl_int writing = may_write ? CL_SUCCESS : CL_INVALID_OPERATION;
    u32 word = 9;
    FAILS(writing, clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &word, 0, NULL, NULL));
    FAILS(reading, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &word, 0, NULL, NULL));
    FAILS(writing, clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, zero, zero, region, 0, 0, 0, 0,
                                            &word, 0, NULL, NULL));
    FAILS(reading, clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, region, 0, 0, 0, 0,
                                           &word, 0, NULL, NULL));
    if (!may_read)
        MAP_FAILS(CL_INVALID_OPERATION, buffer, CL_MAP_READ, 0, 4);
    if (!may_write) {
        MAP_FAILS(CL_INVALID_OPERATION, buffer, CL_MAP_WRITE, 0, 4);
        MAP_FAILS(CL_INVALID_OPERATION, buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, 4);
    }
    /* Fills and copies run on the device, so the flags for host access do not restrict them. */
    CL(clEnqueueFillBuffer(queue, buffer, &word, 4, 0, 4, 0, NULL, NULL));
    CL(clEnqueueCopyBuffer(queue, buffer, wiped(0), 0, 0, 4, 0, NULL, NULL));
    expect(slot(0), &word, 1);
}

DEVICE_TEST(host_access_flags_are_enforced_and_inherited)
{
    static const cl_mem_flags flags[] = {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY,
                                         CL_MEM_HOST_NO_ACCESS};
    for (size_t i = 0; i < COUNT(flags); i++) {
        cl_mem buffer = buffer_with(flags[i], N, NULL);
        expect_host_access(buffer, i == 0, i == 1);
        expect_host_access(sub_buffer(buffer, 0, 0, 8), i == 0, i == 1);
        expect_host_access(sub_buffer(slot(1), flags[i], 0, 8), i == 0, i == 1);
    }
}

DEVICE_TEST(sub_buffer_describes_itself)
{
    size_t first = sub_buffer_stride(1);
    u32 *host = allocate((first + N) * sizeof(u32));
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | CL_MEM_HOST_READ_ONLY;
    cl_mem parent = buffer_with(flags, first + N, host), part = sub_buffer(parent, 0, first, N);
    EXPECT_EQUAL(MEM(cl_mem_flags, part, CL_MEM_FLAGS), flags);
    EXPECT_EQUAL(MEM(size_t, part, CL_MEM_SIZE), BYTES);
    EXPECT_EQUAL(MEM(size_t, part, CL_MEM_OFFSET), first * sizeof(u32));
    EXPECT(MEM(cl_mem, part, CL_MEM_ASSOCIATED_MEMOBJECT) == parent);
    EXPECT(MEM(void *, part, CL_MEM_HOST_PTR) == host + first);
    u32 *mapped = map(part, CL_MAP_READ, 2, 4);
    EXPECT(mapped == host + first + 2);
    unmap(part, mapped);
}

DEVICE_TEST(kernel_on_a_sub_buffer_changes_just_that_part_of_the_parent)
{
    static u32 model[SLOT_WORDS];
    size_t first = sub_buffer_stride(N);
    fill(model, SLOT_WORDS, 5);
    upload(slot(0), model, SLOT_WORDS);
    triple(sub_buffer(slot(0), 0, first, N), model + first);
    expect(slot(0), model, SLOT_WORDS);
}

#define SUB_BUFFER_FAILS(code, parent, flags, origin, size)                            \
    CREATE_FAILS(code, clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, \
                 &(cl_buffer_region){origin, size})

DEVICE_TEST(sub_buffers_start_at_any_word_only_on_nvidia)
{
    u32 words[N];
    fill(words, N, 1);
    cl_mem parent = upload(buffer_with(0, N, NULL), words, N);
    if (!device_has_extension("cl_nv_compiler_options")) {
        SUB_BUFFER_FAILS(CL_MISALIGNED_SUB_BUFFER_OFFSET, parent, 0, 4, 4);
        return;
    }
    cl_mem part = sub_buffer(parent, 0, 1, 8);
    const u32 pair[2] = {5, 6};
    CL(clEnqueueFillBuffer(queue, part, pair, sizeof pair, 0, 8 * sizeof(u32), 0, NULL, NULL));
    cl_kernel k =
        compile("kernel void k(global uint *p) { for (int i = 0; i < 4; i++) p[i] *= 2; }", NULL);
    set_buffer(k, 0, part);
    run(k, 1, 1);
    memcpy(words + 1, (u32[]){10, 12, 10, 12, 5, 6, 5, 6}, 8 * sizeof(u32));
    expect(parent, words, N);

    cl_image_desc desc = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 1, .buffer = part};
    CREATE_FAILS(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0,
                 &(cl_image_format){CL_RGBA, CL_FLOAT}, &desc, NULL);
}

DEVICE_TEST(bad_sub_buffer_arguments_are_refused)
{
    size_t unit = sub_buffer_stride(1) * sizeof(u32);
    cl_mem parent = buffer_with(0, N, NULL);
    cl_buffer_region region = {0, 4};
    SUB_BUFFER_FAILS(CL_INVALID_BUFFER_SIZE, parent, 0, 0, 0);
    SUB_BUFFER_FAILS(CL_INVALID_VALUE, parent, 0, 0, BYTES + 1);
    SUB_BUFFER_FAILS(CL_INVALID_VALUE, parent, 0, 0 - unit, unit + 4);
    SUB_BUFFER_FAILS(CL_MISALIGNED_SUB_BUFFER_OFFSET, parent, 0, 2, 4);
    SUB_BUFFER_FAILS(CL_INVALID_VALUE, parent, CL_MEM_ALLOC_HOST_PTR, 0, 4);
    SUB_BUFFER_FAILS(CL_INVALID_MEM_OBJECT, sub_buffer(parent, 0, 0, 8), 0, 0, 4);
    SUB_BUFFER_FAILS(CL_INVALID_VALUE, buffer_with(CL_MEM_READ_ONLY, N, NULL), CL_MEM_READ_WRITE, 0,
                     4);
    SUB_BUFFER_FAILS(CL_INVALID_VALUE, buffer_with(CL_MEM_WRITE_ONLY, N, NULL), CL_MEM_READ_ONLY, 0,
                     4);
    SUB_BUFFER_FAILS(CL_INVALID_VALUE, buffer_with(CL_MEM_HOST_NO_ACCESS, N, NULL),
                     CL_MEM_HOST_READ_ONLY, 0, 4);
    CREATE_FAILS(CL_INVALID_VALUE, clCreateSubBuffer, parent, 0, UNKNOWN_QUERY, &region);
    CREATE_FAILS(CL_INVALID_VALUE, clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                 NULL);
}

DEVICE_TEST(migration_keeps_the_contents)
{
    u32 model[N];
    fill(model, N, 6);
    cl_mem both[] = {buffer_with(CL_MEM_COPY_HOST_PTR, N, model), slot(0)};
    CL(clEnqueueMigrateMemObjects(queue, 2, both, 0, 0, NULL, NULL));
    triple(both[0], model);
    CL(clEnqueueMigrateMemObjects(queue, 1, both, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, NULL));
    CL(clEnqueueMigrateMemObjects(queue, 1, both + 1, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                  NULL, NULL));
    triple(both[0], model);
    expect(both[0], model, N);
    FAILS(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(queue, 0, both, 0, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(queue, 1, NULL, 0, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(queue, 1, both, 1 << 10, 0, NULL, NULL));
    both[1] = NULL;
    FAILS(CL_INVALID_MEM_OBJECT, clEnqueueMigrateMemObjects(queue, 2, both, 0, 0, NULL, NULL));
}

DEVICE_TEST(nvidias_flags_keep_the_contents)
{
    u32 model[N];
    for (cl_bitfield flags = 0; flags <= (CL_MEM_LOCATION_HOST_NV | CL_MEM_PINNED_NV); flags++) {
        fill(model, N, 7);
        cl_mem buffer =
            CREATE(EXTENSION(clCreateBufferNV), context, CL_MEM_COPY_HOST_PTR, flags, BYTES, model);
        EXPECT_EQUAL(MEM(cl_mem_flags, buffer, CL_MEM_FLAGS), CL_MEM_COPY_HOST_PTR);
        triple(buffer, model);
        u32 *mapped = map(buffer, CL_MAP_READ | CL_MAP_WRITE, 0, N);
        expect_words(mapped, model, N);
        mapped[1] = model[1] = 5;
        CL(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
        triple(buffer, model);
        expect(buffer, model, N);
        CL(clReleaseMemObject(buffer));
    }
    CREATE_FAILS(CL_INVALID_VALUE, EXTENSION(clCreateBufferNV), context, 0, 4, BYTES, NULL);
    CREATE_FAILS(CL_INVALID_BUFFER_SIZE, EXTENSION(clCreateBufferNV), context, 0, 1, 0, NULL);
}

/* Programs show a kernel's progress in this way, and never flush for it. */
DEVICE_TEST(the_host_sees_a_kernel_write_a_buffer_that_is_located_there)
{
    if (!device_has_extension("cl_nv_create_buffer")) {
        EXPECT(device_number(CL_DEVICE_VENDOR_ID) != 0x10de);
        return;
    }
    cl_mem buffer =
        CREATE(EXTENSION(clCreateBufferNV), context, 0, CL_MEM_LOCATION_HOST_NV, BYTES, NULL);
    volatile u32 *progress = map(buffer, CL_MAP_READ | CL_MAP_WRITE, 0, N);
    cl_kernel k = kernel_of(kernels, "triple");
    set_buffer(k, 0, buffer);
    *progress = 1;
    for (int i = 0; i < 2; i++)
        enqueue(k, N, 0, NULL);
    EVENTUALLY(*progress == 9);
    CL(clEnqueueUnmapMemObject(queue, buffer, (void *)progress, 0, NULL, NULL));
}
