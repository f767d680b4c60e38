/* One pass for each specialization. Each one's file says what it needs and why it is safe. */
#pragma once

#include "compiler/passes/pass.h"

/* The passes that only state the key's facts in the IR or the grid, for later passes to use. */
extern const struct pass fact_passes[];

void assume_group_size(struct pass_state *state);
void assume_zero_offset(struct pass_state *state);
void assume_ids32(struct pass_state *state);
void assume_global_size(struct pass_state *state);
void assume_local_sizes(struct pass_state *state);
void assume_alignment(struct pass_state *state);
void assume_no_alias(struct pass_state *state);
void mark_read_only(struct pass_state *state);
void fold_images(struct pass_state *state);
void fold_tables(struct pass_state *state);
void fold_values(struct pass_state *state);

/* values.c: turns what is read through `pointer` into constants, as far as `mask` says that the
 * `size` bytes there are `value`. Returns whether that changed anything. */
bool fold_known_memory(struct unit *unit, LLVMValueRef pointer, const void *value,
                       const uint8_t *mask, size_t size);

/* This one needs simplified loops, so it is among the optimizations. */
void keep_accumulators(struct pass_state *state);
