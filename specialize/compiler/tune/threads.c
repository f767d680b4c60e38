/* The order of a GPU's tuning passes. */
#include <string.h>

#include "specialize/compiler/passes/passes.h"
#include "specialize/compiler/tune/tune.h"

enum {
    LARGEST_COARSENED = 40000 /* instructions */
};

static bool run(struct variant *variant, const char *pipeline)
{
    return unit_run_passes(variant->unit, pipeline, variant->machine);
}

static bool retry_with(struct variant *variant, struct tuning lesser)
{
    variant->tuning = lesser;
    variant->retry = true;
    return false;
}

static bool share_out(struct variant *variant)
{
    struct geometry geometry = tuning_geometry(&variant->tuning, variant->key->group);
    struct tuning lesser = variant->tuning;
    if (geometry.merge > 1 && !(variant->traits.flags & TRAIT_MERGES)) {
        lesser.merge = 0;
        return retry_with(variant, lesser);
    }
    unsigned items = product_of(geometry.items);
    if (items > 1) {
        /* Once an item's number is a constant, a sum shows LLVM what neighbours have in common. */
        restore_additions(variant->unit, variant->kernel);
        if (variant->traits.size * items > LARGEST_COARSENED || !coarsen(variant, geometry.items)) {
            memset(lesser.items, 0, sizeof lesser.items);
            return retry_with(variant, lesser);
        }
    }
    if (geometry.merge > 1)
        merge_blocks(variant, geometry.merge);
    return (items == 1 && geometry.merge == 1) ||
           (unit_verify(variant->unit, variant->unit->module) &&
            run(variant, "function(sroa,instsimplify,early-cse<memssa>,instcombine,simplifycfg,"
                         "correlated-propagation,gvn,loop-mssa(licm),instcombine)"));
}

bool tune_threads(struct variant *variant)
{
    if (!run(variant, "function(mergereturn,loop-simplify)"))
        return false;
    shim_remove_unreachable_blocks(variant->kernel);
    measure_traits(variant);
    if (!share_out(variant))
        return false;
    bool narrows = variant->tuning.flags & TUNE_NARROW;
    if (!optimize_remaining_loops(variant, !narrows))
        return false;
    if (narrows)
        narrow_addresses(variant);
    return !narrows || run(variant, "function(early-cse<memssa>,adce,loop-mssa(licm))");
}
