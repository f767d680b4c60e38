/* The inside of a tailor: its table of variants. Private to specialize/. */
#pragma once

#include <pthread.h>

#include "specialize/learner.h"
#include "specialize/obtain.h"
#include "specialize/tailor.h"

enum variant_state {
    VARIANT_ABSENT,  /* not in the cache, and nobody is making it */
    VARIANT_STORED,  /* expected in the cache */
    VARIANT_PENDING, /* a thread is fetching it, and will broadcast `changed` */
    VARIANT_READY,
    VARIANT_FAILED,
};

struct variant {
    struct variant *next; /* of the same rank or a lower one */
    struct tailor *tailor;
    struct variant_key *key;
    unsigned rank, shape_rank;
    uint64_t wired; /* slots */

    enum variant_state state;
    struct function *function; /* when ready */
    bool wanted;               /* by a launch of this run; counts towards the caps */
    bool requested;            /* in the background, in this run */
    bool expected;             /* the last run launched or requested it */

    /* For the report. */
    const char *reason;
    enum origin origin;
    struct hash id;
    unsigned applied, lanes, rows;
    char not_vectorized[80];
    uint64_t compile_ns, launches;
};

struct tailor {
    /* Constant. */
    struct hash code_name;    /* device, IR and kernel */
    struct hash history_name; /* the same, with the program's identity for its IR */
    struct hash program;
    struct device *device;
    char *name;
    unsigned allowed; /* SPEC_BITs */

    pthread_mutex_t lock; /* guards the rest, and the variants; never held during I/O */
    pthread_cond_t changed;
    unsigned users;
    struct build *build; /* with `kernel`: constant while there are users, else NULL */
    const struct kernel_signature *kernel;

    struct variant *variants;
    struct variant *last_shape;              /* the one whose key was the last launch's facts */
    unsigned shape_variants, value_variants; /* wanted ones */
    struct learner learner;
    struct buffer facts, draft; /* keys under construction */

    uint64_t launches;
    uint64_t saved_launches; /* when the history was last brought up to date */
    const char *why_not[SPEC_COUNT];
    struct buffer hidden_pointers; /* the signature's, which `why_not` may outlive */
};

/* variant.c. All but the last are called with the lock held. */
struct variant *variant_find(const struct tailor *tailor, const struct variant_key *key);
/* NULL when out of memory. */
struct variant *variant_add(struct tailor *tailor, const struct variant_key *key,
                            enum variant_state state, const char *reason);
/* These two let go of the lock meanwhile. The first makes a stored variant ready or absent; the
 * second makes any variant ready or failed. */
void variant_load(struct variant *variant);
void variant_require(struct variant *variant);
/* Starts making an absent or stored variant ready. */
void variant_request(struct variant *variant);
void variant_unload(struct variant *variant);
/* At exit: hands requested jobs to the compiler, and lets no more code be loaded behind the
 * application's back while the drivers shut down. */
void variants_stop(void);

/* tailor.c */
void tailor_save_keys(struct tailor *tailor);

/* report.c */
void report_write(const char *path_pattern, struct tailor *const *tailors, size_t count);
