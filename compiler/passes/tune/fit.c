/* Reduces a tuning to the parts that are safe for the kernel and that the target has. */
#include <string.h>

#include "compiler/analysis/exchanges.h"
#include "compiler/analysis/waiting.h"
#include "compiler/passes/tune/tune.h"

enum {
    FEWEST_REGISTERS = 24,
    /* The local memory of a block of packed groups. With the launch's own it fits any card. */
    MOST_PACKED_BYTES = 32 << 10,
    /* With this much, as many blocks are resident as without any. */
    FREELY_PACKED_BYTES = 3 << 10,
};

static bool is_power_of_two(unsigned number)
{
    return number && !(number & (number - 1));
}

static uint32_t permitted(struct pass_state *state)
{
    const struct variant_key *key = state->key;
    bool is_gpu = state->capabilities->is_gpu;
    uint32_t traits = (state->has_barrier ? TRAIT_BARRIER : 0) |
                      (is_gpu && !state->hidden_pointers ? TRAIT_NARROWS : 0);
    if ((is_gpu ? items_may_wait_for_groups : items_may_wait)(state->kernel) ||
        groups_may_wait(state->kernel))
        return traits | (is_gpu ? TRAIT_WAITS : 0);
    unsigned needed = REGROUPING_SPECS & ~(is_gpu ? SPEC_BIT(SPEC_ZERO_OFFSET) : 0);
    if ((key->assumed & needed) != needed || state->grouping.is_bound)
        return traits;
    /* Each work-item keeps its thread and its warp. The barrier that regroup() puts between merged
     * blocks brings a warp together again. */
    bool keeps_step =
        is_gpu && (items_may_keep_step(state->kernel) || exchanges_without_barrier(state->kernel));
    pass_note_idiom(state, IDIOM_KEEPS_STEP, keeps_step);
    if (keeps_step)
        return traits | (state->grouping.has_local_memory ? TRAIT_MERGES : 0);
    /* Packing may split a group between two warps. */
    if (state->grouping.cooperates && state->capabilities->warp_size &&
        !listens_without_barrier(state->kernel) &&
        packed_local_bytes(state) <= MOST_PACKED_BYTES / 2)
        traits |= TRAIT_PACKS;
    return traits | (state->grouping.cooperates ? 0 : TRAIT_REGROUPS) |
           (is_gpu ? TRAIT_COARSENS | TRAIT_MERGES : 0);
}

/* Takes the key's advice, unless the tuning has its own blocks or threads. */
static void pack_by_default(const struct pass_state *state, struct tuning *tuning)
{
    const struct variant_key *key = state->key;
    if (!key->pack_count || tuning->block[0] || tuning->items[0] ||
        (state->grouping.cooperates &&
         packed_local_bytes(state) > FREELY_PACKED_BYTES / key->pack_count))
        return;
    for (unsigned d = 0; d < 3; d++)
        tuning->block[d] = key->group[d] * (d == key->pack_dim ? key->pack_count : 1);
}

/* Rounds the block to whole groups. Returns false if there is no room for their local memory. */
static bool fit_whole_groups(const struct pass_state *state, struct tuning *tuning)
{
    const struct variant_key *key = state->key;
    size_t count = 1;
    for (unsigned d = 0; d < 3; d++) {
        size_t groups = d < key->dims ? size_max(tuning->block[d] / key->group[d], 1) : 1;
        tuning->block[d] = groups * key->group[d];
        count *= groups;
    }
    return packed_local_bytes(state) <= MOST_PACKED_BYTES / count;
}

static void fit_geometry(const struct pass_state *state, struct tuning *tuning)
{
    const struct variant_key *key = state->key;
    uint32_t traits = state->traits.flags;
    pack_by_default(state, tuning);
    bool has_block =
        traits & TRAIT_REGROUPS || (traits & TRAIT_PACKS && fit_whole_groups(state, tuning));
    if (!has_block)
        memset(tuning->block, 0, sizeof tuning->block);
    if (!(traits & TRAIT_MERGES) || tuning->merge == 1)
        tuning->merge = 0;

    struct geometry geometry = tuning_geometry(tuning, key->group);
    uint64_t threads = 1, items = 1;
    for (unsigned d = 0; d < 3; d++) {
        if (d >= key->dims)
            geometry.block[d] = 1;
        if (!(traits & TRAIT_COARSENS))
            geometry.items[d] = 1;
        while (geometry.block[d] % geometry.items[d] || items * geometry.items[d] > MOST_ITEMS)
            geometry.items[d]--;
        items *= geometry.items[d];
        threads *= geometry.block[d] / geometry.items[d];
    }
    bool fits = threads <= state->target->max_group_items;
    bool differs = has_block && memcmp(geometry.block, key->group, sizeof key->group) != 0;
    for (unsigned d = 0; d < 3; d++) {
        tuning->block[d] = fits && differs ? geometry.block[d] : 0;
        tuning->items[d] = fits && items > 1 ? geometry.items[d] : 0;
    }
    if (tuning->items[0] <= 1 || state->grouping.cooperates)
        tuning->flags &= ~TUNE_ADJACENT;
}

static void fit_threads(const struct pass_state *state, struct tuning *tuning)
{
    struct geometry geometry = tuning_geometry(tuning, state->key->group);
    tuning->flags &=
        TUNE_ADJACENT | TUNE_ACROSS | TUNE_NARROW | TUNE_WARP | state->capabilities->rewritings;
    tuning->lanes = tuning->rows = 0;
    if (!(state->traits.flags & TRAIT_REGROUPS) || !state->grouping.sees_groups)
        tuning->flags &= ~TUNE_ACROSS;
    if (!(state->traits.flags & TRAIT_NARROWS))
        tuning->flags &= ~TUNE_NARROW;
    if (!state->has_barrier || !key_assumes(state->key, SPEC_GROUP_SIZE) ||
        product_of(geometry.threads) > state->capabilities->warp_size)
        tuning->flags &= ~TUNE_WARP;
    if (state->has_barrier && is_packed(state) && groups_lie_in_warps(state))
        tuning->flags |= TUNE_WARP;
    if (!state->capabilities->limits_registers)
        tuning->registers = 0;
    if (tuning->registers && tuning->registers < FEWEST_REGISTERS)
        tuning->registers = FEWEST_REGISTERS;
}

static void fit_vectors(const struct pass_state *state, struct tuning *tuning)
{
    tuning->flags &= key_assumes(state->key, SPEC_VECTORIZE) ? TUNE_SCALAR | TUNE_COLUMNS : 0;
    tuning->registers = 0;
    tuning->rows = size_max(tuning->rows, 1);
    if (tuning->flags & TUNE_SCALAR || !key_assumes(state->key, SPEC_VECTORIZE) ||
        !is_power_of_two(tuning->lanes) || !is_power_of_two(tuning->rows) ||
        tuning->rows > MAX_ROWS || tuning->lanes * tuning->rows > MAX_WIDTH)
        tuning->lanes = tuning->rows = 0;
}

void tuning_fit(struct pass_state *state)
{
    if (state->settings.unoptimized) {
        state->tuning = (struct tuning){0};
        return;
    }
    state->traits.flags = permitted(state);
    pass_note_idiom(state, IDIOM_GROUPS_WAIT, state->traits.flags & TRAIT_WAITS);
    fit_geometry(state, &state->tuning);
    (state->capabilities->is_gpu ? fit_threads : fit_vectors)(state, &state->tuning);
    state->tuning.flags |= state->key->flags & KEY_PRIVATE ? TUNE_TABLES : 0;
}
