#include "specialize/variants/plan_race.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/options.h"
#include "base/record.h"
#include "cache/history.h"
#include "specialize/variants/table.h"

enum {
    MAX_RACES = 1024,
    /* A side runs this many repeats in a row. The first is not timed: it may have to build its
     * plan, and it inherits the other side's backlog. */
    STINT = 3,
    /* The first repeats of a run ask for the fused kernels, so that they are there for the duel. */
    PREPARING_REPEATS = 2,
    ROUND = 2 * STINT,
    MAX_ROUNDS = MAX_DUEL_SAMPLES / (STINT - 1),
    FAIR_SAMPLES = 6,
    /* A sequence that is common can afford more: one for each so many repeats, up to a limit. */
    REPEATS_PER_SAMPLE = 16,
    AMPLE_SAMPLES = 16,
    /* A launch that is timed ends its batch. So the search gets one in so many repeats for its
     * routine samples. */
    REPEATS_PER_ROUTINE = 16,
    LONGEST_DELAY = 64,
    /* With launches this long, a graph without branches has little to gain. */
    LONG_LAUNCH_SPAN_NS = 20000,
    /* An application may be far ahead of its device, so a duel does not wait for each time. */
    MOST_UNDER_WAY = 32,
    /* In repeats, over all runs. */
    FIRST_REMATCH = 256,
    REMATCH_GROWTH = 4,
    LONGEST_REST = 1 << 16,
};

static const double clear_gain = 1.5, gain_beyond_a_line = 1.15, least_gain = 1.01,
                    telling_deviations = 2.5;

/* In the order of their challenges. What may gain most comes first. */
static const enum specialization changes[] = {SPEC_FUSION, SPEC_BRANCHES, SPEC_GRAPH,
                                              SPEC_DEPENDENT_LAUNCH};

static struct {
    pthread_mutex_t lock; /* held while one is added */
    struct plan_race *_Atomic newest;
    unsigned count;
    struct buffer remembered; /* constant once it is loaded */
} races = {.lock = PTHREAD_MUTEX_INITIALIZER};

static unsigned changes_of(const struct plan_race *race)
{
    unsigned needless = race->offered & SPEC_BIT(SPEC_GRAPH) ? 0 : SPEC_BIT(SPEC_DEPENDENT_LAUNCH);
    return race->offered & ~(SPEC_BIT(SPEC_BATCHES) | needless);
}

/* ---- History. One record holds all of an application's races, the latest first. ---- */

enum {
    TAG_RACE = 1,
    /* Within a race. */
    TAG_NAME = 1,
    TAG_OFFERED,
    TAG_CHAMPION,
    TAG_UNTRIED,
    TAG_GAIN,
    TAG_REPEATS,
    TAG_REST, /* repeats until the next duel */
};

struct hash plan_races_record_name(void)
{
    return hash_bytes(bytes_of_string("plans for batches"));
}

static void read_history(void)
{
    history_read(plan_races_record_name(), &races.remembered);
}

void plan_races_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_history);
}

static bool is_record_of(struct bytes fields, const struct plan_race *race)
{
    return record_get_number(fields, TAG_NAME) == race->name &&
           record_get_number(fields, TAG_OFFERED) == race->offered;
}

static void remember(struct plan_race *race)
{
    struct bytes rest = buffer_bytes(&races.remembered), fields;
    while (!race->is_remembered && record_next(&rest, TAG_RACE, &fields)) {
        if (!(race->is_remembered = is_record_of(fields, race)))
            continue;
        race->champion = record_get_number(fields, TAG_CHAMPION) & changes_of(race);
        race->untried = record_get_number(fields, TAG_UNTRIED) & changes_of(race);
        race->gain = (uint32_t)record_get_number(fields, TAG_GAIN);
        race->earlier_repeats = size_min(record_get_number(fields, TAG_REPEATS), LONGEST_REST);
        race->next_duel =
            race->untried ? 0 : size_min(record_get_number(fields, TAG_REST), LONGEST_REST);
    }
}

