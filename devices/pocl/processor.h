/* What the host's processor can do. PoCL's own answers are those of the machine that built it. */
#pragma once

#include "devices/target.h"

bool processor_has_fma(void);
/* The widest unit that it has, within TAILORCL_VECTOR_BITS. */
struct vector_unit processor_vectors(void);
