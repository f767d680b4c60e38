/* Recognizes `do expected = *p; while (!compare_and_swap(p, expected, ...))`, in which some
 * work-item succeeds on every trip. A lock differs in that it expects another value than the one it
 * found. */
#pragma once

#include "compiler/llvm/ir.h"

struct retry {
    LLVMValueRef swap;     /* NULL if the loop is no such retry */
    LLVMValueRef expected; /* the phi or the load that the swap compares with, before any casts */
};

/* The loop must be a single block to be recognized. */
struct retry retry_of(struct shim_loop *loop);

/* Whether a loop of one block ends when its test finds two values equal, or a swap successful. */
bool leaves_if_equal(struct shim_loop *loop);

bool is_exchange(LLVMValueRef value);
/* Whether the function has any atomic exchange or compare-and-swap. */
bool has_swap(LLVMValueRef function);

/* Returns the value from before any bit casts. */
LLVMValueRef without_casts(LLVMValueRef value);
