/* The rounds of a search: which rivals enter each, and when they are compiled. That is during a run
 * that is long enough, and otherwise as the run ends, for the next one. */
#include <math.h>

#include "base/options.h"
#include "specialize/variants/facts.h"
#include "specialize/variants/fetch.h"
#include "specialize/variants/stakes.h"

enum {
    /* The last round ends with a run, once there have been so many runs and sample rounds. */
    USUAL_RACING_RUNS = 4,
    FAIR_SAMPLE_ROUNDS = 4,
    MAX_RACING_RUNS = 16,
    TELLING_LAUNCHES = 8, /* of a run, after which a kernel's time is that run's own */
    MAX_RIVALS = 48,      /* that one kernel may have compiled in one run */
};

/* The entrants of a round, old ones included: as many as a run can time three times each, within
 * these bounds. */
static unsigned field_size(const struct tuner *tuner)
{
    uint64_t launches = size_max(tuner->launches, tuner->search.standing.run_launches);
    return size_min(size_max(launches / 3, 6), 8);
}

/* A candidate that promises less is not worth a compile. */
static const float least_promise = 1.0f, share_of_best_promise = 0.2f;

static bool tunes(const struct variant_set *set)
{
    return set->allowed & SPEC_BIT(SPEC_TUNING);
}

/* Until its own code is loaded, a variant is judged by the code of its shape. */
static const struct variant *judged_by(const struct tuner *tuner)
{
    const struct variant *subject = tuner->subject;
    return subject->origin == ORIGIN_NONE && subject->foreseen_from ? subject->foreseen_from
                                                                    : subject;
}

struct expense tuner_expense(const struct tuner *tuner)
{
    const struct variant_set *set = tuner->subject->set;
    const struct standing *s = &tuner->search.standing;
    return (struct expense){
        .stake = stake_of(set, tuner->run_ns, (double)s->run_launches * s->launch_ns),
        .launch_ns = s->launch_ns,
        .run_ns = tuner->run_ns,
        .run_compile_ns = tuner->run_compile_ns,
        .shared_cores = set->device->info.class == DEVICE_CPU ? s->compute_units : 0,
        .has_watchdog = set->device->info.has_watchdog,
        /* Below level 3 only a first run orders a check, so that the second compiles nothing. */
        .age = tunes(set) || s->age <= 1 ? s->age : LEARNING_RUNS + 1,
        .rounds = s->rounds,
        .last_gain = search_last_gain(&tuner->search),
    };
}

struct lineup {
    unsigned count;
    unsigned compiles; /* that they need */
    struct newcomer {
        enum entrant_kind kind;
        struct tuning tuning;
    } at[MAX_CANDIDATES + 1];
};

static void line_up(const struct search *search, struct lineup *lineup, enum entrant_kind kind,
                    struct tuning tuning)
{
    if (search_knows(search, kind, &tuning))
        return;
    lineup->at[lineup->count++] = (struct newcomer){kind, tuning};
    lineup->compiles += kind != ENTRANT_SHAPE; /* which ran before its values were folded */
}

/* Lines up the variant that the subject has replaced: that without values, or the generic kernel.
 */
static void line_up_predecessor(const struct tuner *tuner, struct lineup *lineup)
{
    const struct search *search = &tuner->search;
    const struct entrant *champion = &search->entrants[search->standing.champion];
    const struct variant_key *key = tuner->subject->key;
    const struct variant *code = judged_by(tuner);
    struct expense expense = tuner_expense(tuner);
    if (options()->jit == JIT_EAGER)
        return;
    if (key->assumed & VALUE_SPECS && key->assumed & ~VALUE_SPECS &&
        champion->kind != ENTRANT_SHAPE)
        line_up(search, lineup, ENTRANT_SHAPE, (struct tuning){0});
    else if (policy_checks_generic(&expense, code->lanes ? code->traits.gain : 1,
                                   search->standing.total_ns))
        line_up(search, lineup, ENTRANT_GENERIC, (struct tuning){0});
}

