/* The parts of the SPIR-V target. All run after optimization, and leave IR that the translator can
 * express with no more than the capabilities of OpenCL. */
#pragma once

#include "compiler/targets/backend.h"

extern const struct backend spirv_backend;

/* calls.c */
/* Calls a built-in function of OpenCL C whose parameters are numbers, or vectors of them, and all
 * of one type. */
LLVMValueRef spirv_call(LLVMBuilderRef b, const char *name, bool is_signed, LLVMTypeRef result,
                        LLVMValueRef *args, unsigned count);
/* Returns the same pointer, in a form from which the translator deduces that pointee type. */
LLVMValueRef spirv_typed_pointer(LLVMBuilderRef b, LLVMValueRef pointer, LLVMTypeRef type);
/* Rewrites fences, selects, freezes, the exchanges of sub-groups, and the built-in functions that
 * take pointers. */
void spirv_lower_calls(struct pass_state *state, LLVMValueRef function);
/* Leaves the translator no pointee type to deduce where pointers meet. No optimization may
 * follow. */
void spirv_type_pointers(struct pass_state *state, LLVMValueRef function);

/* intrinsics.c */
/* Rewrites the intrinsics that SPIR-V has no instruction for. */
void spirv_lower_intrinsics(struct pass_state *state, LLVMValueRef function);

/* integers.c */
bool spirv_is_odd_integer(LLVMTypeRef type);
/* Leaves integers of 1, 8, 16, 32 and 64 bits only. Returns false after logging what stands in the
 * way. Needs: no vector of other integers, no switch, and no unreachable block. */
bool spirv_split_integers(struct unit *unit, LLVMValueRef function);
