/* Reads the program's inline PTX. */
#pragma once

#include "compiler/llvm/ir.h"

/* Whether the call is inline assembly whose results depend only on its operands, and that has no
 * other effect. It may then run on any thread, and in any order with other work-items' copies. */
bool assembly_only_computes(LLVMValueRef call);
