#include "specialize/variants/tuner.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/options.h"
#include "specialize/variants/facts.h"
#include "specialize/variants/fetch.h"

enum {
    MAX_TUNERS = 48,    /* for one kernel */
    LONGEST_GAP = 1024, /* launches between samples of the champion */
    /* With this many launches in a run, the first is no trial: caches are cold and clocks low. */
    ENOUGH_TO_SKIP_ONE = 4,
};

/* The noise that is assumed until a race has measured it. A CPU's is higher, since other threads
 * share its cores. */
static const float noise_of_cpu = 0.08f, noise_of_gpu = 0.02f;

static double items_of(const struct range *range)
{
    return (double)range->global[0] * (double)range->global[1] * (double)range->global[2];
}

uint32_t size_class_of(const struct range *range)
{
    return (uint32_t)ilogb(items_of(range)) / 3;
}

static struct tuner *tuner_add(struct variant_set *set, struct variant *subject,
                               struct search *search)
{
    struct tuner *tuner = set->tuner_count < MAX_TUNERS ? calloc(1, sizeof *tuner) : NULL;
    if (!tuner) {
        search_finish(search);
        return NULL;
    }
    tuner->subject = tuner->variants[0] = subject;
    tuner->search = *search;
    struct tuner **end = &set->tuners;
    while (*end)
        end = &(*end)->next;
    *end = tuner;
    set->tuner_count++;
    return tuner;
}

void tuner_restore(struct variant_set *set, struct bytes record)
{
    struct search search;
    if (!search_decode(record, &search))
        return;
    struct variant *subject = set->variants;
    while (subject && !hash_equal(hash_bytes(key_bytes(subject->key)), search.standing.subject))
        subject = subject->next;
    if (subject)
        tuner_add(set, subject, &search);
    else
        search_finish(&search);
}

struct tuner *tuner_find(struct variant_set *set, struct variant *subject,
                         const struct range *range, unsigned compute_units)
{
    uint32_t size_class = size_class_of(range);
    struct tuner *tuner = subject->latest_tuner ? subject->latest_tuner : set->tuners;
    for (bool from_start = tuner == set->tuners; tuner; from_start = true) {
        const struct standing *s = &tuner->search.standing;
        if (tuner->subject == subject && s->size_class == size_class &&
            s->compute_units == compute_units)
            return subject->latest_tuner = tuner;
        tuner = from_start ? tuner->next : set->tuners;
    }
    struct search search;
    struct standing standing = {
        .subject = hash_bytes(key_bytes(subject->key)),
        .compute_units = compute_units,
        .size_class = size_class,
        .noise = set->device->info.class == DEVICE_CPU ? noise_of_cpu : noise_of_gpu,
    };
    if (set->tuner_count == MAX_TUNERS || !search_init(&search, standing))
        return NULL;
    return tuner_add(set, subject, &search);
}

struct variant *tuner_variant(struct tuner *tuner, unsigned entrant)
{
    struct variant_set *set = tuner->subject->set;
    if (tuner->variants[entrant])
        return tuner->variants[entrant];
    const struct entrant *about = &tuner->search.entrants[entrant];
    struct buffer key = {0};
    if (about->kind == ENTRANT_TUNED) {
        buffer_append(&key, tuner->subject->key, tuner->subject->key->size);
        key_tune(&key, &about->tuning);
    } else if (about->kind == ENTRANT_SHAPE) {
        key_without_values(tuner->subject->key, &key);
    } else {
        key_start(&key, set->kernel->arg_count);
    }
    struct variant *variant =
        variant_find_or_add(set, key_in(&key), VARIANT_STORED, "it might be faster");
    buffer_finish(&key);
    return tuner->variants[entrant] = variant;
}

void tuner_account(struct tuner *tuner)
{
    struct standing *s = &tuner->search.standing;
    if (s->launch_ns <= 0)
        return;
    double ns = (double)tuner->untimed_launches * s->launch_ns;
    s->total_ns += (float)ns;
    tuner->run_ns += ns;
    tuner->untimed_launches = 0;
}