struct news {
    struct buffer record;
    size_t count;
    const struct plan_race *races[MAX_RACES];
};

static void add_news(const struct plan_race *race, void *data)
{
    struct news *news = data;
    if (!race->result_count && !race->is_remembered && race->untried == changes_of(race))
        return;
    news->races[news->count++] = race;
    size_t opened = record_open(&news->record, TAG_RACE);
    record_put_number(&news->record, TAG_NAME, race->name);
    record_put_number(&news->record, TAG_OFFERED, race->offered);
    record_put_number(&news->record, TAG_CHAMPION, race->champion);
    record_put_number(&news->record, TAG_UNTRIED, race->untried);
    record_put_number(&news->record, TAG_GAIN, race->gain);
    record_put_number(&news->record, TAG_REPEATS, race->earlier_repeats + race->repeats);
    record_put_number(&news->record, TAG_REST,
                      size_max(race->next_duel, race->repeats) - race->repeats);
    record_close(&news->record, opened);
}

static void merge_news(struct bytes stored, void *data, struct buffer *merged)
{
    const struct news *news = data;
    struct bytes fields;
    buffer_append(merged, news->record.data, news->record.size);
    for (size_t count = news->count;
         count < MAX_RACES && record_next(&stored, TAG_RACE, &fields);) {
        bool is_stale = false;
        for (size_t i = 0; i < news->count; i++)
            is_stale |= is_record_of(fields, news->races[i]);
        if (!is_stale)
            record_put(merged, TAG_RACE, fields);
        count += !is_stale;
    }
}

/* A trace slows the launches that go out one by one, so its run would mislead later ones. */
void plan_races_save(void)
{
    struct news news = {0};
    plan_races_each(add_news, &news);
    if (news.count && !news.record.failed && !options()->trace && !options()->plan)
        history_update(plan_races_record_name(), merge_news, &news);
    buffer_finish(&news.record);
}

/* ---- The races ---- */

/* A lock that this thread holds already, as when a signal's handler calls exit(), is refused. */
void plan_races_each(void (*visit)(const struct plan_race *race, void *data), void *data)
{
    for (struct plan_race *race = races.newest; race; race = race->next) {
        if (pthread_mutex_lock(&race->lock))
            continue;
        visit(race, data);
        pthread_mutex_unlock(&race->lock);
    }
}

static struct plan_race *race_add(const struct plan_race *like)
{
    size_t list_size = like->length * sizeof *like->kernels;
    struct plan_race *race = races.count < MAX_RACES ? malloc(sizeof *race + list_size) : NULL;
    if (!race)
        return NULL;
    *race = *like;
    race->kernels = memcpy(race + 1, like->kernels, list_size);
    race->next = races.newest;
    race->lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    race->untried = changes_of(race);
    remember(race);
    races.count++;
    races.newest = race;
    return race;
}

struct plan_race *plan_race_find(uint64_t name, unsigned offered, bool follows_wait,
                                 struct variant_set *const *kernels, size_t length)
{
    bool may_fuse = false;
    for (size_t i = 0; i < length; i++) {
        offered &= kernels[i]->allowed;
        may_fuse |= i && kernels[i - 1]->may_fuse && kernels[i]->may_fuse;
    }
    offered &= may_fuse ? ~0u : ~SPEC_BIT(SPEC_FUSION);
    pthread_mutex_lock(&races.lock);
    struct plan_race *race = races.newest;
    while (race && (race->name != name || race->offered != offered))
        race = race->next;
    if (!race)
        race = race_add(&(struct plan_race){.name = name,
                                            .offered = offered,
                                            .follows_wait = follows_wait,
                                            .length = length,
                                            .kernels = (struct variant_set **)kernels});
    pthread_mutex_unlock(&races.lock);
    return race;
}

/* ---- Duels ---- */

/* The challenger drops what the champion has, or adds what it lacks. A graph is either a line or
 * has branches, and a dependent launch needs one of them. */
