/* Device memory and pinned host memory, and copying and filling them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devices/cuda/driver.h"
#include "devices/gpu/commands.h"

static nv_result allocate_pinned(struct device_mem *mem)
{
    nv_address address = 0;
    nv_result result = cuda.host_alloc(&mem->host, mem->size,
                                       NV_MEMHOSTALLOC_PORTABLE | NV_MEMHOSTALLOC_DEVICEMAP);
    if (result == NV_SUCCESS)
        result = cuda.host_address(&address, mem->host, 0);
    mem->address = address;
    return result;
}

/* A mirror takes whole pages, which must be this allocation's alone. Where the host already
 * has something at the device's address, pinned memory serves instead. */
static nv_result allocate_shared(struct cuda_mem *mem)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = size_align(mem->base.size, page);
    nv_result result = cuda.mem_alloc(&mem->allocation, size + page);
    if (result != NV_SUCCESS)
        return result;
    mem->base.address = size_align(mem->allocation, page);
    if (!mirror_has_room(mem->base.address, size)) {
        cuda.mem_free(mem->allocation);
        mem->allocation = 0;
        return allocate_pinned(&mem->base);
    }
    mem->mirror = mirror_create(mem->base.address, size);
    return mem->mirror ? NV_SUCCESS : NV_ERROR_OUT_OF_MEMORY;
}

/* Without concurrent access, as under WSL, the host would fault on any managed memory while any
 * kernel runs. */
static bool can_manage_memory(struct device *device)
{
    int concurrent = 0;
    cuda.device_attribute(&concurrent, NV_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
                          cuda_device(device)->handle);
    return concurrent;
}

static nv_result allocate_managed(struct cuda_mem *mem)
{
    nv_result result =
        cuda.mem_alloc_managed(&mem->allocation, mem->base.size, NV_MEM_ATTACH_GLOBAL);
    mem->base.address = mem->allocation;
    mem->base.host = (void *)mem->allocation;
    return result;
}

static nv_result allocate(struct cuda_mem *mem, const struct mem_request *request)
{
    if (request->migrates && can_manage_memory(mem->base.device))
        return allocate_managed(mem);
    if (request->host_visible)
        return allocate_pinned(&mem->base);
    if (request->shared)
        return allocate_shared(mem);
    nv_result result = cuda.mem_alloc(&mem->allocation, mem->base.size);
    mem->base.address = mem->allocation;
    return result;
}

/* A CUDA array has no address, but the check for aliasing needs a range that overlaps no other. The
 * host's copy of the descriptor serves, since host and device share one address space. */
static nv_result add_image(struct cuda_mem *mem, const struct image_layout *layout)
{
    mem->is_image = true;
    nv_result result = cuda_image_init(&mem->image, layout, mem->base.address);
    if (mem->image.array) {
        mem->base.address = (uintptr_t)&mem->image.descriptor;
        mem->base.size = sizeof mem->image.descriptor;
    }
    return result;
}

/* Allocates memory, unless `base` already has an address, as a view does. */
static cl_int create(struct device_mem base, const struct mem_request *request,
                     struct device_mem **out)
{
    struct cuda_mem *mem = malloc(sizeof *mem);
    if (!mem)
        return CL_OUT_OF_HOST_MEMORY;
    *mem = (struct cuda_mem){.base = base, .owns_memory = !base.address && !request->image};
    cl_int err = CL_SUCCESS;
    if (mem->owns_memory || request->image) {
        cuda_enter(base.device);
        err = cuda_leave(request->image ? add_image(mem, request->image) : allocate(mem, request),
                         "allocate memory");
    }
    if (err) {
        cuda_mem_destroy(&mem->base);
        return err;
    }
    *out = &mem->base;
    return CL_SUCCESS;
}

cl_int cuda_mem_create(struct device *device, const struct mem_request *request,
                       struct device_mem **out)
{
    void *pinned = request->shared ? request->host : NULL;
    return create((struct device_mem){device, (uintptr_t)pinned, request->size, pinned}, request,
                  out);
}

cl_int cuda_mem_view(struct device_mem *parent, size_t origin, const struct mem_request *request,
                     struct device_mem **out)
{
    return create(
        (struct device_mem){parent->device, parent->address + origin, request->size, NULL}, request,
        out);
}

