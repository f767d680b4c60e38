/* Idioms of kernels that were tuned for a GPU: sums by compare-and-swap, and code for warps. */
#include <string.h>

#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

static const char source[] = SOURCE(
    float add(volatile global uint *p, float x) {
        uint old, seen = *p;
        do
            old = seen;
        while (as_float(seen = atomic_cmpxchg(p, old, as_uint(as_float(old) + x))) != as_float(old));
        return as_float(old);
    }

    kernel void swapping(global uint *sums, global float *in, uint bins) {
        uint i = get_global_id(0);
        in[i] = add(sums + i % bins, in[i]);
    }

    kernel void exchanging(global float *sums, global float *in, uint bins) {
        volatile global float *p = sums + get_global_id(0) % bins;
        float x = in[get_global_id(0)];
        while ((x = atomic_xchg(p, atomic_xchg(p, 0.0f) + x)) != 0.0f)
            continue;
    }

    kernel void in_local(global uint *sums, global float *in, uint bins) {
        volatile local uint held[256];
        uint l = get_local_id(0), old;
        held[l] = sums[l];
        barrier(CLK_LOCAL_MEM_FENCE);
        float x = -in[l];
        volatile local uint *p = held + l % bins;
        do
            old = *p;
        while (atomic_cmpxchg(p, old, as_uint(as_float(old) - x)) != old);
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[l] = held[l];
    }

    kernel void counting(global uint *sums, global float *in, uint bins) {
        volatile global uint *p = sums + get_global_id(0) % bins;
        uint old = 1, seen, trips = 0;
        float x = in[get_global_id(0)];
        for (; trips++, (seen = atomic_cmpxchg(p, old, as_uint(as_float(old) + x))) != old;)
            old = seen;
        in[get_global_id(0)] = trips;
    }

    kernel void rotating(global uint *out, global const uint *in) {
        local uint values[64], sums[64];
        uint l = get_local_id(0), old;
        volatile global uint *spare = out + get_global_size(0);
        do
            old = *spare;
        while (atomic_cmpxchg(spare, old, old * 3) != old);
        values[l] = in[get_global_id(0)];
        sums[l] = 0;
        mem_fence(CLK_LOCAL_MEM_FENCE);
        for (uint j = 0; j < 32; j++) {
            uint other = l / 32 * 32 + (l + j) % 32;
            if (values[l] & 1 << j)
                sums[other] = sums[other] * 3 + (values[l] ^ values[other]);
            mem_fence(CLK_LOCAL_MEM_FENCE);
        }
        out[get_global_id(0)] = sums[l];
    }

    typedef struct {
        uint value, sum;
    } element;

    kernel void shuffling(global uint *out, global const uint4 *plans) {
        local element tile[64];
        uint l = get_local_id(0);
        uint4 plan = plans[l];
        for (uint i = l; i < 64; i += get_local_size(0))
            tile[i] = (element){plans[i].w, i};
        mem_fence(CLK_LOCAL_MEM_FENCE);
        for (uint j = 0, t = plan.y; j < plan.z; j++, t = (t + 3) & 31) {
            if (tile[plan.x + t].value >> l & 1)
                tile[plan.x + t].sum = tile[plan.x + t].sum * 3 + l;
            mem_fence(CLK_LOCAL_MEM_FENCE);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = l; i < 64; i += get_local_size(0))
            out[i] = tile[i].sum;
    }

    kernel void sharing(global uint *out, uint trips) {
        local uint sums[32];
        uint l = get_local_id(0);
        sums[l % 32] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint j = 0, t = l % 32; j < trips; j++, t = (t + 1) & 31) {
            if (t % 2 == l / 32)
                sums[t] += 1;
            mem_fence(CLK_LOCAL_MEM_FENCE);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[l % 32] = sums[l % 32];
    }

    kernel void reducing(global uint *out, global const uint *in) {
        local uint sums[128];
        uint l = get_local_id(0);
        sums[l] = in[l];
        for (uint s = 64; s; s /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l < s)
                sums[l] += sums[l + s];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[l] = sums[0] + l;
    }

    kernel void signalling(global uint *out, global const uint *in) {
        local uint values[32];
        volatile local uint ready;
        uint l = get_local_id(0);
        ready = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 32) {
            for (uint j = 0; j < 32; j++)
                values[j] = in[j];
            mem_fence(CLK_LOCAL_MEM_FENCE);
            ready = 1;
        } else if (l < 32) {
            while (!ready)
                continue;
            mem_fence(CLK_LOCAL_MEM_FENCE);
            out[l] = values[l];
        }
    });

