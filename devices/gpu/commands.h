/* What the commands of all GPU drivers have in common. */
#pragma once

#include "devices/device.h"

/* Points each parameter at its value, by the convention of devices/target.h. Addresses, samplers
 * and local offsets are stored in `words`; the driver fills in the words of images. Returns the
 * size of the dynamic local memory. */
size_t gpu_bind_arguments(const struct launch *launch, void **parameters, uint64_t *words);

/* A range, cut into hardware grids. */
struct pieces {
    bool backwards;            /* there is only one piece then */
    struct launch_block block; /* with the current piece's first group */
    uint32_t groups[3];        /* of the current piece; 0 before the first */
    size_t limit[3];
};

struct pieces pieces_of(const struct launch *launch, const size_t limit[3]);
/* Like pieces_of(), for hardware that also limits a grid to 2^32 work-items in each dimension. A
 * range with 32-bit ids still fits one grid. */
struct pieces pieces_of_32_bits(const struct launch *launch);
/* Moves to the first or next piece. Returns false after the last one. */
bool pieces_next(struct pieces *pieces);

/* Returns the period of the fill pattern, halving it while it repeats, down to 4 bytes. */
size_t fill_period(const struct fill *fill);
