/* The path of a launch through its variant set: derive the facts, take the best variant that holds,
 * and ask for what is missing. Everything here runs with the set's lock held. Functions that load
 * or compile let go of it, so another thread may then have overwritten `facts` and `draft`. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/status.h"
#include "base/thread.h"
#include "specialize/variants/direction.h"
#include "specialize/variants/facts.h"
#include "specialize/variants/fetch.h"
#include "specialize/variants/next_run.h"
#include "specialize/variants/stakes.h"

enum {
    /* A first launch that has waited this long has the generic kernel compiled too. */
    PATIENCE_ON_CPU_NS = 1000000000,
    PATIENCE_ON_GPU_NS = 300000000,
    /* On a CPU, launches wait for this many shapes of a kernel, if each takes no longer than this.
     * The generic kernel is no quicker to compile there, and would keep busy the cores that the
     * shape's compile needs. */
    AWAITED_SHAPES_ON_CPU = 4,
    LONGEST_AWAITED_SHAPE_NS = 350000000,
};

static const char capped[] = "the kernel has reached its limit of variants for this run";

/* Whether the launch's formats and samplers are among the first few that this run has seen. A
 * kernel that meets many would wait for a compile for each, and use up its variants. */
static bool admit_images(struct variant_set *set, const struct variant_key *facts)
{
    uint64_t digest = key_image_digest(facts);
    for (unsigned i = 0; i < MAX_IMAGE_FACTS; i++) {
        if (!set->image_digests[i])
            set->image_digests[i] = digest;
        if (set->image_digests[i] == digest)
            return true;
    }
    set->why_not[SPEC_IMAGES] = "formats or samplers keep changing between launches";
    return false;
}

/* NULL when out of memory. */
static const struct variant_key *derive_facts(struct variant_set *set, const struct launch *launch)
{
    facts_derive(set->kernel, &set->device->info, launch, set->allowed, &set->facts, set->why_not);
    struct variant_key *facts = key_in(&set->facts);
    if (facts && key_assumes(facts, SPEC_IMAGES) && !admit_images(set, facts))
        key_drop_images(facts);
    return facts;
}

/* The best variant that holds, among those that are ready or stored. */
static struct variant *best_at_hand(const struct variant_set *set, const struct variant_key *facts,
                                    const struct launch *launch)
{
    for (struct variant *variant = set->variants; variant; variant = variant->next)
        if (!(variant->key->flags & KEY_TUNED) && key_holds(variant->key, facts, launch) &&
            (variant->state == VARIANT_STORED || variant_can_run(variant, launch)))
            return variant;
    return NULL;
}

/* The variant for a key, counted as one of this run's; NULL if the cap forbids it. */
static struct variant *want(struct variant_set *set, const struct variant_key *key,
                            const char *reason)
{
    struct variant *variant = key ? variant_find(set, key) : NULL;
    if (!key || (variant && variant->wanted))
        return variant;
    unsigned level = size_min(key_level(key), 2);
    unsigned *count = level == 2 ? &set->value_variants : &set->shape_variants;
    if (level && *count >= (level == 2 ? MAX_VALUE_VARIANTS : MAX_SHAPE_VARIANTS)) {
        set->why_not[level == 2 ? SPEC_VALUES : SPEC_GROUP_SIZE] = capped;
        return NULL;
    }
    if (!variant)
        variant = variant_add(set, key, VARIANT_ABSENT, reason);
    if (variant) {
        variant->wanted = true;
        *count += level > 0;
    }
    return variant;
}

/* The variant that assumes exactly the facts; NULL if nothing may be assumed. */
static struct variant *want_shape(struct variant_set *set, const struct variant_key *facts)
{
    struct variant *last = set->last_shape;
    if (!facts->assumed)
        return NULL;
    if (!last || memcmp(last->key, facts, facts->size) != 0)
        set->last_shape = want(set, facts, "a launch had this shape");
    return set->last_shape;
}

static struct buffer *draft_from(struct variant_set *set, const struct variant_key *facts)
{
    buffer_truncate(&set->draft, 0);
    buffer_append(&set->draft, facts, facts->size);
    return &set->draft;
}

