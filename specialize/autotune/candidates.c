#include "specialize/autotune/candidates.h"

#include <math.h>
#include <string.h>

/* Once a candidate is chosen, the promise of the others in its family shrinks by this factor. */
static const float sibling_discount = 0.6f;

struct geometry scene_geometry(const struct scene *scene, const struct tuning *tuning)
{
    const size_t *group = scene->range.group;
    return tuning_geometry(tuning, (uint32_t[]){group[0], group[1], group[2]});
}

double scene_blocks(const struct scene *scene, const struct tuning *tuning, double *occupied)
{
    struct geometry geometry = scene_geometry(scene, tuning);
    double blocks = 1;
    *occupied = 1;
    for (unsigned d = 0; d < 3; d++) {
        double covered = (double)geometry.block[d] * (d == 0 ? geometry.merge : 1);
        double count = ceil((double)scene->range.global[d] / covered);
        blocks *= count;
        *occupied *= (double)scene->range.global[d] / (count * covered);
    }
    return blocks;
}

/* Puts a tuning in the form that the compiler reports, so that duplicates compare equal. False if
 * the device cannot run it. */
static bool normalize(const struct scene *scene, struct tuning *tuning)
{
    struct geometry geometry = scene_geometry(scene, tuning);
    bool differs = false;
    for (unsigned d = 0; d < 3; d++) {
        if (geometry.block[d] % geometry.items[d] ||
            geometry.threads[d] > scene->device->info.max_group[d])
            return false;
        differs |= geometry.block[d] != scene->range.group[d];
    }
    for (unsigned d = 0; d < 3; d++) {
        tuning->block[d] = differs ? geometry.block[d] : 0;
        tuning->items[d] = product_of(geometry.items) > 1 ? geometry.items[d] : 0;
    }
    tuning->merge = geometry.merge > 1 ? geometry.merge : 0;
    if (geometry.items[0] == 1)
        tuning->flags &= ~TUNE_ADJACENT;
    return product_of(geometry.threads) <= scene->device->target.max_group_items;
}

void candidates_add(struct candidates *out, const struct scene *scene, struct tuning tuning,
                    float promise, unsigned family)
{
    if (out->count == MAX_CANDIDATES || !normalize(scene, &tuning) || tuning_is_empty(&tuning) ||
        tuning_equal(&tuning, &scene->leader))
        return;
    for (unsigned i = 0; i < out->count; i++)
        if (tuning_equal(&out->at[i].tuning, &tuning))
            return;
    out->at[out->count++] = (struct candidate){tuning, promise, family};
}

void candidates_find(const struct scene *scene, unsigned round, struct candidates *out)
{
    out->count = 0;
    out->favourite = (struct tuning){0};
    /* A tuning could need more registers, so that not all groups are resident. A kernel whose
     * groups wait for each other would then hang. */
    if (scene->traits.flags & TRAIT_WAITS)
        return;
    bool has_vectors = scene->device->target.vectors.bytes;
    (has_vectors ? candidates_for_vectors : candidates_for_threads)(scene, round, out);

    float worth[MAX_CANDIDATES];
    for (unsigned i = 0; i < out->count; i++)
        worth[i] = out->at[i].promise - 1;
    for (unsigned place = 0; place < out->count; place++) {
        unsigned best = place;
        for (unsigned i = place; i < out->count; i++)
            best = worth[i] > worth[best] ? i : best;
        struct candidate chosen = out->at[best];
        memmove(&out->at[place + 1], &out->at[place], (best - place) * sizeof chosen);
        memmove(&worth[place + 1], &worth[place], (best - place) * sizeof *worth);
        out->at[place] = chosen;
        for (unsigned i = place + 1; i < out->count; i++)
            worth[i] *= out->at[i].family == chosen.family && worth[i] > 0 ? sibling_discount : 1;
    }
    if (round == 0 && out->count && tuning_equal(&out->at[0].tuning, &out->favourite))
        out->count = 1;
}
