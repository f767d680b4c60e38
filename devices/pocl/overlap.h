/* Keeping apart the launches of one kernel that PoCL cannot run at once.
 *
 * PoCL 3.1 to 5.0 counts the users of a kernel's code under its group size, the width of its range
 * and whether its offset is zero, but counts them down under the group size alone. If two launches
 * that differ in the others overlap, an assertion aborts the process. That takes two queues, so a
 * kernel is left alone until it has had both several queues and several such shapes. From then on
 * each of its launches waits for the one before.
 * Tested by one_kernel_may_run_at_two_sizes_on_two_queues. */
#pragma once

#include <CL/cl.h>

#include "devices/device.h"

/* Zero-initialized. The kernel's lock guards it. */
struct pocl_overlap {
    size_t global[3]; /* of the first launch */
    bool zero_offset, several_shapes;
    struct buffer queues; /* retained: those that may still be running it, until it is chained */
    cl_event last;        /* retained: the latest launch, once they are chained */
};

/* As clEnqueueNDRangeKernel. `event` may be NULL. */
cl_int pocl_overlap_enqueue(struct pocl_overlap *overlap, cl_command_queue queue, cl_kernel kernel,
                            const struct range *range, cl_event *event);
void pocl_overlap_finish(struct pocl_overlap *overlap);
