/* Chooses the plan for a sequence of launches that an application repeats. A plan is a set of
 * SPEC_BITs: see intercept/queue/batch.h.
 *
 * The champion starts as the empty plan, which holds nothing back. Each challenger differs from it
 * in one respect, and the two take turns on the application's own repeats. What is timed is the
 * span on the device from the enqueue of the first launch to the end of the last, so a plan pays
 * for any time that it leaves the device idle. Challengers return ever more rarely, because an
 * application may change its ways.
 *
 * A race serves all queues. It stays until exit, for the history and the report. */
#pragma once

#include <pthread.h>

#include "base/hash.h"
#include "base/specialization.h"
#include "specialize/variants/variant_set.h"

enum {
    MAX_DUEL_SAMPLES = 32, /* of each side */
    REPORTED_DUELS = 8,
};

enum duel_side {
    SIDE_CHALLENGER,
    SIDE_CHAMPION,
};

struct duel_result {
    unsigned plans[2]; /* by side */
    uint64_t ns[2];    /* the mean spans */
    bool is_won;       /* by the challenger */
};

struct plan_race {
    /* Constant. */
    uint64_t name;
    unsigned offered; /* the SPEC_BITs that the device and the settings allow */
    bool follows_wait;
    size_t length;
    struct variant_set **kernels;
    struct plan_race *next;

    pthread_mutex_t lock; /* guards what follows */
    unsigned champion;
    uint32_t gain;    /* of the champion over the empty plan, in thousandths; 0 if unknown */
    unsigned untried; /* SPEC_BITs whose challenge is due */
    unsigned delayed; /* those of them that were not ready when last asked */
    uint64_t repeats, earlier_repeats, next_duel, delay;
    bool is_remembered;

    struct duel {
        unsigned number;
        unsigned change; /* the SPEC_BIT at stake; 0 between duels */
        unsigned turns, under_way, counts[2];
        float samples[2][MAX_DUEL_SAMPLES];
    } duel;

    /* For the report. */
    uint64_t planned[SPEC_COUNT], flushed;
    unsigned result_count;
    struct duel_result results[REPORTED_DUELS]; /* the latest */
};

/* What is to be done with one repeat. */
struct turn {
    struct plan_race *race;
    unsigned plan;
    unsigned duel;   /* its number */
    unsigned change; /* as in the duel, if the plan is its challenger; else 0 */
    bool is_timed;   /* plan_race_timed() must follow */
};

/* Finds the race for a sequence of these kernels, or begins one. NULL if there is no room. */
struct plan_race *plan_race_find(uint64_t name, unsigned offered, bool follows_wait,
                                 struct variant_set *const *kernels, size_t length);
/* Nothing is tried on a repeat that is not `likely` to come true. */
struct turn plan_race_turn(struct plan_race *race, bool is_likely);
/* `span_ns` is 0 if the repeat says nothing about its plan. */
void plan_race_timed(const struct turn *turn, uint64_t span_ns);
/* Counts a batch that went out by a plan, or early and plainly if that is 0. */
void plan_race_count(struct plan_race *race, unsigned plan);
/* Ends the duel of a challenger that cannot run, for now or at all. */
void plan_race_withdraw(const struct turn *turn, bool will_be_ready);

/* Names their record in the history, where all other records are those of kernels. */
struct hash plan_races_record_name(void);
/* Reads what earlier runs have found, if it has not done so yet. */
void plan_races_load(void);
void plan_races_save(void);
/* Calls `visit` on every race, newest first, with its lock held. */
void plan_races_each(void (*visit)(const struct plan_race *race, void *data), void *data);