enum {
    WARP = 32
};

static const char *kernel_name;

static bool is_nvidia(void)
{
    return device_has_extension("cl_nv_compiler_options");
}

static void need_scheduled_lanes(void)
{
    if (!is_nvidia() || device_number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) < 7)
        test_skip("no NVIDIA card of compute capability 7.0");
}

static void expect_idiom(const char *name, const char *settings, void (*body)(u32), u32 value,
                         const char *idiom)
{
    kernel_name = name;
    struct report *report = scenario_run(text(EAGER "%s", settings), body, value);
    if (report)
        EXPECT_CONTAINS(report_variant_text(report, name, "idioms"), idiom);
}

/* ---- Sums ---- */

/* Returns what the kernel leaves in place of the addends. */
static const float *add_and_check(const float start[N], const float addends[N], u32 bins)
{
    static float left[N];
    float sums[N];
    u32 want[N];
    memcpy(sums, start, sizeof sums);
    for (u32 i = 0; i < N; i++)
        sums[i % bins] += addends[i];
    memcpy(want, sums, sizeof want);

    cl_kernel k = kernel_of(source, kernel_name);
    set_buffer(k, 0, upload(slot(0), start, N));
    set_buffer(k, 1, upload(slot(1), addends, N));
    SET(k, 2, bins);
    run(k, N, N);
    expect(slot(0), want, N);
    download(slot(1), left, N);
    return left;
}

/* Every sum is exact, and so the same in any order. The second round's are all subnormal. */
static void add_together(u32 unused)
{
    (void)unused;
    bool has_subnormals = device_number(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM;
    float start[N] = {0}, addends[N];
    for (int round = 0; round <= has_subnormals; round++) {
        for (u32 i = 0; i < N; i++)
            addends[i] = (float)(i % 5) * (round ? 0x1p-140f : 1);
        add_and_check(start, addends, 3);
    }
}

/* Each pair of these is added once, on both sides of the guard against flushing. */
static void add_edges(u32 unused)
{
    (void)unused;
    static const float edges[] = {0,          -0.0f,
                                  0x1p-149f,  -0x1.fffffcp-127f,
                                  0x1p-126f,  -0x1.8p-126f,
                                  0x1p-110f,  -0x1.000002p-110f,
                                  0x1p-103f,  0x1.fffffep-101f,
                                  0x1p-100f,  -0x1.000002p-100f,
                                  -0x1p-100f, 1,
                                  -1,         0x1.fffffep127f};
    if (!(device_number(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM))
        test_skip("no subnormal floats");
    float start[N], addends[N];
    for (u32 i = 0; i < N; i++) {
        start[i] = edges[i / COUNT(edges)];
        addends[i] = edges[i % COUNT(edges)];
    }
    const float *left = add_and_check(start, addends, N);
    for (u32 i = 0; i < N && strcmp(kernel_name, "swapping") == 0; i++)
        EXPECT_EQUAL(bits_of(left[i]), bits_of(start[i]));
}

static void add_in_all_ways(u32 unused)
{
    add_together(unused);
    add_edges(unused);
}

static void add_on_nvidia(u32 unused)
{
    if (!is_nvidia())
        test_skip("only NVIDIA's cards add in global memory");
    add_in_all_ways(unused);
}

TEST(sums_in_global_memory_become_additions_and_keep_subnormals)
{
    expect_idiom("swapping", "TAILORCL_TUNING=items=4", add_on_nvidia, 0, "made one addition");
    expect_idiom("exchanging", "", add_on_nvidia, 0, "made one addition");
}

TEST(sums_in_local_memory_are_right)
{
    kernel_name = "in_local";
    scenario_finish(EAGER, add_in_all_ways, 0);
}

/* The first guess is wrong, so each work-item must count two trips. */
static void count_trips(u32 unused)
{
    (void)unused;
    float start[N] = {0}, addends[N] = {1, 2, 3};
    const float *trips = add_and_check(start, addends, N);
    for (u32 i = 0; i < N; i++)
        EXPECT(trips[i] == 2);
}

TEST(a_loop_whose_retries_show_keeps_them)
{
    kernel_name = "counting";
    scenario_finish(EAGER, count_trips, 0);
}

/* ---- Code for warps ---- */

static void rotate_tiles(u32 unused)
{
    (void)unused;
    need_scheduled_lanes();
    u32 in[N], want[N] = {0};
    fill(in, N, 1);
    for (u32 j = 0; j < WARP; j++) {
        for (u32 i = 0; i < N; i++) {
            u32 other = i / WARP * WARP + (i + j) % WARP;
            if (in[i] >> j & 1)
                want[other] = want[other] * 3 + (in[i] ^ in[other]);
        }
    }
    cl_kernel k = kernel_of(source, kernel_name);
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), in, N));
    run(k, N, (size_t)2 * WARP);
    expect(slot(0), want, N);
}

