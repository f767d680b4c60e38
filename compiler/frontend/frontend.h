/* JOB_COMPILE and JOB_LINK. Both give spir64 IR that has been through little more than SROA, so
 * that it serves every target and every key. */
#pragma once

#include "compiler/passes/pass.h"
#include "protocol/job.h"
#include "protocol/spirv.h"

/* The triple of all stored IR, and Clang's data layout for it. */
#define SPIR_TRIPLE "spir64-unknown-unknown"
#define SPIR_DATA_LAYOUT \
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"

/* The front end's stages: for a module that was translated from SPIR-V, for any new object, and
 * for a module that becomes an executable. */
extern const struct pass import_passes[], object_passes[], executable_passes[];

struct pass_state frontend_state(const struct job *job, struct unit *unit,
                                 struct pass_controls controls);

/* These two leave their module in the state's unit. They return false after logging an error. */
bool frontend_compile(const struct job *job, struct pass_state *state, struct buffer *result);
bool frontend_link(const struct job *job, struct unit *unit);
/* Runs executable_passes, then appends the kernels' signatures and the program's strings. */
bool frontend_finish_executable(struct pass_state *state, struct buffer *result);

/* The rest is for the front end's own files. */

/* Reads a SPIR-V module into the state's unit, and runs import_passes. */
bool frontend_translate(struct pass_state *state, struct bytes spirv);
bool frontend_check_spirv(const struct target *target, struct unit *unit, struct bytes module);
/* Whether it declares a capability, extension or instruction set that the translator is spared. */
bool frontend_drops_declaration(const struct spirv_instruction *instruction);
/* Appends a module that does the same, and that every translator can read. */
bool frontend_simplify_spirv(struct unit *unit, struct bytes module, struct buffer *out);
/* Marks a kernel as taking groups that are not uniform, unless the options refuse them. */
void frontend_allow_uneven_groups(struct pass_state *state, LLVMValueRef function);
void frontend_clear_variables(struct pass_state *state, LLVMValueRef function);
void frontend_hoist_pointer_fields(struct pass_state *state);
void frontend_link_libraries(struct pass_state *state);
