/* Ranges of very many small groups, which a GPU packs into blocks, or runs backwards, unasked. */
#include <stdlib.h>

#include "tests/hazards/hazard.h"

static const char kernels[] = SOURCE(
    kernel void rotate_within(global uint *out, local uint *held, uint uneven) {
        local uint first;
        uint l = get_local_id(0), value = get_global_id(0);
        if (l == 0)
            first = value;
        for (uint i = 0; i <= (uneven & get_group_id(0)); i++) {
            held[l] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            value = held[(l + 1) % get_local_size(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[get_global_id(0)] = value + first;
    }

    kernel void add_place(global uint *out) {
        out[get_global_id(1) * get_global_size(0) + get_global_id(0)] += get_group_id(0) + 100 * get_group_id(1) + get_local_id(0);
    }

    kernel void follow(volatile global uint *out) {
        if (get_local_id(0) == 0 && get_group_id(0) == 0)
            out[0] = 1;
        while (get_local_id(0) == 0 && !out[0])
            ;
    });

static void need_nvidia(void)
{
    if (!device_has_extension("cl_nv_device_attribute_query"))
        test_skip("it is for NVIDIA's GPUs");
}

/* Group g rotates its ids `uneven & g` times more than once. */
static void rotate(cl_kernel k, size_t group, size_t groups, size_t local_bytes, u32 uneven)
{
    size_t count = group * groups;
    u32 *want = calloc(count + GROUP, sizeof *want);
    REQUIRE(want);
    cl_mem out =
        CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, (count + GROUP) * sizeof *want, want);
    for (size_t i = 0; i < count; i++)
        want[i] = 2 * (i - i % group) + (i + 1 + (uneven & i / group)) % group;
    set_buffer(k, 0, out);
    CL(clSetKernelArg(k, 1, local_bytes, NULL));
    SET(k, 2, uneven);
    run(k, count, group);
    expect(out, want, count + GROUP);
    CL(clReleaseMemObject(out));
    free(want);
}

HAZARD(packed_groups_part_ways_grow_and_become_few)
{
    need_nvidia();
    cl_kernel k = kernel_of(kernels, "rotate_within");
    size_t many = device_number(CL_DEVICE_MAX_COMPUTE_UNITS) * 128;
    TRAIN(rotate(k, 8, many, 32, 0));
    ONCE(rotate(k, 8, many + 1, 32, 3));
    ONCE(rotate(k, 8, 5, 32, 3));
    ONCE(rotate(k, 8, many, 4096, 3));
    ONCE(rotate(k, 6, many, 32, 3));
    ASSUMED_FROM_START("rotate_within", "@packed=4", TRAINED + 1);
}

/* Run backwards, the groups of `follow` would fill the device while they wait for the first. */
HAZARD(large_launches_take_turns_to_run_backwards)
{
    enum {
        WIDTH = 3 * GROUP
    };
    need_nvidia();
    size_t rows = device_number(CL_DEVICE_MAX_COMPUTE_UNITS) * 64, count = WIDTH * rows;
    size_t words = count + device_number(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE) / sizeof(u32);
    u32 *want = calloc(words, sizeof *want);
    REQUIRE(want);
    cl_mem out = CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, words * sizeof *want, want);
    cl_kernel adds = kernel_of(kernels, "add_place"), follows = kernel_of(kernels, "follow");
    set_buffer(adds, 0, out);
    set_buffer(follows, 0, out);
    for (int i = 0; i < 4; i++)
        CL(clEnqueueNDRangeKernel(queue, adds, 2, NULL, (size_t[]){WIDTH, rows},
                                  (size_t[]){GROUP, 1}, 0, NULL, NULL));
    for (size_t i = 0; i < count; i++)
        want[i] = 4 * (i % WIDTH / GROUP + 100 * (i / WIDTH) + i % GROUP);
    expect(out, want, count + GROUP);
    run(follows, count, GROUP);
    want[0] = 1;
    expect(out, want, 1);
    free(want);
    ASSUMED_BETWEEN("add_place", "@backward_launches=2", 4, 4);
    ASSUMED("follow", "@backward_launches", 0);
}
