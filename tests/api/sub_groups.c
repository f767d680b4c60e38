/* Sub-groups, in the sizes that the device has. */
#include <string.h>

#include "tests/support/fixture.h"

enum {
    RESULTS = 16,
    ITEMS = 70, /* in a group, whose last sub-group is then partial */
};

static bool has_size(size_t size)
{
    size_t sizes[16], bytes;
    CL(clGetDeviceInfo(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, &bytes));
    for (size_t i = 0; i < bytes / sizeof *sizes; i++)
        if (sizes[i] == size)
            return true;
    return false;
}

static void need_extensions(void)
{
    if (!device_has_extension("cl_intel_required_subgroup_size"))
        test_skip("the device's sub-groups have one work-item");
}

static const char *requiring(u32 size)
{
    return text("-cl-std=CL3.0 -DSIZE=%u -DSIZED=__attribute__((intel_reqd_sub_group_size(SIZE)))",
                size);
}

/* One work-item, as its sub-group's prediction sees it. */
struct item {
    const u32 *in; /* of the sub-group */
    u32 lane, size, largest, id;
};

/* Runs one group for each of a few sizes. Each work-item reads a word and writes RESULTS. */
static void expect_for_sizes(const char *source, void (*predict)(struct item item, u32 *out))
{
    static const u32 sizes[] = {1, 4, 8, 16, 32, 64};
    u32 in[ITEMS], want[ITEMS * RESULTS];
    fill(in, ITEMS, 11);
    for (const u32 *lanes = sizes; lanes < sizes + COUNT(sizes); lanes++) {
        if (!has_size(*lanes))
            continue;
        memset(want, 0, sizeof want);
        for (u32 i = 0; i < ITEMS; i++) {
            u32 first = i - i % *lanes, size = ITEMS - first < *lanes ? ITEMS - first : *lanes;
            predict((struct item){in + first, i - first, size, *lanes, i / *lanes},
                    &want[i * RESULTS]);
        }
        const size_t range[] = {ITEMS / 7, 7};
        cl_kernel k = compile(source, requiring(*lanes));
        set_buffer(k, 0, wiped(0));
        set_buffer(k, 1, upload(slot(1), in, ITEMS));
        CL(clEnqueueNDRangeKernel(queue, k, 2, NULL, range, range, 0, NULL, NULL));
        expect(slot(0), want, COUNT(want));
    }
}

static u64 lanes_below(u32 lane)
{
    return lane < 64 ? ((u64)1 << lane) - 1 : ~(u64)0;
}

static u64 odd_lanes(struct item item)
{
    u64 odd = 0;
    for (u32 i = 0; i < item.size; i++)
        odd |= (u64)(item.in[i] & 1) << i;
    return odd;
}

static u32 sum_of(struct item item, u64 lanes)
{
    u32 sum = 0;
    for (u32 i = 0; i < item.size; i++)
        sum += lanes >> i & 1 ? item.in[i] : 0;
    return sum;
}

static void predict_core(struct item item, u32 *out)
{
    int32_t most = INT32_MIN;
    for (u32 i = 0; i <= item.lane; i++)
        most = (int32_t)item.in[i] > most ? (int32_t)item.in[i] : most;
    out[0] = item.id | item.size << 8 | item.lane << 16 | item.largest << 24;
    out[1] = (ITEMS + item.largest - 1) / item.largest;
    out[2] = sum_of(item, ~(u64)0);
    out[3] = sum_of(item, lanes_below(item.lane));
    out[4] = most;
    out[5] = item.in[item.size - 1];
    out[6] = (odd_lanes(item) != 0) + 2 * (odd_lanes(item) == lanes_below(item.size));
    out[7] = item.in[(item.lane + 1) % item.size];
}