/* What has won for other launches of the kernel is the best guess. */
static void line_up_favourite(const struct tuner *tuner, struct lineup *lineup)
{
    for (const struct tuner *other = tuner->subject->set->tuners; other; other = other->next) {
        const struct standing *s = &other->search.standing;
        const struct entrant *champion = &other->search.entrants[s->champion];
        if (other != tuner && s->champion && champion->kind == ENTRANT_TUNED &&
            s->size_class <= tuner->search.standing.size_class) {
            line_up(&tuner->search, lineup, ENTRANT_TUNED, champion->tuning);
            return;
        }
    }
}

static void line_up_candidates(struct tuner *tuner, unsigned round, unsigned most,
                               struct lineup *lineup)
{
    const struct search *search = &tuner->search;
    const struct variant *leader =
        search->standing.leader ? tuner->variants[search->standing.leader] : judged_by(tuner);
    struct scene scene = tuner->scene;
    scene.traits = judged_by(tuner)->traits;
    scene.fixed_size = key_assumes(tuner->subject->key, SPEC_GLOBAL_SIZE);
    scene.launch_ns = search->standing.launch_ns;
    scene.leader = search->entrants[search->standing.leader].tuning;
    if (leader && leader->key->pack_count && !search->standing.leader)
        scene.leader = leader->tuning;
    if (leader) {
        scene.registers = leader->registers;
        scene.lanes = leader->lanes;
        scene.rows = leader->rows;
    }
    for (unsigned d = 0; d < 3 && key_assumes(tuner->subject->key, SPEC_GROUP_SIZE); d++)
        scene.range.group[d] = tuner->subject->key->group[d];

    struct candidates candidates;
    candidates_find(&scene, round, &candidates);
    bool exhaustive = options()->search == SEARCH_EXHAUSTIVE;
    unsigned limit = exhaustive ? MAX_CANDIDATES : field_size(tuner) - 1;
    for (unsigned i = 0; i < search->count && !exhaustive; i++)
        limit -= search->entrants[i].racing && i != search->standing.champion && limit > 1;
    limit -= round + 1 == SEARCH_ROUNDS; /* for the predecessor */
    limit = size_min(limit, most);
    /* Beside a far better prospect, a slight one only takes compiles from other kernels. The next
     * round tries it on the leader. */
    float needed = least_promise;
    if (round == 0 && candidates.count && scene.device->info.class == DEVICE_GPU)
        needed += fmaxf(0, candidates.at[0].promise - 1) * share_of_best_promise;
    if (round == 0 && !exhaustive)
        line_up_favourite(tuner, lineup);
    for (unsigned i = 0; i < candidates.count && lineup->count < limit; i++) {
        const struct candidate *candidate = &candidates.at[i];
        bool again = false;
        for (unsigned j = 0; j < lineup->count; j++)
            again |= tuning_equal(&lineup->at[j].tuning, &candidate->tuning);
        if (!again && (exhaustive || candidate->promise > needed))
            line_up(search, lineup, ENTRANT_TUNED, candidate->tuning);
    }
}

/* Lines up at most `most` rivals for the first round from `round` on that has new ones, and sets
 * `round` to that. The last round, or the one that takes its place, checks the predecessor too. */
static void choose_lineup(struct tuner *tuner, unsigned most, unsigned *round,
                          struct lineup *lineup)
{
    lineup->count = lineup->compiles = 0;
    if (tuner->search.standing.runs > MAX_RACING_RUNS)
        return;
    for (; *round < SEARCH_ROUNDS; ++*round) {
        if (most)
            line_up_candidates(tuner, *round, most, lineup);
        if (lineup->count)
            break;
    }
    if (*round + 1 >= SEARCH_ROUNDS)
        line_up_predecessor(tuner, lineup);
}

/* On a CPU, a search that waited for longer launches would wake in every run on a busy host. */
static bool stays_too_short(const struct tuner *tuner, const struct expense *expense)
{
    return expense->shared_cores && tuner->subject->set->profiler.earlier_runs &&
           tuner->launches >= TELLING_LAUNCHES && expense->launch_ns > 0 &&
           !policy_can_time(expense);
}

