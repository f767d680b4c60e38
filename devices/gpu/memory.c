#include "devices/gpu/memory.h"

#include <stdlib.h>

struct gpu_mem {
    struct device_mem base;
    void (*release)(struct device_mem *mem); /* NULL for a view */
};

cl_int gpu_mem_create(struct device *device, const struct mem_request *request,
                      cl_int (*allocate)(struct device_mem *mem, bool pinned),
                      void (*release)(struct device_mem *mem), struct device_mem **out)
{
    struct gpu_mem *mem = malloc(sizeof *mem);
    if (!mem)
        return CL_OUT_OF_HOST_MEMORY;
    *mem = (struct gpu_mem){{.device = device, .size = request->size}, release};
    cl_int err = allocate(&mem->base, request->host_visible);
    if (err) {
        gpu_mem_destroy(&mem->base);
        return err;
    }
    *out = &mem->base;
    return CL_SUCCESS;
}

cl_int gpu_mem_view(struct device_mem *parent, size_t origin, const struct mem_request *request,
                    struct device_mem **out)
{
    struct gpu_mem *view = calloc(1, sizeof *view);
    if (!view)
        return CL_OUT_OF_HOST_MEMORY;
    view->base = (struct device_mem){
        .device = parent->device, .address = parent->address + origin, .size = request->size};
    *out = &view->base;
    return CL_SUCCESS;
}

void gpu_mem_destroy(struct device_mem *base)
{
    struct gpu_mem *mem = (struct gpu_mem *)base;
    if (mem->release && (base->address || base->host))
        mem->release(base);
    free(mem);
}