void tuners_expect(struct variant_set *set)
{
    for (struct variant *variant = set->variants; variant; variant = variant->next) {
        variant->is_on_trial = false;
        variant->expected &= !(variant->key->flags & KEY_TUNED);
    }
    for (struct tuner *tuner = set->tuners; tuner; tuner = tuner->next) {
        const struct search *search = &tuner->search;
        bool races = search->standing.phase == SEARCH_RACING && options()->jit != JIT_EAGER;
        tuner->all_ready = false;
        for (unsigned i = 0; i < search->count; i++) {
            bool needed = options()->search != SEARCH_OFF &&
                          (i == search->standing.champion || (races && search->entrants[i].racing));
            struct variant *variant = needed && (tuner->subject->expected || tuner->launches)
                                          ? tuner_variant(tuner, i)
                                          : NULL;
            if (variant && (i == 0 || i == search->standing.champion))
                variant->expected = true;
            else if (variant)
                variant->is_on_trial = true;
        }
    }
}

/* ---- A launch ---- */

static void request_entrant(struct tuner *tuner, struct variant *variant)
{
    struct expense expense = tuner_expense(tuner);
    double worth = policy_worth(&expense.stake, policy_gain_in_sight(&expense));
    variant_request(variant, fmax(worth, LEAST_WORTH));
}

/* Asks for the entrant's code if that is missing. An entrant that has none, or the same as another,
 * is withdrawn and so holds up nothing. So is a rival that several runs had no time to compile. */
static bool entrant_is_ready(struct tuner *tuner, unsigned entrant)
{
    const struct standing *s = &tuner->search.standing;
    struct variant *variant = tuner_variant(tuner, entrant);
    bool is_overdue =
        s->age > LEARNING_RUNS + 1 && entrant != s->champion && !tuner->run_compile_ns;
    if (variant && options()->jit == JIT_EAGER)
        variant_require(variant);
    else if (variant && variant->state == VARIANT_STORED && is_overdue)
        variant_request_stored(variant);
    else if (variant && variant->state == VARIANT_ABSENT && is_overdue)
        variant = NULL;
    else if (variant && (variant->state == VARIANT_ABSENT || variant->state == VARIANT_STORED))
        request_entrant(tuner, variant);
    bool has_twin = false;
    for (unsigned i = 0; variant && variant->state == VARIANT_READY && i < entrant; i++) {
        const struct variant *other = tuner->variants[i];
        has_twin |= variant->key->flags & KEY_TUNED && other && other->state == VARIANT_READY &&
                    tuner->search.entrants[i].kind == ENTRANT_TUNED &&
                    entrant != tuner->search.standing.champion &&
                    tuning_equal(&other->tuning, &variant->tuning);
    }
    if (variant && variant->state != VARIANT_FAILED && !has_twin)
        return variant->state == VARIANT_READY;
    search_withdraw(&tuner->search, entrant);
    return true;
}

/* A few rivals that are slow to compile do not hold up the others for long. */
static bool all_entrants_are_ready(struct tuner *tuner)
{
    struct search *search = &tuner->search;
    bool is_late[MAX_ENTRANTS] = {false};
    unsigned ready = 0, late = 0;
    bool must_wait = false;
    for (unsigned i = 1; i < search->count; i++) {
        if (!search->entrants[i].racing)
            continue;
        is_late[i] = !entrant_is_ready(tuner, i);
        late += is_late[i];
        must_wait |=
            is_late[i] && (i == search->standing.champion || tuner->variants[i]->is_loading);
        ready += !is_late[i] && search->entrants[i].racing && i != search->standing.champion;
    }
    struct wait_for_rivals wait = {ready, late, ++tuner->waited_launches,
                                   search->standing.run_launches,
                                   tuner->subject->set->device->info.class == DEVICE_CPU};
    if (late && (must_wait || !policy_starts_without_late_rivals(&wait)))
        return false;
    for (unsigned i = 1; i < search->count; i++)
        if (is_late[i])
            search_withdraw(search, i);
    tuner->waited_launches = 0;
    return true;
}

