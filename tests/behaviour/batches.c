/* What is collected as a batch, what sends one out, and how its plan is chosen. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/command_buffer.h"
#include "tests/support/scenario.h"

#define COLLECTED " TAILORCL_PLAN=graph "
#define TIMED                  \
    " TAILORCL_SEARCH=pruned " \
    "TAILORCL_DISABLE=tuning,values,global_size,patterns,fusion,dependent_launch "

enum {
    LENGTH = 8,
    REPEATS = 80,
};

static const char source[] = SOURCE(kernel void k(global uint *sums, uint x) {
    uint i = get_global_id(0);
    sums[i] = sums[i] * 3 + x;
});

static cl_kernel k;
static u32 sums[2];

static void begin(void)
{
    const u32 zeros[GROUP] = {0};
    k = kernel_of(source, "k");
    for (int i = 0; i < 2; i++)
        upload(slot(i), zeros, GROUP);
}

/* Launches on the two slots take turns. */
static void step(u32 x, cl_event *event)
{
    const size_t items = GROUP;
    set_buffer(k, 0, slot((int)(x % 2)));
    SET(k, 1, x);
    CL(clEnqueueNDRangeKernel(queue, k, 1, NULL, &items, &items, 0, NULL, event));
    sums[x % 2] = sums[x % 2] * 3 + x;
}

static void steps(u32 count)
{
    for (u32 i = 0; i < count; i++)
        step(i, NULL);
}

static void check_sums(void)
{
    for (int i = 0; i < 2; i++)
        expect(slot(i), &sums[i], 1);
}

static void repeat_sequence(u32 repeats)
{
    begin();
    for (u32 i = 0; i < repeats; i++) {
        steps(LENGTH);
        CL(clFinish(queue));
    }
    check_sums();
}

#define EXPECT_BATCHES(report, field, least, most) \
    report_expect(report, report_batches(report, field), least, most, field, __LINE__)

static void loop_without_waiting(u32 count)
{
    begin();
    steps(count);
    check_sums();
}

TEST(a_loop_that_never_waits_is_cut_into_batches)
{
    struct report *report = scenario_run(COLLECTED, loop_without_waiting, 2000);
    EXPECT_BATCHES(report, driver_has_graphs() ? "planned.graph" : "planned.batches", 20,
                   2000 / 32);
}

static void never_repeat(u32 unused)
{
    (void)unused;
    begin();
    for (u32 length = 1; length < 12; length++) {
        steps(12 - length);
        CL(clFlush(queue));
    }
    check_sums();
}

TEST(a_sequence_that_ends_early_is_flushed)
{
    struct report *report = scenario_run(COLLECTED, never_repeat, 0);
    EXPECT_BATCHES(report, "planned.batches", 0, 0);
    EXPECT_BATCHES(report, "flushed", 1, 11);
}

TEST(plans_can_be_disabled)
{
    struct report *report =
        scenario_run(COLLECTED "TAILORCL_DISABLE=graph", repeat_sequence, REPEATS);
    EXPECT_BATCHES(report, "planned.graph", 0, 0);
    EXPECT_BATCHES(report, "planned.batches", 1, REPEATS);
    report = scenario_run(COLLECTED "TAILORCL_DISABLE=batches", repeat_sequence, REPEATS);
    EXPECT_BATCHES(report, "repeats", 0, 0);
}

/* ---- A batch that is left unfinished ---- */

enum ending {
    BY_POLLING,
    BY_WAITING,
    BY_CALLBACK,
    BY_OTHER_QUEUE,
    BY_RELEASING_THE_QUEUE,
    BY_RELEASING_THE_PROGRAM,
    ENDINGS
};

static void CL_CALLBACK set_flag(cl_event event, cl_int status, void *flag)
{
    (void)event;
    *(atomic_int *)flag = status == CL_COMPLETE ? 1 : -1;
}

