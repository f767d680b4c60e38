/* A tuning says how one version of a kernel departs from the code that its facts alone would give.
 * No tuning changes a result. docs/tuning.md describes the parts. The type and its text are here
 * because a tuning is also a setting; protocol/tuning.h has what follows from one. */
#pragma once

#include "base/bytes.h"

enum tuning_flag {
    TUNE_ADJACENT = 1 << 0,    /* a thread's work-items are neighbours in the first dimension too */
    TUNE_NARROW = 1 << 1,      /* addresses are computed in 32 bits */
    TUNE_WARP = 1 << 2,        /* barriers are for one warp */
    TUNE_SCALAR = 1 << 3,      /* not vectorized */
    TUNE_COLUMNS = 1 << 4,     /* vectors go down the columns of a block, not along its rows */
    TUNE_ACROSS = 1 << 5,      /* along the first dimension, the group id changes fastest */
    TUNE_TABLES = 1 << 6,      /* small buffers that the key has are compiled in */
    TUNE_SHUFFLES = 1 << 14,   /* tiles that rotate through a warp are kept in registers */
    TUNE_OPTIMISTIC = 1 << 15, /* maths is done as if no operand were a rare case, and tested */
};

/* Stored, and without padding. A field that is 0 leaves the matter to the compiler. */
struct tuning {
    uint16_t flags;
    uint16_t block[3]; /* the work-items that the hardware runs together, in place of a group */
    uint8_t items[3];  /* GPU: the work-items of one thread */
    uint8_t merge;     /* GPU: the blocks that the same threads do in turn */
    uint8_t unroll;    /* copies of the body of an innermost loop */
    uint8_t registers; /* GPU: of a thread, at most */
    uint8_t lanes;     /* CPU: of a vector's row */
    uint8_t rows;
};

/* As in "block=64x4,items=2x2,unroll=4,narrow". */
void tuning_format(const struct tuning *tuning, struct buffer *out);
/* False, leaving `tuning` undefined, if a part is not understood. */
bool tuning_parse(const char *text, struct tuning *tuning);