static unsigned challenger_of(const struct plan_race *race)
{
    const unsigned graphs = SPEC_BIT(SPEC_GRAPH) | SPEC_BIT(SPEC_BRANCHES);
    const unsigned early = SPEC_BIT(SPEC_DEPENDENT_LAUNCH), change = race->duel.change;
    unsigned plan = race->champion ^ change;
    if (change & graphs)
        return plan & change ? (plan & ~graphs) | change : plan & ~early;
    return plan & early && !(plan & graphs) ? plan | SPEC_BIT(SPEC_GRAPH) : plan;
}

static void begin_duel(struct plan_race *race)
{
    if (!race->untried)
        race->untried = changes_of(race);
    if (!(race->untried & ~race->delayed))
        race->delayed = 0;
    unsigned change = 0;
    for (size_t i = 0; !change && i < COUNT_OF(changes); i++)
        change = SPEC_BIT(changes[i]) & race->untried & ~race->delayed;
    race->duel = (struct duel){.number = race->duel.number + 1, .change = change};
}

static void end_duel(struct plan_race *race)
{
    race->untried &= ~race->duel.change;
    race->duel.change = 0;
    race->duel.number++;
    uint64_t rest = (race->earlier_repeats + race->repeats) * (REMATCH_GROWTH - 1);
    if (!race->untried)
        race->next_duel = race->repeats + size_min(size_max(rest, FIRST_REMATCH), LONGEST_REST);
}

static void postpone_duel(struct plan_race *race)
{
    unsigned change = race->duel.change;
    end_duel(race);
    race->untried |= change;
    race->delayed |= change;
    race->delay = size_min(size_max(2 * race->delay, 1), LONGEST_DELAY);
    race->next_duel = race->untried & ~race->delayed ? 0 : race->repeats + race->delay;
}

struct summary {
    double least, most, mean, variance_of_mean;
};

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The longest spans count as the next longest, since the application may have been held up. */
static struct summary summarize(float *samples, unsigned count)
{
    qsort(samples, count, sizeof *samples, compare_floats);
    double cap = samples[count - 1 - (count + 4) / 8], sum = 0, squares = 0;
    for (unsigned i = 0; i < count; i++) {
        double sample = fmin(samples[i], cap);
        sum += sample;
        squares += sample * sample;
    }
    double mean = sum / count;
    return (struct summary){samples[0], cap, mean,
                            fmax(squares / count - mean * mean, 0) / (count - 1)};
}

static void settle(struct plan_race *race, struct summary challenger, struct summary champion,
                   bool is_won)
{
    unsigned plan = challenger_of(race);
    race->results[race->result_count++ % REPORTED_DUELS] = (struct duel_result){
        {plan, race->champion}, {(uint64_t)challenger.mean, (uint64_t)champion.mean}, is_won};
    double ratio = champion.mean / challenger.mean;
    if (is_won) {
        race->gain = plan ? (uint32_t)(ratio * (race->champion ? race->gain : 1000)) : 0;
        race->champion = plan;
    } else if (!plan) {
        race->gain = (uint32_t)(1000 / ratio);
    }
    if (is_won && plan & race->duel.change & SPEC_BIT(SPEC_BRANCHES) &&
        ratio > gain_beyond_a_line && champion.mean > (double)race->length * LONG_LAUNCH_SPAN_NS)
        race->untried &= ~SPEC_BIT(SPEC_GRAPH);
    end_duel(race);
}

