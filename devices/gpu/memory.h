/* The memory of a GPU whose driver only allocates and frees. An image is ordinary memory, as on a
 * CPU, and its descriptor a small buffer of its own. */
#pragma once

#include "devices/device.h"

/* `allocate` sets the memory's device address, and its host address too if that is asked for. */
cl_int gpu_mem_create(struct device *device, const struct mem_request *request,
                      cl_int (*allocate)(struct device_mem *mem, const struct mem_request *request),
                      void (*release)(struct device_mem *mem), struct device_mem **out);
cl_int gpu_mem_view(struct device_mem *parent, size_t origin, const struct mem_request *request,
                    struct device_mem **out);
void gpu_mem_destroy(struct device_mem *mem);

/* Fills in the words of images, after gpu_bind_arguments(). Returns whether there are any. */
bool gpu_bind_images(const struct launch *launch, uint64_t *words);

/* Host and device share one address space. */
static inline char *copy_end_address(const struct copy_end *end)
{
    return (end->mem ? (char *)end->mem->address : end->host) + end->offset;
}

/* Whether the bytes of a copy are contiguous at both ends. */
static inline bool copy_is_linear(const struct copy *copy)
{
    size_t row = copy->region[0], slice = row * copy->region[1];
    return (copy->region[1] == 1 || (copy->from.row_pitch == row && copy->to.row_pitch == row)) &&
           (copy->region[2] == 1 ||
            (copy->from.slice_pitch == slice && copy->to.slice_pitch == slice));
}
