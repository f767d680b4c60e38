/* Kernel signatures, from IR that has not been inlined or optimized. */
#pragma once

#include "specialize/compiler/analysis/summary.h"
#include "specialize/signature.h"

/* Appends the fields of the kernel's signature. */
void describe_kernel(struct summaries *summaries, LLVMValueRef kernel, struct buffer *out);

enum arg_kind describe_arg_kind(LLVMValueRef kernel, unsigned param);
/* False, and zeros, if the kernel requires no group size. */
bool describe_required_group(LLVMValueRef kernel, uint32_t group[3]);
