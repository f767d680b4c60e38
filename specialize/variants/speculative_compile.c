/* Compiles that start before a launch asks for them, on idle processors. A wrong guess is a variant
 * that no launch uses.
 *
 * An application that launches a program's kernels in the order of their creation would wait for
 * one compile after another. Once it is seen to do so, the next kernels are compiled beside the one
 * that it waits for, for the same shape. An application that pauses between creating a kernel and
 * launching it gets the generic kernel meanwhile, so that its first launch need not wait. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/options.h"
#include "specialize/variants/facts.h"
#include "specialize/variants/fetch.h"
#include "specialize/variants/shutdown_guard.h"

enum {
    MOST_AHEAD = 8,
    MOST_ANTICIPATED = 16, /* kernels that get code ahead of a first launch that has yet to come */
    PAUSE_NS = 50000000,
    FEW_KERNELS = 4,    /* A program of so few is no library, and is expected to launch them all. */
    MOST_EXAMINED = 64, /* other programs' and devices' variant sets may lie between */
};

static atomic_uint anticipated;

static bool can_be_guessed(const struct variant_set *set)
{
    if (!set->users || set->launches || set->guessed || set->profiler.earlier_runs ||
        set->shape_variants)
        return false;
    for (size_t i = 0; i < set->kernel->arg_count; i++)
        if (set->kernel->args[i].kind == ARG_LOCAL)
            return false;
    return true;
}

/* Derives a shape from another kernel's launch. The buffers are NULL, and so count as aligned and
 * as not overlapping. */
static void guess(struct variant_set *set, const struct launch *like)
{
    const struct kernel_signature *kernel = set->kernel;
    struct launch launch = *like;
    if (!(launch.args = calloc(kernel->arg_count + 1, sizeof *launch.args)))
        return;
    for (size_t i = 0; i < kernel->arg_count; i++)
        launch.args[i].kind = kernel->args[i].kind;
    for (unsigned d = 0; d < 3 && kernel->required_group[0]; d++)
        launch.range.group[d] = kernel->required_group[d];
    if (kernel->required_group[0] || !kernel->blind_to_groups)
        launch.padded_group[0] = 0;

    const char *why_not[SPEC_COUNT];
    facts_derive(kernel, &set->device->info, &launch, set->allowed, &set->draft, why_not);
    free(launch.args);
    const struct variant_key *key = key_in(&set->draft);
    if (key && key->assumed)
        set->guessed =
            variant_find_or_add(set, key, VARIANT_ABSENT, "the kernels before it had this shape");
    if (set->guessed && set->guessed->state == VARIANT_ABSENT)
        variant_request(set->guessed, 0);
}

static void warm_up(struct variant_set *set)
{
    struct device *device = set->device;
    if (device->driver->open(device) != CL_SUCCESS)
        return;
    device->driver->code_warm_up(device);
    device->driver->close(device);
}

static void warm_up_once(struct variant_set *set)
{
    static atomic_flag warmed = ATOMIC_FLAG_INIT;
    if (set->device->driver->code_warm_up && !atomic_flag_test_and_set(&warmed))
        shutdown_guard_run_behind(set, warm_up);
}

/* Starts inside the shutdown guard, and leaves it while it sleeps. */
static void *compile_generic_after_pause(void *argument)
{
    struct variant_set *set = argument;
    shutdown_guard_leave();
    clock_sleep(PAUSE_NS);
    pthread_mutex_lock(&set->lock);
    if (set->users && !set->variants && !set->is_ending) {
        key_start(&set->draft, set->kernel->arg_count);
        struct variant *generic = variant_find_or_add(set, key_in(&set->draft), VARIANT_ABSENT,
                                                      "there was time before the first launch");
        /* A kernel that is never launched has no history. If a guess could start the compiler,
         * every run that leaves no processor idle would do so again. */
        if (generic && client_has_compiler())
            variant_request(generic, 0);
        warm_up_once(set);
    }
    pthread_mutex_unlock(&set->lock);
    return NULL;
}

/* On a CPU the generic kernel may be many times slower than the launch's own variant, and is no
 * quicker to compile. Where compiles do not wait for idle processors, a guess would take them from
 * other work. */
void compile_before_launch(struct variant_set *set)
{
    if (set->device->info.class != DEVICE_GPU || options()->jit == JIT_EAGER ||
        options()->background != BACKGROUND_IDLE || set->build->kernel_count > FEW_KERNELS ||
        set->is_anticipated || anticipated >= MOST_ANTICIPATED)
        return;
    set->is_anticipated = true;
    anticipated++;
    shutdown_guard_start_thread(compile_generic_after_pause, set);
}

void compile_speculatively(struct variant_set *set, const struct variant *shape,
                           const struct launch *launch)
{
    anticipated -= set->is_anticipated;
    set->is_anticipated = false;
    warm_up_once(set);
    /* On a CPU the first launches would take the cores that these compiles need. */
    if (set->device->info.class == DEVICE_CPU)
        return;
    bool went_wrong = set->guessed && set->guessed != shape;
    unsigned streak = went_wrong ? 0 : set->streak;
    unsigned ahead = size_min(2 * (size_t)streak, MOST_AHEAD), met = 0;
    if (!ahead && !went_wrong && set->build->kernel_count <= FEW_KERNELS)
        ahead = 1;
    struct variant_set *next = set->next_created;
    for (unsigned i = 0; next && i < MOST_EXAMINED && (!met || met < ahead);
         i++, next = next->next_created) {
        if (next->device != set->device || !hash_equal(next->program, set->program))
            continue;
        pthread_mutex_lock(&next->lock);
        if (!met++)
            next->streak = streak + 1;
        if (ahead && can_be_guessed(next))
            guess(next, launch);
        pthread_mutex_unlock(&next->lock);
    }
}
