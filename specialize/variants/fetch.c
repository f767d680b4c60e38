#include "specialize/variants/fetch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/options.h"
#include "base/record.h"
#include "cache/store.h"
#include "protocol/failure_cache.h"
#include "specialize/variants/shutdown_guard.h"
#include "specialize/variants/stakes.h"
#include "specialize/variants/variant_info.h"

/* ---- Fetching, without the variant set's lock ---- */

struct fetch {
    struct variant *variant;
    struct job job;
    char *dump_stem;
    struct buffer result;
    enum origin origin;
    struct function *function;
};

static void fetch_init(struct fetch *fetch, struct variant *variant)
{
    struct variant_set *set = variant->set;
    *fetch = (struct fetch){
        .variant = variant,
        .job = {.kind = JOB_VARIANT,
                .target = set->device->target,
                .inputs = &set->build->ir,
                .input_count = 1,
                .kernel = set->name,
                .key = variant->key,
                .insists = options()->vectorize == VECTORIZE_ALWAYS},
    };
    if (variant->key->flags & KEY_PRIVATE)
        fetch->job.assembler = set->device->assembler;
    else
        fetch->dump_stem = dump_stem_create(set->name, variant->id);
    fetch->job.dump_stem = fetch->dump_stem ? fetch->dump_stem : "";
    job_name(&fetch->job);
}

static void fetch_finish(struct fetch *fetch)
{
    buffer_finish(&fetch->result);
    free(fetch->dump_stem);
}

/* Takes what the driver has assembled before, or else what the compiler has. If there is neither,
 * or it is refused, the driver assembles the code now. */
cl_int fetch_load_code(struct device *device, struct hash entry, struct bytes result,
                       struct function **out)
{
    const struct driver *driver = device->driver;
    struct bytes code = record_get(result, RESULT_CODE),
                 offered = record_get(result, RESULT_NATIVE);
    if (!driver->code_finalize)
        return driver->function_load(device, code, out);

    struct hash name = hash_chain(entry, code);
    struct buffer native = {0};
    if (!store_get(name, &native) && offered.size)
        buffer_append(&native, offered.data, offered.size); /* which aligns it */
    cl_int err = CL_SUCCESS;
    if (!native.size || driver->function_load(device, buffer_bytes(&native), out)) {
        buffer_finish(&native);
        if (record_get_number(result, RESULT_FLEETING)) /* The driver has a cache of its own. */
            return CL_OUT_OF_RESOURCES;
        err = driver->code_finalize(device, code, &native);
        if (!err)
            err = driver->function_load(device, buffer_bytes(&native), out);
        if (!err)
            store_put(name, buffer_bytes(&native));
    }
    buffer_finish(&native);
    return err;
}

static void fetch_load(struct fetch *fetch)
{
    const struct variant_set *set = fetch->variant->set;
    struct bytes result = buffer_bytes(&fetch->result);
    if (fetch->origin == ORIGIN_NONE)
        return;
    if (!record_get_number(result, RESULT_OK))
        log_message(fetch->job.is_expendable ? LOG_LEVEL_WARN : LOG_LEVEL_ERROR,
                    "kernel %s did not compile: %s", set->name,
                    record_get_string(result, RESULT_LOG));
    else if (fetch_load_code(set->device, fetch->job.entry, result, &fetch->function) == CL_SUCCESS)
        log_info("kernel %s: level %u variant %s %s: %s", set->name, key_level(fetch->variant->key),
                 variant_short_id(fetch->variant).text,
                 fetch->origin == ORIGIN_CACHE ? "from the cache" : "compiled",
                 fetch->variant->reason);
    if (fetch->function && set->device->driver->function_name)
        set->device->driver->function_name(fetch->function, set->name,
                                           variant_short_id(fetch->variant).text);
}

