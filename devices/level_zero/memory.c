/* Device memory and pinned host memory, and copying and filling them. */
#include "devices/gpu/memory.h"

#include "devices/level_zero/driver.h"

static cl_int allocate(struct device_mem *mem, const struct mem_request *request)
{
    static const ze_relaxed_allocation_limits_exp_desc_t large = {
        .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
        .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
    };
    const struct ze_device *device = ze_device(mem->device);
    const void *limits = mem->size > device->usual_allocation ? &large : NULL;
    const ze_host_mem_alloc_desc_t of_host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, limits, 0};
    const ze_device_mem_alloc_desc_t of_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, limits,
                                                  0, 0};
    size_t alignment = device->base.info.base_alignment;
    void *address = NULL;
    ze_result_t result;
    if (request->migrates)
        result = ze.MemAllocShared(device->context, &of_device, &of_host, mem->size, alignment,
                                   device->handle, &address);
    else if (request->host_visible)
        result = ze.MemAllocHost(device->context, &of_host, mem->size, alignment, &address);
    else
        result = ze.MemAllocDevice(device->context, &of_device, mem->size, alignment,
                                   device->handle, &address);
    mem->address = result ? 0 : (uintptr_t)address;
    mem->host = request->host_visible ? (void *)mem->address : NULL;
    return ze_check(result, "allocate memory");
}

static void release(struct device_mem *mem)
{
    ze_check(ze.MemFree(ze_device(mem->device)->context, (void *)mem->address), "free memory");
}

cl_int ze_mem_create(struct device *device, const struct mem_request *request,
                     struct device_mem **out)
{
    return gpu_mem_create(device, request, allocate, release, out);
}

/* A driver may check each row of a region with its whole pitch, which for the last row can reach
 * past the buffer. So the last row is copied separately. */
static ze_result_t copy_rows(struct ze_command *command, const struct copy *copy)
{
    const ze_copy_region_t region = {
        .width = copy->region[0], .height = copy->region[1] - 1, .depth = 1};
    const struct copy last = copy_part(copy, 1, region.height);
    ze_result_t result = ze.CommandListAppendMemoryCopyRegion(
        command->list, copy_end_address(&copy->to), &region, copy->to.row_pitch, 0,
        copy_end_address(&copy->from), &region, copy->from.row_pitch, 0, ze_next_part(command), 0,
        NULL);
    return result ? result : ze_issue_copy(command, &last);
}

/* A region is described in 32 bits, and some drivers compute its offsets in as many. */
ze_result_t ze_issue_copy(struct ze_command *command, const struct copy *copy)
{
    const size_t *region = copy->region;
    if (copy_is_linear(copy))
        return ze.CommandListAppendMemoryCopy(
            command->list, copy_end_address(&copy->to), copy_end_address(&copy->from),
            region[0] * region[1] * region[2], ze_next_part(command), 0, NULL);
    if (region[2] == 1 &&
        size_max(copy->to.row_pitch, copy->from.row_pitch) <= UINT32_MAX / region[1])
        return copy_rows(command, copy);

    ze_result_t result = ZE_RESULT_SUCCESS;
    for (size_t dim = region[2] > 1 ? 2 : 1, i = 0; i < region[dim] && !result; i++) {
        const struct copy part = copy_part(copy, dim, i);
        result = ze_issue_copy(command, &part);
    }
    return result;
}

ze_result_t ze_issue_fill(struct ze_command *command, const struct fill *fill)
{
    return ze.CommandListAppendMemoryFill(command->list, (char *)fill->mem->address + fill->offset,
                                          fill->pattern, fill->pattern_size, fill->size,
                                          ze_next_part(command), 0, NULL);
}
