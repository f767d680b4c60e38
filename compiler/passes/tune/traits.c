/* Estimates a kernel's work, and how much of it a thread could share among several work-items. The
 * search orders its candidates by these traits. */
#include <math.h>

#include "compiler/passes/optimize/optimize.h"
#include "compiler/passes/tune/slopes.h"
#include "compiler/passes/tune/tune.h"

enum {
    USUAL_TRIPS = 64,
    WARP_LANES = 32,
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
};

static float weight_of(const struct dependence *d, LLVMBasicBlockRef block)
{
    float weight = 1;
    for (struct shim_loop *loop = shim_loop_of(d->analysis, block); loop;
         loop = shim_loop_parent(loop)) {
        unsigned trips = shim_loop_most_trips(d->analysis, loop);
        weight *= (float)(trips && trips < 64 * USUAL_TRIPS ? trips : USUAL_TRIPS);
    }
    return weight;
}

/* Neighbours mostly share their group's id, unless a group is one work-item wide. */
static unsigned sources_along(const struct pass_state *state, unsigned dim)
{
    bool crosses_groups = !state->grouping.cooperates && state->key->group[dim] <= 1;
    return SOURCE_BIT(SOURCE_THREAD, dim) | SOURCE_BIT(SOURCE_ITEM, dim) |
           (crosses_groups ? SOURCE_BIT(SOURCE_BLOCK, dim) : 0);
}

/* See builtins/image_textures.h. */
static bool reads_texture(LLVMValueRef instruction)
{
    const char *text = ir_is(instruction, LLVMCall) ? shim_assembly_text(instruction) : NULL;
    return text && starts_with(text, "tex.");
}

static void weigh_block(struct pass_state *state, const struct dependence *d,
                        LLVMBasicBlockRef block)
{
    struct traits *traits = &state->traits;
    float weight = weight_of(d, block);
    FOR_EACH_IN_BLOCK (instruction, block) {
        traits->size++;
        if (ir_is(instruction, LLVMPHI) || LLVMIsACastInst(instruction))
            continue;
        bool fetches = reads_texture(instruction);
        bool loads = fetches || (ir_is(instruction, LLVMLoad) && ir_space(ir_address(instruction)));
        traits->flags |= fetches ? TRAIT_TEXTURES : 0;
        traits->work += weight;
        traits->loads += loads ? weight : 0;
        traits->serial_work += region_around(d, block) ? weight : 0;
        for (unsigned dim = 0; loads && dim < 3; dim++)
            if (!(dependence_of(d, instruction) & sources_along(state, dim)))
                traits->shared_loads[dim] += weight;
    }
}

static float pieces_spanned(float slope, unsigned piece_bytes)
{
    return fmaxf(1, fminf(slope * WARP_LANES / (float)piece_bytes, WARP_LANES));
}

/* Returns the sectors plus the cache lines of global memory that a warp would touch, if that id ran
 * along its lanes. */
static float count_sectors(const struct dependence *d, unsigned source)
{
    struct slopes slopes;
    float sectors = 0;
    slopes_init(&slopes, d, source);
    for (size_t i = 0; i < d->block_count; i++) {
        float weight = weight_of(d, d->blocks[i]);
        FOR_EACH_IN_BLOCK (instruction, d->blocks[i]) {
            LLVMValueRef address = ir_address(instruction);
            if (!address || ir_space(address) != SPACE_GLOBAL)
                continue;
            float slope = slope_of(&slopes, address);
            sectors +=
                weight * (pieces_spanned(slope, SECTOR_BYTES) + pieces_spanned(slope, LINE_BYTES));
        }
    }
    slopes_finish(&slopes);
    return sectors;
}

static void measure_sectors(struct pass_state *state, const struct dependence *d)
{
    for (unsigned dim = 0; dim < 2; dim++)
        state->traits.sectors[dim] = count_sectors(
            d, SOURCE_BIT(state->key->group[dim] > 1 ? SOURCE_THREAD : SOURCE_BLOCK, dim));
    if (state->grouping.sees_groups)
        state->traits.sectors_across = count_sectors(d, SOURCE_BIT(SOURCE_BLOCK, 0));
}

void measure_traits(struct pass_state *state)
{
    struct dependence d;
    unsigned sources = sources_along(state, 0) | sources_along(state, 1) | sources_along(state, 2);
    dependence_init(&d, state->kernel, sources, !state->grouping.cooperates);
    for (size_t i = 0; i < d.block_count; i++)
        weigh_block(state, &d, d.blocks[i]);
    if (state->traits.flags & TRAIT_REGROUPS)
        measure_sectors(state, &d);
    if (!dependence_keeps_together(&d, state->capabilities->barrier))
        state->traits.flags &= ~TRAIT_COARSENS;
    dependence_finish(&d);
    if (!threads_meet_at_barriers(state, false))
        state->traits.flags &= ~TRAIT_MERGES;
    state->traits.loop_size = largest_loop_to_unroll(state->kernel);
    if (state->traits.loop_size)
        state->traits.flags |= TRAIT_LOOP;
}
