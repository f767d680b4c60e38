#include "bench/harness/workload.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/harness/memory.h"

struct writable {
    struct writable *next;
    cl_mem buffer;
    cl_mem initial; /* NULL for a work buffer */
    size_t bytes;
    void *output; /* padded to whole words; NULL unless part of the result */
};

struct launch {
    struct launch *next;
    cl_kernel kernel;
    struct grid grid;
    struct arg args[]; /* ends with a size of 0 */
};

static int passes_run;
static size_t launch_count;
static struct writable *writables;
static struct launch *launches, **launches_end = &launches;

cl_mem repeating_input_buffer(const void *pattern, size_t pattern_bytes, size_t bytes)
{
    cl_mem buffer = memory_create(CL_MEM_READ_ONLY, bytes);
    size_t filled = pattern_bytes < bytes ? pattern_bytes : bytes;
    memory_write(buffer, pattern, filled);
    while (filled < bytes) {
        size_t more = filled < bytes - filled ? filled : bytes - filled;
        memory_copy(buffer, buffer, filled, more);
        filled += more;
    }
    return buffer;
}

cl_mem input_buffer(const void *data, size_t bytes)
{
    return repeating_input_buffer(data, bytes, bytes);
}

static cl_mem add_writable(cl_mem initial, size_t bytes)
{
    struct writable *writable = host_alloc(1, sizeof *writable);
    cl_mem buffer = memory_create(CL_MEM_READ_WRITE, bytes);
    *writable = (struct writable){writables, buffer, initial, bytes, NULL};
    writables = writable;
    return buffer;
}

cl_mem repeating_state_buffer(const void *pattern, size_t pattern_bytes, size_t bytes)
{
    return add_writable(repeating_input_buffer(pattern, pattern_bytes, bytes), bytes);
}

cl_mem state_buffer(const void *data, size_t bytes)
{
    return repeating_state_buffer(data, bytes, bytes);
}

cl_mem work_buffer(size_t bytes)
{
    return add_writable(NULL, bytes);
}

static size_t word_count(const struct writable *writable)
{
    return (writable->bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

const void *output_of(cl_mem buffer)
{
    for (struct writable *w = writables; w; w = w->next) {
        if (w->buffer == buffer) {
            w->output = host_alloc(word_count(w), sizeof(uint64_t));
            return w->output;
        }
    }
    fail("an output must be a state or work buffer");
}

static size_t round_up(int items, int group)
{
    return (size_t)(items + group - 1) / group * group;
}

struct grid grid_1d(int items, int group)
{
    return (struct grid){1, {round_up(items, group)}, {group}};
}

struct grid grid_2d(int width, int height, int group_width, int group_height)
{
    return (struct grid){2,
                         {round_up(width, group_width), round_up(height, group_height)},
                         {group_width, group_height}};
}

void add_launch(const char *kernel, struct grid grid, const struct arg *args)
{
    size_t count = 0;
    while (args[count].size)
        count++;
    struct launch *launch = host_alloc(1, sizeof *launch + (count + 1) * sizeof *args);
    launch->kernel = session_kernel(kernel);
    launch->grid = grid;
    for (size_t i = 0; i < count; i++) {
        size_t size = args[i].size;
        launch->args[i].size = size;
        if (args[i].value)
            launch->args[i].value = memcpy(host_alloc(1, size), args[i].value, size);
    }
    *launches_end = launch;
    launches_end = &launch->next;
    launch_count++;
}

static void enqueue_launch(const struct launch *launch, cl_event *event)
{
    const struct grid *grid = &launch->grid;
    for (cl_uint i = 0; launch->args[i].size; i++)
        memory_set_arg(launch->kernel, i, launch->args[i].size, launch->args[i].value);
    CHECK(clEnqueueNDRangeKernel(session.queue, launch->kernel, grid->dimensions, NULL,
                                 grid->global, grid->local[0] ? grid->local : NULL, 0, NULL,
                                 event));
}

static void read_times(const cl_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cl_ulong ns;
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof ns, &ns, NULL));
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof ns, &ns, NULL));
        CHECK(clReleaseEvent(events[i]));
    }
}

/* Returns the milliseconds that the launches took. */
static double run_repetition(int passes)
{
    for (struct writable *w = writables; w; w = w->next)
        if (w->initial)
            memory_copy(w->initial, w->buffer, 0, w->bytes);
    CHECK(clFinish(session.queue));

    cl_event *events =
        session.is_profiled ? host_alloc(passes * launch_count, sizeof *events) : NULL;
    size_t event_count = 0;
    double start = elapsed_ms();
    for (int pass = 0; pass < passes; pass++)
        for (const struct launch *launch = launches; launch; launch = launch->next)
            enqueue_launch(launch, events ? &events[event_count++] : NULL);
    CHECK(clFinish(session.queue));
    read_times(events, event_count);
    return elapsed_ms() - start;
}

/* Returns the milliseconds that the launches took. */
static double compute_outputs(int passes)
{
    for (struct writable *w = writables; w; w = w->next)
        if (!w->initial)
            memory_fill(w->buffer, 0xff, w->bytes);
    double milliseconds = run_repetition(passes);
    for (struct writable *w = writables; w; w = w->next)
        if (w->output)
            memory_read(w->buffer, w->output, w->bytes);
    return milliseconds;
}

/* Each step of the hash is invertible, so a difference in a single word always changes it. */
static uint64_t hash_outputs(void)
{
    uint64_t hash = 0;
    for (struct writable *w = writables; w; w = w->next) {
        const uint64_t *words = w->output;
        for (size_t i = 0; words && i < word_count(w); i++)
            hash = ((hash << 29 | hash >> 35) ^ words[i]) * 0x9e3779b97f4a7c15u;
    }
    return hash;
}

static void time_repetitions(int passes)
{
    int count = session.repetitions;
    double *times = host_alloc(count, sizeof *times);
    for (int i = 0; i < session.warm_ups; i++)
        run_repetition(passes);
    for (int i = 0; i < count; i++)
        times[i] = run_repetition(passes);

    double middle = median(times, count);
    report_number("repetitions", count);
    report_number("median_ms", middle);
    report_number("min_ms", times[0]);
    report_number("max_ms", times[count - 1]);
    for (int i = 0; i < count; i++)
        times[i] = fabs(times[i] - middle);
    report_number("spread_ms", median(times, count));
}

void workload_run(int passes)
{
    passes_run = passes;
    report_number("first_ms", compute_outputs(passes));
    report_number("first_result_ms", elapsed_ms());
    uint64_t first_hash = hash_outputs();

    time_repetitions(passes);

    compute_outputs(passes);
    uint64_t hash = hash_outputs();
    if (hash != first_hash)
        expect_near("last result equals first", 0, false, true, 0);
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64, hash);
    report_text("hash", text);
}

void workload_needs(double operations, enum precision precision, double bytes)
{
    report_number(precision == DOUBLE ? "double" : "single", operations * passes_run);
    report_number("memory", bytes * passes_run);
}
