/* The passes that do not read the key. Each one's file says what it needs and why it is safe. */
#pragma once

#include "compiler/passes/pass.h"

/* Decides all that LLVM would otherwise decide by what it knows, so that every variant starts from
 * the same IR, in which each operation has one defined result. */
extern const struct pass canonicalize_passes[];

/* The passes of that table, in its order. */
void allow_infinities(struct pass_state *state);
void make_division_safe(struct pass_state *state, LLVMValueRef function);
void define_float_to_integer(struct pass_state *state, LLVMValueRef function);
void inline_callees(struct pass_state *state);
void hoist_queries(struct pass_state *state);
void lower_sub_groups(struct pass_state *state);
void infer_spaces_in_kernels(struct pass_state *state);
void tag_generic_pointers(struct pass_state *state);
void answer_from_whole_range(struct pass_state *state);
void lower_printf(struct pass_state *state);
void lower_variables(struct pass_state *state);
void summarize_kernel(struct pass_state *state);
void lower_images(struct pass_state *state);
void lower_simple_builtins(struct pass_state *state, LLVMValueRef function);
void lower_bit_fields(struct pass_state *state, LLVMValueRef function);
void lower_integer_dots(struct pass_state *state, LLVMValueRef function);
void lower_conversions(struct pass_state *state, LLVMValueRef function);
void let_hashes_wrap(struct pass_state *state, LLVMValueRef function);
void use_fast_math(struct pass_state *state, LLVMValueRef function);
void canonicalize_contraction(struct pass_state *state, LLVMValueRef function);
void drop_fast_math(struct pass_state *state);
void lower_atomics(struct pass_state *state);
void relax_volatile_reals(struct pass_state *state);
void copy_written_structs(struct pass_state *state);
void separate_memory(struct pass_state *state);

/* Passes in the front end's tables. They fold no constants. */
void mark_expression_contractions(struct pass_state *state, LLVMValueRef function);
void expand_space_conversions(struct pass_state *state);
void infer_spaces_across_calls(struct pass_state *state);

/* Passes in the tables of some targets and of later stages. */
void lower_group_copies(struct pass_state *state);
void declare_native_integers(struct pass_state *state);
void restore_kernel_additions(struct pass_state *state);

/* The rest are helpers for other passes. */
void restore_additions(struct unit *unit, LLVMValueRef function);
/* Whether lower_images() has made the parameter a pointer to an image's descriptor. */
bool is_descriptor_param(LLVMValueRef kernel, unsigned param);
/* Whether it calls a function of the image library whose first argument is a descriptor. */
bool is_pixel_access(LLVMValueRef value);
/* Whether it was OpenCL 1's mem_fence(), or one of its kin. */
bool is_plain_fence(LLVMValueRef instruction);
/* Fuses every product that can be, for a library that was written to expect it. */
void contract_everything(struct unit *unit, LLVMValueRef function);
/* Removes the attributes that would relax all of a function's maths. */
void drop_fast_math_attributes(LLVMValueRef function);
/* Turns the calls of `meet` into barriers whose turns follow the flow of the code. */
void lower_meetings(struct pass_state *state, LLVMValueRef meet);
/* Returns a new `local` array with that many slots of 8 bytes. */
LLVMValueRef add_local_slots(struct unit *unit, unsigned count);
/* Makes the kernel work on a private copy of a by-value struct. */
void copy_struct(struct unit *unit, LLVMValueRef kernel, unsigned index);
/* Gives the kernel a further parameter, a pointer, and returns it. */
LLVMValueRef append_argument(struct pass_state *state, enum address_space space,
                             const char *type_name, const char *name);
/* Turns the kernel into its helper for sections, which has one more argument of its own. */
void append_whole_range(struct pass_state *state);