DEVICE_TEST(functions_serve_whole_and_partial_sub_groups)
{
    expect_for_sizes(SOURCE(
        kernel SIZED void k(global uint16 *out, const global uint *in) {
            local uint cells[70];
            uint i = get_local_linear_id(), x = in[i];
            uint lane = get_sub_group_local_id(), size = get_sub_group_size();
            uint16 r = 0;
            r.s0 = get_sub_group_id() | size << 8 | lane << 16 | get_max_sub_group_size() << 24;
            r.s1 = get_num_sub_groups();
            r.s2 = sub_group_reduce_add(x);
            r.s3 = sub_group_scan_exclusive_add((ulong)x << 20) >> 20;
            r.s4 = as_ulong(sub_group_scan_inclusive_max((double)(int)x) + 0x1.8p52);
            r.s5 = sub_group_broadcast(x, size - 1);
            r.s6 = sub_group_any(x & 1) + 2 * sub_group_all(x & 1);
            cells[i] = x;
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            r.s7 = cells[i - lane + (lane + 1) % size];
            out[i] = r;
        }), predict_core);
}

static void predict_extended(struct item item, u32 *out)
{
    u32 lane = item.lane, pair = item.largest > 1;
    u64 odd = odd_lanes(item);
    out[0] = item.in[(lane + 3) % item.size];
    out[1] = item.in[lane ^ pair];
    out[2] = item.in[lane ? lane - 1 : 0] & 0xffff;
    out[3] = (u32)odd;
    out[4] = odd >> 32;
    out[5] = __builtin_popcountll(odd & lanes_below(lane));
    out[6] = (u32)(lanes_below(item.size) & ~lanes_below(lane));
    out[7] = item.in[0];
    out[8] = (lane == 0) + 2;
    out[9] = item.in[pair] & 0xff;
    out[10] = item.largest - 1;
    out[11] = item.size == item.largest ? item.in[(lane + 5) % item.size] : 0;
    out[12] = item.in[lane ^ pair];
    out[13] = item.in[lane] * (pair ? item.in[lane ^ 1] : 1);
    out[14] = sum_of(item, lanes_below(lane + 1)) & 0xff;
    out[15] = __builtin_popcountll(odd) % 2;
}

DEVICE_TEST(shuffles_ballots_and_rotations_serve_them_too)
{
    need_extensions();
    expect_for_sizes(SOURCE(
        kernel SIZED void k(global uint16 *out, const global uint *in) {
            uint x = in[get_local_linear_id()], lane = get_sub_group_local_id();
            uint size = get_sub_group_size(), pair = SIZE > 1;
            uint4 odd = sub_group_ballot(x & 1);
            uint16 r;
            r.s0 = sub_group_shuffle(x, (lane + 3) % size);
            r.s1 = as_uint(sub_group_shuffle_xor(as_float(x), pair));
            r.s2 = sub_group_shuffle_up((ushort)x, lane > 0);
            r.s34 = odd.xy;
            r.s5 = sub_group_ballot_exclusive_scan(odd);
            r.s6 = get_sub_group_ge_mask().x;
            r.s7 = sub_group_broadcast_first(x);
            r.s8 = sub_group_elect() + 2 * sub_group_non_uniform_all_equal(size);
            r.s9 = sub_group_non_uniform_broadcast((uchar3)(0, 0, x), pair).z;
            r.sa = sub_group_ballot_find_msb((uint4)~0u);
            r.sb = sub_group_rotate(x, 5) * (size == SIZE);
            r.sc = sub_group_clustered_rotate(x, -1, SIZE > 1 ? 2 : 1);
            r.sd = sub_group_clustered_reduce_mul(x, SIZE > 1 ? 2 : 1);
            r.se = sub_group_scan_inclusive_add((uchar)x);
            r.sf = sub_group_non_uniform_reduce_logical_xor((int)x & 1);
            out[get_local_linear_id()] = r;
        }), predict_extended);
}

