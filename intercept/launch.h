#pragma once

#include "intercept/kernel.h"
#include "intercept/transfer.h"

/* Takes the kernel's arguments as they are now, picks a variant for them, and enqueues it. */
cl_int launch_enqueue(const struct enqueue *enqueue, cl_kernel kernel, const struct range *range);

/* Fills in the group size where the application left it to us. It divides the global size, and is a
 * fixed function of that and the device: a kernel may see it, and its results may depend on it. */
void range_choose_group(struct range *range, const struct device *device, cl_uint compute_units);
