#include "devices/gpu/memory.h"

#include <stdlib.h>

#include "base/status.h"
#include "devices/copy.h"
#include "devices/image.h"

struct gpu_mem {
    struct device_mem base;
    void (*release)(struct device_mem *mem); /* NULL for a view */
    struct device_mem *descriptor;           /* NULL for a buffer */
};

static cl_int add_descriptor(struct gpu_mem *mem, const struct image_layout *layout)
{
    struct device *device = mem->base.device;
    struct image_descriptor descriptor = image_describe(layout);
    descriptor.pixels = mem->base.address;
    TRY(device->driver->mem_create(device, &(struct mem_request){.size = sizeof descriptor},
                                   &mem->descriptor));
    const struct copy upload =
        copy_linear((struct copy_end){.host = &descriptor},
                    (struct copy_end){.mem = mem->descriptor}, sizeof descriptor);
    return copy_now(device, &upload);
}

static cl_int complete(struct gpu_mem *mem, cl_int err, const struct mem_request *request,
                       struct device_mem **out)
{
    if (!err && request->image)
        err = add_descriptor(mem, request->image);
    if (err)
        gpu_mem_destroy(&mem->base);
    else
        *out = &mem->base;
    return err;
}

cl_int gpu_mem_create(struct device *device, const struct mem_request *request,
                      cl_int (*allocate)(struct device_mem *mem, const struct mem_request *request),
                      void (*release)(struct device_mem *mem), struct device_mem **out)
{
    struct gpu_mem *mem = malloc(sizeof *mem);
    if (!mem)
        return CL_OUT_OF_HOST_MEMORY;
    *mem = (struct gpu_mem){{.device = device, .size = request->size}, release, NULL};
    return complete(mem, allocate(&mem->base, request), request, out);
}

cl_int gpu_mem_view(struct device_mem *parent, size_t origin, const struct mem_request *request,
                    struct device_mem **out)
{
    struct gpu_mem *view = calloc(1, sizeof *view);
    if (!view)
        return CL_OUT_OF_HOST_MEMORY;
    view->base = (struct device_mem){
        .device = parent->device, .address = parent->address + origin, .size = request->size};
    return complete(view, CL_SUCCESS, request, out);
}

void gpu_mem_destroy(struct device_mem *base)
{
    struct gpu_mem *mem = (struct gpu_mem *)base;
    if (mem->descriptor)
        gpu_mem_destroy(mem->descriptor);
    if (mem->release && (base->address || base->host))
        mem->release(base);
    free(mem);
}

bool gpu_bind_images(const struct launch *launch, uint64_t *words)
{
    bool any = false;
    for (size_t i = 0; i < launch->arg_count; i++) {
        if (launch->args[i].kind == ARG_IMAGE) {
            words[i] = ((const struct gpu_mem *)launch->args[i].mem)->descriptor->address;
            any = true;
        }
    }
    return any;
}