/* Takes the lock, and keeps it. Without a function, the variant goes to state `otherwise`. */
static void fetch_publish(struct fetch *fetch, enum variant_state otherwise)
{
    struct variant *variant = fetch->variant;
    struct variant_set *set = variant->set;
    struct bytes result = buffer_bytes(&fetch->result);
    pthread_mutex_lock(&set->lock);
    variant->function = fetch->function;
    variant->is_loading = false;
    variant->state = fetch->function ? VARIANT_READY : otherwise;
    if (variant->state == VARIANT_ABSENT && variant->is_in_background)
        variant->state = VARIANT_PENDING;
    if (fetch->function) {
        variant->is_unloaded = false;
        variant->registers = fetch->function->registers;
        record_get_exact(result, RESULT_TUNING, &variant->tuning, sizeof variant->tuning);
    }
    if (fetch->function && variant->origin == ORIGIN_NONE) {
        variant->origin = fetch->origin;
        variant->applied = (unsigned)record_get_number(result, RESULT_APPLIED);
        variant->idioms = (unsigned)record_get_number(result, RESULT_IDIOMS);
        variant->generic_accesses = (unsigned)record_get_number(result, RESULT_GENERIC_ACCESSES);
        variant->lanes = (unsigned)record_get_number(result, RESULT_LANES);
        variant->rows = (unsigned)record_get_number(result, RESULT_ROWS);
        snprintf(variant->not_vectorized, sizeof variant->not_vectorized, "%s",
                 record_get_string(result, RESULT_NOT_VECTORIZED));
        variant->compile_ns = record_get_number(result, RESULT_TIME);
        record_get_exact(result, RESULT_TRAITS, &variant->traits, sizeof variant->traits);
        if (!set->profiler.compile_ns || variant->compile_ns < set->profiler.compile_ns)
            set->profiler.compile_ns = variant->compile_ns;
    }
    if (fetch->function)
        fetch->function->can_run_backwards = variant->traits.flags & TRAIT_REVERSES;
    pthread_cond_broadcast(&set->changed);
    fetch_finish(fetch);
}

/* ---- On the calling thread ---- */

static void fetch_begin(struct fetch *fetch, struct variant *variant)
{
    variant->state = VARIANT_PENDING;
    variant->is_loading = true;
    pthread_mutex_unlock(&variant->set->lock);
    fetch_init(fetch, variant);
}

/* No launch can do without the generic kernel, so unless the compiler has refused it, the next
 * launch tries again: what was missing, such as memory or a compiler, may be back by then. */
static enum variant_state state_after_failure(const struct fetch *fetch)
{
    bool refused =
        fetch->origin != ORIGIN_NONE && !record_get_number(buffer_bytes(&fetch->result), RESULT_OK);
    return refused || job_is_optional(&fetch->job) ? VARIANT_FAILED : VARIANT_ABSENT;
}

void variant_load(struct variant *variant)
{
    struct fetch fetch;
    fetch_begin(&fetch, variant);
    if (fetch_from_cache(&fetch.job, &fetch.result))
        fetch.origin = ORIGIN_CACHE;
    fetch_load(&fetch);
    fetch_publish(&fetch,
                  fetch.origin == ORIGIN_NONE ? VARIANT_ABSENT : state_after_failure(&fetch));
}

void variant_require(struct variant *variant)
{
    struct variant_set *set = variant->set;
    while (variant->is_loading)
        pthread_cond_wait(&set->changed, &set->lock);
    if (variant->state == VARIANT_READY || variant->state == VARIANT_FAILED)
        return;
    struct fetch fetch;
    fetch_begin(&fetch, variant);
    fetch.origin = compile_or_fetch(&fetch.job, URGENT, NULL, &fetch.result);
    fetch_load(&fetch);
    fetch_publish(&fetch, state_after_failure(&fetch));
}

/* ---- On threads of their own. Each starts inside the shutdown guard. ---- */

enum {
    /* Each costs the application a thread and a descriptor. Beyond this, a later launch asks again.
     */
    MAX_REQUESTS = 64,
    MAX_ORDERS = 256, /* with the requests */
};

static _Atomic unsigned backlog_jobs;
static _Atomic uint64_t backlog_ns;

struct backlog variants_backlog(void)
{
    return (struct backlog){backlog_jobs, backlog_ns};
}

uint64_t fetch_job_worth(double worth)
{
    return (uint64_t)ceil(fmin(worth, 1e9) * 1e6);
}

/* Waits for a job that is in the backlog. */
static enum origin await_backlogged(const struct job *job, struct buffer *result)
{
    enum origin origin = compile_or_fetch(job, IN_BACKGROUND, shutdown_guard_leave, result);
    backlog_jobs -= job->worth > 0;
    backlog_ns -= job->expected_ns;
    return origin;
}

enum origin fetch_in_background(const struct job *job, struct buffer *result)
{
    backlog_jobs += job->worth > 0;
    backlog_ns += job->expected_ns;
    return await_backlogged(job, result);
}

/* The thread counts as a user of the variant set, so that the set keeps its IR and its device.
 * From the exit on, a set keeps what it has anyway. */
static bool start_thread(struct variant *variant, void *(*body)(void *))
{
    if (!shutdown_guard_start_thread(body, variant))
        return false;
    variant->state = VARIANT_PENDING;
    variant->set->users += !variant->set->is_ending;
    return true;
}

