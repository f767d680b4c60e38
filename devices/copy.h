/* Copying outside any queue. */
#pragma once

#include "devices/device.h"

/* Runs the copy on a stream of its own. Even after a failure, no part of it is still running. */
cl_int copy_now(struct device *device, const struct copy *copy);
