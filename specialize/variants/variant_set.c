/* The life of a variant set: found or created from the history, used, and saved to the history. */
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/log.h"
#include "base/options.h"
#include "base/status.h"
#include "base/thread.h"
#include "cache/history.h"
#include "specialize/profile/screening.h"
#include "specialize/variants/facts.h"
#include "specialize/variants/fetch.h"
#include "specialize/variants/next_run.h"
#include "specialize/variants/plan_race.h"
#include "specialize/variants/shutdown_guard.h"
#include "specialize/variants/stakes.h"

static struct {
    pthread_mutex_t lock; /* taken before a variant set's, and never on the path of a launch */
    void *by_name;        /* a tsearch tree */
    struct buffer all;    /* pointers, in order of creation */
    struct variant_set *newest;
} registry = {.lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};

/* ---- History ---- */

struct update {
    const struct watch_list *watch_list;
    struct history_record run;
};

static void merge_into_record(struct bytes stored, void *data, struct buffer *merged)
{
    struct update *update = data;
    struct history_record earlier;
    history_record_decode(stored, &earlier);
    screen_history(update->watch_list, &earlier);
    history_record_absorb(&update->run, &earlier);
    history_record_encode(&update->run, merged);
}

/* A subject is in use even if only its rivals run. */
static bool has_searched(const struct variant_set *set, const struct variant *variant)
{
    for (const struct tuner *tuner = set->tuners; tuner; tuner = tuner->next)
        if (tuner->subject == variant && tuner->launches)
            return true;
    return false;
}

/* Adds the searches to the record, those with the most time first. They are encoded in `space`. */
static void collect_searches(struct variant_set *set, struct history_record *run,
                             struct buffer *space)
{
    struct tuner *chosen[REMEMBERED_SEARCHES + 1];
    size_t count = 0, ends[REMEMBERED_SEARCHES];
    for (struct tuner *tuner = set->tuners; tuner; tuner = tuner->next) {
        tuner_account(tuner);
        if (tuner->launches)
            tuner->search.standing.run_launches = size_min(tuner->launches, UINT32_MAX);
        if ((!tuner->has_aged && !tuner->is_foreseen) || tuner->search.standing.launch_ns <= 0)
            continue;
        size_t place = count;
        for (;
             place && chosen[place - 1]->search.standing.total_ns < tuner->search.standing.total_ns;
             place--)
            chosen[place] = chosen[place - 1];
        chosen[place] = tuner;
        count = size_min(count + 1, REMEMBERED_SEARCHES);
    }
    for (size_t i = 0; i < count; i++) {
        search_encode(&chosen[i]->search, space);
        ends[i] = space->size;
    }
    for (size_t i = 0, start = 0; i < count && !space->failed; start = ends[i++])
        run->searches[run->search_count++] = (struct bytes){space->data + start, ends[i] - start};
}

/* Variants that ran come first. Keys never change or go, so they can be used without the lock. */
static void collect_keys(const struct variant_set *set, struct history_record *run)
{
    for (int pass = 0; pass < 2; pass++) {
        for (const struct variant *v = set->variants; v; v = v->next) {
            bool in_use = v->launches || (v->requested && v->wanted) || has_searched(set, v);
            if ((pass == 0 ? in_use : v->wanted && !in_use) && v->state != VARIANT_FAILED &&
                !(v->key->flags & KEY_TUNED) && run->key_count < REMEMBERED_KEYS)
                run->keys[run->key_count++] = v->key;
        }
        if (pass == 0)
            run->latest_keys = run->key_count;
    }
}

static void save(struct variant_set *set, bool with_values)
{
    struct update update = {&set->profiler.watch_list, {.is_screened = true}};
    struct history_record *run = &update.run;
    struct buffer searches = {0};
    pthread_mutex_lock(&set->lock);
    bool has_news = set->launches > set->saved_launches;
    collect_keys(set, run);
    collect_searches(set, run, &searches);
    if (with_values) {
        profiler_summarize(&set->profiler, run);
        run->runs = set->saved_launches == 0;
        run->run_ns = set->run_ns;
        run->total_ns = stakes_total_ns();
        set->saved_launches = set->launches;
    }
    pthread_mutex_unlock(&set->lock);
    if (has_news)
        history_update(set->history_name, merge_into_record, &update);
    buffer_finish(&searches);
}

/* Values are left out, because the part of a run that has passed at some chance moment says little
 * about the whole. */
void variant_set_save_keys(struct variant_set *set)
{
    save(set, false);
}

void variant_set_save_soon(struct variant_set *set)
{
    shutdown_guard_run_behind(set, variant_set_save_keys);
}

/* ---- Batches ---- */

