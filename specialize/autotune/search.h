/* A search decides which of several versions serves one kind of launch. Each launch runs one
 * entrant, and reports its time. It has no clock, lock or I/O.
 *
 * It goes in rounds. The entrants of a round are timed in turn, in random order, and drop out when
 * they trail by more than the noise. The winner replaces the champion only if that is worth a
 * change. specialize/variants/rounds.c chooses the entrants. */
#pragma once

#include "base/hash.h"
#include "protocol/tuning.h"

enum {
    MAX_SAMPLES = 12, /* for each entrant in one round */
    MAX_ENTRANTS = 160,
};

/* The search's *subject* is a variant without a tuning, and is entrant 0. */
enum entrant_kind {
    ENTRANT_TUNED,   /* the subject, with `tuning` */
    ENTRANT_SHAPE,   /* the subject without its values */
    ENTRANT_GENERIC, /* the generic kernel */
};

struct entrant {
    struct tuning tuning;
    uint8_t kind;
    uint8_t racing;
    uint8_t count;              /* the samples that it has */
    uint8_t judged;             /* `handicap` is known */
    float handicap;             /* the logarithm of its time over the subject's */
    float samples[MAX_SAMPLES]; /* logarithms of the time for each work-item */
};

enum search_phase {
    SEARCH_RESTING, /* between rounds, until the next can be afforded */
    SEARCH_RACING,
    SEARCH_SETTLED,
};

struct standing {
    struct hash subject; /* the hash of the subject's key */
    uint32_t compute_units, size_class;
    uint32_t phase, rounds, reopenings;
    uint32_t champion;     /* the entrant that runs when none is on trial */
    uint32_t leader;       /* the best score, significant or not; new rivals resemble it */
    uint32_t runs;         /* the runs that have had trials */
    uint32_t run_launches; /* launches in the latest run */
    float noise;           /* the spread of a sample */
    float usual;           /* the champion's usual sample */
    float launch_ns;       /* the champion's; 0 until one has been timed */
    /* Over all runs: time in launches, in compiles, and what trials lost against the champion. */
    float total_ns, compile_ns, lost_ns;
    uint32_t unusual;       /* samples in a row that are far from `usual` */
    uint32_t age;           /* the runs that have had such launches */
    float opening_handicap; /* the champion's, as the latest round began */
};

struct search {
    struct standing standing;
    struct entrant *entrants;
    unsigned count;
};

/* False, leaving the search empty, if memory runs out. */
bool search_init(struct search *search, struct standing standing);
void search_finish(struct search *search);

bool search_knows(const struct search *search, enum entrant_kind kind, const struct tuning *tuning);
/* Adds to the next round. False if there is no room. */
bool search_enter(struct search *search, enum entrant_kind kind, const struct tuning *tuning);
/* Starts that round, with the champion. If nobody would race it, the search is settled. */
void search_start_round(struct search *search);
/* Settles a search between rounds, with no further race. */
void search_settle(struct search *search);
/* For an entrant that has turned out to have no code of its own. */
void search_withdraw(struct search *search, unsigned entrant);
/* Ends the round on what is known by now. With `keeps_close_ones`, up to two that might yet be the
 * fastest go on to the next. */
void search_end_round(struct search *search, bool keeps_close_ones);
/* The fraction of the champion's time that the latest round has saved. */
float search_last_gain(const struct search *search);
/* How many samples every racing entrant has. */
unsigned search_sample_rounds(const struct search *search);

/* The entrant that should have the next timed launch, or -1 for none. `under_way` counts each one's
 * timed launches that have not ended. */
int search_pick(const struct search *search, const uint8_t *under_way, uint32_t random);
/* Whether a run's first launch, which has taken `ns`, says more about starting than about the
 * kernel. */
bool search_doubts_first(const struct search *search, double ns);
/* How much longer a launch has taken than the champion usually does. Negative if it was faster. */
float search_loss_ns(const struct search *search, double ns, double items);
/* A launch of `items` work-items has taken `ns`: on trial, or else as the champion. A
 * settled search reopens if its time has changed, lastingly, by the factor `change`. */
void search_record_trial(struct search *search, unsigned entrant, double ns, double items);
void search_record_usual(struct search *search, double ns, double items, float change);
