/* How much a kernel depends on the way in which its work-items are grouped. */
#pragma once

#include "compiler/analysis/summary.h"

struct grouping {
    bool sees_groups; /* it asks for a local id, a group's id or size, or the number of groups */
    bool cooperates;  /* by barriers or local memory */
    bool has_local_memory;
    /* The kernel is bound to its groups: it may know which threads it runs on, or show their order.
     * Inline assembly that is more than arithmetic, printf and built-in functions that we cannot
     * see into can do that. */
    bool is_bound;
};

struct grouping grouping_of(struct summaries *summaries, LLVMValueRef kernel);

/* Whether any group size gives the same result. */
static inline bool grouping_is_blind(struct grouping grouping)
{
    return !grouping.sees_groups && !grouping.cooperates && !grouping.is_bound;
}
