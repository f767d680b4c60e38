#include "intercept/queue/batch.h"

#include "base/checked.h"

static bool has_memory(const struct launch_arg *arg)
{
    return (arg->kind == ARG_BUFFER || arg->kind == ARG_IMAGE) && arg->mem;
}

static bool conflicts_with(const struct batch_launch *one, const struct device_mem *mem,
                           bool is_written)
{
    for (size_t i = 0; i < one->launch.arg_count; i++) {
        const struct launch_arg *arg = &one->launch.args[i];
        if ((is_written || one->uses[i].is_written) && has_memory(arg) &&
            ranges_overlap(mem->address, mem->size, arg->mem->address, arg->mem->size))
            return true;
    }
    return false;
}

static bool must_follow(const struct batch_launch *later, const struct batch_launch *earlier)
{
    if (!later->may_overlap || !earlier->may_overlap)
        return true;
    for (size_t i = 0; i < later->launch.arg_count; i++)
        if (has_memory(&later->launch.args[i]) &&
            conflicts_with(earlier, later->launch.args[i].mem, later->uses[i].is_written))
            return true;
    return false;
}

/* Going backwards, a launch need not be compared with those that it already follows indirectly. */
bool batch_order(const struct batch *batch, uint64_t after[MAX_GRAPH_LAUNCHES])
{
    uint64_t ancestors[MAX_GRAPH_LAUNCHES];
    bool has_branches = false;
    for (size_t i = 0; i < batch->count; i++) {
        after[i] = ancestors[i] = 0;
        for (uint64_t open = launch_bit(i) - 1; open; open &= ~ancestors[i]) {
            unsigned j = 63 - (unsigned)__builtin_clzll(open);
            open &= ~launch_bit(j);
            if (must_follow(batch->launches[i], batch->launches[j])) {
                after[i] |= launch_bit(j);
                ancestors[i] |= launch_bit(j) | ancestors[j];
            } else {
                has_branches = true;
            }
        }
    }
    return has_branches;
}