static struct variant *want_all_values(struct variant_set *set, const struct variant_key *facts,
                                       const struct launch *launch)
{
    struct buffer *key = draft_from(set, facts);
    if (set->allowed & SPEC_BIT(SPEC_GLOBAL_SIZE))
        key_fold_global_size(key, launch->range.global);
    for (unsigned i = 0; i < facts->arg_count && set->allowed & SPEC_BIT(SPEC_VALUES); i++) {
        const struct arg_signature *arg = &set->kernel->args[i];
        if (arg->kind == ARG_VALUE && arg->size)
            key_fold(key, i, launch->args[i].value, arg->defined, arg->size);
    }
    return key->size && key_in(key) && key_level(key_in(key)) == 2
               ? want(set, key_in(key), "eager mode folds every value")
               : NULL;
}

/* Waits for the variant, and returns it if it can run the launch. Accepts NULL. */
static struct variant *require(struct variant *variant, const struct launch *launch)
{
    if (variant)
        variant_require(variant);
    return variant && variant_can_run(variant, launch) ? variant : NULL;
}

static const struct variant_key *generic_key(struct variant_set *set, uint32_t flags)
{
    key_start(&set->draft, set->kernel->arg_count);
    struct variant_key *key = key_in(&set->draft);
    if (key)
        key->flags |= flags;
    return key;
}

/* A generic kernel that holds for the launch and is being compiled. */
static struct variant *generic_under_way(struct variant_set *set, const struct launch *launch)
{
    const struct variant_key *facts = derive_facts(set, launch);
    for (struct variant *variant = set->variants; facts && variant; variant = variant->next)
        if (!variant->key->assumed && variant->state == VARIANT_PENDING &&
            key_holds(variant->key, facts, launch))
            return variant;
    return NULL;
}

static struct variant *require_generic(struct variant_set *set, const struct launch *launch)
{
    struct variant *generic = generic_under_way(set, launch);
    if (generic && require(generic, launch))
        return generic;
    generic = NULL;
    for (uint32_t flags = 0; !generic && flags <= KEY_FITS_ANY_GROUP; flags++)
        generic = require(want(set, generic_key(set, flags), "no other variant could run a launch"),
                          launch);
    return generic;
}

/* Loads stored variants, best first, until one is ready. NULL if none holds. */
static struct variant *best_ready(struct variant_set *set, const struct variant_key **facts,
                                  const struct launch *launch)
{
    struct variant *best;
    while (*facts && (best = best_at_hand(set, *facts, launch))) {
        if (best->state == VARIANT_READY)
            return best;
        variant_load(best);
        *facts = derive_facts(set, launch);
    }
    return NULL;
}

/* The subject with the tuning of the options; NULL if there is none, or it cannot run the launch.
 */
static struct variant *force_tuning(struct variant *subject, const struct launch *launch)
{
    if (!subject || tuning_is_empty(&subject->set->forced))
        return NULL;
    struct variant_set *set = subject->set;
    struct buffer *key = draft_from(set, subject->key);
    if (set->forced.flags & TUNE_TABLES)
        tables_add(set, key, launch, UINT32_MAX);
    key_tune(key, &set->forced);
    struct variant *tuned =
        variant_find_or_add(set, key_in(key), VARIANT_ABSENT, "TAILORCL_TUNING asks for it");
    tuned = require(tuned, launch);
    return tuned && key_serves_too(tuned->key, subject->key, launch) ? tuned : NULL;
}

static struct variant *require_as_forced(struct variant *variant, const struct launch *launch)
{
    struct variant *tuned = force_tuning(variant, launch);
    return tuned ? tuned : require(variant, launch);
}

static struct variant *select_eagerly(struct variant_set *set, const struct variant_key *facts,
                                      const struct launch *launch)
{
    struct variant *best = require_as_forced(want_all_values(set, facts, launch), launch);
    if (!best && (facts = derive_facts(set, launch)))
        best = require_as_forced(want_shape(set, facts), launch);
    if (!best && (facts = derive_facts(set, launch)))
        best = best_ready(set, &facts, launch);
    return best ? best : require_generic(set, launch);
}

static bool is_power_of_two(uint64_t count)
{
    return (count & (count - 1)) == 0;
}

/* Has a variant compiled in the background. `worth` is that of policy_worth(), and not 0. Whether
 * the run is long enough for a compile is asked ever more rarely. Accepts NULL. */
static void request_if_absent(struct variant *variant, double worth)
{
    if (!variant || variant->state != VARIANT_ABSENT)
        return;
    variant->postponed_worth = worth;
    if (is_power_of_two(variant->postponements++) && next_run_has_time_for(variant->set))
        variant_request(variant, worth);
}

