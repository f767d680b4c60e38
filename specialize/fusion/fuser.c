#include "specialize/fusion/fuser.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/options.h"
#include "specialize/fusion/division.h"
#include "specialize/variants/fetch.h"
#include "specialize/variants/next_run.h"
#include "specialize/variants/stakes.h"

enum {
    MAX_DIVISIONS = 6,
    /* Each costs a copy of the batch. Beyond this the sequence is taken to have no steady form. */
    MAX_NOTED_MISSES = 32,
    HUSHED_REPEATS = 8,
};

struct fuser {
    struct division *divisions[MAX_DIVISIONS]; /* the newest last */
    size_t count;
    uint64_t varying[LONGEST_REPEAT]; /* control arguments that change between repeats */

    uint64_t covered;      /* a bit for each launch of this repeat that has been fused */
    struct repeat *missed; /* the last repeat, if it lacked a fused kernel; else NULL */
    unsigned noted_misses;
    struct run run;
};

struct fuser *fuser_create(void)
{
    return calloc(1, sizeof(struct fuser));
}

void fuser_destroy(struct fuser *fuser)
{
    for (size_t i = 0; i < fuser->count; i++)
        division_release(fuser->divisions[i]);
    repeat_destroy(fuser->missed);
    run_finish(&fuser->run);
    free(fuser);
}

static uint64_t bits_of(size_t first, size_t count)
{
    return count ? UINT64_MAX >> (64 - count) << first : 0;
}

/* ---- Asking for kernels ---- */

/* Lists the distinct kernels of the launches that have a neighbour that they might be fused with.
 */
static size_t list_prospects(struct fuser *fuser, const struct repeat *repeat,
                             struct variant_set *sets[LONGEST_REPEAT])
{
    size_t count = 0;
    for (size_t first = 0, length; first < repeat->count; first += size_max(length, 1)) {
        length = run_describe(&fuser->run, repeat, first, MAX_FUSED, fuser->varying);
        for (size_t i = first; length > 1 && i < first + length; i++) {
            size_t place = 0;
            while (place < count && sets[place] != repeat->at[i].set)
                place++;
            sets[place] = repeat->at[i].set;
            count += place == count;
        }
    }
    return count;
}

/* Adds up the kernels' stakes, and returns whether they repay a compile now. */
static bool is_worth_compiling(struct variant_set *const *sets, size_t count, struct stake *sum)
{
    bool has_time = true;
    *sum = (struct stake){0};
    for (size_t i = 0; i < count; i++) {
        pthread_mutex_lock(&sets[i]->lock);
        struct stake stake = stake_of_set(sets[i]);
        has_time &= sets[i]->profiler.earlier_runs || next_run_has_time_for(sets[i]);
        pthread_mutex_unlock(&sets[i]->lock);
        sum->run_ns += stake.run_ns;
        sum->share += stake.share;
        sum->compile_ns = size_max(sum->compile_ns, stake.compile_ns);
    }
    return options()->background == BACKGROUND_ALWAYS ||
           (has_time && policy_values_pay(sum, 0).compile);
}

static enum fuser_state add_division(struct fuser *fuser, const struct repeat *repeat)
{
    struct variant_set *sets[LONGEST_REPEAT];
    struct stake stake = {0};
    size_t count = list_prospects(fuser, repeat, sets);
    if (!count)
        return FUSER_HOPELESS;
    if (!options()->plan && !is_worth_compiling(sets, count, &stake))
        return FUSER_PREPARING;
    double worth = options()->plan ? 0 : fmax(policy_worth(&stake, GAIN_OF_FUSION), LEAST_WORTH);
    struct division *added = division_start(repeat, fuser->varying, worth, stake.compile_ns);
    if (!added)
        return FUSER_HOPELESS;
    fuser->divisions[fuser->count++] = added;
    return FUSER_PREPARING;
}

/* One repeat that differs may be an exception. The second in a row shows which values vary. */
static enum fuser_state note_miss(struct fuser *fuser, const struct repeat *repeat)
{
    struct repeat *before = fuser->missed;
    bool is_new_form = before && repeat_compare(before, repeat, fuser->varying);
    bool has_room = fuser->count < MAX_DIVISIONS && fuser->noted_misses++ < MAX_NOTED_MISSES;
    repeat_destroy(before);
    fuser->missed = has_room && !is_new_form ? repeat_copy(repeat) : NULL;
    if (has_room && is_new_form && add_division(fuser, repeat) == FUSER_PREPARING)
        return FUSER_PREPARING;
    return FUSER_READY;
}

/* ---- A repeat ---- */

void fuser_begin_repeat(struct fuser *fuser, const struct repeat *repeat)
{
    fuser->covered = 0;
    if (!fuser->count && options()->plan)
        add_division(fuser, repeat);
}

static const struct fused_run *find_run(struct fuser *fuser, const struct repeat *repeat,
                                        size_t first)
{
    for (size_t i = fuser->count; i--;) {
        const struct division *division = fuser->divisions[i];
        const struct fused_run *fused = &division->runs[first];
        if (division->is_done && fused->count &&
            run_describe(&fuser->run, repeat, first, fused->count, division->varying) &&
            bytes_equal(buffer_bytes(&fuser->run.description), buffer_bytes(&fused->description)))
            return fused;
    }
    return NULL;
}

bool fuser_find(struct fuser *fuser, const struct repeat *repeat, size_t first,
                struct fused_launch *out)
{
    const struct fused_run *fused = find_run(fuser, repeat, first);
    struct run *run = &fuser->run;
    if (!fused)
        return false;
    *out = (struct fused_launch){.count = fused->count,
                                 .launch = {.function = fused->function,
                                            .range = run->range,
                                            .args = run->args,
                                            .arg_count = run->param_count},
                                 .params = run->params};
    memcpy(out->launch.range.global, fused->global, sizeof fused->global);
    fuser->covered |= bits_of(first, fused->count);
    if (fused->entry)
        fused->entry->launches++;
    return true;
}

static void hush(const struct repeat *repeat, uint64_t launches)
{
    struct variant_set *sets[LONGEST_REPEAT];
    size_t count = 0;
    for (uint64_t rest = launches; rest; rest &= rest - 1)
        sets[count++] = repeat->at[__builtin_ctzll(rest)].set;
    variant_sets_hush(sets, count, HUSHED_REPEATS);
}

enum fuser_state fuser_end_repeat(struct fuser *fuser, const struct repeat *repeat)
{
    hush(repeat, fuser->covered);
    if (!fuser->count)
        return add_division(fuser, repeat);
    const struct division *newest = fuser->divisions[fuser->count - 1];
    if (!newest->is_done) {
        /* Timed launches could otherwise end every batch, and the kernels would never be tried. */
        hush(repeat, bits_of(0, repeat->count));
        return FUSER_PREPARING;
    }
    uint64_t expected = 0;
    for (size_t first = 0; first < LONGEST_REPEAT; first++)
        expected |= bits_of(first, newest->runs[first].count);
    if (expected & bits_of(0, repeat->count) & ~fuser->covered)
        return note_miss(fuser, repeat);
    repeat_destroy(fuser->missed);
    fuser->missed = NULL;
    return expected || fuser->covered ? FUSER_READY : FUSER_HOPELESS;
}