/* A kernel may be in several sequences, and a short one must not cut short what a long one asks. */
void variant_sets_hush(struct variant_set *const *sequence, size_t length, unsigned repeats)
{
    for (size_t i = 0; i < length; i++) {
        struct variant_set *set = sequence[i];
        size_t earlier = i, launches = 0;
        while (earlier && sequence[earlier - 1] != set)
            earlier--;
        for (size_t j = i; !earlier && set->may_fuse && j < length; j++)
            launches += sequence[j] == set ? repeats : 0;
        if (launches > atomic_load_explicit(&set->hushed_launches, memory_order_relaxed))
            atomic_store_explicit(&set->hushed_launches, launches, memory_order_relaxed);
    }
}

void variant_sets_spare(struct variant_set *const *sequence, size_t length, unsigned repeats)
{
    for (size_t i = 0; i < length; i++)
        atomic_store_explicit(&sequence[i]->spared_launches, 0, memory_order_relaxed);
    for (size_t i = 0; repeats && i < length; i++) {
        _Atomic unsigned *count = &sequence[i]->spared_launches;
        atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + repeats,
                              memory_order_relaxed);
    }
}

/* ---- Exit ---- */

void variant_sets_each(void (*visit)(struct variant_set *set, void *data), void *data)
{
    pthread_mutex_lock(&registry.lock);
    struct variant_set **sets = (struct variant_set **)registry.all.data;
    for (size_t i = 0; i < registry.all.size / sizeof *sets; i++) {
        pthread_mutex_lock(&sets[i]->lock);
        visit(sets[i], data);
        pthread_mutex_unlock(&sets[i]->lock);
    }
    pthread_mutex_unlock(&registry.lock);
}

/* A mutex that checks for errors refuses its owner. But a signal may have stopped this thread in
 * the midst of locking or unlocking, where no owner is recorded. */
static bool lock_unless_held_here(pthread_mutex_t *lock)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 2;
    return pthread_mutex_timedlock(lock, &deadline) == 0;
}

static bool is_held_here(pthread_mutex_t *lock)
{
    return !lock_unless_held_here(lock) || pthread_mutex_unlock(lock);
}

bool variant_sets_are_interrupted(void)
{
    if (!lock_unless_held_here(&registry.lock))
        return true;
    struct variant_set **sets = (struct variant_set **)registry.all.data;
    bool is_held = false;
    for (size_t i = 0; !is_held && i < registry.all.size / sizeof *sets; i++)
        is_held = is_held_here(&sets[i]->lock);
    pthread_mutex_unlock(&registry.lock);
    return is_held;
}

static void stop_background_work(void)
{
    static atomic_flag prepared = ATOMIC_FLAG_INIT;
    if (process_is_fork)
        return;
    if (variant_sets_are_interrupted()) {
        /* A background thread may be waiting for the lock that this one holds. */
        shutdown_guard_close(EXIT_PATIENCE_NS / 60);
        return;
    }
    if (!atomic_flag_test_and_set(&prepared))
        next_run_prepare();
    shutdown_guard_close(EXIT_PATIENCE_NS);
}

void variant_sets_save(void)
{
    pthread_mutex_lock(&registry.lock);
    struct variant_set **sets = (struct variant_set **)registry.all.data;
    size_t count = registry.all.size / sizeof *sets;
    history_begin_batch();
    for (size_t i = 0; i < count; i++)
        save(sets[i], true);
    plan_races_save();
    history_end_batch();
    pthread_mutex_unlock(&registry.lock);
}

/* ---- Creation ---- */

static int compare_sets(const void *a, const void *b)
{
    const struct variant_set *x = a, *y = b;
    if (x->device != y->device)
        return (uintptr_t)x->device < (uintptr_t)y->device ? -1 : 1;
    return memcmp(&x->code_name, &y->code_name, sizeof x->code_name);
}

static struct hash kernel_name_in(struct hash program, const struct device *device,
                                  const char *name)
{
    return hash_chain(hash_chain(program, bytes_of_string(device->info.name)),
                      bytes_of_string(name));
}

/* Runs that hold specializations back have a history of their own, or later runs would settle for
 * the weaker variants that they left. */
static struct hash history_name(const struct build *build, const struct device *device,
                                const char *kernel, unsigned allowed)
{
    uint32_t withheld = specializations_of_level(HIGHEST_LEVEL) & ~allowed;
    return hash_chain(kernel_name_in(build->identity, device, kernel),
                      (struct bytes){(const uint8_t *)&withheld, sizeof withheld});
}

static bool load_history(struct variant_set *set, const struct kernel_signature *kernel)
{
    struct buffer record = {0};
    struct history_record earlier;
    plan_races_load();
    history_read(set->history_name, &record);
    history_record_decode(buffer_bytes(&record), &earlier);
    struct watch_list watch_list;
    watch_list_find(kernel, set->allowed, &watch_list);
    screen_history(&watch_list, &earlier);
    set->earlier_run_ns = earlier.run_ns;
    set->earlier_total_ns = earlier.total_ns;
    bool ok = profiler_init(&set->profiler, kernel, set->allowed, &earlier);
    for (size_t i = 0; ok && i < earlier.key_count; i++) {
        if (!key_suits(earlier.keys[i], kernel, set->allowed))
            continue;
        struct variant *variant =
            variant_add(set, earlier.keys[i], VARIANT_STORED, "an earlier run asked for it");
        if (variant)
            variant->expected = i < earlier.latest_keys;
    }
    for (size_t i = 0; ok && i < earlier.search_count; i++)
        tuner_restore(set, earlier.searches[i]);
    buffer_finish(&record);
    return ok;
}