static void start_round(struct tuner *tuner, unsigned round, const struct lineup *lineup,
                        unsigned affordable)
{
    struct variant_set *set = tuner->subject->set;
    struct search *search = &tuner->search;
    double cost_ns = (double)stakes_compile_ns(set);
    for (unsigned i = 0, compiles = 0; i < lineup->count; i++) {
        bool is_free = lineup->at[i].kind == ENTRANT_SHAPE;
        if ((!is_free && compiles++ >= affordable) ||
            !search_enter(search, lineup->at[i].kind, &lineup->at[i].tuning) || is_free)
            continue;
        tuner->run_compile_ns += cost_ns;
        search->standing.compile_ns += (float)cost_ns;
        set->rivals++;
    }
    search->standing.rounds = round;
    search_start_round(search);
    tuner->all_ready = false;
}

static void order_entrants(struct tuner *tuner, unsigned first, double worth, double *budget_ns)
{
    for (unsigned i = first; i < tuner->search.count; i++) {
        struct variant *variant = tuner_variant(tuner, i);
        if (variant && tuner->search.entrants[i].kind != ENTRANT_SHAPE)
            variant_order_within(variant, worth, budget_ns);
    }
}

void tuner_advance(struct tuner *tuner, double *budget_ns)
{
    struct variant_set *set = tuner->subject->set;
    struct standing *s = &tuner->search.standing;
    tuner_account(tuner);
    struct expense expense = tuner_expense(tuner);
    bool exhaustive = options()->search == SEARCH_EXHAUSTIVE && s->launch_ns > 0;
    if (!exhaustive && stays_too_short(tuner, &expense)) {
        search_settle(&tuner->search);
        return;
    }

    /* `wanted` is what the gain would repay, and `affordable` what there is time for now. */
    unsigned wanted = MAX_CANDIDATES, affordable = MAX_CANDIDATES + 1;
    if (!exhaustive) {
        double cost_ns = policy_compile_ns(expense.stake.compile_ns);
        wanted = policy_rivals_in_sight(&expense);
        affordable = budget_ns ? (unsigned)fmax(0, fmin(*budget_ns / cost_ns, MAX_RIVALS))
                               : policy_affordable_in_run(&expense);
        /* On a GPU, a subject whose values have repaid a compile may have a first round of one
         * rival at once. The exit would order that anyway. */
        if (!budget_ns && !s->rounds && !expense.shared_cores && tunes(set) &&
            tuner->subject->key->assumed & VALUE_SPECS)
            affordable = size_max(affordable, 1);
        affordable = size_min(affordable, MAX_RIVALS - set->rivals);
    }
    bool checks_values = !tunes(set) && tuner->subject->key->assumed & VALUE_SPECS;
    if (!s->rounds && !(checks_values ? policy_can_time(&expense) : wanted && affordable))
        return;

    struct lineup lineup;
    unsigned round = s->rounds, first_new = tuner->search.count;
    choose_lineup(tuner, tunes(set) ? wanted : 0, &round, &lineup);
    /* A run that goes on can wait for the whole round. An exit takes what it can get. */
    if (lineup.compiles > affordable && (!budget_ns || !affordable))
        return;
    start_round(tuner, round, &lineup, affordable);
    if (budget_ns)
        order_entrants(tuner, first_new,
                       policy_worth(&expense.stake, policy_gain_in_sight(&expense)), budget_ns);
    else if (s->phase == SEARCH_SETTLED && s->champion)
        variant_set_save_soon(set);
}

/* ---- Exit ---- */

/* Later kernels may yet lower the search's share, so it is taken at its best. */
bool tuner_may_want_compiles(struct tuner *tuner)
{
    tuner_account(tuner);
    struct expense expense = tuner_expense(tuner);
    expense.stake.share = 1;
    return tuner->launches && tuner->search.standing.phase != SEARCH_SETTLED &&
           (tuner->search.standing.rounds || policy_rivals_in_sight(&expense));
}

/* Returns how many sets of values the next run will fold into the subject. A later run that still
 * has none folded shows that they differ from run to run. */
