/* What keeps a kernel from being fused with others, as far as that shows without a launch. */
#pragma once

#include "compiler/analysis/summary.h"

/* Returns a reason, for users, or NULL. The kernel need not be inlined. */
const char *fusible_find_obstacle(struct summaries *summaries, LLVMValueRef kernel);

/* A kernel that still has a loop once a grid-stride loop is flattened is seldom bound by memory,
 * and would lose the tuning that it has alone. Loops in its callees do not count. */
bool fusible_has_loop(LLVMValueRef kernel);
