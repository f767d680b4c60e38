/* What single instructions cost, in cycles of a present-day core. Only the ratios matter. */
#pragma once

#include "compiler/vectorize/bundles.h"
#include "compiler/vectorize/widen.h"

/* Returns how many vector registers `count` values of the type fill. */
double registers_for(const struct vector_unit *processor, LLVMTypeRef type, unsigned count);
/* Returns how long the core is busy with an instruction for `count` work-items. It must not be a
 * load or a store. */
double price_of_operation(const struct vector_unit *processor, LLVMValueRef instruction,
                          unsigned count);
/* Likewise for one work-item's load or store, and for one row of a bundle. */
double price_of_access(const struct vector_unit *processor, LLVMValueRef access);
double price_of_bundle(const struct vector_unit *processor, const struct bundle *bundle,
                       struct pattern pattern, unsigned lanes, bool masked);
/* Returns how long the instruction's users wait for its result. */
double latency_of(LLVMValueRef instruction);
