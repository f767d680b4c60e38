#include "devices/gpu/commands.h"

#include <string.h>

size_t gpu_bind_arguments(const struct launch *launch, void **parameters, uint64_t *words)
{
    size_t local_end = 0;
    for (size_t i = 0; i < launch->arg_count; i++) {
        const struct launch_arg *arg = &launch->args[i];
        parameters[i] = &words[i];
        if (arg->kind == ARG_VALUE) {
            parameters[i] = (void *)arg->value;
        } else if (arg->kind == ARG_LOCAL) {
            words[i] = local_argument_offset(local_end, arg->alignment);
            local_end = words[i] + arg->size;
        } else if (arg->kind == ARG_SAMPLER) {
            words[i] = arg->sampler;
        } else {
            words[i] = launch_arg_address(arg);
        }
    }
    return local_end;
}

struct pieces pieces_of(const struct launch *launch, const size_t limit[3])
{
    const struct range *range = &launch->range;
    struct pieces pieces = {.block.dims = range->dims,
                            .backwards =
                                launch->runs_backwards && launch->function->can_run_backwards};
    for (unsigned d = 0; d < 3; d++) {
        pieces.block.offset[d] = range->offset[d];
        pieces.block.groups[d] = (uint32_t)(range->global[d] / range->group[d]);
        pieces.limit[d] = limit[d];
    }
    return pieces;
}

struct pieces pieces_of_32_bits(const struct launch *launch)
{
    const size_t *max_grid = launch->function->device->info.max_grid;
    size_t limit[3];
    for (unsigned d = 0; d < 3; d++)
        limit[d] = size_min(max_grid[d], UINT32_MAX / launch->range.group[d]);
    return pieces_of(launch, limit);
}

/* Moves to the next piece, with the first dimension varying fastest. Returns false at the end. */
static bool advance(struct pieces *pieces)
{
    struct launch_block *block = &pieces->block;
    for (unsigned d = 0; d < 3; d++) {
        block->first_group[d] += pieces->groups[d];
        if (block->first_group[d] < block->groups[d])
            return true;
        block->first_group[d] = 0;
    }
    return false;
}

bool pieces_next(struct pieces *pieces)
{
    struct launch_block *block = &pieces->block;
    if (pieces->groups[0] && !advance(pieces))
        return false;
    for (unsigned d = 0; d < 3; d++)
        pieces->groups[d] = size_min(block->groups[d] - block->first_group[d], pieces->limit[d]);
    for (unsigned d = 0; d < 3 && pieces->backwards; d++)
        block->first_group[d] = block->groups[d] - 1;
    return pieces->groups[0] && pieces->groups[1] && pieces->groups[2];
}

size_t fill_period(const struct fill *fill)
{
    size_t period = fill->pattern_size;
    while (period > 4 && memcmp(fill->pattern, fill->pattern + period / 2, period / 2) == 0)
        period /= 2;
    return period;
}