static void leave_unfinished(u32 ending)
{
    static atomic_int flag;
    cl_event event;
    cl_program program = build(program_from(source), "");
    k = kernel_in(program, "k");
    queue = queue_with(0);
    for (u32 i = 0; i < 3; i++) {
        steps(LENGTH);
        CL(clFinish(queue));
    }
    step(0, NULL);
    step(1, &event);
    if (ending == BY_POLLING) {
        EVENTUALLY(status_of(event) == CL_COMPLETE);
    } else if (ending == BY_CALLBACK) {
        CL(clSetEventCallback(event, CL_COMPLETE, set_flag, &flag));
        EVENTUALLY(flag == 1);
    } else if (ending == BY_OTHER_QUEUE) {
        queue = queue_with(0);
        CL(clEnqueueBarrierWithWaitList(queue, 1, &event, NULL));
    } else if (ending == BY_RELEASING_THE_PROGRAM) {
        CL(clReleaseKernel(k));
        CL(clReleaseProgram(program));
    } else {
        if (ending == BY_RELEASING_THE_QUEUE)
            CL(clReleaseCommandQueue(queue));
        CL(clWaitForEvents(1, &event));
        queue = queue_with(0);
    }
    check_sums();
}

static void leave_each_way(u32 unused)
{
    (void)unused;
    begin();
    for (u32 ending = 0; ending < ENDINGS; ending++)
        leave_unfinished(ending);
}

/* Eager mode times no launch, which would flush batches too. */
TEST(whatever_needs_an_unfinished_batch_sends_it_out)
{
    struct report *report =
        scenario_run(COLLECTED EAGER "TAILORCL_DISABLE=values", leave_each_way, 0);
    EXPECT_BATCHES(report, "flushed", ENDINGS, NO_LIMIT);
}

/* Another queue sees the result, with nothing to order it after the launch. */
static void watch_memory(u32 unused)
{
    (void)unused;
    cl_command_queue other = queue_with(0);
    if (!device_is_cpu() && !driver_has_graphs())
        test_skip("the mock of this driver runs only what is waited for");
    repeat_sequence(REPEATS);
    CL(clFinish(queue));
    step(1, NULL);
    queue = other;
    u32 seen;
    EVENTUALLY((download(slot(1), &seen, 1), seen == sums[1]));
}

TEST(a_batch_goes_out_although_nothing_flushes_it)
{
    struct report *report = scenario_run(COLLECTED, watch_memory, 0);
    EXPECT_BATCHES(report, "flushed", 1, NO_LIMIT);
}

/* Returns a word that a running kernel sees the host write. */
static volatile u32 *map_flag(cl_mem *buffer)
{
    if (!device_is_cpu())
        test_skip("a GPU does not see the host's writes");
    *buffer = upload(buffer_with(0, 1, NULL), &(u32){0}, 1);
    return CREATE(clEnqueueMapBuffer, queue, *buffer, CL_TRUE, CL_MAP_WRITE, 0, sizeof(u32), 0,
                  NULL, NULL);
}

static const char waiter_source[] =
    "kernel void k(volatile global uint *flag, uint x) { while (*flag != x) continue; }";

static void shake_hands(u32 unused)
{
    (void)unused;
    cl_mem buffer;
    volatile u32 *flag = map_flag(&buffer);
    cl_kernel waiter = compile(waiter_source, "");
    begin();
    set_buffer(waiter, 0, buffer);
    for (u32 repeat = 1; repeat <= REPEATS; repeat++) {
        cl_event before;
        step(0, NULL);
        step(1, &before);
        SET(waiter, 1, repeat);
        enqueue(waiter, 1, 1, NULL);
        CL(clWaitForEvents(1, &before));
        *flag = repeat;
        CL(clFinish(queue));
    }
    check_sums();
}

TEST(an_event_does_not_wait_for_a_later_kernel_that_waits_for_the_host)
{
    struct report *report = scenario_run(COLLECTED, shake_hands, 0);
    EXPECT_BATCHES(report, "planned.batches", 1, NO_LIMIT);
}

