#include "specialize/fusion/division.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/log.h"
#include "base/record.h"
#include "specialize/variants/fetch.h"
#include "specialize/variants/shutdown_guard.h"

enum {
    MAX_BACKLOG = 192 /* each job costs the application a thread and a descriptor */
};

/* The search for runs among some of the repeat's launches. */
struct task {
    struct division *division;
    size_t first, count;
    struct run run;
    struct run_job request;
    struct buffer result;
    enum origin origin;
    bool is_exiting; /* the thread is outside the shutdown guard, and may touch no driver */
};

static void ask_compiler(struct task *task)
{
    const struct division *division = task->division;
    struct job *job = &task->request.job;
    run_make_job(&task->run, &task->request);
    job->dump_stem = "";
    job_name(job);
    char *stem = dump_stem_create(job->kernel, job->entry);
    job->dump_stem = stem ? stem : "";
    if (division->worth) {
        job->worth = division->worth;
        job->expected_ns = division->expected_ns;
        job->assembler = division->device->assembler;
        task->origin = fetch_in_background(job, &task->result);
        task->is_exiting = !shutdown_guard_enter();
    } else {
        task->origin = compile_or_fetch(job, URGENT, NULL, &task->result);
    }
    free(stem);
}

static bool fits_device(const struct fused_run *fused, const struct range *range,
                        const struct device_info *device)
{
    bool fits = range_group_items(range) <= fused->function->max_group_items;
    for (unsigned d = 0; d < 3; d++)
        fits &= fused->global[d] <= INT32_MAX &&
                fused->global[d] / range->group[d] <= device->max_grid[d];
    return fits;
}

/* Returns why the result's code cannot be used, or NULL. */
static const char *load(struct task *task, struct fused_run *fused)
{
    struct device *device = task->division->device;
    const struct job *job = &task->request.job;
    struct bytes result = buffer_bytes(&task->result);
    uint64_t global[3];
    if (!record_get_number(result, RESULT_OK) ||
        !record_get_exact(result, RESULT_FUSED_RANGE, global, sizeof global)) {
        log_message(LOG_LEVEL_WARN, "the fused kernel %s did not compile: %s", job->kernel,
                    record_get_string(result, RESULT_LOG));
        return "the fused kernel did not compile";
    }
    if (fetch_load_code(device, job->entry, result, &fused->function))
        return "the driver did not load the fused kernel";
    for (unsigned d = 0; d < 3; d++)
        fused->global[d] = global[d];
    if (!fits_device(fused, &task->run.range, &device->info)) {
        device->driver->function_unload(fused->function);
        return "the fused kernel exceeds a limit of the device";
    }
    if (device->driver->function_name)
        device->driver->function_name(fused->function, job->kernel, "fused");
    log_info("fused kernel %s %s", job->kernel,
             task->origin == ORIGIN_CACHE ? "from the cache" : "compiled");
    return NULL;
}

static void start_task(struct division *division, size_t first, size_t count);

/* The compiler has refused the run, and listed the parts of it that it will take. */
static void start_on_rows(const struct task *task)
{
    const struct run *run = &task->run;
    struct bytes rest = buffer_bytes(&task->result), number, obstacle;
    size_t at = 0;
    while (record_next(&rest, RESULT_FUSIBLE, &number) && number.size == sizeof(uint64_t) &&
           record_next(&rest, RESULT_NOT_FUSED, &obstacle)) {
        size_t length = load_le64(number.data);
        if (length >= run->count || at + length + (obstacle.size > 0) > run->count)
            return;
        if (obstacle.size)
            ledger_note_obstacle(run->members + at, length + 1, (const char *)obstacle.data);
        start_task(task->division, task->first + at, length);
        at += size_max(length, 1);
    }
}

static void try_run(struct task *task)
{
    struct run *run = &task->run;
    ask_compiler(task);
    struct bytes result = buffer_bytes(&task->result);
    if (task->is_exiting || task->origin == ORIGIN_NONE)
        return;
    if (record_get_number(result, RESULT_OK) && record_count(result, RESULT_FUSIBLE)) {
        start_on_rows(task);
        return;
    }
    struct fused_run fused = {.count = run->count, .description = run->description};
    const char *obstacle = load(task, &fused);
    if (obstacle) {
        ledger_note_obstacle(run->members, run->count, obstacle);
        return;
    }
    fused.entry = ledger_note_kernel(run, task->origin);
    task->division->runs[task->first] = fused;
    run->description = (struct buffer){0};
}

/* Returns whether it was the last. */
static bool end_task(struct division *division)
{
    if (--division->tasks)
        return false;
    repeat_destroy(division->repeat);
    division->repeat = NULL;
    division->is_done = true;
    return true;
}

/* Takes the first run that it finds, and leaves the launches after that to another task. */
static void *do_task(void *argument)
{
    struct task *task = argument;
    struct division *division = task->division;
    for (; task->count > 1; task->first++, task->count--) {
        size_t length =
            run_describe(&task->run, division->repeat, task->first, task->count, division->varying);
        if (length > 1) {
            start_task(division, task->first + length, task->count - length);
            try_run(task);
            break;
        }
    }
    bool is_exiting = task->is_exiting, is_in_guard = division->worth && !is_exiting;
    run_finish(&task->run);
    buffer_finish(&task->result);
    free(task);
    if (!is_exiting && end_task(division))
        division_release(division);
    if (is_in_guard)
        shutdown_guard_leave();
    return NULL;
}

/* Without memory or a thread, the launches stay apart. The caller counts as a task itself. */
static void start_task(struct division *division, size_t first, size_t count)
{
    struct task *task = count > 1 ? calloc(1, sizeof *task) : NULL;
    if (!task)
        return;
    task->division = division;
    task->first = first;
    task->count = count;
    division->tasks++;
    if (!division->worth) {
        do_task(task);
    } else if (variants_backlog().jobs >= MAX_BACKLOG ||
               !shutdown_guard_start_thread(do_task, task)) {
        division->tasks--;
        free(task);
    }
}

struct division *division_start(const struct repeat *repeat, const uint64_t varying[LONGEST_REPEAT],
                                double worth, uint64_t expected_ns)
{
    struct device *device = repeat->at->set->device;
    struct division *division = malloc(sizeof *division);
    if (!division || device->driver->open(device)) {
        free(division);
        return NULL;
    }
    *division = (struct division){.references = 2,
                                  .device = device,
                                  .tasks = 1,
                                  .repeat = repeat_copy(repeat),
                                  .worth = fetch_job_worth(worth),
                                  .expected_ns = expected_ns};
    memcpy(division->varying, varying, sizeof division->varying);
    if (division->repeat)
        start_task(division, 0, repeat->count);
    if (end_task(division))
        division->references--;
    return division;
}

void division_release(struct division *division)
{
    const struct driver *driver = division->device->driver;
    if (--division->references)
        return;
    for (struct fused_run *run = division->runs; run < division->runs + LONGEST_REPEAT; run++) {
        if (run->count)
            driver->function_unload(run->function);
        buffer_finish(&run->description);
    }
    driver->close(division->device);
    free(division);
}
