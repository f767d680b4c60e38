/* Copying outside any queue, and by way of a block of host memory. */
#pragma once

#include "devices/device.h"

/* Even after a failure of these two, no part of the copy is still running. */
cl_int copy_and_finish(struct stream *stream, const struct copy *copy);
/* Runs the copy on a stream of its own. */
cl_int copy_now(struct device *device, const struct copy *copy);

static inline size_t copy_size(const struct copy *copy)
{
    return copy->region[0] * copy->region[1] * copy->region[2];
}

/* Returns where a row starts, for an end in host memory. */
static inline char *copy_host_row(const struct copy_end *end, size_t y, size_t z)
{
    return (char *)end->host + end->offset + y * end->row_pitch + z * end->slice_pitch;
}

/* The rest is for a copy that has one end in host memory. A block holds its bytes without gaps. */

/* Returns the copy with the block in place of its host memory. */
struct copy copy_via(const struct copy *copy, void *block);
/* How the host writes. A device reaches memory up to twice as fast if no processor has cached it.
 */
enum caching {
    COPY_CACHED,
    COPY_PAST_CACHES,
};

/* Fills the block from the source of an upload. */
void copy_pack(const struct copy *upload, void *block, enum caching caching);
/* Empties the block into the destination of a download. */
void copy_unpack(const struct copy *download, void *block, enum caching caching);