/* Called with the lock held, and lets go of it. */
static void *end_thread(struct variant_set *set, bool is_inside_guard)
{
    bool is_user = !set->is_ending;
    pthread_mutex_unlock(&set->lock);
    if (is_inside_guard && is_user)
        variant_set_release(set);
    if (is_inside_guard)
        shutdown_guard_leave();
    return NULL;
}

static void *compile_in_background(void *argument)
{
    struct variant *variant = argument;
    struct variant_set *set = variant->set;
    struct fetch fetch;
    fetch_init(&fetch, variant);
    fetch.job.worth = variant->worth;
    fetch.job.expected_ns = variant->expected_ns;
    fetch.job.is_expendable = variant->key->flags & KEY_TUNED && options()->search == SEARCH_PRUNED;
    fetch.job.assembler = set->device->assembler;
    fetch.origin = await_backlogged(&fetch.job, &fetch.result);

    bool is_running = shutdown_guard_enter();
    pthread_mutex_lock(&set->lock);
    variant->is_in_background = false;
    /* A launch that could not wait may have fetched the variant meanwhile. */
    if (!is_running || set->is_ending || variant->is_loading || variant->state != VARIANT_PENDING) {
        fetch_finish(&fetch);
        return end_thread(set, is_running);
    }
    variant->is_loading = true;
    pthread_mutex_unlock(&set->lock);
    fetch_load(&fetch);
    fetch_publish(&fetch, VARIANT_FAILED);
    pthread_mutex_unlock(&set->lock);
    variant_set_save_keys(set); /* A long run is often ended by a signal. */
    pthread_mutex_lock(&set->lock);
    return end_thread(set, true);
}

static bool start_compile(struct variant *variant, double worth)
{
    variant->worth = fetch_job_worth(worth);
    variant->expected_ns = variant->worth ? stakes_compile_ns(variant->set) : 0;
    backlog_jobs += variant->worth > 0;
    backlog_ns += variant->expected_ns;
    if (start_thread(variant, compile_in_background))
        return variant->is_in_background = variant->requested = true;
    backlog_jobs -= variant->worth > 0;
    backlog_ns -= variant->expected_ns;
    return false;
}

void variant_request(struct variant *variant, double worth)
{
    if (backlog_jobs < MAX_REQUESTS && !start_compile(variant, worth) &&
        !shutdown_guard_is_closed())
        variant->state = VARIANT_FAILED;
}

bool variant_order_within(struct variant *variant, double worth, double *budget_ns)
{
    double cost_ns = (double)stakes_compile_ns(variant->set);
    if (variant->origin != ORIGIN_NONE || variant->state == VARIANT_PENDING)
        return true;
    if (variant->state == VARIANT_FAILED || cost_ns > *budget_ns || backlog_jobs >= MAX_ORDERS)
        return false;
    *budget_ns -= cost_ns;
    return start_compile(variant, worth);
}

static void *compile_urgently(void *argument)
{
    struct variant *variant = argument;
    struct fetch fetch;
    fetch_init(&fetch, variant);
    fetch.origin = compile_or_fetch(&fetch.job, URGENT, shutdown_guard_leave, &fetch.result);
    bool is_running = shutdown_guard_enter();
    if (is_running)
        fetch_load(&fetch);
    fetch_publish(&fetch, is_running ? state_after_failure(&fetch) : VARIANT_ABSENT);
    return end_thread(variant->set, is_running);
}

bool variant_request_urgently(struct variant *variant)
{
    return variant->is_loading = start_thread(variant, compile_urgently);
}

static void *load_in_background(void *argument)
{
    struct variant *variant = argument;
    pthread_mutex_lock(&variant->set->lock);
    variant_load(variant);
    return end_thread(variant->set, true);
}

void variant_request_stored(struct variant *variant)
{
    variant->is_loading = start_thread(variant, load_in_background);
}

/* ---- Unloading ---- */

void variant_unload(struct variant *variant)
{
    if (variant->state != VARIANT_READY)
        return;
    variant->set->device->driver->function_unload(variant_take_function(variant));
    variant->state = VARIANT_STORED;
}

static void *unload_in_background(void *argument)
{
    struct variant *variant = argument;
    struct variant_set *set = variant->set;
    pthread_mutex_lock(&set->lock);
    struct function *function = variant_take_function(variant);
    pthread_mutex_unlock(&set->lock);
    set->device->driver->function_unload(function);
    pthread_mutex_lock(&set->lock);
    variant->is_loading = false;
    variant->is_unloaded = true;
    variant->state = VARIANT_STORED;
    pthread_cond_broadcast(&set->changed);
    return end_thread(set, true);
}

void variant_unload_soon(struct variant *variant)
{
    if (variant->state == VARIANT_READY)
        variant->is_loading = start_thread(variant, unload_in_background);
}
