/* A tailor keeps the variants of one kernel on one device, and picks one for each launch.
 *
 * There is one for each distinct kernel in the process, however often its program is built. It
 * stays until exit, for the history and the report, but holds IR and loaded code only while it has
 * users. */
#pragma once

#include "specialize/build.h"

struct tailor;

/* Also loads the variants that the application used in its last run. */
cl_int tailor_acquire(struct device *device, struct build *build, size_t kernel,
                      struct tailor **out);
/* None of the caller's launches may still be running. */
void tailor_release(struct tailor *tailor);

/* Sets launch->function to the best variant that holds for the launch, and asks for better ones in
 * the background. It waits only to load code for the first time, or when nothing can run yet.
 * If `timed` comes back true, the caller should pass the launch's duration to tailor_timed(). */
cl_int tailor_select(struct tailor *tailor, struct launch *launch, bool *timed);
void tailor_timed(struct tailor *tailor, uint64_t duration_ns);
