#include "specialize/fusion/division.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/log.h"
#include "base/record.h"
#include "specialize/variants/fetch.h"
#include "specialize/variants/shutdown_guard.h"

/* What a thread has while it makes a division. */
struct work {
    struct division *division;
    struct run run;
    struct run_job request;
    struct buffer result;
    enum origin origin;
    bool is_exiting; /* the thread is outside the shutdown guard, and may touch no driver */
};

static void ask_compiler(struct work *work)
{
    const struct division *division = work->division;
    struct job *job = &work->request.job;
    run_make_job(&work->run, &work->request);
    job->dump_stem = "";
    job_name(job);
    char *stem = dump_stem_create(job->kernel, job->entry);
    job->dump_stem = stem ? stem : "";
    buffer_finish(&work->result);
    if (division->worth) {
        job->worth = division->worth;
        job->expected_ns = division->expected_ns;
        job->assembler = division->device->assembler;
        work->origin = fetch_in_background(job, &work->result);
        work->is_exiting = !shutdown_guard_enter();
    } else {
        work->origin = compile_or_fetch(job, URGENT, NULL, &work->result);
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

/* Returns why the result's code cannot be used, or "". */
static const char *load(struct work *work, struct fused_run *fused)
{
    struct device *device = work->division->device;
    const struct job *job = &work->request.job;
    struct bytes result = buffer_bytes(&work->result);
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
    if (!fits_device(fused, &work->run.range, &device->info)) {
        device->driver->function_unload(fused->function);
        return "the fused kernel exceeds a limit of the device";
    }
    fused->owns_function = true;
    if (device->driver->function_name)
        device->driver->function_name(fused->function, job->kernel, "fused");
    log_info("fused kernel %s %s", job->kernel,
             work->origin == ORIGIN_CACHE ? "from the cache" : "compiled");
    return "";
}

static const struct fused_run *find_twin(const struct division *division, const struct run *run)
{
    for (size_t i = 0; i < division->count; i++)
        if (bytes_equal(buffer_bytes(&division->runs[i].description),
                        buffer_bytes(&run->description)))
            return &division->runs[i];
    return NULL;
}

/* Adds the described run to the division if it can. Returns the length with which to try again,
 * or the run's own if there is nothing more to try. */
static size_t try_run(struct work *work, size_t first)
{
    struct division *division = work->division;
    struct run *run = &work->run;
    const struct fused_run *twin = find_twin(division, run);
    struct fused_run fused = twin ? *twin : (struct fused_run){.count = run->count};
    fused.first = first;
    fused.owns_function = false;
    if (!twin) {
        ask_compiler(work);
        struct bytes result = buffer_bytes(&work->result);
        if (work->is_exiting || work->origin == ORIGIN_NONE)
            return run->count;
        size_t fusible = record_get_number(result, RESULT_FUSIBLE);
        if (record_get_number(result, RESULT_OK) && fusible < run->count) {
            ledger_note(run, fusible + 1, record_get_string(result, RESULT_NOT_FUSED),
                        work->origin);
            return fusible;
        }
        const char *obstacle = load(work, &fused);
        fused.entry = ledger_note(run, run->count, obstacle, work->origin);
        if (*obstacle)
            return run->count;
    }
    fused.description = run->description;
    run->description = (struct buffer){0};
    division->runs[division->count++] = fused;
    return run->count;
}

/* Returns false if the process has begun to exit. */
static bool divide(struct division *division)
{
    struct work work = {.division = division, .origin = ORIGIN_CACHE};
    size_t first = 0, most = MAX_FUSED;
    while (first < division->repeat->count && !work.is_exiting && work.origin != ORIGIN_NONE) {
        size_t length = run_describe(&work.run, division->repeat, first, most, division->varying);
        most = length > 1 ? try_run(&work, first) : length;
        if (most == length) {
            first += size_max(length, 1);
            most = MAX_FUSED;
        }
    }
    run_finish(&work.run);
    buffer_finish(&work.result);
    repeat_destroy(division->repeat);
    division->repeat = NULL;
    division->is_done = true;
    return !work.is_exiting;
}

static void division_destroy(struct division *division)
{
    const struct driver *driver = division->device->driver;
    for (struct fused_run *run = division->runs; run < division->runs + division->count; run++) {
        if (run->owns_function)
            driver->function_unload(run->function);
        buffer_finish(&run->description);
    }
    repeat_destroy(division->repeat);
    driver->close(division->device);
    free(division);
}

static void *divide_in_background(void *division)
{
    if (divide(division)) {
        division_release(division);
        shutdown_guard_leave();
    }
    return NULL;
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
    *division = (struct division){.references = worth ? 2 : 1,
                                  .device = device,
                                  .repeat = repeat_copy(repeat),
                                  .worth = fetch_job_worth(worth),
                                  .expected_ns = expected_ns};
    memcpy(division->varying, varying, sizeof division->varying);
    if (division->repeat &&
        (worth ? shutdown_guard_start_thread(divide_in_background, division) : divide(division)))
        return division;
    division_destroy(division);
    return NULL;
}

void division_release(struct division *division)
{
    if (!--division->references)
        division_destroy(division);
}
