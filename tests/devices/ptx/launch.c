/* Runs a kernel: one group after another, and within a group each warp in turn. */
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "tests/devices/ptx/arithmetic.h"
#include "tests/devices/ptx/warp.h"

enum {
    MAX_GROUP_ITEMS = 1024,
    GARBAGE = 0xcd,
};

static void *allocate_garbage(size_t size)
{
    void *memory = malloc(size_max(size, 1));
    DEMAND(memory);
    return memset(memory, GARBAGE, size);
}

static const struct function *kernel_of(const struct ptx_module *module)
{
    return &ITEMS(struct function, module->functions)[module->kernel];
}

static unsigned items_of(const struct ptx_launch *launch)
{
    return launch->group[0] * launch->group[1] * launch->group[2];
}

static char *gather_parameters(const struct ptx_module *module, void *const *values)
{
    char *parameters = allocate_garbage(module->parameter_bytes);
    struct buffer list = kernel_of(module)->parameters;
    for (size_t i = 0; i < ITEM_COUNT(struct variable, list); i++) {
        const struct variable *parameter = &ITEMS(struct variable, list)[i];
        memcpy(parameters + (parameter->address - KERNEL_PARAMETERS_START), values[i],
               parameter->size);
    }
    return parameters;
}

static void warp_init(struct warp *warp, const struct group *group, unsigned first_thread)
{
    *warp = (struct warp){
        .group = group,
        .first_thread = first_thread,
        .registers = allocate_garbage(group->module->register_count * sizeof *warp->registers),
        .local = allocate_garbage(LANES * group->module->local_bytes),
    };
}

static void warp_finish(struct warp *warp)
{
    buffer_finish(&warp->paths);
    free(warp->registers);
    free(warp->local);
}

static void warp_start(struct warp *warp)
{
    const struct function *kernel = kernel_of(warp->group->module);
    warp->live = low_bits(UINT32_MAX, items_of(warp->group->launch) - warp->first_thread);
    warp->state = WARP_RUNNING;
    APPEND(struct path, warp->paths,
           {kernel, 0, ITEM_COUNT(struct instruction, kernel->code), warp->live, NULL, false});
}

static void run_group(const struct group *group, struct warp *warps, unsigned warp_count)
{
    memset(group->shared, GARBAGE, group->module->shared_bytes);
    memset(group->dynamic_shared, GARBAGE, group->launch->dynamic_shared_bytes);
    for (unsigned i = 0; i < warp_count; i++)
        warp_start(&warps[i]);

    for (unsigned ended = 0; ended < warp_count;) {
        unsigned waiting = ended = 0;
        for (unsigned i = 0; i < warp_count; i++) {
            warp_run(&warps[i]);
            waiting += warps[i].state == WARP_AT_BARRIER;
            ended += warps[i].state == WARP_ENDED;
        }
        for (unsigned i = 0; waiting + ended == warp_count && i < warp_count; i++)
            if (warps[i].state == WARP_AT_BARRIER)
                warps[i].state = WARP_RUNNING;
    }
}

static bool takes_group(const struct ptx_module *module, const struct ptx_launch *launch)
{
    if (module->required_group[0] &&
        memcmp(module->required_group, launch->group, sizeof launch->group) != 0)
        return false;
    unsigned items = items_of(launch);
    return items && items <= MAX_GROUP_ITEMS &&
           (!module->max_group_items || items <= module->max_group_items);
}

bool ptx_run(const struct ptx_module *module, const struct ptx_launch *launch)
{
    if (!takes_group(module, launch))
        return false;
    struct group group = {.module = module,
                          .launch = launch,
                          .parameters = gather_parameters(module, launch->parameters),
                          .shared = allocate_garbage(module->shared_bytes),
                          .dynamic_shared = allocate_garbage(launch->dynamic_shared_bytes)};
    struct warp warps[MAX_GROUP_ITEMS / LANES];
    unsigned warp_count = (items_of(launch) + LANES - 1) / LANES;
    for (unsigned i = 0; i < warp_count; i++)
        warp_init(&warps[i], &group, i * LANES);

    fenv_t applications;
    fegetenv(&applications);
    fesetenv(FE_DFL_ENV);
    for (group.id[2] = 0; group.id[2] < launch->groups[2]; group.id[2]++)
        for (group.id[1] = 0; group.id[1] < launch->groups[1]; group.id[1]++)
            for (group.id[0] = 0; group.id[0] < launch->groups[0]; group.id[0]++)
                run_group(&group, warps, warp_count);
    fesetenv(&applications);

    for (unsigned i = 0; i < warp_count; i++)
        warp_finish(&warps[i]);
    free(group.parameters);
    free(group.shared);
    free(group.dynamic_shared);
    return true;
}