static unsigned foresee(const struct tuner *tuner, struct outlook outlooks[FEW])
{
    const struct variant_set *set = tuner->subject->set;
    struct stake stake = tuner_expense(tuner).stake;
    if (!tuner->launches || tuner->subject->key->assumed & VALUE_SPECS ||
        set->profiler.earlier_runs ||
        !(policy_values_pay(&stake, 0).compile || options()->background == BACKGROUND_ALWAYS))
        return 0;
    return profiler_foresee(&set->profiler, outlooks);
}

void tuner_end_run(struct tuner *tuner)
{
    struct search *search = &tuner->search;
    struct standing *s = &search->standing;
    tuner_account(tuner);
    if (!tuner->launches || s->phase != SEARCH_RACING || options()->jit == JIT_EAGER)
        return;
    bool has_more = tunes(tuner->subject->set) && s->rounds < SEARCH_ROUNDS;
    bool overdue =
        s->runs > MAX_RACING_RUNS || (!has_more && s->runs >= USUAL_RACING_RUNS &&
                                      search_sample_rounds(search) >= FAIR_SAMPLE_ROUNDS);
    if (overdue || (has_more && search_sample_rounds(search) > 1))
        search_end_round(search, !overdue);
}

/* With several shapes, nothing says which values go with which. */
double tuner_worth_of_values(const struct tuner *tuner)
{
    const struct variant_set *set = tuner->subject->set;
    struct outlook outlooks[FEW];
    struct expense expense = tuner_expense(tuner);
    return set->shape_variants == 1 && policy_can_time(&expense) && foresee(tuner, outlooks)
               ? policy_worth(&expense.stake, GAIN_OF_VALUES)
               : 0;
}

static void hand_over(struct tuner *tuner, const struct outlook *outlook, double *budget_ns)
{
    struct variant_set *set = tuner->subject->set;
    struct scene scene = tuner->scene;
    for (unsigned d = 0; d < 3 && outlook->to_fold & set->profiler.watch_list.global_size; d++)
        scene.range.global[d] = outlook->values[d];
    if (size_class_of(&scene.range) != tuner->search.standing.size_class)
        return; /* Those launches are another tuner's. */

    struct buffer key = {0};
    buffer_append(&key, tuner->subject->key, tuner->subject->key->size);
    profiler_fold(&set->profiler, outlook->to_fold, outlook->values, &key);
    struct variant *subject =
        variant_find_or_add(set, key_in(&key), VARIANT_ABSENT, "the next run will want it");
    buffer_finish(&key);
    if (!subject ||
        !variant_order_within(subject, tuner_worth_of_values(tuner) * outlook->share, budget_ns))
        return;
    subject->wanted = true;

    struct tuner *heir = tuner_find(set, subject, &scene.range, scene.compute_units);
    if (!heir || heir->launches || heir->is_foreseen ||
        heir->search.standing.phase != SEARCH_RESTING)
        return;
    const struct standing *from = &tuner->search.standing;
    struct standing *to = &heir->search.standing;
    to->launch_ns = from->launch_ns;
    to->usual = from->usual;
    to->age = from->age;
    heir->run_ns = tuner->run_ns * outlook->share;
    to->total_ns += (float)heir->run_ns;
    to->run_launches = (uint32_t)((double)tuner->launches * outlook->share);
    heir->scene = scene;
    heir->is_foreseen = true;
    subject->foreseen_from = tuner->subject;
}

void tuner_hand_over(struct tuner *tuner, double *budget_ns)
{
    struct outlook outlooks[FEW];
    for (unsigned i = 0, count = foresee(tuner, outlooks); i < count; i++)
        hand_over(tuner, &outlooks[i], budget_ns);
}

/* A subject that the next run will replace gets no rivals. */
double tuner_worth_of_round(const struct tuner *tuner)
{
    struct outlook outlooks[FEW];
    struct expense expense = tuner_expense(tuner);
    return (tuner->launches || tuner->is_foreseen) &&
                   tuner->search.standing.phase == SEARCH_RESTING && !foresee(tuner, outlooks)
               ? policy_worth(&expense.stake, policy_gain_in_sight(&expense))
               : 0;
}
