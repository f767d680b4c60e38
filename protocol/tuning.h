/* What a tuning means for a launch's geometry, and the traits by which tunings are chosen. */
#pragma once

#include "base/tuning.h"

/* What the hardware is given for a tuning, and a launch's group. */
struct geometry {
    uint32_t block[3], items[3], threads[3];
    uint32_t merge;
};

struct geometry tuning_geometry(const struct tuning *tuning, const uint32_t group[3]);
/* Whether the hardware's groups are not the launch's. */
bool tuning_regroups(const struct tuning *tuning);
bool tuning_is_empty(const struct tuning *tuning);
bool tuning_equal(const struct tuning *a, const struct tuning *b);

static inline uint32_t product_of(const uint32_t sizes[3])
{
    return sizes[0] * sizes[1] * sizes[2];
}

/* Returns the last dimension whose size is not 1, or else 0. Groups that are packed along this one
 * or a later one are each a run of threads. */
static inline unsigned last_dimension(const uint32_t sizes[3])
{
    return sizes[2] > 1 ? 2 : sizes[1] > 1;
}

enum trait {
    TRAIT_REGROUPS = 1 << 0, /* its work-items are independent: any block will do */
    TRAIT_COARSENS = 1 << 1, /* a thread can do several work-items */
    TRAIT_MERGES = 1 << 2,
    TRAIT_BARRIER = 1 << 3,
    TRAIT_LOOP = 1 << 4,    /* it has a loop that could be unrolled */
    TRAIT_VECTORS = 1 << 5, /* it can be vectorized, whether or not that was thought to pay */
    TRAIT_NARROWS = 1 << 6,
    TRAIT_WAITS = 1 << 7,      /* it may count on all its groups running at once */
    TRAIT_PACKS = 1 << 8,      /* its work-items cooperate, and a block may hold several groups */
    TRAIT_RARE_CASES = 1 << 9, /* it has maths that TUNE_OPTIMISTIC would shorten */
    TRAIT_REVERSES = 1 << 10,  /* a launch may run its blocks backwards */
    TRAIT_ROTATES = 1 << 11,   /* it has a loop for TUNE_SHUFFLES */
    TRAIT_TEXTURES = 1 << 12,  /* it reads images through texture units */
};

/* What the compiler has seen of a variant, for the choice of tunings to try. Amounts of work are in
 * instructions for each work-item, with a guess for the trips of loops. */
struct traits {
    uint32_t flags;
    uint32_t size;      /* instructions */
    uint32_t loop_size; /* on a GPU, those of the largest loop that could be unrolled */
    float work, loads;
    float serial_work;     /* the work in divergent code */
    float shared_loads[3]; /* loads that neighbours in that dimension have in common */
    /* With TRAIT_REGROUPS on a GPU: the sectors plus cache lines that a warp would touch if it lay
     * along either of the first two dimensions, or across groups. The last is 0 if that makes no
     * sense.
     */
    float sectors[2], sectors_across;
    uint32_t tables;       /* a bit for each argument that is read at several constant offsets */
    float gain;            /* the estimated speed-up of vectorizing */
    uint32_t lanes, rows;  /* the tile that is thought best */
    uint32_t vector_loops; /* those of a work-item's own loops that are vectorized */
};