/* An entrant may assume what its subject does not, such as small buffers. */
static bool entrant_can_run(const struct tuner *tuner, unsigned entrant,
                            const struct launch *launch)
{
    const struct variant *variant = tuner->variants[entrant];
    return variant && variant_can_run(variant, launch) &&
           key_serves_too(variant->key, tuner->subject->key, launch);
}

/* Trials pause for the rest of a run once they have slowed it noticeably. */
static bool may_lose_more(const struct tuner *tuner)
{
    const struct search *search = &tuner->search;
    struct expense expense = tuner_expense(tuner);
    double saved_ns =
        expense.stake.run_ns * expm1f(-search->entrants[search->standing.champion].handicap);
    return policy_is_safe_to_race(expense.has_watchdog, expense.launch_ns) &&
           (options()->search == SEARCH_EXHAUSTIVE ||
            tuner->run_lost_ns <= policy_tolerable_loss(&expense, fmax(saved_ns, 0)));
}

/* Returns the entrant that is to be timed on this launch, or -1 for none. */
static int next_on_trial(struct tuner *tuner, const struct launch *launch)
{
    struct variant_set *set = tuner->subject->set;
    struct search *search = &tuner->search;
    if (search->standing.phase != SEARCH_RACING)
        return -1;
    if (!tuner->all_ready && !(tuner->all_ready = all_entrants_are_ready(tuner)))
        return -1;
    if ((!set->launches && search->standing.run_launches >= ENOUGH_TO_SKIP_ONE) ||
        !may_lose_more(tuner))
        return -1;
    uint32_t random = (uint32_t)clock_now() * 2654435761u;
    int entrant = search_pick(search, tuner->under_way, random);
    if (entrant < 0 || entrant_can_run(tuner, entrant, launch))
        return entrant;
    if (entrant != (int)search->standing.champion)
        search_withdraw(search, entrant);
    return -1;
}

static void note_scene(struct tuner *tuner, const struct launch *launch)
{
    const struct variant_set *set = tuner->subject->set;
    struct scene *scene = &tuner->scene;
    *scene = (struct scene){.device = set->device,
                            .compute_units = launch->compute_units,
                            .range = launch->range,
                            .near_buffers = launch_has_near_buffers(launch),
                            .data_bytes = launch_data_bytes(launch)};
}

/* Launches until the next sample. Timing one costs about as much as issuing it, which a short run
 * of short kernels would feel. */
static uint64_t gap_of(const struct tuner *tuner)
{
    const struct standing *s = &tuner->search.standing;
    bool is_quiet = s->phase == SEARCH_SETTLED && !s->unusual;
    return size_min(is_quiet ? 2 * tuner->launches : tuner->launches / 4, LONGEST_GAP);
}

static void count_run(struct tuner *tuner)
{
    tuner->search.standing.age += !tuner->has_aged;
    tuner->has_aged = true;
}

void tuner_await(struct variant *subject, struct variant *substitute, const struct launch *launch)
{
    if (options()->search == SEARCH_OFF || !substitute->key->assumed)
        return;
    struct tuner *from =
        tuner_find(subject->set, substitute, &launch->range, launch->compute_units);
    struct tuner *tuner = tuner_find(subject->set, subject, &launch->range, launch->compute_units);
    if (!from || !tuner)
        return;
    count_run(tuner);
    if (tuner->search.standing.launch_ns <= 0) {
        tuner->search.standing.launch_ns = from->search.standing.launch_ns;
        tuner->search.standing.usual = from->search.standing.usual;
    }
}

