/* Ranges whose last groups are smaller. */
#include <string.h>

#include "tests/hazards/hazard.h"

static const char kernels[] = "#define BOTH(f) f(0) + 1000 * f(1)\n" SOURCE(
    kernel void sees_all(global uint8 *out) {
        local uint count;
        count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&count);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_linear_id()] =
            (uint8)(BOTH(get_global_id), BOTH(get_global_size), BOTH(get_global_offset),
                    BOTH(get_group_id), BOTH(get_num_groups), BOTH(get_local_size),
                    BOTH(get_enqueued_local_size), count);
    }

    kernel void sees_little(global uint *out) { out[get_global_id(0)] = get_local_size(0); }

    __attribute__((reqd_work_group_size(32, 1, 1)))
    kernel void requires_a_size(global uint *out) { out[get_global_id(0)] = get_local_size(0); });

static cl_kernel modern_kernel(const char *name)
{
    return kernel_in(build(program_from(kernels), "-cl-std=CL3.0"), name);
}

static u32 size_of_group(size_t index, size_t global, size_t group)
{
    return index < global - global % group ? group : global % group;
}

static void describe_range(cl_kernel k, size_t width, size_t height, size_t offset)
{
    enum {
        WIDE = 16,
        HIGH = 4
    };
    static u32 want[SLOT_WORDS];
    for (size_t i = 0; i < width * height; i++) {
        size_t x = i % width, y = i / width;
        u32 wide = size_of_group(x, width, WIDE), high = size_of_group(y, height, HIGH);
        u32 facts[] = {x + offset + 1000 * y,
                       width + 1000 * height,
                       offset,
                       x / WIDE + 1000 * (y / HIGH),
                       (width + WIDE - 1) / WIDE + 1000 * ((height + HIGH - 1) / HIGH),
                       wide + 1000 * high,
                       WIDE + 1000 * HIGH,
                       wide * high};
        memcpy(&want[i * COUNT(facts)], facts, sizeof facts);
    }
    cl_event gate = closed_gate(), done;
    set_buffer(k, 0, wiped(0));
    CL(clEnqueueNDRangeKernel(queue, k, 2, (size_t[]){offset, 0}, (size_t[]){width, height},
                              (size_t[]){WIDE, HIGH}, offset > 0, offset ? &gate : NULL, &done));
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CL(clWaitForEvents(1, &done));
    expect(slot(0), want, width * height * 8);
}

HAZARD(groups_stop_being_uniform)
{
    cl_kernel k = modern_kernel("sees_all");
    TRAIN(describe_range(k, 32, 8, 0));
    ONCE(describe_range(k, 37, 10, 3));
    ONCE(describe_range(k, 5, 2, 3));
    ASSUMED_FROM_START("sees_all", "group_size=[16,4,1]", TRAINED);
    ASSUMED_BETWEEN("sees_all.section", "group_size=[16,4,1]", 1, 1);
}

static void record_sizes(cl_kernel k, size_t global)
{
    u32 want[N];
    fill_untouched(want, N);
    for (size_t i = 0; i < global; i++)
        want[i] = size_of_group(i, global, GROUP);
    set_buffer(k, 0, wiped(0));
    run(k, global, GROUP);
    expect(slot(0), want, N);
}

HAZARD(last_group_differs_from_the_trained_or_required_size)
{
    cl_kernel plain = modern_kernel("sees_little"), fixed = modern_kernel("requires_a_size");
    TRAIN(record_sizes(plain, N));
    ONCE(record_sizes(plain, N - 3));
    ONCE(record_sizes(fixed, N - 3));
    ASSUMED_FROM_START("sees_little", "group_size=[32,1,1]", TRAINED + 1);

    record_sizes(compile("kernel void k(global uint *out) "
                         "{ out[get_global_id(0)] = get_local_size(0); }",
                         "-cl-std=CLC++"),
                 N - 3);
    const char *refusing[] = {"-cl-std=CL1.2", "-cl-std=CL3.0 -cl-uniform-work-group-size",
                              "-cl-std=CLC++ -cl-uniform-work-group-size"};
    for (size_t i = 0; i < COUNT(refusing); i++)
        FAILS(CL_INVALID_WORK_GROUP_SIZE,
              clEnqueueNDRangeKernel(queue, compile("kernel void k() {}", refusing[i]), 1, NULL,
                                     (size_t[]){N - 3}, (size_t[]){GROUP}, 0, NULL, NULL));
}
