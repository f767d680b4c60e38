/* The host's copy of the first bytes of a buffer, so that a small table can be compiled into the
 * kernels that read it. It is known only while the host alone writes the buffer, at its creation
 * or by blocking writes from its start. Any other write ends that for good. */
#pragma once

#include <stdatomic.h>

#include "devices/device.h"

struct contents {
    _Atomic uint16_t known; /* how many of the bytes */
    atomic_bool is_given_up;
    /* Guarded by the root's lock. `bytes` is allocated once. */
    unsigned under_way; /* writes */
    uint8_t *bytes;
};

/* To be called before any write to the object is enqueued, or it is mapped. */
void contents_give_up(cl_mem mem);

/* In place of that, these two enclose a write of host memory that is complete by the second. That
 * is called only if the first returns true. Its `bytes` are NULL if the write has failed. */
bool contents_begin_write(cl_mem mem, size_t offset, size_t size);
void contents_end_write(cl_mem mem, const void *bytes, size_t size);

/* Returns what a launch that is enqueued now will find at the start of the object; perhaps no
 * bytes. They last as long as the object. */
struct bytes contents_of(cl_mem mem);
