/* The patterns of a kernel's watched values over a run, in fixed space: which of them take only a
 * few values together, which move in equal steps, and which bits of each are never set.
 *
 * A launch that sets such a bit runs a plainer variant, and the bit is never assumed again. */
#pragma once

#include "specialize/profile/watch_list.h"

enum {
    FEW = 4
};

enum pattern {
    PATTERN_CONSTANT,
    PATTERN_FEW,
    PATTERN_LINEAR,
    PATTERN_IRREGULAR,
};

struct value_pattern {
    uint64_t in_case[FEW + 1];
    uint64_t last, step;
    uint64_t changes, equal_steps;
    uint64_t ones;        /* the bits that any value has had, in earlier runs too */
    bool changed_earlier; /* it had no usual value in any earlier run */
};

/* A *case* is one combination that the watched values in the set `few` take together. */
struct patterns {
    struct value_pattern *watched;
    unsigned watched_count, case_count;
    uint64_t few;
    uint64_t launches, case_launches[FEW + 1];
};

bool patterns_init(struct patterns *patterns, unsigned watched_count);
void patterns_finish(struct patterns *patterns);

/* Returns the launch's case. */
unsigned patterns_observe(struct patterns *patterns, const uint64_t *values);
/* Whether a case has come often enough to be more than an exception or a step of a sweep. */
bool patterns_case_recurs(const struct patterns *patterns, unsigned index);
enum pattern patterns_classify(const struct patterns *patterns, unsigned index);
/* Bits of an integer watched value that have always been 0, and that a compiler can use: its sign,
 * its upper half, and those that make it a multiple of 4 or 16. */
uint64_t patterns_zeros(const struct patterns *patterns, const struct watch_list *watch_list,
                        unsigned index);
