/* What a platform costs apart from its kernels: time per launch, start-up and memory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/harness/session.h"

enum {
    BATCH = 1000 /* the launches between two calls of clFinish, when they are queued */
};

struct counter {
    cl_kernel kernel;
    cl_mem total;
    cl_uint amount, expected;
};

struct habit {
    const char *name;
    bool new_argument, event, wait;
};

static const char operand_help[] =
    " [MEASURE]\n"
    "  launch               microseconds per launch (the default)\n"
    "  start                one launch and nothing else\n"
    "  memory [N]           resident memory over N launches, by default a million\n"
    "  memory-events [N]    the same, with an event for each launch";

static void launch_batch(struct counter *counter, struct habit habit, int launches)
{
    const size_t items = 32;
    for (int i = 0; i < launches; i++) {
        if (habit.new_argument) {
            counter->amount++;
            CHECK(clSetKernelArg(counter->kernel, 1, sizeof counter->amount, &counter->amount));
        }
        cl_event event;
        CHECK(clEnqueueNDRangeKernel(session.queue, counter->kernel, 1, NULL, &items, &items, 0,
                                     NULL, habit.event ? &event : NULL));
        counter->expected += counter->amount;
        if (habit.event)
            CHECK(clReleaseEvent(event));
        if (habit.wait)
            CHECK(clFinish(session.queue));
    }
    CHECK(clFinish(session.queue));
}

static void check_total(const struct counter *counter)
{
    cl_uint total;
    CHECK(clEnqueueReadBuffer(session.queue, counter->total, CL_TRUE, 0, sizeof total, &total, 0,
                              NULL, NULL));
    expect_near("total", 0, total, counter->expected, 0);
}

static void measure_launches(struct counter *counter)
{
    static const struct habit habits[] = {
        {.name = "queued_us"},
        {.name = "queued_argument_us", .new_argument = true},
        {.name = "queued_event_us", .event = true},
        {.name = "queued_argument_event_us", .new_argument = true, .event = true},
        {.name = "round_trip_us", .wait = true},
    };
    int launches = sized(20, BATCH, BATCH);
    double *times = host_alloc(session.repetitions, sizeof *times);
    for (size_t h = 0; h < sizeof habits / sizeof *habits; h++) {
        for (int i = 0; i < session.warm_ups; i++)
            launch_batch(counter, habits[h], launches);
        for (int i = 0; i < session.repetitions; i++) {
            double start = elapsed_ms();
            launch_batch(counter, habits[h], launches);
            times[i] = (elapsed_ms() - start) * 1000 / launches;
        }
        report_number(habits[h].name, median(times, session.repetitions));
    }
}

static double resident_mib(void)
{
    FILE *file = fopen("/proc/self/statm", "r");
    long pages;
    if (!file || fscanf(file, "%*s %ld", &pages) != 1)
        fail("cannot read /proc/self/statm");
    fclose(file);
    return (double)pages * sysconf(_SC_PAGESIZE) / (1 << 20);
}

/* The first tenth of the launches lets pools and queues reach their size. */
static void measure_memory(struct counter *counter, bool events, const char *count)
{
    char *end = "";
    long launches = count ? strtol(count, &end, 10) : sized(2 * BATCH, 1000000, 1000000);
    if (*end || launches < BATCH)
        fail("the number of launches must be at least %d", BATCH);
    long batches = launches / BATCH;
    for (long batch = 0; batch < batches; batch++) {
        launch_batch(counter, (struct habit){.new_argument = true, .event = events}, BATCH);
        if (batch == batches / 10)
            report_number("early_resident_mib", resident_mib());
    }
    report_number("final_resident_mib", resident_mib());
}

int main(int argc, char **argv)
{
    session_start(argc, argv, operand_help);
    struct counter counter = {.kernel = session_kernel("count"),
                              .total = session_buffer(CL_MEM_READ_WRITE, sizeof(cl_uint), NULL)};
    CHECK(clEnqueueWriteBuffer(session.queue, counter.total, CL_TRUE, 0, sizeof(cl_uint),
                               &counter.expected, 0, NULL, NULL));
    CHECK(clSetKernelArg(counter.kernel, 0, sizeof counter.total, &counter.total));
    launch_batch(&counter, (struct habit){.new_argument = true}, 1);
    check_total(&counter);
    report_number("first_result_ms", elapsed_ms());

    const char *measure = session.operands[0] ? session.operands[0] : "launch";
    bool events = strcmp(measure, "memory-events") == 0;
    if (strcmp(measure, "launch") == 0)
        measure_launches(&counter);
    else if (events || strcmp(measure, "memory") == 0)
        measure_memory(&counter, events, session.operands[1]);
    else if (strcmp(measure, "start") != 0)
        fail("cannot measure '%s'; see --help", measure);
    check_total(&counter);
    return session_finish();
}
