/* What the passes in vectorize.c are made of, in their order. A function that returns a string
 * gives the reason why the kernel cannot be vectorized, or NULL. */
#pragma once

#include "compiler/analysis/address.h"
#include "compiler/passes/pass.h"
#include "compiler/vectorize/widen.h"
#include "compiler/workgroup/flow.h"

/* obstacles.c: finds what the later steps cannot handle. */
const char *find_obstacle_in_scalars(LLVMValueRef function);

/* scalars.c: splits short vectors into scalars. */
bool reduce_to_scalars(struct unit *unit);

/* private.c: what one work-item's private arrays take. */
uint64_t private_bytes_of(const struct unit *unit, LLVMValueRef function);
/* Gives each lane its part of each private array. The function must then be widened. */
void split_private_memory(struct unit *unit, LLVMValueRef function);

/* Lists a variable's accesses and returns their size. Returns 0 if their sizes differ, or if the
 * address has other uses. */
uint64_t find_uniform_accesses(LLVMTargetDataRef data, LLVMValueRef variable,
                               struct value_list *all);
/* Builds the bytes from an address's root to it, in 64 bits. */
LLVMValueRef build_offset(LLVMBuilderRef b, const struct address *address);

/* fields.c: gives each field of a `local` array of structs an array of its own. */
void separate_fields(struct unit *unit);

/* cost.c: estimates, in cycles for each work-item. */
double cost_of_scalars(const struct vector_plan *plan, LLVMValueRef kernel);
/* Sets the plan's tile to the best one of at most `widest` lanes and returns its cost, or infinity
 * if none fits the group. If the wanted tile does not fit, the plan's wish is cleared. */
double choose_tile(struct vector_plan *plan, LLVMValueRef kernel, unsigned widest);

/* guards.c reshapes the kernel for the plan's tile, and unroll.c marks the loops to be unrolled for
 * it. They return whether they did. */
bool separate_guarded_code(const struct vector_plan *plan, LLVMValueRef kernel);
bool separate_full_trips(const struct vector_plan *plan, LLVMValueRef kernel);
bool request_unrolling_for_bundles(const struct vector_plan *plan, LLVMValueRef kernel);

/* own_loops.c: vectorizes those of the kernel's loops that gain more than `least_gain` times.
 * Returns their number. */
unsigned vectorize_own_loops(struct vector_plan *plan, LLVMValueRef kernel, double least_gain);

enum {
    FEWEST_LANES = 4,              /* of which more than half must be in use */
    VECTOR_MEMORY_LIMIT = 1 << 19, /* the bytes of private memory that a vector may have */
};
