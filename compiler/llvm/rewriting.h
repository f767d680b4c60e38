/* LLVM's functions for copying and retyping code that its C API lacks. They hold no policy of
 * ours. */
#pragma once

#include "compiler/llvm/shim.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns a copy of the function in the same module, with internal linkage. */
LLVMValueRef shim_clone_function(LLVMValueRef function);
/* Replaces a call by one of `callee`, with these arguments and the old call's flags. */
void shim_redirect_call(LLVMValueRef call, LLVMValueRef callee, LLVMValueRef *args);

/* Replaces an atomic read-modify-write or compare-and-swap by a plain load and store. */
void shim_lower_atomic(LLVMValueRef update);

/* Like shim_expand_constant_users(), but allocas stay at the start of their functions. */
void shim_expand_after_allocas(LLVMValueRef variable);

/* Describes the bytes that a getelementptr instruction adds, as `offset` plus some multiple of
 * `stride`. The stride is 0 if they are constant. */
void shim_offset_pattern(LLVMValueRef instruction, int64_t *offset, uint64_t *stride);

enum shim_licence {
    SHIM_CONTRACT = 1 << 0,
    SHIM_FINITE = 1 << 1,
    SHIM_UNSIGNED_ZEROS = 1 << 2,
    SHIM_UNSAFE = 1 << 3, /* reassociation, reciprocals and approximate functions */
};

/* Adds fast-math flags, if the instruction can have any. */
void shim_grant(LLVMValueRef instruction, unsigned licences);
void shim_revoke(LLVMValueRef instruction, unsigned licences);

/* Makes line tables valid after passes that take no care of them. An instruction whose line is of
 * another function gets none, and if that is not enough, the tables go. */
void shim_repair_lines(LLVMModuleRef module);

#ifdef __cplusplus
}
#endif