/* A shape is often asked for before any launch has been timed. Shapes gain most, so the kernel is
 * then taken to run for as long as a compile takes. */
static void request_shape(struct variant *shape)
{
    if (!shape || shape->state != VARIANT_ABSENT)
        return;
    struct stake stake = stake_of_set(shape->set);
    request_if_absent(shape, shape->set->earlier_total_ns
                                 ? fmax(policy_worth(&stake, GAIN_OF_SHAPE), LEAST_WORTH)
                                 : GAIN_OF_SHAPE);
}

/* Waits for the variant of a new shape, or for the generic kernel if that is ready sooner. That may
 * have been compiling since the kernel was created, and else is started once the wait has grown
 * long. On a CPU vectorizing can take seconds, and on a GPU a second shape would wait as long
 * again. */
static struct variant *await_first_code(struct variant *shape, const struct launch *launch)
{
    struct variant_set *set = shape->set;
    struct variant *generic = generic_under_way(set, launch);
    bool may_hedge = !set->launches && !generic;
    if (shape->state != VARIANT_ABSENT || !tuning_is_empty(&set->forced) ||
        !(may_hedge || generic) || !variant_request_urgently(shape))
        return require(shape, launch);

    uint64_t deadline = clock_now() + (set->device->info.class == DEVICE_CPU ? PATIENCE_ON_CPU_NS
                                                                             : PATIENCE_ON_GPU_NS);
    while (may_hedge && shape->is_loading &&
           condition_wait_until(&set->changed, &set->lock, deadline))
        continue;
    if (may_hedge && shape->is_loading && options()->background == BACKGROUND_IDLE) {
        generic = variant_find_or_add(set, generic_key(set, 0), VARIANT_ABSENT,
                                      "the first launch had waited long for better code");
        if (generic && generic->state == VARIANT_ABSENT)
            variant_request(generic, 0);
    }
    while (shape->is_loading && !(generic && variant_can_run(generic, launch)))
        pthread_cond_wait(&set->changed, &set->lock);
    return shape->is_loading ? generic : require(shape, launch);
}

/* On a CPU the generic kernel is often many times slower, and keeps busy the cores that the
 * compiler is waiting for. Once it has run for as long as the compile takes, the launch waits
 * instead. */
static bool has_missed_too_long(struct variant *shape, const struct variant *substitute)
{
    const struct variant_set *set = shape->set;
    if (set->device->info.class != DEVICE_CPU || substitute->key->assumed ||
        shape->state == VARIANT_READY || shape->state == VARIANT_FAILED)
        return false;
    shape->missed_ns += variant_launch_ns(substitute);
    return (double)shape->missed_ns >= policy_compile_ns(set->profiler.compile_ns);
}

/* Nothing at hand holds, so the launch must wait for a compile. At first, that is for its own
 * shape. Later it is for the generic kernel, so that no further launch need wait. */
static struct variant *select_after_miss(struct variant_set *set, struct variant *shape,
                                         const struct launch *launch)
{
    if (shape && shape->state == VARIANT_ABSENT)
        variant_load(shape); /* another application may have left it */
    bool is_awaited =
        set->shape_variants == 1 ||
        (set->device->info.class == DEVICE_CPU && set->shape_variants <= AWAITED_SHAPES_ON_CPU &&
         set->profiler.compile_ns <= LONGEST_AWAITED_SHAPE_NS);
    struct variant *best = shape && variant_can_run(shape, launch) ? shape
                           : shape && is_awaited                   ? await_first_code(shape, launch)
                                                                   : NULL;
    request_shape(shape);
    return best ? best : require_generic(set, launch);
}

static bool is_marked(const struct variant_set *set, const struct launch *launch, unsigned arg)
{
    return launch->args[arg].is_constant && launch->args[arg].size &&
           set->allowed & SPEC_BIT(SPEC_VALUES);
}

/* Whether the launch has a marked argument that the variant, which may be NULL, does not fold. */
static bool lacks_marked(const struct variant_set *set, const struct variant *variant,
                         const struct launch *launch)
{
    for (unsigned i = 0; launch->has_constants && i < set->kernel->arg_count; i++)
        if (is_marked(set, launch, i) &&
            !(variant && key_folds_whole(variant->key, set->kernel, i)))
            return true;
    return false;
}

