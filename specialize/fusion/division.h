/* A division splits one repeat of a sequence into the longest runs that the compiler will fuse,
 * and holds their code. It is made by a thread for each run, and is constant once it is done. */
#pragma once

#include "specialize/fusion/ledger.h"

struct fused_run {
    size_t count; /* 0 if no run starts here */
    struct buffer description;
    struct function *function;
    size_t global[3];
    struct fusion_entry *entry; /* may be NULL */
};

struct division {
    atomic_uint references;
    struct device *device; /* open */
    uint64_t varying[LONGEST_REPEAT];

    atomic_bool is_done;                   /* nothing below may be read before */
    struct fused_run runs[LONGEST_REPEAT]; /* by their first launch */

    /* For the threads, which hold one reference between them. */
    atomic_uint tasks;
    struct repeat *repeat;
    uint64_t worth, expected_ns; /* of each compile, as in struct job; 0 if the caller waits */
};

/* Starts on a copy of the repeat. `worth` is that of policy_worth(); with 0 the call waits for
 * the compiler. Returns NULL when out of memory. */
struct division *division_start(const struct repeat *repeat, const uint64_t varying[LONGEST_REPEAT],
                                double worth, uint64_t expected_ns);
/* No launch may still be using its code. */
void division_release(struct division *division);
