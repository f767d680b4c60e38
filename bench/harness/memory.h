/* A benchmark's buffers, in the kind of memory that --memory has chosen. Commands go to the
 * session's queue, and the session owns the buffers. */
#pragma once

#include "bench/harness/session.h"

/* With shared virtual memory the handle is the allocation's address, so it serves only these
 * functions. */
cl_mem memory_create(cl_mem_flags flags, size_t bytes);
/* Both block, and begin at the buffer's start. */
void memory_write(cl_mem buffer, const void *data, size_t bytes);
void memory_read(cl_mem buffer, void *data, size_t bytes);
void memory_copy(cl_mem from, cl_mem to, size_t to_offset, size_t bytes);
void memory_fill(cl_mem buffer, cl_uchar byte, size_t bytes);
/* Like clSetKernelArg. The value may be such a handle. */
void memory_set_arg(cl_kernel kernel, cl_uint index, size_t size, const void *value);
