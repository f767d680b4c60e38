/* Copies between a GPU and ordinary host memory, which the GPU cannot reach by itself.
 *
 * One thread's memcpy() is several times slower than the bus. So a copy is cut into pieces, which
 * several threads take to or from a ring of pinned memory, while the device moves others. Only one
 * thread at a time calls the driver, in whose locks several would sleep. The application's own
 * pages are never pinned, since it may free them at any time. */
#pragma once

#include "devices/device.h"

enum {
    STAGED_COPY_MIN = 256 << 10 /* a smaller copy is too short for a pipeline */
};

/* Takes nothing from the device until the first copy. NULL when out of memory. */
struct stager *stager_create(struct device *device);
/* Accepts NULL. */
void stager_destroy(struct stager *stager);

/* Runs a copy that has one end in host memory, outside any queue. Even after a failure, no part of
 * it is still running. Without pinned memory, the driver copies by its own means. */
cl_int stager_copy(struct stager *stager, const struct copy *copy);
