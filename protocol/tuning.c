#include "protocol/tuning.h"

#include <string.h>

#include "base/checked.h"

struct geometry tuning_geometry(const struct tuning *tuning, const uint32_t group[3])
{
    struct geometry geometry = {.merge = size_max(tuning->merge, 1)};
    for (unsigned d = 0; d < 3; d++) {
        geometry.block[d] = size_max(tuning->block[0] ? tuning->block[d] : group[d], 1);
        geometry.items[d] = size_max(tuning->items[d], 1);
        geometry.threads[d] = geometry.block[d] / geometry.items[d];
    }
    return geometry;
}

bool tuning_regroups(const struct tuning *tuning)
{
    return tuning->block[0] || tuning->items[0] || tuning->merge || tuning->flags & TUNE_ACROSS;
}

bool tuning_equal(const struct tuning *a, const struct tuning *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

bool tuning_is_empty(const struct tuning *tuning)
{
    return tuning_equal(tuning, &(struct tuning){0});
}