static uint64_t marked_values(const struct variant_set *set, const struct launch *launch)
{
    const struct watch_list *watch_list = &set->profiler.watch_list;
    uint64_t marked = 0;
    for (unsigned i = 0; launch->has_constants && i < watch_list->count; i++)
        if (watch_list->at[i].arg != WATCHED_GLOBAL_SIZE &&
            is_marked(set, launch, watch_list->at[i].arg))
            marked |= UINT64_C(1) << i;
    return marked;
}

/* Wants the variant that folds the set `to_fold`, and the arguments that the application has
 * marked. */
static struct variant *want_values(struct variant_set *set, const struct variant_key *facts,
                                   const struct launch *launch, uint64_t to_fold,
                                   const char *reason)
{
    uint64_t values[MAX_WATCHED];
    struct buffer *key = draft_from(set, facts);
    watch_list_read(&set->profiler.watch_list, launch, values);
    if (to_fold || set->profiler.wants_zeros)
        profiler_fold(&set->profiler, to_fold | marked_values(set, launch), values, key);
    for (unsigned i = 0; launch->has_constants && i < facts->arg_count; i++)
        if (is_marked(set, launch, i))
            key_fold(key, i, launch->args[i].value, set->kernel->args[i].defined,
                     launch->args[i].size);
    return want(set, key_in(key), reason);
}

/* What a variant with the launch's values would be worth; 0 if too little. Where a kernel has
 * launches of very different sizes, each size has a stake of its own. */
static double worth_of_values(struct variant *best, const struct launch *launch)
{
    struct variant_set *set = best->set;
    const struct tuner *tuner = options()->search != SEARCH_OFF && best->key->assumed
                                    ? tuner_find(set, best, &launch->range, launch->compute_units)
                                    : NULL;
    struct stake stake = tuner ? tuner_expense(tuner).stake : stake_of_set(set);
    struct decision decision = policy_values_pay(&stake, set->profiler.earlier_runs);
    bool pays = decision.compile || options()->background == BACKGROUND_ALWAYS;
    set->why_no_values = pays ? NULL : decision.reason;
    return pays ? fmax(policy_worth(&stake, GAIN_OF_VALUES), LEAST_WORTH) : 0;
}

/* Sets `is_final` unless a variant that assumes more is on its way. */
static struct variant *select_and_learn(struct variant_set *set, const struct variant_key *facts,
                                        const struct launch *launch, bool *is_final)
{
    const char *reason = NULL;
    uint64_t to_fold = profiler_observe(&set->profiler, launch, &reason);
    struct variant *shape = want_shape(set, facts);
    if (!set->launches && !set->profiler.earlier_runs)
        compile_speculatively(set, shape, launch);
    struct variant *best = best_ready(set, &facts, launch);
    if (facts && lacks_marked(set, best, launch)) {
        struct variant *marked =
            require(want_values(set, facts, launch, to_fold, "the application marked these values"),
                    launch);
        best = marked ? marked : best;
        facts = derive_facts(set, launch);
    }
    if (!best) {
        best = select_after_miss(set, shape, launch);
        facts = derive_facts(set, launch);
    } else if (shape && has_missed_too_long(shape, best)) {
        best = require(shape, launch) ? shape : best;
        facts = derive_facts(set, launch);
    }
    if (!best || !facts)
        return best;

    if (!best->wanted)
        want(set, best->key, NULL);
    bool has_shape = !shape || best->shape_rank == shape->shape_rank;
    if (!has_shape)
        request_shape(shape);
    struct variant *better = has_shape ? NULL : shape;
    bool lacks_zeros = !to_fold && set->profiler.wants_zeros && key_level(best->key) < 2;
    bool lacks_values = to_fold && (!has_shape || to_fold & ~best->folded);
    double worth = lacks_zeros || lacks_values ? worth_of_values(best, launch) : 0;
    if (worth) {
        better = want_values(set, facts, launch, to_fold,
                             lacks_zeros ? "these facts stay true as the values change" : reason);
        request_if_absent(better, worth);
    }
    *is_final = !better || better->state == VARIANT_READY || better->state == VARIANT_FAILED;
    if (!*is_final)
        tuner_await(better, best, launch);
    return best;
}

/* The subject takes the place of a rival that the driver refuses to launch. */
static struct variant *choose_with_fallback(struct variant *subject, struct launch *launch,
                                            struct sample *sample)
{
    struct variant *chosen =
        tables_choose(subject, tuner_choose(subject, launch, sample), launch, sample);
    if (chosen != subject) {
        launch->fallback =
            (struct fallback){subject->function, launch->range, &chosen->was_refused};
        geometry_apply(subject->key, &subject->tuning, &subject->set->device->info,
                       &launch->fallback.range);
    }
    return chosen;
}