/* `probe` has the device and the code name. Called with the registry's lock held. */
static struct variant_set *variant_set_create(const struct variant_set *probe,
                                              const struct build *build,
                                              const struct kernel_signature *kernel)
{
    struct options settings = options_for_kernel(kernel->name);
    unsigned allowed = specializations_of_level(settings.level) & ~settings.disabled;
    struct variant_set *set = malloc(sizeof *set);
    if (!set)
        return NULL;
    *set = (struct variant_set){
        .code_name = probe->code_name,
        .history_name = history_name(build, probe->device, kernel->name, allowed),
        .program = build->identity,
        .device = probe->device,
        .name = strdup(kernel->name),
        .allowed = allowed,
        .may_fuse = kernel->may_fuse,
        .lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (!set->name || !load_history(set, kernel)) {
        free(set->name);
        free(set);
        return NULL;
    }
    for (unsigned i = 0; settings.report && i < kernel->arg_count; i++)
        buffer_printf(&set->arguments, "%s%c%s%c", kernel->args[i].name, 0,
                      kernel->args[i].type_name, 0);
    if (settings.tuning && allowed & SPEC_BIT(SPEC_TUNING))
        tuning_parse(settings.tuning, &set->forced); /* the options hold only valid ones */
    /* One that cannot be registered still works; it is not shared, saved or reported. */
    tsearch(set, &registry.by_name, compare_sets);
    buffer_append(&registry.all, &set, sizeof set);
    if (registry.newest)
        registry.newest->next_created = set;
    registry.newest = set;
    return set;
}

/* Loading now keeps it out of the first launch, which applications often time. Rivals load in the
 * background, and their race starts when all are there. */
static void load_expected(struct variant_set *set)
{
    tuners_expect(set);
    for (struct variant *variant = set->variants; variant; variant = variant->next)
        if (variant->state == VARIANT_STORED &&
            (variant->expected || (variant->launches && variant->wanted)))
            variant_load(variant);
    for (struct variant *variant = set->variants; variant; variant = variant->next)
        if (variant->state == VARIANT_STORED && variant->is_on_trial)
            variant_request_stored(variant);
    if (!set->variants)
        compile_before_launch(set);
}

cl_int variant_set_acquire(struct device *device, struct build *build, size_t kernel,
                           struct variant_set **out)
{
    const struct kernel_signature *signature = &build->kernels[kernel];
    struct variant_set probe = {
        .device = device, .code_name = kernel_name_in(build->ir_hash, device, signature->name)};
    TRY(device->driver->open(device));
    next_run_start_clock();
    process_before_exit(stop_background_work);
    pthread_mutex_lock(&registry.lock);
    struct variant_set **found = tfind(&probe, &registry.by_name, compare_sets);
    struct variant_set *set = found ? *found : variant_set_create(&probe, build, signature);
    pthread_mutex_unlock(&registry.lock);
    if (!set) {
        device->driver->close(device);
        return CL_OUT_OF_HOST_MEMORY;
    }

    pthread_mutex_lock(&set->lock);
    bool first = set->users++ == 0;
    if (!set->build) {
        set->build = build_retain(build);
        set->kernel = signature;
    }
    if (first)
        load_expected(set);
    pthread_mutex_unlock(&set->lock);
    if (!first) /* The set holds one reference for all its users. */
        device->driver->close(device);
    *out = set;
    return CL_SUCCESS;
}

/* One of the report's reasons points into the build, so it is copied before that is released. */
static void keep_reason(struct variant_set *set)
{
    if (set->why_not[SPEC_NO_ALIAS] != set->kernel->hidden_pointers)
        return;
    if (!set->hidden_pointers.size)
        buffer_printf(&set->hidden_pointers, "%s", set->kernel->hidden_pointers);
    set->why_not[SPEC_NO_ALIAS] = buffer_text(&set->hidden_pointers);
}

void variant_set_release(struct variant_set *set)
{
    pthread_mutex_lock(&set->lock);
    bool last = --set->users == 0;
    for (struct variant *variant = set->variants; last && variant; variant = variant->next)
        variant_unload(variant);
    if (last && !set->is_ending && !next_run_may_need(set)) {
        keep_reason(set);
        build_release(set->build);
        set->build = NULL;
        set->kernel = NULL;
    }
    pthread_mutex_unlock(&set->lock);
    if (last)
        set->device->driver->close(set->device);
}
