/* The parts of the NVPTX target. */
#pragma once

#include "compiler/targets/backend.h"

extern const struct backend nvptx_backend;

/* maths.c */
/* Replaces the half_ functions for which no instruction is exact enough by their full forms. */
void nvptx_substitute_half_functions(struct pass_state *state);
/* Chooses the approximate instructions that OpenCL's error limits allow. */
void nvptx_choose_approximations(struct pass_state *state, LLVMValueRef function);
/* Whether it is an approximate division that nvptx_select_maths() has yet to select. */
bool nvptx_is_division(LLVMValueRef value);
/* Builds the instruction that flushes subnormal operands and results. */
LLVMValueRef nvptx_build_reciprocal(LLVMBuilderRef b, LLVMValueRef divisor);
/* The first builds a zero that no compiler can know, at the start of the function. With that, the
 * second builds a copy of a number that no compiler can see through. */
LLVMValueRef nvptx_build_zero(const struct pass_state *state, LLVMValueRef function);
LLVMValueRef nvptx_hide(LLVMBuilderRef b, LLVMValueRef value, LLVMValueRef zero);
/* After optimization: hides constant operands from approximate instructions. */
void nvptx_hide_constants(struct pass_state *state, LLVMValueRef function);
/* After optimization: selects the instructions that LLVM has no way to ask for. */
void nvptx_select_maths(struct pass_state *state, LLVMValueRef function);
/* Builds an instruction that has no effect but its result, and up to three operands of its type. */
LLVMValueRef nvptx_build_assembly(LLVMBuilderRef b, const char *text, const char *constraints,
                                  LLVMValueRef *args, unsigned count);

/* convergence.c: runs after optimization. */
void nvptx_converge_at_barriers(struct pass_state *state);

/* dependent_launch.c: runs after code generation. False if the text has no kernel. */
bool nvptx_allow_early_start(const char *ptx, struct buffer *code);

/* images.c */
void nvptx_pass_descriptors(struct pass_state *state);

/* library.c: links and inlines the built-in functions that are still called. */
void nvptx_link_builtins(struct pass_state *state);

/* local.c */
void nvptx_move_local_variables(struct pass_state *state);
/* Adds a variable that tells the driver something by its name and size. */
void nvptx_add_note(struct unit *unit, const char *name, size_t size);

/* order.c */
void nvptx_allow_reversal(struct pass_state *state);

/* resets.c */
void nvptx_pin_resets(struct pass_state *state);

/* logic.c: runs after optimization, and needs compute capability 5.0. */
void nvptx_merge_logic(struct pass_state *state);

/* optimism.c: carries out TUNE_OPTIMISTIC, and finds TRAIT_RARE_CASES. */
void nvptx_assume_usual_cases(struct pass_state *state);

/* warps.c: these run before optimization, in it, and after it. */
void nvptx_lighten_fences(struct pass_state *state);
void nvptx_rejoin_after_retries(struct pass_state *state);
void nvptx_use_warp_barriers(struct pass_state *state);
/* The first builds the set of the lanes that are here together, and the others take such a set. A
 * meeting does not wait for threads that have returned, or that the group lacks. */
LLVMValueRef nvptx_build_members(LLVMBuilderRef b, LLVMContextRef context);
void nvptx_build_meeting(LLVMBuilderRef b, LLVMValueRef members);
LLVMValueRef nvptx_build_shuffle(LLVMBuilderRef b, LLVMValueRef word, LLVMValueRef lane,
                                 LLVMValueRef members);
LLVMValueRef nvptx_build_ballot(LLVMBuilderRef b, LLVMValueRef vote, LLVMValueRef members);
/* Whether it is one of the two statements by which the lanes that are here meet. */
bool nvptx_is_part_of_meeting(LLVMValueRef value);

/* barriers.c */
void nvptx_narrow_barriers(struct pass_state *state);

/* shuffles.c: carries out TUNE_SHUFFLES, and finds TRAIT_ROTATES. */
void nvptx_shuffle_rotating_tiles(struct pass_state *state);

/* workarounds.c: these run before optimization, after it, and after code generation. */
void nvptx_keep_multiply_adds(struct pass_state *state, LLVMValueRef function);
void nvptx_widen_half_fma(struct pass_state *state, LLVMValueRef function);
void nvptx_reveal_waiting(struct pass_state *state);
void nvptx_work_around(struct pass_state *state, LLVMValueRef function);
void nvptx_work_around_text(const char *ptx, struct buffer *code);
