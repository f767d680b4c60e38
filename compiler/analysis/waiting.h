/* Finds work-items that may wait for each other without a barrier, and so must not share a
 * thread. All of these need barriers that are not lowered yet. */
#pragma once

#include "compiler/llvm/ir.h"

/* Whether what a work-item learns from others may decide when it leaves a loop, as with a lock or a
 * flag. A loop that ends by its own count does not wait, whatever fences and atomics it has, nor
 * does one that only retries a compare-and-swap. */
bool items_may_wait(LLVMValueRef kernel);
/* A wider test for GPUs, where code may also count on a warp staying converged: whether a loop has
 * a fence or branches on what it learns from others, or volatile local memory is read. */
bool items_may_keep_step(LLVMValueRef kernel);
/* Lists the plain loads that decide a branch of such a loop, and may read back from memory what an
 * atomic or volatile access of the loop has learnt. */
void find_waiting_loads(LLVMValueRef kernel, struct value_list *loads);
/* Whether work-items that are not in step may tell each other that local memory is ready: the
 * result of a local atomic operation is used, or a loop polls local memory. */
bool items_may_signal_locally(LLVMValueRef kernel);
/* Like items_may_wait(), for what is learnt from other groups. Local memory and a fence for one
 * group do not count. */
bool items_may_wait_for_groups(LLVMValueRef kernel);
/* Whether a whole group may wait for another, in a loop with a barrier. */
bool groups_may_wait(LLVMValueRef kernel);
/* Whether a fence for global memory may matter: a store to that memory may come before one, or a
 * work-item may learn something from another group. */
bool global_order_may_show(LLVMValueRef kernel);
