/* A tuner runs one search (specialize/autotune/search.h) on the application's launches: it keeps
 * the variants of the entrants, picks the launches that time them, and has the next rivals
 * compiled. Private to specialize/. All are called with the variant set's lock held. */
#pragma once

#include "specialize/autotune/candidates.h"
#include "specialize/autotune/search_record.h"
#include "specialize/profile/policy.h"

struct variant_set;
struct variant;
struct sample;

struct tuner {
    struct tuner *next; /* of the variant set, oldest first */
    struct variant *subject;
    struct search search;
    struct variant *variants[MAX_ENTRANTS]; /* NULL until needed */
    uint8_t under_way[MAX_ENTRANTS];        /* trials that have not ended */
    bool all_ready;                         /* the code of every racing entrant is loaded */

    /* In this run. */
    struct scene scene; /* as of the latest timed launch */
    uint64_t launches, next_sample, untimed_launches;
    uint64_t waited_launches; /* since the race has lacked some entrant's code */
    double run_ns, run_compile_ns;
    double run_lost_ns; /* by trials against the champion, less what they have won */
    bool owes_sample;   /* one fell due on a launch that was spared */
    bool has_raced;
    bool has_aged;    /* this run is counted in the search's age */
    bool is_foreseen; /* it was made at exit, for the subject that the next run will have */
};

/* Takes over a search of an earlier run, unless its subject is gone. */
void tuner_restore(struct variant_set *set, struct bytes record);
/* Ranges whose sizes are within a factor of 8 share a search. */
uint32_t size_class_of(const struct range *range);
/* The tuner for launches of that subject, size and compute units; NULL if there is no room. */
struct tuner *tuner_find(struct variant_set *set, struct variant *subject,
                         const struct range *range, unsigned compute_units);
/* The variant of an entrant. NULL when out of memory. */
struct variant *tuner_variant(struct tuner *tuner, unsigned entrant);
/* Brings the time in launches up to date. */
void tuner_account(struct tuner *tuner);

/* The subject would serve such launches, but is not compiled yet. Its search ages all the same, so
 * that code which arrives late does not start a search after the others have ended. */
void tuner_await(struct variant *subject, struct variant *substitute, const struct launch *launch);
/* Returns the version of `subject` that is to run the launch, and may ask for it to be timed. It
 * may let go of the lock. */
struct variant *tuner_choose(struct variant *subject, const struct launch *launch,
                             struct sample *sample);
void tuner_record(const struct sample *sample, uint64_t duration_ns);
/* Marks the variants that the first launches will want as expected. */
void tuners_expect(struct variant_set *set);

/* ---- rounds.c ---- */

struct expense tuner_expense(const struct tuner *tuner);
/* Starts the next round if its compiles are worth it and can be afforded now, or settles the search
 * if nothing more is worth it. At exit, `budget_ns` is the processor time left; else it is NULL. */
void tuner_advance(struct tuner *tuner, double *budget_ns);
/* Whether an exit could have something compiled for this search. */
bool tuner_may_want_compiles(struct tuner *tuner);

/* The steps of an exit, in order. A worth is that of policy_worth(), or 0 for nothing to do. */
void tuner_end_run(struct tuner *tuner);
double tuner_worth_of_values(const struct tuner *tuner);
/* Orders the variants with the values that the next run will fold, and gives each a tuner. */
void tuner_hand_over(struct tuner *tuner, double *budget_ns);
double tuner_worth_of_round(const struct tuner *tuner);
