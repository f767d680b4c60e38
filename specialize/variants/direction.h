/* When a launch goes through more data than the cache holds, the end of that data is what stays
 * there. The next such launch finds it if it starts at that end, so they take turns to run
 * backwards. */
#pragma once

#include "devices/device.h"

/* Returns whether the launch, which has its function and the hardware's range, is to run
 * backwards. Notes that in the device for the next one. */
bool direction_choose(const struct launch *launch);