/* Far more sequences than a queue remembers follow one that has been fused. */
static void forget_behind_a_kernel(u32 unused)
{
    (void)unused;
    cl_mem buffer;
    volatile u32 *flag = map_flag(&buffer);
    cl_kernel waiter = compile(waiter_source, "");
    repeat_sequence(REPEATS);
    set_buffer(waiter, 0, buffer);
    SET(waiter, 1, (u32){1});
    enqueue(waiter, 1, 1, NULL);
    set_buffer(k, 0, buffer_with(0, 1 << 16, NULL));
    for (u32 i = 0; i < 256; i++) {
        enqueue(k, (size_t)1 << i % 16, 0, NULL);
        enqueue(k, (size_t)1 << i / 16, 0, NULL);
        CL(clFlush(queue));
    }
    *flag = 1;
    check_sums();
}

TEST(forgetting_a_sequence_does_not_wait_for_the_device)
{
    struct report *report = scenario_run("TAILORCL_PLAN=fusion", forget_behind_a_kernel, 0);
    EXPECT(report_fusions(report, "launches") > 0);
}

/* ---- Events ---- */

static void profile_each(u32 keeps_all)
{
    cl_event events[LENGTH];
    begin();
    queue = queue_with(CL_QUEUE_PROFILING_ENABLE);
    for (u32 repeat = 0; repeat < REPEATS; repeat++) {
        for (u32 i = 0; i < LENGTH; i++) {
            step(i, &events[i]);
            if (i && !keeps_all)
                CL(clReleaseEvent(events[i - 1]));
        }
        CL(clFinish(queue));
        for (u32 i = keeps_all ? 0 : LENGTH - 1; i < LENGTH; i++) {
            EXPECT(INFO(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_START) <
                   INFO(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_END));
            CL(clReleaseEvent(events[i]));
        }
    }
    check_sums();
}

TEST(only_launches_whose_times_cannot_be_read_join_a_graph)
{
    struct report *report = scenario_run(COLLECTED, profile_each, false);
    EXPECT_BATCHES(report, "planned.graph", driver_has_graphs(), REPEATS);
    report = scenario_run(COLLECTED, profile_each, true);
    EXPECT_BATCHES(report, "planned.graph", 0, 0);
    EXPECT_BATCHES(report, "planned.batches", 1, REPEATS);
}

static void replay_often(u32 unused)
{
    (void)unused;
    const size_t items = GROUP;
    begin();
    cl_command_buffer_khr buffer = command_buffer_on(queue);
    set_buffer(k, 0, slot(0));
    for (u32 x = 0; x < LENGTH; x++) {
        SET(k, 1, x);
        CL(RECORD(NDRangeKernel, buffer, k, 1, NULL, &items, &items));
    }
    CL(KHR(FinalizeCommandBuffer)(buffer));
    for (u32 i = 0; i < REPEATS * LENGTH; i++) {
        if (i % LENGTH == 0)
            replay(buffer, NULL, NULL);
        sums[0] = sums[0] * 3 + i % LENGTH;
    }
    check_sums();
}

TEST(the_replay_of_a_command_buffer_is_a_batch)
{
    struct report *report = scenario_run(COLLECTED, replay_often, 0);
    EXPECT_BATCHES(report, driver_has_graphs() ? "planned.graph" : "planned.batches", REPEATS / 2,
                   REPEATS);
}

TEST(the_trace_shows_batches)
{
    scenario_finish(COLLECTED "TAILORCL_TRACE=trace.json", repeat_sequence, REPEATS);
    if (!test_on_reference())
        EXPECT_CONTAINS(read_file("trace.json", NULL),
                        driver_has_graphs() ? "\"graph\"" : "\"batches\"");
}

/* ---- Dependent launch ---- */

enum {
    STRIPES = 64, /* groups, whose elements are interleaved */
    STRIPED = STRIPES * GROUP,
};

/* `raise` leaves lines in each unit's cache that other units then write. `gather` reads those
 * through the read-only cache. */
static const char striped_source[] = SOURCE(
    kernel void raise(global uint *a, global const uint *b) {
        uint i = get_local_id(0) * 64 + get_group_id(0);
        uint x = a[i];
        for (uint trip = 0; trip < get_group_id(0) % 8 * 8; trip++)
            x = x * 5 + 1;
        a[i] = x + b[i];
    } kernel void gather(global uint *b, global const uint *a) {
        uint i = get_local_id(0) * 64 + get_group_id(0);
        b[i] = a[i ^ 1] + a[i ^ 5];
    });