void cuda_mem_destroy(struct device_mem *base)
{
    struct cuda_mem *mem = (struct cuda_mem *)base;
    if (mem->is_image) {
        cuda_enter(base->device);
        cuda_leave(cuda_image_finish(&mem->image), "free an image");
    } else if (mem->owns_memory && (base->host || mem->allocation)) {
        mirror_destroy(mem->mirror);
        cuda_enter(base->device);
        cuda_leave(mem->allocation ? cuda.mem_free(mem->allocation) : cuda.host_free(base->host),
                   "free memory");
    }
    free(mem);
}

/* Returns the image at one end of a copy, or NULL if that end is ordinary memory. */
static const struct cuda_image *image_at(const struct copy_end *end)
{
    const struct cuda_mem *mem = (const struct cuda_mem *)end->mem;
    return mem && mem->is_image ? &mem->image : NULL;
}

static struct nv_copy_end describe_end(const struct copy_end *end)
{
    if (image_at(end))
        return cuda_image_place(image_at(end), end->offset);
    struct nv_copy_end described = {.pitch = end->row_pitch,
                                    .height = end->slice_pitch / end->row_pitch};
    if (end->mem) {
        described.type = NV_MEMORYTYPE_DEVICE;
        described.device = end->mem->address + end->offset;
    } else {
        described.type = NV_MEMORYTYPE_HOST;
        described.host = mirror_reach((const char *)end->host + end->offset);
    }
    return described;
}

static nv_result copy_box(const struct copy *copy, nv_stream stream)
{
    struct nv_memcpy3d whole = {describe_end(&copy->from), describe_end(&copy->to), copy->region[0],
                                copy->region[1], copy->region[2]};
    if (whole.height > 1 || whole.depth > 1 || whole.from.array || whole.to.array)
        return cuda.copy_3d(&whole, stream);
    if (!copy->from.mem)
        return cuda.copy_to_device(whole.to.device, whole.from.host, whole.width, stream);
    if (!copy->to.mem)
        return cuda.copy_to_host((void *)whole.to.host, whole.from.device, whole.width, stream);
    return cuda.copy_on_device(whole.to.device, whole.from.device, whole.width, stream);
}

static bool holds_1d_layers(const struct copy_end *end)
{
    return image_at(end) && image_at(end)->layout.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

/* CU_DEVICE_ATTRIBUTE_MAX_PITCH is INT32_MAX on every card. */
static bool has_long_rows(const struct copy *copy)
{
    return copy->from.row_pitch > INT32_MAX || copy->to.row_pitch > INT32_MAX;
}

static nv_result copy_each_row(const struct copy *copy, void *stream)
{
    nv_result result = NV_SUCCESS;
    for (size_t z = 0; !result && z < copy->region[2]; z++) {
        struct copy slice = copy_part(copy, 2, z);
        for (size_t y = 0; !result && y < copy->region[1]; y++) {
            struct copy row = copy_part(&slice, 1, y);
            row = copy_linear(row.from, row.to, row.region[0]);
            result = copy_box(&row, stream);
        }
    }
    return result;
}

/* CUDA cannot copy between the layers of a 1-D array and the rows of other memory, and needs a
 * slice pitch that is a whole number of rows. Such copies are split into rows or slices. */
nv_result cuda_issue_copy(const struct copy *copy, void *stream)
{
    if (has_long_rows(copy))
        return copy_each_row(copy, stream);
    bool by_rows =
        copy->region[1] > 1 && (holds_1d_layers(&copy->from) || holds_1d_layers(&copy->to));
    if (!by_rows && !copy_has_odd_slices(copy))
        return copy_box(copy, stream);
    unsigned dim = by_rows ? 1 : 2;
    nv_result result = NV_SUCCESS;
    for (size_t i = 0; !result && i < copy->region[dim]; i++) {
        struct copy part = copy_part(copy, dim, i);
        result = copy_box(&part, stream);
    }
    return result;
}

/* CUDA fills with patterns of up to 4 bytes. A longer pattern is written word by word into the
 * first 64 KiB, and that part is then doubled by copying. */
static nv_result fill_long_pattern(nv_address start, size_t size, const uint8_t *pattern,
                                   size_t period, nv_stream stream)
{
    size_t done = size_min(size, 64 << 10);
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

nv_result cuda_issue_fill(const struct fill *fill, void *stream)
{
    nv_address start = fill->mem->address + fill->offset;
    size_t period = fill_period(fill);
    unsigned word;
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
