/* One repeat of a sequence of launches, as fusion sees it. */
#pragma once

#include "specialize/variants/variant_set.h"

enum {
    LONGEST_REPEAT = 64,
    MAX_MEMBER_ARGS = 64, /* a launch with more is never fused */
    STAYS_ALIVE = UINT8_MAX,
};

struct repeated_launch {
    struct variant_set *set;
    struct build *build;
    const struct kernel_signature *signature; /* among the build's */
    struct launch_arg *args;
    struct range range; /* as enqueued, or with the group size of a padded range */
    /* For each argument: the index of the last launch that can read what this one writes there, or
     * STAYS_ALIVE. */
    uint8_t last_reader[MAX_MEMBER_ARGS];
};

struct repeat {
    size_t count;
    struct repeated_launch at[LONGEST_REPEAT];
};

/* Borrows the launch's arguments. All that it writes stays alive, until the caller knows better. */
void repeated_launch_init(struct repeated_launch *entry, struct variant_set *set,
                          const struct launch *launch, const struct range *enqueued);

/* Returns a copy that borrows nothing, or NULL when out of memory. */
struct repeat *repeat_copy(const struct repeat *repeat);
/* Accepts NULL. */
void repeat_destroy(struct repeat *copy);

/* Sets a bit in `varying[i]` for each argument of launch i whose control value is another in the
 * two repeats of a sequence. Returns false if they differ in their kernels or ranges. */
bool repeat_compare(const struct repeat *a, const struct repeat *b,
                    uint64_t varying[LONGEST_REPEAT]);
