#include "specialize/variants/direction.h"

#include <stdatomic.h>

#include "specialize/variants/facts.h"

/* Order does not matter among threads that are all resident at once. Data that fills less than two
 * thirds of the cache stays there anyway, and is reached sooner by the units that had it before. */
static bool sweeps_the_cache(const struct launch *launch, const struct device_info *device)
{
    const size_t *global = launch->range.global;
    return global[0] * global[1] * global[2] >
               (size_t)launch->compute_units * device->unit_threads &&
           launch_data_bytes(launch) > device->cache_size * 2 / 3;
}

bool direction_choose(const struct launch *launch)
{
    struct device *device = launch->function->device;
    if (device->info.class != DEVICE_GPU || !sweeps_the_cache(launch, &device->info))
        return false;
    bool backwards = launch->function->can_run_backwards &&
                     !atomic_load_explicit(&device->ran_backwards, memory_order_relaxed);
    atomic_store_explicit(&device->ran_backwards, backwards, memory_order_relaxed);
    return backwards;
}