TEST(a_tile_rotates_through_a_warp_with_every_tuning)
{
    static const char *const tunings[] = {"unroll=4,items=2", "merge=2,narrow,shuffles"};
    expect_idiom("rotating", LEVEL(0), rotate_tiles, 0, "made meetings of a warp");
    for (size_t i = 0; i < COUNT(tunings); i++)
        expect_idiom("rotating", text("TAILORCL_TUNING=%s", tunings[i]), rotate_tiles, 0,
                     "each work-item keeps its thread");
}

/* What a lane of the kernel `shuffling` does. */
struct plan {
    u32 first, start, trips, value;
};

static void follow_plans(cl_kernel k, const struct plan plans[2 * WARP], u32 lanes)
{
    u32 want[2 * WARP];
    for (u32 i = 0; i < COUNT(want); i++)
        want[i] = i;
    for (u32 j = 0; j < 2 * WARP; j++) {
        for (u32 l = 0; l < lanes; l++) {
            u32 at = plans[l].first + (plans[l].start + 3 * j) % WARP;
            if (j < plans[l].trips && plans[at].value >> l & 1)
                want[at] = want[at] * 3 + l;
        }
    }
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), plans, (size_t)4 * COUNT(want)));
    run(k, lanes, lanes);
    expect(slot(0), want, COUNT(want));
}

/* The first launch meets all that shuffles need, and each later one breaks one condition. */
static void break_each_condition(u32 unused)
{
    (void)unused;
    need_scheduled_lanes();
    cl_kernel k = kernel_of(source, kernel_name);
    u32 values[2 * WARP];
    fill(values, COUNT(values), 1);
    for (u32 broken = 0; broken <= 4; broken++) {
        struct plan plans[2 * WARP];
        for (u32 l = 0; l < COUNT(plans); l++)
            plans[l] = (struct plan){broken == 1 ? l % 2 * WARP : 7, broken == 2 ? l ^ 5 : l,
                                     broken == 3 ? 9 + l % 4 : 37, values[l]};
        follow_plans(k, plans, broken == 4 ? 20 : WARP);
    }
}

TEST(a_tile_is_shuffled_only_by_a_whole_warp_that_agrees)
{
    expect_idiom("shuffling", "TAILORCL_TUNING=shuffles", break_each_condition, 0,
                 "passed on by shuffles");
}

/* Two warps go round one tile, and each updates its own elements. The mock lets the second start
 * before the first has ended only after thousands of instructions. */
