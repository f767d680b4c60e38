/* The calling convention that all GPU targets share. devices/target.h describes it. */
#pragma once

#include "compiler/passes/pass.h"

/* Turns `local` pointers into offsets from the start of dynamic local memory, and appends the
 * launch block to the kernel's parameters. */
void gpu_lower_arguments(struct pass_state *state);

/* Loads from the launch block at the builder's place. `offset` is that of a member. */
LLVMValueRef gpu_load_launch(struct unit *unit, LLVMValueRef kernel, size_t offset, unsigned bits);

/* Answers a query for grid_lower(), given what the hardware says: local ids and sizes, and the
 * group's id within its piece of the range. */
LLVMValueRef gpu_answer(const struct grid_target *target, enum query query, unsigned dim,
                        LLVMValueRef (*read_hardware)(struct unit *, enum query, unsigned dim));
/* Makes a pointer to private memory stand for a struct that is passed by value. Its size is a
 * multiple of 8. */
void gpu_take_struct(LLVMValueRef kernel, unsigned param, size_t size, size_t alignment);
