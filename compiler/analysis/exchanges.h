/* Finds warp-synchronous code. It passes values between work-items through local memory without a
 * barrier, and relies on `volatile` or a fence, and on a GPU running a warp's work-items in step.
 */
#pragma once

#include "compiler/llvm/ir.h"

/* Needs: barriers that are not lowered yet. */
bool exchanges_without_barrier(LLVMValueRef kernel);
/* Whether the kernel has a fence, or a volatile or atomic load of memory that is not private. It
 * may then see what other work-items or the host write while it runs. Needs: fences are not
 * lowered. */
bool listens_without_barrier(LLVMValueRef kernel);
