/* Where in a buffer a work-item reads and writes, as a formula in its ids and the kernel's
 * arguments (devices/cpu_footprint.h). The CPU's chains and fusion both rest on it.
 * Needs: an inlined kernel whose work-item functions are those that a target answers. */
#pragma once

#include "compiler/analysis/address.h"
#include "compiler/workgroup/grid.h"
#include "devices/cpu_footprint.h"

bool footprint_is_buffer(LLVMValueRef param);
/* Adds the loads and stores of a buffer to the list. Returns false if it has any other use. */
bool footprint_list_accesses(LLVMValueRef buffer, struct value_list *accesses);

/* Returns the offset of the VARIABLE_IN_CALL that answers a query. */
typedef size_t query_place(enum query query, unsigned dim);

/* Sets the terms of `out` to the offset of an address in the buffer. Returns false if there is no
 * such formula. Without `place_of`, ids are the only work-item functions that it may have. */
bool footprint_expand(LLVMValueRef buffer, const struct address *address, query_place *place_of,
                      struct footprint_access *out);
