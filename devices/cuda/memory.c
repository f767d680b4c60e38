/* Device memory and pinned host memory, and copying and filling them. */
#include <stdlib.h>
#include <string.h>

#include "devices/cuda/driver.h"

struct cuda_mem {
    struct device_mem base;
    bool is_view;
};

static nv_result allocate(struct device_mem *mem, bool pinned)
{
    nv_address address = 0;
    nv_result result;
    if (pinned) {
        result = cuda.host_alloc(&mem->host, mem->size,
                                 NV_MEMHOSTALLOC_PORTABLE | NV_MEMHOSTALLOC_DEVICEMAP);
        if (result == NV_SUCCESS)
            result = cuda.host_address(&address, mem->host, 0);
    } else {
        result = cuda.mem_alloc(&address, mem->size);
    }
    mem->address = address;
    return result;
}

cl_int cuda_mem_create(struct device *device, const struct mem_request *request,
                       struct device_mem **out)
{
    struct cuda_mem *mem = calloc(1, sizeof *mem);
    if (!mem)
        return CL_OUT_OF_HOST_MEMORY;
    mem->base = (struct device_mem){.device = device, .size = request->size};
    cuda_enter(device);
    cl_int err = cuda_leave(allocate(&mem->base, request->host_visible), "allocate memory");
    if (err) {
        cuda_mem_destroy(&mem->base);
        return err;
    }
    *out = &mem->base;
    return CL_SUCCESS;
}

cl_int cuda_mem_view(struct device_mem *parent, size_t origin, const struct mem_request *request,
                     struct device_mem **out)
{
    struct cuda_mem *view = calloc(1, sizeof *view);
    if (!view)
        return CL_OUT_OF_HOST_MEMORY;
    view->base = (struct device_mem){parent->device, parent->address + origin, request->size, NULL};
    view->is_view = true;
    *out = &view->base;
    return CL_SUCCESS;
}

void cuda_mem_destroy(struct device_mem *base)
{
    struct cuda_mem *mem = (struct cuda_mem *)base;
    if (!mem->is_view && (base->host || base->address)) {
        cuda_enter(base->device);
        cuda_leave(base->host ? cuda.host_free(base->host) : cuda.mem_free(base->address),
                   "free memory");
    }
    free(mem);
}

static struct nv_copy_end describe_end(const struct copy_end *end)
{
    struct nv_copy_end described = {.pitch = end->row_pitch,
                                    .height = end->slice_pitch / end->row_pitch};
    if (end->mem) {
        described.type = NV_MEMORYTYPE_DEVICE;
        described.device = end->mem->address + end->offset;
    } else {
        described.type = NV_MEMORYTYPE_HOST;
        described.host = (const char *)end->host + end->offset;
    }
    return described;
}

nv_result cuda_issue_copy(const struct copy *copy, nv_stream stream)
{
    struct nv_memcpy3d whole = {describe_end(&copy->from), describe_end(&copy->to), copy->region[0],
                                copy->region[1], copy->region[2]};
    if (whole.height > 1 || whole.depth > 1)
        return cuda.copy_3d(&whole, stream);
    if (!copy->from.mem)
        return cuda.copy_to_device(whole.to.device, whole.from.host, whole.width, stream);
    if (!copy->to.mem)
        return cuda.copy_to_host((void *)whole.to.host, whole.from.device, whole.width, stream);
    return cuda.copy_on_device(whole.to.device, whole.from.device, whole.width, stream);
}

/* CUDA sets words of up to 4 bytes. A longer pattern is set word by word in a first stretch, which
 * is then doubled by copying. */
static nv_result fill_long_pattern(nv_address start, size_t size, const uint8_t *pattern,
                                   size_t period, nv_stream stream)
{
    size_t done = size_min(size, 256 << 10);
    nv_result result = NV_SUCCESS;
    for (size_t at = 0; !result && at < period; at += sizeof(unsigned)) {
        unsigned word;
        memcpy(&word, pattern + at, sizeof word);
        result = cuda.set_32_2d(start + at, period, word, 1, done / period, stream);
    }
    for (; !result && done < size; done *= 2)
        result = cuda.copy_on_device(start + done, start, size_min(done, size - done), stream);
    return result;
}

nv_result cuda_issue_fill(const struct fill *fill, nv_stream stream)
{
    nv_address start = fill->mem->address + fill->offset;
    size_t period = fill->pattern_size;
    unsigned word;
    while (period > 4 && memcmp(fill->pattern, fill->pattern + period / 2, period / 2) == 0)
        period /= 2;
    memcpy(&word, fill->pattern, sizeof word);
    switch (period) {
    case 1:
        return cuda.set_8(start, (unsigned char)word, fill->size, stream);
    case 2:
        return cuda.set_16(start, (unsigned short)word, fill->size / 2, stream);
    case 4:
        return cuda.set_32(start, word, fill->size / 4, stream);
    default:
        return fill_long_pattern(start, fill->size, fill->pattern, period, stream);
    }
}
