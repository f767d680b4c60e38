/* Bringing a variant from the cache or the compiler onto the device, on the calling thread or in
 * the background. Private to specialize/. All are called with the variant set's lock held. */
#pragma once

#include "specialize/variants/table.h"

/* These two let go of the lock meanwhile. The first makes a stored variant ready or absent. The
 * second makes any variant ready or failed, and does not wait for an idle processor. */
void variant_load(struct variant *variant);
void variant_require(struct variant *variant);

/* The worth of a compile that is no mere guess, although nothing is known of its gain. */
#define LEAST_WORTH 1e-6

/* These start a thread that makes an absent or stored variant ready. For the first, the compiler
 * waits for an idle processor; `worth` is as in struct job. The second returns whether it started.
 */
void variant_request(struct variant *variant, double worth);
bool variant_request_urgently(struct variant *variant);
/* Starts making a stored variant ready or absent. */
void variant_request_stored(struct variant *variant);
/* At exit: has the variant compiled for the next run, and takes that from the budget. Returns
 * whether the next run can expect to find it. */
bool variant_order_within(struct variant *variant, double worth, double *budget_ns);

void variant_unload(struct variant *variant);
/* The same on another thread, since a driver may make it wait. No launch may be using the code. */
void variant_unload_soon(struct variant *variant);

/* The background compiles that this process has asked for and not received. */
struct backlog {
    unsigned jobs;
    uint64_t expected_ns;
};

struct backlog variants_backlog(void);

/* The rest also serve code that is in no variant set, and need no lock. */

/* A job carries its worth in millionths, and only that of a guess is 0. */
uint64_t fetch_job_worth(double worth);
/* For a thread inside the shutdown guard, which it leaves once the job is under way. */
enum origin fetch_in_background(const struct job *job, struct buffer *result);
/* Loads the code of a job's result, whose name in the cache is `entry`. */
cl_int fetch_load_code(struct device *device, struct hash entry, struct bytes result,
                       struct function **out);
