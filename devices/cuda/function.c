/* From PTX to a loaded kernel, and launching it by the convention of devices/target.h. */
#include <stdlib.h>

#include "base/log.h"
#include "devices/cuda/driver.h"

struct cuda_function {
    struct function base;
    nv_module module;
    nv_function kernel;
};

/* Room for the gaps that align `local` arguments, when they add up to all of local memory. */
enum {
    LOCAL_PADDING = 4096
};

cl_int cuda_code_finalize(struct device *device, struct bytes code, struct buffer *native)
{
    char errors[2048] = "";
    nv_enum names[] = {NV_JIT_ERROR_LOG_BUFFER, NV_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {errors, (void *)(sizeof errors - 1)};
    nv_link link = NULL;
    void *cubin = NULL;
    size_t size = 0;

    cuda_enter(device);
    nv_result result = cuda.link_create(COUNT_OF(names), names, values, &link);
    if (!result) /* the text ends with a NUL, as all contents of records do */
        result = cuda.link_add(link, NV_JIT_INPUT_PTX, (void *)code.data, code.size + 1,
                               "kernel.ptx", 0, NULL, NULL);
    if (!result)
        result = cuda.link_complete(link, &cubin, &size);
    if (!result)
        buffer_append(native, cubin, size);
    else
        log_error("PTX was refused: %s", errors);
    if (link)
        cuda.link_destroy(link);
    cl_int err = cuda_leave(result, "assemble a kernel");
    return native->failed ? CL_OUT_OF_HOST_MEMORY : err;
}

static nv_result load(struct cuda_function *function, struct bytes code)
{
    int items = 0, fixed_local = 0;
    nv_result result = cuda.module_load(&function->module, code.data);
    if (!result)
        result = cuda.module_function(&function->kernel, function->module, TARGET_ENTRY);
    if (!result)
        result = cuda.function_attribute(&items, NV_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                         function->kernel);
    if (!result)
        result = cuda.function_attribute(&fixed_local, NV_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                         function->kernel);
    if (!result) /* cards before Volta refuse this, and keep the usual limit */
        cuda.function_set_attribute(
            function->kernel, NV_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            (int)function->base.device->info.local_memory + LOCAL_PADDING - fixed_local);
    function->base.max_group_items = (size_t)items;
    return result;
}

cl_int cuda_function_load(struct device *device, struct bytes code, struct function **out)
{
    struct cuda_function *function = calloc(1, sizeof *function);
    if (!function)
        return CL_OUT_OF_HOST_MEMORY;
    function->base.device = device;
    cuda_enter(device);
    cl_int err = cuda_leave(load(function, code), "load a kernel");
    if (err) {
        cuda_function_unload(&function->base);
        return err;
    }
    *out = &function->base;
    return CL_SUCCESS;
}

void cuda_function_unload(struct function *base)
{
    struct cuda_function *function = (struct cuda_function *)base;
    if (function->module) {
        cuda_enter(base->device);
        cuda_leave(cuda.module_unload(function->module), "unload a kernel");
    }
    free(function);
}

/* Points each parameter at its value, kept in `words` unless the argument has it already. Adds
 * the size of the dynamic local memory to `local_end`. */
static nv_result bind_arguments(const struct launch *launch, void **parameters, uint64_t *words,
                                size_t *local_end)
{
    nv_result result = NV_SUCCESS;
    for (size_t i = 0; !result && i < launch->arg_count; i++) {
        const struct launch_arg *arg = &launch->args[i];
        parameters[i] = &words[i];
        if (arg->kind == ARG_VALUE) {
            parameters[i] = (void *)arg->value;
        } else if (arg->kind == ARG_LOCAL) {
            words[i] = local_argument_offset(*local_end, arg->alignment);
            *local_end = words[i] + arg->size;
        } else if (arg->kind == ARG_SAMPLER) {
            words[i] = arg->sampler;
        } else if (arg->kind == ARG_IMAGE) {
            result = cuda_image_argument(&((struct cuda_mem *)arg->mem)->image, &words[i]);
        } else {
            words[i] = arg->mem ? arg->mem->address : 0;
        }
    }
    return result;
}

nv_result cuda_issue_launch(const struct launch *launch, nv_stream stream)
{
    const struct cuda_function *function = (const struct cuda_function *)launch->function;
    const struct range *range = &launch->range;
    const size_t *limit = function->base.device->info.max_grid;
    struct launch_block block = {.dims = range->dims};
    for (unsigned d = 0; d < 3; d++) {
        block.offset[d] = range->offset[d];
        block.groups[d] = (uint32_t)(range->global[d] / range->group[d]);
    }
    void *parameters[launch->arg_count + 1];
    uint64_t words[launch->arg_count + 1];
    size_t local_bytes = 0;
    nv_result result = bind_arguments(launch, parameters, words, &local_bytes);
    parameters[launch->arg_count] = &block;

    for (size_t z = 0; !result && z < block.groups[2]; z += limit[2])
        for (size_t y = 0; !result && y < block.groups[1]; y += limit[1])
            for (size_t x = 0; !result && x < block.groups[0]; x += limit[0]) {
                block.first_group[0] = x;
                block.first_group[1] = y;
                block.first_group[2] = z;
                result = cuda.launch(function->kernel, size_min(block.groups[0] - x, limit[0]),
                                     size_min(block.groups[1] - y, limit[1]),
                                     size_min(block.groups[2] - z, limit[2]), range->group[0],
                                     range->group[1], range->group[2], local_bytes, stream,
                                     parameters, NULL);
            }
    return result;
}
