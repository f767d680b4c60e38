/* cl_intel_unified_shared_memory. tests/hazards has the pointers in by-value structs. */
#include <pthread.h>
#include <string.h>

#include "tests/support/fixture.h"

static const char kernels[] = SOURCE(
    kernel void add(global uint *data, uint x) { data[get_global_id(0)] += x; }

    kernel void note(global ulong *out, global uint *p) { *out = (ulong)p; }

    kernel void add_through(global ulong *link) { ((global uint *)*link)[get_global_id(0)] += 1; });

static const cl_uint kinds[] = {CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL,
                                CL_MEM_TYPE_SHARED_INTEL};

static void *try_allocating(cl_uint kind, const cl_mem_properties_intel *properties, size_t bytes,
                            cl_uint alignment, cl_int *status)
{
    if (kind == CL_MEM_TYPE_HOST_INTEL)
        return EXTENSION(clHostMemAllocINTEL)(context, properties, bytes, alignment, status);
    return (kind == CL_MEM_TYPE_DEVICE_INTEL ? EXTENSION(clDeviceMemAllocINTEL)
                                             : EXTENSION(clSharedMemAllocINTEL))(
        context, device, properties, bytes, alignment, status);
}

static u32 *words_of(cl_uint kind)
{
    return CREATE(try_allocating, kind, NULL, N * sizeof(u32), 0);
}

static cl_int copy(void *to, const void *from, size_t words)
{
    return EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, to, from, words * sizeof(u32), 0, NULL,
                                           NULL);
}

static void expect_at(const u32 *words, const u32 *want, size_t count)
{
    u32 got[N];
    CL(copy(got, words, count));
    expect_words(got, want, count);
}

static cl_kernel adding(u32 *words, u32 x)
{
    cl_kernel k = kernel_of(kernels, "add");
    CL(EXTENSION(clSetKernelArgMemPointerINTEL)(k, 0, words));
    SET(k, 1, x);
    return k;
}

DEVICE_TEST(every_device_has_all_three_kinds)
{
    EXPECT(device_has_extension("cl_intel_unified_shared_memory"));
    for (size_t i = 0; i < COUNT(kinds); i++)
        EXPECT(device_number(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL + i));
    EXPECT(!INFO(cl_bitfield, clGetDeviceInfo, device,
                 CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL));
}

DEVICE_TEST(the_host_and_atomics_take_turns_on_shared_memory)
{
    u32 *total = words_of(CL_MEM_TYPE_SHARED_INTEL);
    cl_kernel k = compile("kernel void k(global uint *total) { atomic_inc(total); }", "");
    CL(EXTENSION(clSetKernelArgMemPointerINTEL)(k, 0, total));
    *total = 0;
    for (u32 turn = 1; turn <= 3; turn++) {
        run(k, N, GROUP);
        EXPECT_EQUAL(++*total, turn * (N + 1));
    }
}

DEVICE_TEST(each_kind_is_filled_computed_on_and_copied_to_each_other)
{
    for (size_t i = 0; i < COUNT(kinds); i++) {
        u32 want[N], *words = words_of(kinds[i]), pair[] = {7, 8};
        EXPECT_EQUAL((uintptr_t)words % 128, 0);
        fill(want, N, 1 + i);
        CL(copy(words, want, N));
        CL(EXTENSION(clEnqueueMemFillINTEL)(queue, words + 2, pair, 8, 16, 0, NULL, NULL));
        CL(EXTENSION(clEnqueueMemsetINTEL)(queue, words + 6, 0x1a5, 4, 0, NULL, NULL));
        memcpy(want + 2, (u32[]){7, 8, 7, 8, 0xa5a5a5a5}, 5 * sizeof(u32));
        run(adding(words + 3, 5), N - 3, 0);
        for (size_t j = 3; j < N; j++)
            want[j] += 5;
        if (kinds[i] != CL_MEM_TYPE_DEVICE_INTEL)
            expect_words(words, want, N);
        for (size_t j = 0; j < COUNT(kinds); j++) {
            u32 *other = words_of(kinds[j]);
            CL(copy(other, words + 1, N - 1));
            expect_at(other, want + 1, N - 1);
            CL(EXTENSION(clMemFreeINTEL)(context, other));
        }
        CL(EXTENSION(clMemBlockingFreeINTEL)(context, words));
    }
}