struct variant *tuner_choose(struct variant *subject, const struct launch *launch,
                             struct sample *sample)
{
    struct tuner *tuner =
        options()->search == SEARCH_OFF
            ? NULL
            : tuner_find(subject->set, subject, &launch->range, launch->compute_units);
    if (!tuner)
        return subject;
    struct standing *s = &tuner->search.standing;
    if (sample->is_hushed)
        return s->champion && entrant_can_run(tuner, s->champion, launch)
                   ? tuner->variants[s->champion]
                   : subject;
    count_run(tuner);
    bool is_due = tuner->launches++ >= tuner->next_sample;
    if (is_due) {
        tuner->next_sample = tuner->launches + gap_of(tuner);
        note_scene(tuner, launch);
    }
    if (s->phase == SEARCH_RESTING && is_due)
        tuner_advance(tuner, NULL);

    is_due |= tuner->owes_sample;
    tuner->owes_sample = is_due && sample->is_spared && s->launch_ns > 0 && !s->unusual;
    is_due &= !tuner->owes_sample;

    int trial = next_on_trial(tuner, launch);
    unsigned entrant = trial >= 0 ? (unsigned)trial : s->champion;
    if (trial < 0 && entrant && !entrant_can_run(tuner, entrant, launch) &&
        !(entrant_is_ready(tuner, entrant) && entrant_can_run(tuner, entrant, launch))) {
        entrant = 0;
        is_due = false;
    }
    if (trial >= 0 || is_due) {
        *sample = (struct sample){.wanted = true,
                                  .is_trial = trial >= 0,
                                  .entrant = entrant,
                                  .round = s->rounds,
                                  .tuner = tuner,
                                  .items = items_of(&launch->range),
                                  .is_first = !subject->set->launches};
        tuner->under_way[entrant] += trial >= 0;
    } else {
        tuner->untimed_launches++;
    }
    if (trial >= 0 && !tuner->has_raced) {
        tuner->has_raced = true;
        s->runs++;
    }
    return tuner->variants[entrant];
}

/* On a CPU, other work or a thread that wakes late can double a time for a whole run. */
static float telling_change(const struct tuner *tuner)
{
    return tuner->subject->set->device->info.class == DEVICE_CPU ? 4 : 2;
}

static bool is_in_use(const struct variant *variant)
{
    for (const struct tuner *tuner = variant->set->tuners; tuner; tuner = tuner->next)
        for (unsigned i = 0; i < tuner->search.count; i++)
            if (tuner->variants[i] == variant &&
                (tuner->search.entrants[i].racing || i == tuner->search.standing.champion))
                return true;
    return variant->launches != variant->ended_launches;
}

/* Between rounds, so that no sample is disturbed. A former champion stays, because nothing tells
 * when its untimed launches have ended. */
static void unload_losers(struct tuner *tuner)
{
    for (unsigned i = 1; tuner->search.standing.phase != SEARCH_RACING && i < tuner->search.count;
         i++) {
        struct variant *variant = tuner->variants[i];
        if (variant && variant->state == VARIANT_READY && variant->key->flags & KEY_TUNED &&
            !is_in_use(variant))
            variant_unload_soon(variant);
    }
}

void tuner_record(const struct sample *sample, uint64_t duration_ns)
{
    struct tuner *tuner = sample->tuner;
    struct standing *s = &tuner->search.standing;
    uint32_t phase = s->phase;
    tuner->under_way[sample->entrant] -= sample->is_trial;
    if (!duration_ns)
        return;
    if (sample->is_trial && sample->entrant != s->champion && s->launch_ns > 0)
        tuner->run_lost_ns += search_loss_ns(&tuner->search, (double)duration_ns, sample->items);
    if (sample->is_trial && sample->round == s->rounds)
        search_record_trial(&tuner->search, sample->entrant, (double)duration_ns, sample->items);
    else if (sample->entrant == s->champion &&
             !(sample->is_first && search_doubts_first(&tuner->search, (double)duration_ns)))
        search_record_usual(&tuner->search, (double)duration_ns, sample->items,
                            telling_change(tuner));
    tuner->untimed_launches++;
    tuner_account(tuner);
    tuner->next_sample = size_min(tuner->next_sample, tuner->launches + gap_of(tuner));
    if (phase != s->phase) {
        tuner->all_ready = false;
        tuner->next_sample = 0;
    }
    if (sample->is_trial)
        unload_losers(tuner);
}
