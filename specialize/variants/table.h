/* The inside of a variant set: its table of variants. Private to specialize/. */
#pragma once

#include <pthread.h>

#include "specialize/client/compile_or_fetch.h"
#include "specialize/profile/value_profiler.h"
#include "specialize/variants/tables.h"
#include "specialize/variants/tuner.h"
#include "specialize/variants/variant_set.h"

enum variant_state {
    VARIANT_ABSENT,  /* not in the cache, and nobody is making it */
    VARIANT_STORED,  /* expected in the cache */
    VARIANT_PENDING, /* a thread is at work on it, and will broadcast `changed` */
    VARIANT_READY,
    VARIANT_FAILED,
};

struct variant {
    struct variant *next; /* of the same rank or a lower one */
    struct variant_set *set;
    struct variant_key *key;
    unsigned rank, shape_rank;
    uint64_t folded; /* the set of watched values that its key folds */

    enum variant_state state;
    struct function *function; /* when ready */
    bool wanted;    /* a launch of this run has asked for it; it counts towards the caps */
    bool requested; /* this run has asked for a background compile of it */
    bool expected;  /* the last run launched or requested it */
    _Atomic bool was_refused; /* the driver would not launch it; set without the lock */
    bool is_on_trial;         /* the search races it, as of the first user's arrival */

    /* Why it is pending. Both may hold, if a launch could not wait for an idle processor. */
    bool is_loading;             /* a thread fetches, loads or unloads it without further delay */
    bool is_in_background;       /* a thread waits for a background compile */
    uint64_t worth, expected_ns; /* of that compile, as in struct job */
    double postponed_worth; /* not 0 if launches have wanted it, so that the exit may order it */
    uint64_t postponements;
    uint64_t missed_ns; /* how long the generic kernel has run in its place */

    /* Known once it has been ready. */
    struct tuning tuning; /* as much of the key's as was carried out */
    struct traits traits;
    unsigned registers;

    struct tuner *latest_tuner;          /* the one last used, of those whose subject it is */
    const struct variant *foreseen_from; /* its shape, if it was added for the next run */

    /* For the report. */
    const char *reason;
    enum origin origin;
    struct hash id;
    unsigned applied, idioms, lanes, rows, generic_accesses;
    char not_vectorized[80];
    bool is_unloaded; /* because it lost its race */
    uint64_t compile_ns, launches, backward_launches, timed_launches, timed_ns;
    uint64_t ended_launches;   /* Only timed launches report their end. */
    uint64_t chained_launches; /* on code that has been unloaded since */
};

struct variant_set {
    /* Constant. */
    struct hash code_name;    /* device, IR and kernel */
    struct hash history_name; /* the same, with the program's identity for its IR */
    struct hash program;
    struct device *device;
    char *name;
    unsigned allowed;        /* SPEC_BITs */
    bool may_fuse;           /* as in the signature */
    struct buffer arguments; /* for the report: each one's name and type, with their terminators */

    struct variant_set *_Atomic next_created;
    _Atomic unsigned hushed_launches; /* the next so many are not timed */
    _Atomic unsigned spared_launches; /* and so many are timed only for a trial */

    /* Guards the rest, and the variants. Never held during I/O. To hold two sets' locks, take the
     * older set's first. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned users;
    struct build *build; /* with `kernel`: kept while there are users, or the exit may need it */
    const struct kernel_signature *kernel;
    bool is_ending; /* the exit has begun. The build stays from then on, for jobs that refer to it.
                     */

    struct variant *variants;
    struct variant *last_shape;              /* the one whose key was the last launch's facts */
    uint64_t image_digests[MAX_IMAGE_FACTS]; /* of those combinations; 0 where there is none yet */
    unsigned shape_variants, value_variants; /* how many of each are wanted */
    struct variant *guessed;                 /* compiled ahead of the first launch */
    bool is_anticipated; /* compile_before_launch() has taken it on, and it has had no launch */
    unsigned streak; /* how many kernels before it in its program have had a first launch in turn */
    struct value_profiler profiler;
    struct tuner *tuners;
    struct table_race tables;
    unsigned tuner_count, rivals; /* `rivals` counts those entered in this run */
    struct tuning forced;         /* from TAILORCL_TUNING */
    struct buffer facts, draft;   /* keys under construction */

    uint64_t launches;
    uint64_t run_ns; /* their time, as stakes_update() has last estimated it */
    uint64_t earlier_run_ns, earlier_total_ns; /* as in struct history_record */
    uint64_t saved_launches;                   /* when the history was last brought up to date */
    const char *why_not[SPEC_COUNT];
    const char *why_no_values;     /* if steady values were left out as not worth a compile */
    struct buffer hidden_pointers; /* a copy of the signature's, since `why_not` outlives that */
};

/* variant.c. All are called with the lock held. */
struct variant *variant_find(const struct variant_set *set, const struct variant_key *key);
/* NULL when out of memory. */
struct variant *variant_add(struct variant_set *set, const struct variant_key *key,
                            enum variant_state state, const char *reason);
/* Also NULL for a key that is NULL, as key_in() gives when out of memory. */
struct variant *variant_find_or_add(struct variant_set *set, const struct variant_key *key,
                                    enum variant_state state, const char *reason);
/* Whether it is ready, and the hardware can give it the launch's groups. */
bool variant_can_run(const struct variant *variant, const struct launch *launch);
/* Takes its code away, for the caller to unload. */
struct function *variant_take_function(struct variant *variant);
uint64_t variant_chained_launches(const struct variant *variant);
/* The mean time of its timed launches; 0 if there are none. */
uint64_t variant_launch_ns(const struct variant *variant);

/* speculative_compile.c. For a kernel without a history, with the lock held: as it is created, and
 * at its first launch. */
void compile_before_launch(struct variant_set *set);
void compile_speculatively(struct variant_set *set, const struct variant *shape,
                           const struct launch *launch);

/* variant_set.c */
/* A launch that is timed ends its batch, and a kernel that is fused has no use for a tuning. So
 * this stops the timing of the kernels that may be fused, for some repeats of their sequence. It
 * takes no lock. */
void variant_sets_hush(struct variant_set *const *sequence, size_t length, unsigned repeats);
/* Routine samples of all its kernels wait for that many repeats. It takes no lock either. */
void variant_sets_spare(struct variant_set *const *sequence, size_t length, unsigned repeats);
void variant_set_save_keys(struct variant_set *set);
/* The same in the background, with the lock held. */
void variant_set_save_soon(struct variant_set *set);
/* Calls `visit` on every set in order of creation, with that set's lock held. */
void variant_sets_each(void (*visit)(struct variant_set *set, void *data), void *data);
