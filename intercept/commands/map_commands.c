#include "intercept/commands/map_commands.h"

#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "intercept/memory/mappings.h"

/* Enqueues what it takes to bring the mapped bytes to the host, or back. */
static cl_int synchronize(const struct enqueue *enqueue, const struct mapping *mapping,
                          const struct copy_end *device, bool to_device)
{
    struct mem_use use = place_use(&mapping->place, mapping->region, to_device);
    struct command command = {.uses = &use, .use_count = 1};
    bool in_place =
        device->mem->host && (char *)device->mem->host + device->offset == mapping->pointer;
    if (to_device && !(mapping->flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION))) {
        use.needs_contents = use.writes = false;
    } else if (!to_device && mapping->flags & CL_MAP_WRITE_INVALIDATE_REGION) {
        /* If the region has gaps, their contents must migrate to this device now. Migrating them at
         * the unmap would overwrite what the host has written. */
        use.needs_contents =
            in_place && place_use(&mapping->place, mapping->region, true).needs_contents;
    } else if (!in_place) {
        struct copy_end host = {NULL, mapping->pointer, 0, device->row_pitch, device->slice_pitch};
        command.work = WORK_COPY;
        command.copy.from = to_device ? host : *device;
        command.copy.to = to_device ? *device : host;
        memcpy(command.copy.region, mapping->region, sizeof mapping->region);
    }
    return enqueue_command(enqueue, &command);
}

cl_int mapping_create(const struct enqueue *enqueue, struct place place, const size_t region[3],
                      cl_map_flags flags, void **pointer)
{
    struct copy_end device;
    contents_give_up(place.mem);
    TRY(place_resolve(&place, enqueue->queue->slot, &device));
    char *view = mappings_view(place.mem->root, device.mem, region[0] * region[1] * region[2]);
    struct mapping *mapping = view ? malloc(sizeof *mapping) : NULL;
    if (!mapping)
        return reject(CL_MAP_FAILURE, "no host memory to map %zu bytes", place.mem->root->size);
    *mapping = (struct mapping){.pointer = view + device.offset,
                                .place = place,
                                .region = {region[0], region[1], region[2]},
                                .flags = flags ? flags : CL_MAP_READ | CL_MAP_WRITE};
    cl_int err = synchronize(enqueue, mapping, &device, false);
    if (err) {
        free(mapping);
        return err;
    }
    *pointer = mapping->pointer;
    mappings_add(place.mem, mapping);
    return CL_SUCCESS;
}

cl_int mapping_end(const struct enqueue *enqueue, cl_mem mem, void *pointer)
{
    struct mapping *mapping = mappings_take(mem, pointer);
    if (!mapping)
        return reject(CL_INVALID_VALUE, "%p is not a mapping of this object", pointer);
    struct copy_end device;
    cl_int err = place_resolve(&mapping->place, enqueue->queue->slot, &device);
    if (!err)
        err = synchronize(enqueue, mapping, &device, true);
    if (err)
        mappings_add(mem, mapping);
    else
        free(mapping);
    return err;
}
