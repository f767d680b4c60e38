/* From compute capability 9.0, a kernel may start before the one that it depends on has ended.
 * Every kernel for such a card takes one more parameter, of 32 bits, after the launch block. Unless
 * that is 0, the kernel first waits for the one before, and then lets the next one start. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "devices/target.h"

enum {
    DEPENDENT_LAUNCH_SM = 90,
    DEPENDENT_LAUNCH_PTX = 78,
};

static inline bool target_has_dependent_launch(const struct target *target)
{
    return strtoul(target->processor + strcspn(target->processor, "0123456789"), NULL, 10) >=
               DEPENDENT_LAUNCH_SM &&
           (!target->code_version || target->code_version >= DEPENDENT_LAUNCH_PTX);
}
