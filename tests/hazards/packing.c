/* Ranges of very many small groups, which a GPU packs into blocks unasked. */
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
    });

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
    if (!device_has_extension("cl_nv_device_attribute_query"))
        test_skip("only NVIDIA's GPUs pack groups that have barriers");
    cl_kernel k = kernel_of(kernels, "rotate_within");
    size_t many = device_number(CL_DEVICE_MAX_COMPUTE_UNITS) * 128;
    TRAIN(rotate(k, 8, many, 32, 0));
    ONCE(rotate(k, 8, many + 1, 32, 3));
    ONCE(rotate(k, 8, 5, 32, 3));
    ONCE(rotate(k, 8, many, 4096, 3));
    ONCE(rotate(k, 6, many, 32, 3));
    ASSUMED_FROM_START("rotate_within", "@packed=4", TRAINED + 1);
}
