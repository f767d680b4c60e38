/* The optimizations that all targets share. Nearly all their work is done by LLVM's passes. */
#pragma once

#include "compiler/passes/pass.h"

/* Folds, simplifies and hoists. Leaves loops rotated and with preheaders. */
extern const struct pass scalar_passes[];
/* Takes the place of all optimization under -cl-opt-disable. */
void optimize_little(struct pass_state *state);

/* What a target's atomic addition of floating-point numbers does. */
enum atomic_addition {
    ADDITION_MISSING,
    ADDITION_EXACT,
    ADDITION_DIFFERS, /* from the operator, in whether it flushes subnormal floats */
};

typedef enum atomic_addition atomic_addition_query(const struct pass_state *state,
                                                   enum address_space space, unsigned bits);
/* The answer of a target that has an addition for local memory only. */
atomic_addition_query adds_in_local_memory;
void replace_swap_additions(struct pass_state *state, atomic_addition_query *ask);

/* For CPUs: the first comes before the vectorizer, and the second after the loops over a group. */
void relax_local_memory(struct pass_state *state);
void lower_local_atomics(struct pass_state *state, LLVMValueRef function);

/* For GPUs, which would pick a vector's component by a variable index through memory. */
void select_picks(struct pass_state *state);
/* Whether it takes a component of a short vector by a variable index. */
bool is_pick(LLVMValueRef instruction);
/* The first replaces picks by selects, and returns whether there were any. The second simplifies
 * their tests, once the short vectors are split. */
bool expand_picks(struct unit *unit, LLVMValueRef function);
void fold_choices(struct unit *unit, LLVMValueRef function);

/* Unrolls innermost loops as often as the tuning says, if it says anything. */
void unroll_as_tuned(struct pass_state *state);
/* For GPUs: unrolls the loops of unknown length a few times, or as often as the tuning says. */
void unroll_remaining_loops(struct pass_state *state);

/* The rest are helpers for passes that have a budget of their own, in instructions. */

/* Fully unrolls the loops of known length that stay within the budget for each of a thread's
 * work-items, then cleans up. */
void unroll_known_loops(struct pass_state *state, unsigned budget);
void unroll_without_cleanup(struct pass_state *state, unsigned budget);
/* Like unroll_known_loops(), for the loops that index private arrays. */
void unroll_array_loops(struct pass_state *state, unsigned budget);
/* Unrolls the loops for which a pragma or shim_loop_request_unrolling() asks, and no others. */
void unroll_requested_loops(struct pass_state *state);
/* Returns its instructions, or 0 if there is none. */
size_t largest_loop_to_unroll(LLVMValueRef function);
