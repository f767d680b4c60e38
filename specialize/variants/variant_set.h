/* A variant set keeps the variants of one kernel on one device, and picks one for each launch.
 *
 * There is one for each distinct kernel in the process, however often its program is built. It
 * stays until exit, for the history and the report, but holds loaded code only while it has users,
 * and IR only then or if the exit may have rivals compiled. */
#pragma once

#include "specialize/client/build.h"

struct variant_set;

/* Also loads the variants that the application used in its last run. */
cl_int variant_set_acquire(struct device *device, struct build *build, size_t kernel,
                           struct variant_set **out);
/* None of the caller's launches may still be running. */
void variant_set_release(struct variant_set *set);

/* Describes a launch that is to be timed, and what a batch needs to know of any launch. */
struct sample {
    bool wanted, is_trial;
    unsigned entrant, round;
    struct tuner *tuner; /* may be NULL */
    double items;
    struct variant *variant;
    bool is_hushed;    /* it may be fused, so the search leaves it alone */
    bool is_spared;    /* it may be in a batch, so a routine sample waits for a later launch */
    bool is_first;     /* the kernel's first launch in this run */
    bool races_tables; /* it is a trial for tables.h */
    bool is_for_trace; /* it is wanted for nothing else */

    uint64_t kernel_name; /* the same from run to run */
    uint64_t usual_ns;    /* the kernel's latest time; 0 if unknown */
    bool may_batch;
    bool may_overlap; /* it touches only its arguments, and its groups wait for no others */
};

/* Sets launch->function to the best variant that holds for the launch, and asks for better ones in
 * the background. It waits only to load code for the first time, or when nothing can run yet.
 * The range becomes the one that the driver is to launch. If the sample comes back as wanted, the
 * caller must give it to variant_set_timed(), with the launch's duration, or with 0 if it has none.
 */
cl_int variant_set_select(struct variant_set *set, struct launch *launch, struct sample *sample);
void variant_set_timed(struct variant_set *set, const struct sample *sample, uint64_t duration_ns);

/* Whether this thread is in the middle of changing a set, as when a signal's handler calls exit().
 * Nothing can be saved or reported then. */
bool variant_sets_are_interrupted(void);
/* Adds this run to the history of every kernel. Called as the process ends. */
void variant_sets_save(void);
