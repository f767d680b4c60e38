/* Estimates by how much each integer and address of a kernel grows when one id grows by 1. */
#pragma once

#include "compiler/passes/tune/dependence.h"

struct slopes {
    LLVMTargetDataRef data;
    struct value_map by_value;
};

/* `source` is one SOURCE_BIT. Only the function and its order of blocks are taken from `d`. */
void slopes_init(struct slopes *slopes, const struct dependence *d, unsigned source);
void slopes_finish(struct slopes *slopes);
/* Returns a magnitude, which for an address is in bytes. */
float slope_of(const struct slopes *slopes, LLVMValueRef value);