static void share_a_tile(u32 trips)
{
    need_scheduled_lanes();
    u32 want[WARP];
    for (u32 i = 0; i < WARP; i++)
        want[i] = trips;
    cl_kernel k = kernel_of(source, kernel_name);
    set_buffer(k, 0, wiped(0));
    SET(k, 1, trips);
    run(k, (size_t)2 * WARP, (size_t)2 * WARP);
    expect(slot(0), want, WARP);
}

TEST(a_warp_stores_only_the_elements_that_it_has_changed)
{
    expect_idiom("sharing", "TAILORCL_TUNING=shuffles", share_a_tile, 9999,
                 "passed on by shuffles");
}

static void signal_another_warp(u32 unused)
{
    (void)unused;
    need_scheduled_lanes();
    u32 in[WARP];
    fill(in, WARP, 1);
    cl_kernel k = kernel_of(source, kernel_name);
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), in, WARP));
    run(k, (size_t)2 * WARP, (size_t)2 * WARP);
    expect(slot(0), in, WARP);
}

TEST(warps_that_signal_keep_their_fences)
{
    expect_idiom("signalling", "", signal_another_warp, 0, "warps may signal to each other");
}

/* All warps read what the first has summed alone, so the last barrier must hold them back. */
static void reduce_and_share(u32 unused)
{
    (void)unused;
    need_scheduled_lanes();
    u32 in[4 * WARP], want[4 * WARP], sum = 0;
    fill(in, COUNT(in), 1);
    for (u32 i = 0; i < COUNT(in); i++)
        sum += in[i];
    for (u32 i = 0; i < COUNT(in); i++)
        want[i] = sum + i;
    cl_kernel k = kernel_of(source, kernel_name);
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), in, COUNT(in)));
    run(k, COUNT(in), COUNT(in));
    expect(slot(0), want, COUNT(want));
}

TEST(other_warps_wait_only_for_the_end_of_a_reduction)
{
    expect_idiom("reducing", "", reduce_and_share, 0, "order only the first warp");
}

/* ---- Barriers ---- */

/* LLVM sends the first lane from its own test of `n` past the second. The parts of its warp then
 * come to the barrier by different ways. In the second kernel they do so in each trip of a loop. */
static void come_by_two_ways(u32 unused)
{
    static const char kernels[] = SOURCE(
        kernel void once(global uint *out, global const uint *in, uint n) {
            local uint firsts[2];
            uint id = get_local_id(0);
            if (id == 0) {
                firsts[0] = in[0];
                if (n)
                    firsts[1] = in[1];
            }
            if (n) {
                barrier(CLK_LOCAL_MEM_FENCE);
                out[id] = firsts[1];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            out[id] += firsts[0];
        }

        kernel void in_loop(global uint *out, global const uint *in, uint n) {
            local uint next;
            uint id = get_local_id(0), sum = 0;
            if (id == 0)
                next = in[0];
            for (uint i = 1;; i++) {
                barrier(CLK_LOCAL_MEM_FENCE);
                sum += next;
                barrier(CLK_LOCAL_MEM_FENCE);
                bool goes_on = i <= n;
                if (id == 0) {
                    out[0] = i;
                    if (goes_on)
                        next = in[i];
                }
                if (!goes_on)
                    break;
            }
            out[id] = sum;
        });
    static const char *const names[] = {"once", "in_loop"};
    u32 want[2 * WARP], n = 1;
    (void)unused;
    for (size_t i = 0; i < COUNT(want); i++)
        want[i] = 42;
    for (size_t i = 0; i < COUNT(names); i++) {
        cl_kernel k = kernel_of(kernels, names[i]);
        set_buffer(k, 0, wiped(0));
        set_buffer(k, 1, upload(slot(1), (u32[]){40, 2}, 2));
        SET(k, 2, n);
        run(k, COUNT(want), COUNT(want));
        expect(slot(0), want, COUNT(want));
    }
}

TEST(a_warp_passes_a_barrier_whole)
{
    scenario_finish("", come_by_two_ways, 0);
}
