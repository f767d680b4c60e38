/* SPEC_VECTORIZE: runs the work-items of a group in the lanes of vectors. The table in vectorize.c
 * lists the passes.
 *
 * A vector holds a tile of the group: some rows of neighbouring work-items. The rows share loads,
 * so in a matrix product one load of b[k][j] serves them all. A value that all lanes share stays a
 * scalar. Neighbouring addresses become one wide access, and scattered ones a gather or a scatter.
 * Where lanes take different branches, the vector runs each side with a mask. */
#pragma once

#include "compiler/passes/pass.h"

/* Needs: a known group size, lowered work-item functions, and scalar_passes.
 *
 * Runs vectorize_passes, which set the state's `group_function`. That function asks for no local
 * id. If one of them declines, this puts back the module as it was, and records the obstacle. */
void vectorize(struct pass_state *state);
extern const struct pass vectorize_passes[];

/* Must follow where that has declined. Runs the trips of a work-item's own loops in the lanes
 * instead, or failing that, only the vector forms of built-in functions. */
void vectorize_loops(struct pass_state *state);
