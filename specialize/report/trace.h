/* The trace of TAILORCL_TRACE: launches and compiles on a time line, written at exit in the Trace
 * Event format, which Perfetto opens. Times are by clock_now(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct plan_race;
struct variant;

/* If so, every launch is to be timed. */
bool trace_is_on(void);

/* These do nothing unless it is on. `queue` only tells queues apart. */
void trace_launch(const void *queue, const struct variant *variant, const uint64_t times[2]);
/* The launches of a batch are not timed one by one. */
void trace_batch(const void *queue, const struct plan_race *race, unsigned plan,
                 const uint64_t times[2]);
/* Called as the process ends. */
void trace_write(void);
