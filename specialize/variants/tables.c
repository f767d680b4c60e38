#include "specialize/variants/tables.h"

#include <string.h>
#include <sys/random.h>

#include "base/options.h"
#include "specialize/variants/fetch.h"

enum {
    MOST_ATTEMPTS = 3, /* in one run */
    /* The gain is small, and later runs have none of it. So the launches must have taken this many
     * times as long as a compile. */
    STEADY_COMPILES = 5,
};

static const double least_gain = 0.03;

/* A driver that assembles code may store it. */
static bool can_keep_code_private(const struct device *device)
{
    return !device->driver->code_finalize || device->assembler;
}

static bool has_salt(struct table_race *race)
{
    return !hash_equal(race->salt, (struct hash){0}) ||
           getrandom(&race->salt, sizeof race->salt, GRND_NONBLOCK) == sizeof race->salt;
}

bool tables_add(struct variant_set *set, struct buffer *key, const struct launch *launch,
                uint32_t args)
{
    bool any = false;
    for (unsigned i = 0; i < set->kernel->arg_count && args; i++, args >>= 1) {
        if (!(args & 1) || !launch->args[i].table.size || !can_keep_code_private(set->device) ||
            !has_salt(&set->tables))
            continue;
        key_add_table(key, i, launch->args[i].table, set->tables.salt);
        any = true;
    }
    return any;
}

/* Builds the key of `plain` with the launch's tables in the set's draft. Returns NULL if there are
 * none. A variant holds for the launch if its key has the same bytes. */
static const struct variant_key *draft_key(const struct variant *subject,
                                           const struct variant *plain, const struct launch *launch)
{
    struct buffer *key = &subject->set->draft;
    struct tuning tuning = key_tuning(plain->key);
    buffer_truncate(key, 0);
    buffer_append(key, subject->key, subject->key->size);
    if (!tables_add(subject->set, key, launch, plain->traits.tables))
        return NULL;
    tuning.flags |= TUNE_TABLES;
    key_tune(key, &tuning);
    return key_in(key);
}

static void attempt_if_steady(struct variant *plain, const struct variant_key *key,
                              const struct launch *launch)
{
    struct variant_set *set = plain->set;
    struct table_race *race = &set->tables;
    if (!bytes_equal(buffer_bytes(&race->key), key_bytes(key))) {
        buffer_truncate(&race->key, 0);
        buffer_append(&race->key, key, key->size);
        race->steady_ns = 0;
    }
    race->steady_ns += set->profiler.launch_ns;
    if ((double)race->steady_ns < STEADY_COMPILES * policy_compile_ns(plain->compile_ns) ||
        race->attempts == MOST_ATTEMPTS || race->ended < race->started)
        return;
    race->attempts++;
    race->rival = variant_find_or_add(set, key, VARIANT_ABSENT, "these buffers stay the same");
    race->steady_ns = race->started = race->ended = 0;
    race->least_ns[0] = race->least_ns[1] = UINT64_MAX;
    memcpy(race->global, launch->range.global, sizeof race->global);
    if (race->rival &&
        (race->rival->state == VARIANT_ABSENT || race->rival->state == VARIANT_STORED))
        variant_request(race->rival, 0); /* which is dropped at the exit */
}

struct variant *tables_choose(struct variant *subject, struct variant *plain,
                              const struct launch *launch, struct sample *sample)
{
    struct variant_set *set = subject->set;
    struct table_race *race = &set->tables;
    const struct tuner *tuner = subject->latest_tuner;
    if (!plain->traits.tables || plain->traits.flags & TRAIT_WAITS || sample->wanted ||
        sample->is_hushed || !tuner || tuner->search.standing.phase == SEARCH_RACING ||
        !(set->allowed & SPEC_BIT(SPEC_TUNING)) || options()->jit == JIT_EAGER ||
        (plain != subject && !(plain->key->flags & KEY_TUNED)))
        return plain;
    const struct variant_key *key = draft_key(subject, plain, launch);
    if (!key)
        return plain;
    if (!race->rival || !bytes_equal(key_bytes(race->rival->key), key_bytes(key))) {
        attempt_if_steady(plain, key, launch);
        return plain;
    }
    if (!variant_can_run(race->rival, launch))
        return plain;
    if (race->ended == 2 * TABLE_TRIALS)
        return (double)race->least_ns[1] < (1 - least_gain) * (double)race->least_ns[0]
                   ? race->rival
                   : plain;
    if (race->started == 2 * TABLE_TRIALS ||
        memcmp(race->global, launch->range.global, sizeof race->global) != 0)
        return plain;
    sample->wanted = sample->is_trial = sample->races_tables = true;
    return race->started++ % 2 ? race->rival : plain;
}

void tables_record(struct variant_set *set, const struct sample *sample, uint64_t duration_ns)
{
    struct table_race *race = &set->tables;
    uint64_t *least = &race->least_ns[sample->variant == race->rival];
    race->ended++;
    if (duration_ns && duration_ns < *least)
        *least = duration_ns;
}