/* A tie goes to the plan that does less. */
static void judge(struct plan_race *race)
{
    struct duel *duel = &race->duel;
    unsigned count = size_min(duel->counts[0], duel->counts[1]);
    bool is_last = duel->turns == MAX_ROUNDS * ROUND && !duel->under_way;
    size_t enough =
        size_min((race->earlier_repeats + race->repeats) / REPEATS_PER_SAMPLE, AMPLE_SAMPLES);
    if (count < (is_last ? FAIR_SAMPLES : size_max(enough, STINT - 1))) {
        if (is_last)
            postpone_duel(race);
        return;
    }
    struct summary a = summarize(duel->samples[SIDE_CHALLENGER], duel->counts[SIDE_CHALLENGER]),
                   b = summarize(duel->samples[SIDE_CHAMPION], duel->counts[SIDE_CHAMPION]);
    double noise = sqrt(a.variance_of_mean + b.variance_of_mean);
    bool is_clear = a.most * clear_gain < b.least || b.most * clear_gain < a.least ||
                    (count >= FAIR_SAMPLES && fabs(a.mean - b.mean) > telling_deviations * noise);
    if (!is_clear && !is_last)
        return;
    if (race->champion & duel->change)
        settle(race, a, b, !(b.mean * least_gain + (is_clear ? 0 : noise) < a.mean));
    else
        settle(race, a, b, a.mean * least_gain + (is_clear ? 0 : noise) < b.mean);
}

static bool awaits_times(const struct duel *duel)
{
    return duel->turns == MAX_ROUNDS * ROUND ||
           (duel->turns % ROUND == 0 && duel->under_way >= MOST_UNDER_WAY);
}

struct turn plan_race_turn(struct plan_race *race, bool is_likely)
{
    struct duel *duel = &race->duel;
    struct turn turn = {.race = race};
    const unsigned fusion = SPEC_BIT(SPEC_FUSION);
    pthread_mutex_lock(&race->lock);
    race->repeats++;
    if (options()->plan) {
        turn.plan = (options()->plan << SPEC_BATCHES | SPEC_BIT(SPEC_BATCHES)) & race->offered;
    } else {
        if (is_likely && !duel->change && race->repeats >= race->next_duel)
            begin_duel(race);
        turn.plan = race->champion;
    }
    if (is_likely && duel->change && !awaits_times(duel)) {
        /* Fusion lets the champion go first, which gives the compiler time. */
        if ((duel->turns / STINT + (duel->change == fusion)) % 2 == SIDE_CHALLENGER) {
            turn.plan = challenger_of(race);
            turn.change = duel->change;
        }
        turn.duel = duel->number;
        turn.is_timed = duel->turns++ % STINT != 0;
        duel->under_way += turn.is_timed;
    }
    bool prepares = race->repeats <= PREPARING_REPEATS && !options()->plan &&
                    (race->champion | race->untried) & fusion;
    turn.plan |= prepares && !turn.is_timed ? fusion : 0;
    bool is_routine = race->repeats % REPEATS_PER_ROUTINE == 0 && !turn.is_timed;
    if (race->length > 1 && !options()->plan &&
        (race->champion || (race->repeats >= race->next_duel && changes_of(race))))
        variant_sets_spare(race->kernels, race->length, is_routine ? 0 : 2);
    if (prepares || duel->change == fusion)
        variant_sets_hush(race->kernels, race->length, STINT);
    pthread_mutex_unlock(&race->lock);
    return turn;
}

void plan_race_timed(const struct turn *turn, uint64_t span_ns)
{
    struct plan_race *race = turn->race;
    struct duel *duel = &race->duel;
    enum duel_side side = turn->change ? SIDE_CHALLENGER : SIDE_CHAMPION;
    pthread_mutex_lock(&race->lock);
    if (turn->duel == duel->number) {
        if (span_ns)
            duel->samples[side][duel->counts[side]++] = (float)span_ns;
        duel->under_way--;
        if (side == SIDE_CHAMPION || !duel->under_way)
            judge(race);
    }
    pthread_mutex_unlock(&race->lock);
}

void plan_race_count(struct plan_race *race, unsigned plan)
{
    pthread_mutex_lock(&race->lock);
    race->flushed += !plan;
    for (; plan; plan &= plan - 1)
        race->planned[__builtin_ctz(plan)]++;
    pthread_mutex_unlock(&race->lock);
}

void plan_race_withdraw(const struct turn *turn, bool will_be_ready)
{
    struct plan_race *race = turn->race;
    pthread_mutex_lock(&race->lock);
    if (turn->duel == race->duel.number)
        (will_be_ready ? postpone_duel : end_duel)(race);
    pthread_mutex_unlock(&race->lock);
}