static void predict_divergent(struct item item, u32 *out)
{
    u64 odd = odd_lanes(item), all = lanes_below(item.size);
    u64 same = item.in[item.lane] & 1 ? odd : all & ~odd;
    out[0] = (u32)same;
    out[1] = item.in[item.lane] & 1 ? sum_of(item, same) : item.in[__builtin_ctzll(same)];
    for (u32 trip = 0; trip < 3; trip++) {
        for (u32 i = 0; i < item.size; i++) {
            out[2] += 1;
            out[3] += item.lane % 3 == trip && i % 3 == trip;
            out[4] += item.lane % 4 > trip && i % 4 > trip;
        }
    }
    out[5] = sum_of(item, all);
    out[6] = (u32)odd;
    out[7] = item.lane % 2 ? odd & 0xaaaaaaaa : 0;
}

DEVICE_TEST(those_that_take_a_branch_or_a_trip_meet_there_and_all_meet_after_it)
{
    need_extensions();
    expect_for_sizes(SOURCE(
        static uint count_present(void) { return sub_group_ballot_bit_count(sub_group_ballot(1)); }
        kernel SIZED void k(global uint16 *out, const global uint *in) {
            uint x = in[get_local_linear_id()], lane = get_sub_group_local_id();
            uint16 r = 0;
            if (x & 1)
                r.s01 = (uint2)(sub_group_ballot(1).x, sub_group_non_uniform_reduce_add(x));
            else
                r.s01 = (uint2)(sub_group_ballot(1).x, sub_group_broadcast_first(x));
            for (uint trip = 0; trip < 3; trip++) {
                r.s2 += count_present();
                if (lane % 3 == trip)
                    r.s3 += count_present();
            }
            for (uint trip = 0; trip < lane % 4; trip++)
                r.s4 += count_present();
            r.s5 = sub_group_reduce_add(x);
            r.s6 = sub_group_ballot(x & 1).x;
            if (lane % 2)
                r.s7 = sub_group_ballot(x & 1).x;
            out[get_local_linear_id()] = r;
        }), predict_divergent);
}

static void predict_passed_on(struct item item, u32 *out)
{
    const u32 *first = item.in - item.id * item.largest;
    for (u32 i = 0; i < item.largest; i++)
        out[0] += 3 * first[i];
}

/* The others reach the barrier of the next trip, which is earlier in the code, before it has met.
 */
DEVICE_TEST(a_group_waits_at_its_barrier_for_a_sub_group_that_is_busy)
{
    expect_for_sizes(SOURCE(
        kernel SIZED void k(global uint16 *out, const global uint *in) {
            local uint sums[4];
            uint i = get_local_linear_id();
            uint16 r = 0;
            for (uint trip = 0; trip < 4 + (in[0] == in[1]); trip++) {
                barrier(CLK_LOCAL_MEM_FENCE);
                r.s0 += trip ? sums[trip - 1] : 0;
                if (get_sub_group_id() == 0)
                    sums[trip % 4] = sub_group_reduce_add(in[i]);
            }
            out[i] = r;
        }), predict_passed_on);
}

static void predict_relayed(struct item item, u32 *out)
{
    const u32 *first = item.in - item.id * item.largest;
    out[0] = first[ITEMS - 1];
}

DEVICE_TEST(a_sub_group_may_wait_for_a_later_one)
{
    if (!device_number(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS))
        test_skip("the device's sub-groups do not progress independently");
    expect_for_sizes(SOURCE(
        kernel SIZED void k(global uint16 *out, const global uint *in) {
            local atomic_uint ready, word;
            uint i = get_local_linear_id();
            uint16 r = 0;
            if (i == 0)
                atomic_init(&ready, 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i == 69) {
                atomic_store(&word, in[i]);
                atomic_store(&ready, 1);
            }
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            while (!atomic_load(&ready))
                continue;
            r.s0 = atomic_load(&word);
            out[i] = r;
        }), predict_relayed);
}