static void exchange_stripes(u32 unused)
{
    (void)unused;
    static u32 a[STRIPED], b[STRIPED];
    cl_kernel kernels[] = {kernel_of(striped_source, "raise"), kernel_of(striped_source, "gather")};
    fill(a, STRIPED, 1);
    upload(slot(0), a, STRIPED);
    upload(slot(1), b, STRIPED);
    for (int i = 0; i < 4; i++)
        set_buffer(kernels[i / 2], i % 2, slot(i / 2 ^ i % 2));
    for (u32 round = 0; round < REPEATS; round++) {
        enqueue(kernels[0], STRIPED, GROUP, NULL);
        enqueue(kernels[1], STRIPED, GROUP, NULL);
        for (u32 i = 0; i < STRIPED; i++) {
            for (u32 trip = 0; trip < i % STRIPES % 8 * 8; trip++)
                a[i] = a[i] * 5 + 1;
            a[i] += b[i];
        }
        for (u32 i = 0; i < STRIPED; i++)
            b[i] = a[i ^ 1] + a[i ^ 5];
    }
    expect(slot(1), b, STRIPED);
    if (device_number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) < 9)
        test_skip("the device has no dependent launch");
}

TEST(a_launch_that_starts_early_reads_what_the_one_before_wrote)
{
    struct report *report =
        scenario_run(EAGER "TAILORCL_PLAN=dependent_launch", exchange_stripes, 0);
    EXPECT_BATCHES(report, "planned.dependent_launch", 1, REPEATS);
    EXPECT_LAUNCHES(report, "gather", "@applied.read_only", REPEATS, REPEATS);
}

/* ---- Races ---- */

static struct report *race(unsigned graph_us, unsigned branches_us, u32 repeats)
{
    if (!driver_has_graphs())
        test_skip("the driver has no graphs");
    return scenario_run(
        on_mock_machine(text(TIMED "MOCK_SPANS_US=100,%u,%u", graph_us, branches_us)),
        repeat_sequence, repeats);
}

TEST(the_fastest_plan_is_kept_and_remembered)
{
    struct report *report = race(20, 50, 5 * REPEATS);
    EXPECT_BATCHES(report, "champion.graph", 1, 1);
    EXPECT_BATCHES(report, "planned.branches", 1, REPEATS);
    report = race(500, 500, REPEATS);
    EXPECT_BATCHES(report, "remembered", 1, 1);
    EXPECT_BATCHES(report, "planned.graph", 1, REPEATS);
    EXPECT_BATCHES(report, "planned.branches", 0, 0);
}

static void repeat_long_sequence(u32 repeats)
{
    begin();
    for (u32 i = 0; i < repeats; i++) {
        steps(31);
        CL(clFinish(queue));
    }
    check_sums();
}

/* While a search is open, a sample falls due in each of the first repeats. */
TEST(routine_samples_leave_room_for_a_duel_in_a_short_run)
{
    if (!driver_has_graphs())
        test_skip("the driver has no graphs");
    struct report *report =
        scenario_run(on_mock_machine(TIMED "MOCK_SPANS_US=1000,900,100"), repeat_long_sequence, 21);
    EXPECT_BATCHES(report, "champion.branches", 1, 1);
}

TEST(nothing_is_held_back_for_plans_that_lose)
{
    struct report *report = race(300, 101, 5 * REPEATS);
    EXPECT_BATCHES(report, "champion.graph", 0, 0);
    EXPECT_BATCHES(report, "champion.branches", 0, 0);
    EXPECT_BATCHES(report, "planned.batches", 2, 2 * REPEATS);
    report = race(300, 101, REPEATS);
    EXPECT_BATCHES(report, "planned.batches", 0, 0);
}

TEST(a_champion_that_has_become_slow_loses_a_rematch)
{
    EXPECT_BATCHES(race(20, 300, 5 * REPEATS), "champion.graph", 1, 1);
    struct report *report = race(300, 400, 12 * REPEATS);
    EXPECT_BATCHES(report, "champion.graph", 0, 0);
    EXPECT_BATCHES(report, "champion.branches", 0, 0);
}
