/* Targets by name, for compiling with no device. */
#pragma once

#include "devices/target.h"

/* "amdgcn:gfx90a", "nvptx:sm_80" or "spirv64", as their drivers would describe them with the
 * libraries of this machine. The target points into `name`. False for any other kind; whether the
 * processor exists is for the compiler to say. */
bool target_by_name(const char *name, struct target *target);