#define SUB_GROUPS(kernel, name, ...) \
    INFO(size_t, clGetKernelSubGroupInfo, kernel, device, CL_KERNEL_##name, __VA_ARGS__)

static void expect_answers(cl_kernel k, size_t lanes)
{
    size_t group[] = {10, 7}, count = 3, found[2];
    EXPECT_EQUAL(SUB_GROUPS(k, MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group, group), lanes);
    EXPECT_EQUAL(SUB_GROUPS(k, SUB_GROUP_COUNT_FOR_NDRANGE, sizeof group, group),
                 (70 + lanes - 1) / lanes);
    EXPECT_EQUAL(SUB_GROUPS(k, MAX_NUM_SUB_GROUPS, 0, NULL),
                 device_number(CL_DEVICE_MAX_WORK_GROUP_SIZE) / lanes);
    CL(clGetKernelSubGroupInfo(k, device, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, sizeof count,
                               &count, sizeof found, found, NULL));
    EXPECT(found[0] == 3 * lanes && found[1] == 1);
    FAILS(CL_INVALID_VALUE,
          clGetKernelSubGroupInfo(k, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 3, group,
                                  sizeof count, &count, NULL));
    set_buffer(k, 0, wiped(0));
    run(k, 128, 128);
    expect(slot(0), (u32[]){lanes}, 1);
}

static const char two_kernels[] = SOURCE(
    static void count(global uint *out) { *out = sub_group_reduce_add(1u); }
    kernel void usual(global uint *out) { count(out); }
    kernel SIZED void sized(global uint *out) { count(out); });

DEVICE_TEST(queries_agree_with_each_kernel_of_a_program)
{
    size_t required = has_size(32) ? 32 : has_size(64) ? 64 : 1, group = 128, smallest = 1;
    while (!has_size(smallest))
        smallest *= 2;
    EXPECT_EQUAL(device_number(CL_DEVICE_MAX_NUM_SUB_GROUPS),
                 device_number(CL_DEVICE_MAX_WORK_GROUP_SIZE) / smallest);
    cl_program program = build(program_from(two_kernels), requiring(required));
    cl_kernel usual = kernel_in(program, "usual"), sized = kernel_in(program, "sized");
    size_t lanes = SUB_GROUPS(usual, MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group, &group);
    EXPECT(lanes == smallest || (smallest == 8 && lanes == 16));
    expect_answers(usual, lanes);
    expect_answers(sized, required);
    EXPECT_EQUAL(SUB_GROUPS(usual, COMPILE_SUB_GROUP_SIZE_INTEL, 0, NULL), 0);
    EXPECT_EQUAL(SUB_GROUPS(sized, COMPILE_SUB_GROUP_SIZE_INTEL, 0, NULL), required);
    EXPECT_EQUAL(
        INFO(cl_ulong, clGetKernelWorkGroupInfo, sized, device, CL_KERNEL_SPILL_MEM_SIZE_INTEL), 0);
}

DEVICE_TEST(a_kernel_that_shuffles_has_lanes_for_a_small_table)
{
    need_extensions();
    cl_kernel k = compile(SOURCE(
        static uint look_up(uint index) { return sub_group_shuffle(3 * get_sub_group_local_id(), index); }
        kernel void k(global uint *out) { out[0] = get_max_sub_group_size(), out[1] = look_up(15); }),
        "-cl-std=CL3.0");
    size_t group = 64;
    u32 lanes = SUB_GROUPS(k, MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group, &group);
    EXPECT_EQUAL(SUB_GROUPS(k, COMPILE_SUB_GROUP_SIZE_INTEL, 0, NULL), 0);
    set_buffer(k, 0, wiped(0));
    run(k, group, group);
    expect(slot(0), (u32[]){lanes, 45}, 2);
}

DEVICE_TEST(a_size_that_the_device_lacks_fails_the_build)
{
    cl_program program = program_from(two_kernels);
    FAILS(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, requiring(24), NULL, NULL));
    EXPECT_CONTAINS(build_log(program), "kernel 'sized' requires sub-groups of 24");
}