DEVICE_TEST(a_write_to_a_buffer_follows_the_kernel_that_fills_its_source)
{
    u32 want[N], *words = words_of(CL_MEM_TYPE_HOST_INTEL);
    fill(words, N, 2);
    for (size_t i = 0; i < N; i++)
        want[i] = words[i] + 3;
    enqueue(adding(words, 3), N, 0, NULL);
    expect(upload(slot(0), words, N), want, N);
}

DEVICE_TEST(a_buffer_is_read_into_and_written_from_each_kind)
{
    for (size_t i = 0; i < COUNT(kinds); i++) {
        u32 want[N], *words = words_of(kinds[i]);
        fill(want, N, 3 + i);
        cl_mem source = upload(slot(1), want, N);
        CL(clEnqueueReadBuffer(queue, source, CL_FALSE, 0, sizeof want, words, 0, NULL, NULL));
        expect_at(words, want, N);
        CL(clEnqueueWriteBuffer(queue, wiped(0), CL_TRUE, 0, 16, words + 2, 0, NULL, NULL));
        expect(slot(0), want + 2, 4);
        CL(clEnqueueWriteBufferRect(queue, slot(0), CL_TRUE, (size_t[]){0, 0, 0},
                                    (size_t[]){4, 1, 0}, (size_t[]){4, 2, 1}, 0, 0, 32, 0, words, 0,
                                    NULL, NULL));
        expect(slot(0), (u32[]){want[9], want[17]}, 2);
        if (kinds[i] == CL_MEM_TYPE_DEVICE_INTEL)
            FAILS(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, source, CL_TRUE, 0, sizeof want,
                                                        words + 1, 0, NULL, NULL));
        CL(EXTENSION(clMemBlockingFreeINTEL)(context, words));
    }
}

