/* What the commands of all GPU drivers have in common. */
#pragma once

#include "devices/device.h"

/* Points each parameter at its value, by the convention of devices/target.h. Values that the launch
 * lacks are kept in `words`, where an image's is left to the driver. Returns the size of the
 * dynamic local memory. */
size_t gpu_bind_arguments(const struct launch *launch, void **parameters, uint64_t *words);

/* A range, cut into hardware grids. */
struct pieces {
    struct launch_block block; /* with the current piece's first group */
    uint32_t groups[3];        /* of the current piece; 0 before the first */
    size_t limit[3];
};

struct pieces pieces_of(const struct launch *launch, const size_t limit[3]);
/* For hardware that also counts a grid's work-items, in 32 bits. A range with 32-bit ids still fits
 * one grid. */
struct pieces pieces_of_32_bits(const struct launch *launch);
/* False after the last one. */
bool pieces_next(struct pieces *pieces);

/* The shortest length, of 4 bytes or more, at which a longer pattern repeats. */
size_t fill_period(const struct fill *fill);

/* Waits for a fence by polling it, with naps between. */
cl_int fence_wait_napping(struct fence *fence);
