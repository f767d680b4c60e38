/* Device memory and pinned host memory, and copying and filling them. */
#include "devices/gpu/memory.h"

#include <string.h>

#include "devices/gpu/commands.h"
#include "devices/hip/driver.h"

/* Pinned memory is non-coherent, so that the device does atomics on it in its own cache. On
 * coherent memory they cross the PCIe bus, which not every mainboard supports, and printf needs an
 * atomic. For the same reason it serves in place of managed memory, which most cards cannot move.
 */
static cl_int allocate(struct device_mem *mem, const struct mem_request *request)
{
    bool pinned = request->host_visible;
    void *address = NULL;
    hip_enter(mem->device);
    amd_result result =
        pinned ? hip.host_alloc(&mem->host, mem->size,
                                AMD_HOST_PORTABLE | AMD_HOST_MAPPED | AMD_HOST_NON_COHERENT)
               : hip.mem_alloc(&address, mem->size);
    if (pinned && !result)
        result = hip.host_address(&address, mem->host, 0);
    mem->address = (uintptr_t)address;
    return hip_leave(result, "allocate memory");
}

static void release(struct device_mem *mem)
{
    hip_enter(mem->device);
    hip_leave(mem->host ? hip.host_free(mem->host) : hip.mem_free((void *)mem->address),
              "free memory");
}

cl_int hip_mem_create(struct device *device, const struct mem_request *request,
                      struct device_mem **out)
{
    return gpu_mem_create(device, request, allocate, release, out);
}

static amd_enum direction_of(const struct copy *copy)
{
    const struct device_mem *from = copy->from.mem, *to = copy->to.mem;
    if ((from && from->host) || (to && to->host))
        return AMD_COPY_BY_ADDRESS;
    return !from ? AMD_COPY_TO_DEVICE : !to ? AMD_COPY_TO_HOST : AMD_COPY_ON_DEVICE;
}

/* HIP's 3-D copy is not used: it needs a slice pitch of whole rows, and its structs differ between
 * versions. Its 2-D copy takes pitches below 2^31. Other copies are split. */
amd_result hip_issue_copy(const struct copy *copy, void *stream)
{
    char *to = copy_end_address(&copy->to), *from = copy_end_address(&copy->from);
    const size_t *region = copy->region;
    if (copy_is_linear(copy))
        return hip.copy(to, from, region[0] * region[1] * region[2], direction_of(copy), stream);
    if (region[2] == 1 && size_max(copy->to.row_pitch, copy->from.row_pitch) < INT32_MAX)
        return hip.copy_2d(to, copy->to.row_pitch, from, copy->from.row_pitch, region[0], region[1],
                           direction_of(copy), stream);

    unsigned dim = region[2] > 1 ? 2 : 1;
    amd_result result = AMD_SUCCESS;
    for (size_t i = 0; !result && i < region[dim]; i++) {
        struct copy part = copy_part(copy, dim, i);
        result = hip_issue_copy(&part, stream);
    }
    return result;
}

/* HIP sets words of up to 4 bytes. A longer pattern is set once, word by word, and then doubled by
 * copying. */
amd_result hip_issue_fill(const struct fill *fill, void *stream)
{
    char *start = (char *)fill->mem->address + fill->offset;
    size_t period = fill_period(fill);
    int words[sizeof fill->pattern / sizeof(int)];
    memcpy(words, fill->pattern, sizeof words);
    if (period == 1)
        return hip.set_8(start, (unsigned char)words[0], fill->size, stream);
    if (period == 2)
        return hip.set_16(start, (unsigned short)words[0], fill->size / 2, stream);
    if (period == 4)
        return hip.set_32(start, words[0], fill->size / 4, stream);

    amd_result result = AMD_SUCCESS;
    for (size_t at = 0; !result && at < size_min(period, fill->size); at += sizeof *words)
        result = hip.set_32(start + at, words[at / sizeof *words], 1, stream);
    for (size_t done = period; !result && done < fill->size; done *= 2)
        result = hip.copy(start + done, start, size_min(done, fill->size - done),
                          AMD_COPY_BY_ADDRESS, stream);
    return result;
}