#define ALLOCATION(type, pointer, name) \
    INFO(type, EXTENSION(clGetMemAllocInfoINTEL), context, pointer, CL_MEM_ALLOC_##name##_INTEL)

DEVICE_TEST(a_pointer_tells_its_allocation_until_that_is_freed)
{
    const cl_mem_properties_intel combined[] = {CL_MEM_ALLOC_FLAGS_INTEL,
                                                CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        char *start = CREATE(try_allocating, kinds[i], combined, 100, 64);
        EXPECT_EQUAL(ALLOCATION(cl_uint, start + 99, TYPE), kinds[i]);
        EXPECT(ALLOCATION(void *, start + 99, BASE_PTR) == start);
        EXPECT_EQUAL(ALLOCATION(size_t, start, SIZE), 100);
        EXPECT_EQUAL(ALLOCATION(cl_bitfield, start, FLAGS), combined[1]);
        EXPECT(ALLOCATION(cl_device_id, start, DEVICE) == (i ? device : NULL));
        EXPECT_EQUAL(ALLOCATION(cl_uint, start + 100, TYPE), CL_MEM_TYPE_UNKNOWN_INTEL);
        CL(EXTENSION(clMemFreeINTEL)(context, start));
        EXPECT_EQUAL(ALLOCATION(cl_uint, start, TYPE), CL_MEM_TYPE_UNKNOWN_INTEL);
        EXPECT(!ALLOCATION(void *, start, BASE_PTR) && !ALLOCATION(size_t, start, SIZE));
    }
}

DEVICE_TEST(hints_are_commands)
{
    u32 *words = words_of(CL_MEM_TYPE_HOST_INTEL);
    cl_event gate = closed_gate(), moved, advised;
    CL(EXTENSION(clEnqueueMigrateMemINTEL)(queue, words, 8, 0, 1, &gate, &moved));
    CL(EXTENSION(clEnqueueMemAdviseINTEL)(queue, words, 8, 0, 0, NULL, &advised));
    EXPECT_EQUAL(INFO(cl_command_type, clGetEventInfo, moved, CL_EVENT_COMMAND_TYPE),
                 CL_COMMAND_MIGRATEMEM_INTEL);
    EXPECT(status_of(advised) > CL_COMPLETE);
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CL(clWaitForEvents(1, &advised));
}

static void *open_soon(void *gate)
{
    sleep_ms(20); /* makes it likely that the free has to wait; the case passes either way */
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

DEVICE_TEST(a_blocking_free_waits_for_a_kernel_that_may_reach_the_memory)
{
    u32 *words = words_of(CL_MEM_TYPE_DEVICE_INTEL), *link = words_of(CL_MEM_TYPE_HOST_INTEL);
    cl_kernel k = kernel_of(kernels, "add_through");
    cl_event gate = closed_gate(), ended;
    cl_bool yes = CL_TRUE;
    size_t items = N;
    pthread_t opener;
    memcpy(link, &words, sizeof words);
    CL(EXTENSION(clSetKernelArgMemPointerINTEL)(k, 0, link));
    CL(clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof yes, &yes));
    CL(clEnqueueNDRangeKernel(queue, k, 1, NULL, &items, NULL, 1, &gate, &ended));
    REQUIRE(pthread_create(&opener, NULL, open_soon, gate) == 0);
    CL(EXTENSION(clMemBlockingFreeINTEL)(context, words));
    EXPECT_EQUAL(status_of(ended), CL_COMPLETE);
    pthread_join(opener, NULL);
}

DEVICE_TEST(a_blocking_free_does_not_wait_for_a_held_command_on_other_memory)
{
    u32 *words = words_of(CL_MEM_TYPE_HOST_INTEL), *unused = words_of(CL_MEM_TYPE_DEVICE_INTEL);
    cl_event gate = closed_gate();
    *words = 1;
    enqueue(adding(words, 2), 1, 1, &gate);
    CL(EXTENSION(clMemBlockingFreeINTEL)(context, unused));
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CL(clFinish(queue));
    EXPECT_EQUAL(*words, 3);
}

DEVICE_TEST(bad_allocations_are_refused)
{
    const cl_mem_properties_intel unknown[] = {UNKNOWN_QUERY, 1, 0};
    const cl_mem_properties_intel twice[] = {CL_MEM_ALLOC_FLAGS_INTEL, 0, CL_MEM_ALLOC_FLAGS_INTEL,
                                             0, 0};
    const cl_mem_properties_intel both_places[] = {
        CL_MEM_ALLOC_FLAGS_INTEL,
        CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL, 0};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        CREATE_FAILS(CL_INVALID_BUFFER_SIZE, try_allocating, kinds[i], NULL, 0, 0);
        CREATE_FAILS(CL_INVALID_BUFFER_SIZE, try_allocating, kinds[i], NULL, SIZE_MAX, 0);
        CREATE_FAILS(CL_INVALID_VALUE, try_allocating, kinds[i], NULL, 4, 24);
        CREATE_FAILS(CL_INVALID_VALUE, try_allocating, kinds[i], NULL, 4, 256);
        CREATE_FAILS(CL_INVALID_PROPERTY, try_allocating, kinds[i], unknown, 4, 0);
        CREATE_FAILS(CL_INVALID_PROPERTY, try_allocating, kinds[i], twice, 4, 0);
        CREATE_FAILS(CL_INVALID_PROPERTY, try_allocating, kinds[i], both_places, 4, 0);
    }
    CREATE_FAILS(CL_INVALID_CONTEXT, EXTENSION(clHostMemAllocINTEL), NULL, NULL, 4, 0);
    CREATE_FAILS(CL_INVALID_DEVICE, EXTENSION(clDeviceMemAllocINTEL), context, NULL, NULL, 4, 0);
}

