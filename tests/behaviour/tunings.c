/* Each kind of tuning, forced: that it is carried out where it may be, and changes no result. */
#include <string.h>

#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

static const char source[] = SOURCE(
    uint place(void) { return get_global_id(1) * 64 + get_global_id(0); }

    kernel void ids(global uint *out) {
        out[place()] = get_local_id(0) + 10 * get_local_id(1) + 100 * get_group_id(0) +
                       1000 * get_group_id(1) + 10000 * get_num_groups(0) +
                       100000 * get_local_size(1) + 1000000 * get_global_size(1);
    }

    kernel void product(global uint *out, global const uint *in, uint width, uint height) {
        uint x = get_global_id(0), y = get_global_id(1);
        if (x >= width || y >= height)
            return;
        for (uint k = 0; k < in[0]; k++)
            out[place()] += in[y * 16 + k] * in[k * 64 + x];
    }

    kernel void triangle(global uint *out, global const uint *in) {
        if (get_global_id(0) > get_global_id(1))
            return;
        for (uint k = 0; k < in[0]; k++)
            out[place()] += in[k];
    }

    kernel void count(global uint *out, uint width) {
        if (get_global_id(0) < width)
            atomic_inc(out + get_global_id(1));
    }

    kernel void reverse(global uint *out) {
        local uint held[64];
        held[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = held[63 - get_local_id(0)];
    }

    kernel void fenced(global uint *out) {
        local uint held[24];
        held[get_local_id(0)] = get_global_id(0);
        mem_fence(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = held[23 - get_local_id(0)];
    }

    kernel void poll(volatile global uint *out) {
        local uint seen;
        do {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) == 0)
                seen = atomic_inc(out + get_group_id(0));
            barrier(CLK_LOCAL_MEM_FENCE);
        } while (seen < 2);
    }

    kernel void leave_early(global uint *out, uint width) {
        local uint held[64];
        if (get_local_id(0) >= width)
            return;
        held[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = held[width - 1 - get_local_id(0)];
    });

enum {
    WORDS = 64 * 64
};

static u32 in[WORDS], want[WORDS];

static cl_kernel prepare(const char *name)
{
    cl_kernel k = kernel_of(source, name);
    memset(want, 0, sizeof want);
    fill(in, WORDS, 5);
    in[0] = 7; /* trips */
    set_buffer(k, 0, upload(slot(0), want, WORDS));
    upload(slot(1), in, WORDS);
    return k;
}

static void launch(cl_kernel k, size_t width, size_t height, const size_t *group, size_t shift)
{
    CL(clEnqueueNDRangeKernel(queue, k, 2, (size_t[]){shift, 0}, (size_t[]){width, height}, group,
                              0, NULL, NULL));
    expect(slot(0), want, WORDS);
}

static void check_ids(u32 width, u32 height, u32 group_width, u32 shift)
{
    cl_kernel k = prepare("ids");
    for (u32 y = 0; y < height; y++)
        for (u32 x = 0; x < width; x++)
            want[y * 64 + x + shift] = x % group_width + 10 * (y % 3) + 100 * (x / group_width) +
                                       1000 * (y / 3) + 10000 * (width / group_width) + 300000 +
                                       1000000 * height;
    launch(k, width, height, (size_t[]){group_width, 3}, shift);
}

static void check_product(u32 width, u32 height, const size_t *group)
{
    cl_kernel k = prepare("product");
    set_buffer(k, 1, slot(1));
    SET(k, 2, width);
    SET(k, 3, height);
    for (u32 y = 0; y < height; y++)
        for (u32 x = 0; x < width; x++)
            for (u32 i = 0; i < in[0]; i++)
                want[y * 64 + x] += in[y * 16 + i] * in[i * 64 + x];
    launch(k, group ? 64 : width, group ? 32 : height, group, 0);
}

static void check_edges(void)
{
    static const size_t group[] = {16, 4};
    check_product(61, 27, group);
    cl_kernel k = prepare("triangle");
    set_buffer(k, 1, slot(1));
    for (u32 y = 0; y < 32; y++)
        for (u32 x = 0; x <= y; x++)
            for (u32 i = 0; i < in[0]; i++)
                want[y * 64 + x] += in[i];
    launch(k, 32, 32, group, 0);

    u32 width = 37;
    k = prepare("count");
    SET(k, 1, width);
    for (u32 y = 0; y < 12; y++)
        want[y] = width;
    launch(k, 48, 12, group, 0);
}

static void check_barriers(void)
{
    cl_kernel k = prepare("reverse");
    for (u32 i = 0; i < 5 * 64; i++)
        want[i] = i ^ 63;
    launch(k, 5 * 64, 1, (size_t[]){64, 1}, 0);

    k = prepare("poll");
    want[0] = want[1] = 3;
    launch(k, 2 * 64, 1, (size_t[]){64, 1}, 0);

    /* OpenCL forbids this, but GPUs allow it. */
    u32 width = 40;
    k = prepare("leave_early");
    SET(k, 1, width);
    for (u32 i = 0; i < 5 * 64; i++)
        want[i] = i % 64 < width ? i / 64 * 64 + width - 1 - i % 64 : 0;
    launch(k, 5 * 64, 1, (size_t[]){64, 1}, 0);
}

static void check_all(u32 on_cpu)
{
    if (device_is_cpu() != on_cpu)
        test_skip("the tuning is for another kind of device");
    check_ids(40, 9, 8, 0);
    check_ids(35, 6, 7, 0);
    check_ids(40, 9, 8, 5);
    check_edges();
    check_barriers();
}

/* With the range's size folded, and with the size passed at each launch. */
static struct report *run_tuned(const char *tuning, bool on_cpu)
{
    static const char settings[] = "%s TAILORCL_TUNING=%s TAILORCL_VECTORIZE=always";
    scenario_finish(text(settings, BACKGROUND, tuning), check_all, on_cpu);
    return scenario_run(text(settings, EAGER, tuning), check_all, on_cpu);
}

static void expect_tuned(const struct report *report, const char *kernel, const char *tuning,
                         u64 launches)
{
    EXPECT_LAUNCHES(report, kernel, text("@tuning=%s", tuning), launches, launches);
}

TEST(blocks_replace_groups_unless_there_is_an_offset_or_a_barrier)
{
    struct report *report = run_tuned("block=32x4,lanes=8,rows=2,columns,unroll=2", true);
    expect_tuned(report, "ids", "block=32x4,lanes=8,rows=2,columns", 2);
    EXPECT_LAUNCHES(report, "product",
                    "@lanes=8 @rows=2 @tuning=block=32x4,lanes=8,rows=2,columns,unroll=2", 1, 1);
    expect_tuned(report, "reverse", "columns", 1);
}

TEST(scalar_version_is_not_vectorized)
{
    struct report *report = run_tuned("block=24x2,scalar", true);
    expect_tuned(report, "product", "block=24x2,scalar", 1);
    EXPECT_LAUNCHES(report, NULL, "@lanes", 0, 0);
}

TEST(threads_do_tiles_of_work_items_up_to_any_edge)
{
    static const char *const tunings[] = {"block=32x16,items=4x4,adjacent,unroll=2,narrow",
                                          "block=32x8,items=2x4,merge=3"};
    for (size_t i = 0; i < COUNT(tunings); i++) {
        struct report *report = run_tuned(tunings[i], false);
        expect_tuned(report, "product", tunings[i], 1);
        expect_tuned(report, "triangle", tunings[i], 1);
    }
}

TEST(groups_with_barriers_are_shared_out_and_merged_only_if_all_meet)
{
    struct report *report = run_tuned("items=2,merge=2", false);
    expect_tuned(report, "reverse", "items=2,merge=2", 1);
    expect_tuned(report, "leave_early", "", 1);
    expect_tuned(report, "poll", "", 1);
    expect_tuned(report, "ids", "items=2,merge=2", 2); /* one has an offset */
}

TEST(warps_lie_across_groups_if_the_kernel_sees_those)
{
    static const char tuning[] = "block=32x4,items=2x2,adjacent,across";
    struct report *report = run_tuned(tuning, false);
    expect_tuned(report, "ids", tuning, 3);
    expect_tuned(report, "product", "block=32x4,items=2x2,adjacent", 1);
}

static void need_warps(u32 unused)
{
    (void)unused;
    if (!device_has_extension("cl_nv_device_attribute_query"))
        test_skip("the tuning is for NVIDIA's GPUs");
}

/* The last block has fewer groups than the others. */
TEST(groups_with_barriers_are_packed_only_if_all_meet)
{
    scenario_finish("", need_warps, 0);
    struct report *report = run_tuned("block=192", false);
    expect_tuned(report, "reverse", "block=192", 1);
    expect_tuned(report, "leave_early", "block=192", 1);
    expect_tuned(report, "poll", "", 1);
}

static void check_fenced(u32 unused)
{
    need_warps(unused);
    cl_kernel k = prepare("fenced");
    for (u32 i = 0; i < 10 * 24; i++)
        want[i] = i / 24 * 24 + 23 - i % 24;
    launch(k, 10 * 24, 1, (size_t[]){24, 1}, 0);
}

TEST(groups_that_meet_by_a_fence_stay_in_their_warps)
{
    expect_tuned(scenario_run(EAGER "TAILORCL_TUNING=block=120,items=2", check_fenced, 0), "fenced",
                 "", 1);
}

static void launch_without_group_size(u32 unused)
{
    (void)unused;
    for (u32 width = 61; width > 50; width--)
        check_product(width, 31, NULL);
    cl_kernel k = prepare("ids");
    CL(clEnqueueNDRangeKernel(queue, k, 1, NULL, (size_t[]){61}, NULL, 0, NULL, NULL));
    download(slot(0), want, 62);
    /* The first work-item's ids are 0, and the second dimension has a size of 1. */
    u32 groups = (want[0] - 1100000) / 10000;
    EXPECT(groups == 1 || groups == 61);
    EXPECT_EQUAL(want[61], 0);
}

TEST(range_without_a_group_size_is_padded_unless_the_kernel_could_tell)
{
    struct report *report = scenario_run(LEVEL(1), launch_without_group_size, 0);
    EXPECT_LAUNCHES(report, "product", "@padded", 11, 11);
    EXPECT_VARIANTS(report, "product", "", 1, 1);
    EXPECT_LAUNCHES(report, "ids", "@padded", 0, 0);
}

static void launch_near_and_far(u32 unused)
{
    static const char far[] = SOURCE(kernel void k(global uint *out, global uint *at) { out[get_global_id(0) + at[0]] = get_global_id(0);
    });
    const size_t words = (1u << 29) + N;
    (void)unused;
    if (device_is_cpu() || device_number(CL_DEVICE_MAX_MEM_ALLOC_SIZE) < 4 * words)
        test_skip("it needs a GPU with room for 2 GiB");
    cl_kernel k = compile(far, NULL);
    for (u32 at = 0; at <= words - N; at += words - N) {
        cl_mem out = buffer_with(CL_MEM_READ_WRITE, at + N, NULL);
        set_buffer(k, 0, out);
        set_buffer(k, 1, upload(slot(0), &at, 1));
        run(k, N, GROUP);
        for (u32 i = 0; i < N; i++)
            want[i] = i;
        expect(sub_buffer(out, 0, at, N), want, N);
    }
}

TEST(addresses_of_32_bits_are_not_used_with_a_large_buffer)
{
    struct report *report = scenario_run(EAGER "TAILORCL_TUNING=narrow", launch_near_and_far, 0);
    expect_tuned(report, "k", "narrow", 1);
    EXPECT_LAUNCHES(report, "k", "!@tuning", 1, 1);
}

static void check_one(u32 unused)
{
    (void)unused;
    check_ids(40, 9, 8, 0);
}

TEST(tuning_that_is_not_understood_or_not_allowed_is_left_out)
{
    static const char *const settings[] = {"TAILORCL_TUNING=block=32,nonsense",
                                           "TAILORCL_TUNING=block=32 TAILORCL_DISABLE=tuning",
                                           "TAILORCL_TUNING=block=32" LEVEL(2)};
    for (size_t i = 0; i < COUNT(settings); i++)
        EXPECT_LAUNCHES(scenario_run(settings[i], check_one, 0), "ids", "!@tuning", 1, 1);
    struct report *report = scenario_run("TAILORCL_TUNING=block=4000x4000", check_one, 0);
    expect_tuned(report, "ids", "", 1);
}
