/* Makes a function do the work of a vector of work-items. */
#pragma once

#include "devices/target.h"
#include "specialize/compiler/ir/module.h"
#include "specialize/compiler/vectorize/shapes.h"

struct vector_plan {
    struct unit *unit;
    struct vector_unit processor;
    uint32_t group[3];
    unsigned buffer_reach; /* as in struct address */
    struct tile tile;
};

/* Returns a new function with the kernel's parameters, in which a local id is that of the vector's
 * first work-item. Barriers stay. Needs: nothing that obstacles.h objects to. */
LLVMValueRef widen_kernel(const struct vector_plan *plan, LLVMValueRef kernel);