DEVICE_TEST(a_pointer_into_no_allocation_is_refused)
{
    u32 *words = words_of(CL_MEM_TYPE_DEVICE_INTEL), host[N];
    cl_kernel k = adding(words, 1);
    CL(EXTENSION(clMemFreeINTEL)(context, NULL));
    FAILS(CL_INVALID_VALUE, EXTENSION(clMemFreeINTEL)(context, host));
    FAILS(CL_INVALID_VALUE, EXTENSION(clMemBlockingFreeINTEL)(context, words + 1));
    FAILS(CL_INVALID_ARG_VALUE, EXTENSION(clSetKernelArgMemPointerINTEL)(k, 1, words));
    FAILS(CL_INVALID_VALUE, copy(host, words + 1, N));
    FAILS(CL_INVALID_VALUE, copy(NULL, words, 1));
    FAILS(CL_MEM_COPY_OVERLAP, copy(words, words + 1, 2));
    FAILS(CL_INVALID_VALUE, EXTENSION(clEnqueueMemsetINTEL)(queue, host, 0, 4, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, EXTENSION(clEnqueueMigrateMemINTEL)(queue, host, 4, 0, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, EXTENSION(clEnqueueMemAdviseINTEL)(queue, words, 4, 9, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, 3, &words));
    FAILS(CL_INVALID_VALUE,
          clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, 1, host));
    CREATE_FAILS(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4, words);
    CL(EXTENSION(clMemFreeINTEL)(context, words));
    FAILS(CL_INVALID_VALUE, EXTENSION(clMemFreeINTEL)(context, words));
}

/* A lambda captures pointers that its launch never follows, such as the host's and freed ones. The
 * mocks of GPUs would take the second kind for a mistake of ours. */
DEVICE_TEST(a_kernel_may_be_given_any_pointer)
{
    cl_kernel k = kernel_of(kernels, "note");
    u64 *noted = (u64 *)words_of(CL_MEM_TYPE_HOST_INTEL);
    u32 host, *freed = words_of(CL_MEM_TYPE_DEVICE_INTEL);
    const u32 *pointers[] = {&host, device_is_cpu() ? freed : NULL};
    CL(EXTENSION(clMemBlockingFreeINTEL)(context, freed));
    CL(EXTENSION(clSetKernelArgMemPointerINTEL)(k, 0, noted));
    for (size_t i = 0; i < COUNT(pointers); i++) {
        CL(EXTENSION(clSetKernelArgMemPointerINTEL)(k, 1, pointers[i]));
        run(k, 1, 1);
        EXPECT_EQUAL(*noted, (uintptr_t)pointers[i]);
    }
}

/* SYCL's usual context has all of a platform's devices. */
DEVICE_TEST(host_memory_serves_a_cpu_and_a_gpu_and_device_memory_its_own)
{
    cl_device_id two[2];
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &two[0], NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &two[1], NULL))
        test_skip("needs a CPU and a GPU");
    cl_context both = CREATE(clCreateContext, NULL, 2, two, NULL, NULL);
    const char *source = kernels;
    cl_program program = CREATE(clCreateProgramWithSource, both, 1, &source, NULL);
    CL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel k = kernel_in(program, "add");
    u32 *common = CREATE(EXTENSION(clHostMemAllocINTEL), both, NULL, sizeof *common, 0), one = 1;
    SET(k, 1, one);
    *common = 10;
    for (u32 i = 0; i < 2; i++) {
        u32 *own = CREATE(EXTENSION(clDeviceMemAllocINTEL), both, two[i], NULL, sizeof *own, 0);
        queue = CREATE(clCreateCommandQueue, both, two[i], 0);
        CL(EXTENSION(clSetKernelArgMemPointerINTEL)(k, 0, common));
        run(k, 1, 1);
        CL(copy(own, common, 1));
        CL(EXTENSION(clSetKernelArgMemPointerINTEL)(k, 0, own));
        run(k, 1, 1);
        expect_at(own, &(u32){12 + i}, 1);

        queue = CREATE(clCreateCommandQueue, both, two[!i], 0);
        FAILS(CL_INVALID_VALUE, copy(common, own, 1));
    }
}