static struct variant *select_version(struct variant_set *set, const struct variant_key *facts,
                                      struct launch *launch, struct sample *sample)
{
    bool is_final = true;
    struct variant *best = options()->jit == JIT_EAGER
                               ? select_eagerly(set, facts, launch)
                               : select_and_learn(set, facts, launch, &is_final);
    if (!best || !best->key->assumed || best->key->flags & KEY_TUNED)
        return best;
    if (tuning_is_empty(&set->forced))
        return is_final ? choose_with_fallback(best, launch, sample) : best;
    struct variant *tuned = force_tuning(best, launch);
    return tuned ? tuned : best;
}

/* A kernel is never hushed or spared before its time is known. */
static bool take_launch(const struct variant_set *set, _Atomic unsigned *launches)
{
    unsigned left = atomic_load_explicit(launches, memory_order_relaxed);
    if (left)
        atomic_store_explicit(launches, left - 1, memory_order_relaxed);
    return left && set->profiler.launch_ns;
}

cl_int variant_set_select(struct variant_set *set, struct launch *launch, struct sample *sample)
{
    *sample = (struct sample){0};
    pthread_mutex_lock(&set->lock);
    sample->is_hushed = take_launch(set, &set->hushed_launches);
    sample->is_spared = take_launch(set, &set->spared_launches);
    const struct variant_key *facts = derive_facts(set, launch);
    struct variant *best = facts ? select_version(set, facts, launch, sample) : NULL;
    if (best) {
        launch->function = best->function;
        geometry_apply(best->key, &best->tuning, &set->device->info, &launch->range);
        launch->runs_backwards = set->allowed & SPEC_BIT(SPEC_TUNING) && direction_choose(launch);
        best->backward_launches += launch->runs_backwards;
        best->launches++;
        set->launches++;
        /* A tuner times its own launches. Others are timed ever more rarely, for the stakes. */
        bool is_due = set->allowed && is_power_of_two(best->launches) && !best->latest_tuner &&
                      !(sample->is_spared && best->timed_launches) &&
                      !(best->key->flags & KEY_TUNED);
        sample->wanted |= (set->profiler.wants_timing || is_due) && !sample->is_hushed &&
                          options()->jit != JIT_EAGER;
        sample->is_for_trace = options()->trace && !sample->wanted;
        sample->wanted |= sample->is_for_trace;
        sample->kernel_name = load_le64(set->history_name.bytes);
        sample->usual_ns = set->profiler.launch_ns;
        /* The events of a batch end together. So the application could wait for an earlier launch,
         * and a kernel for what the application then writes. */
        sample->may_batch = set->allowed & SPEC_BIT(SPEC_BATCHES) && !best->function->may_wait &&
                            !(best->traits.flags & TRAIT_WAITS);
        sample->may_overlap = best->traits.size && !(best->traits.flags & TRAIT_WAITS) &&
                              !*set->kernel->hidden_pointers;
        sample->variant = best;
        /* A search compares times, so they must not depend on the neighbours. */
        launch->may_chain =
            set->allowed & SPEC_BIT(SPEC_CHAINS) && !sample->tuner && !sample->races_tables;
        set->profiler.wants_timing &= sample->is_hushed;
    }
    pthread_mutex_unlock(&set->lock);
    if (!facts)
        return CL_OUT_OF_HOST_MEMORY;
    if (!best)
        return reject(CL_OUT_OF_RESOURCES, "no code could be made for kernel %s", set->name);
    return CL_SUCCESS;
}

void variant_set_timed(struct variant_set *set, const struct sample *sample, uint64_t duration_ns)
{
    pthread_mutex_lock(&set->lock);
    if (sample->variant->was_refused) /* the time is the subject's */
        duration_ns = 0;
    sample->variant->ended_launches++;
    if (sample->tuner)
        tuner_record(sample, duration_ns);
    if (sample->races_tables)
        tables_record(set, sample, duration_ns);
    if (duration_ns && (!sample->is_trial || !set->profiler.launch_ns))
        set->profiler.launch_ns = duration_ns;
    sample->variant->timed_launches += duration_ns > 0;
    sample->variant->timed_ns += duration_ns;
    stakes_update(set);
    pthread_mutex_unlock(&set->lock);
}
