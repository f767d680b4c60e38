/* Regions of buffers and of host memory, as applications give them. */
#pragma once

#include "icd/check.h"

/* A buffer of the queue's context, that allows the host this kind of access. */
cl_int check_buffer(cl_command_queue queue, cl_mem buffer, unsigned host_access);

/* The place of `size` bytes at an offset. */
cl_int place_in_line(cl_mem buffer, size_t offset, size_t size, struct place *place);

/* Completes a place that has its object or host pointer, and pitches, which may be 0. */
cl_int place_in_box(struct place *place, const size_t origin[3], const size_t region[3]);

/* Whether two regions of equal shape share a byte. */
bool places_overlap(const struct place *a, const struct place *b, const size_t region[3]);
