/* A fuser serves one sequence of launches. In each repeat it finds the runs that it has a fused
 * kernel for, and it has further ones compiled if the sequence has changed for good. It never
 * waits, unless TAILORCL_PLAN forces fusion. Calls on one fuser must not overlap. */
#pragma once

#include "specialize/fusion/repeat.h"

enum fuser_state {
    FUSER_READY,     /* it has fused kernels, which need not hold for this repeat */
    FUSER_PREPARING, /* it has none that holds, and may have soon */
    FUSER_HOPELESS,  /* nothing in the sequence can be fused */
};

/* NULL when out of memory. */
struct fuser *fuser_create(void);
/* No launch may still be using its code. */
void fuser_destroy(struct fuser *fuser);

/* One launch that does the work of `count` others. */
struct fused_launch {
    size_t count;
    struct launch launch;
    const struct arg_signature *params;
};

void fuser_begin_repeat(struct fuser *fuser, const struct repeat *repeat);
/* Looks for a fused kernel whose description holds for the launches from `first` on. What `out`
 * points to lasts until the next call. */
bool fuser_find(struct fuser *fuser, const struct repeat *repeat, size_t first,
                struct fused_launch *out);
/* Ends a repeat, after fuser_find() has been asked about all of it. */
enum fuser_state fuser_end_repeat(struct fuser *fuser, const struct repeat *repeat);
