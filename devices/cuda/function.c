/* From PTX to a loaded kernel, and launching it by the convention of devices/target.h. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "devices/cuda/descriptors.h"
#include "devices/cuda/driver.h"
#include "devices/cuda/entry.h"
#include "devices/cuda/local_memory.h"
#include "devices/gpu/commands.h"

struct cuda_function {
    struct function base;
    nv_module module;
    nv_function kernel;
    size_t moved_local; /* bytes of dynamic local memory that hold its variables */
    bool takes_descriptor_addresses;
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

/* The driver loads its assembler on first use. A time stamp in the PTX keeps the driver's own cache
 * from answering in its place. */
void cuda_code_warm_up(struct device *device)
{
    struct buffer code = {0}, native = {0};
    buffer_printf(&code,
                  "// %llu\n.version 6.0\n.target sm_35\n.address_size 64\n"
                  ".visible .entry warm_up() { ret; }\n",
                  (unsigned long long)clock_now());
    if (!code.failed)
        cuda_code_finalize(device, bytes_of_string(buffer_text(&code)), &native);
    buffer_finish(&code);
    buffer_finish(&native);
}

/* Drivers before CUDA 12.4 cannot list a module's functions, so the name is taken from the code. A
 * string of the program's own may look like one. */
static nv_result find_entry(struct cuda_function *function, struct bytes code)
{
    static const char prefix[] = CUDA_ENTRY_PREFIX;
    const char *at = (const char *)code.data, *end = at + code.size;
    nv_result result = NV_ERROR_NOT_FOUND;
    for (; result == NV_ERROR_NOT_FOUND && (at = memmem(at, end - at, prefix, strlen(prefix)));
         at++) {
        char name[CUDA_ENTRY_SIZE], *kernel;
        snprintf(name, sizeof name, "%.*s", (int)size_min(end - at, sizeof name), at);
        size_t length = strtoul(name + strlen(prefix), &kernel, 10);
        if (length > CUDA_ENTRY_KERNEL_MAX || length + strlen(CUDA_ENTRY_SUFFIX) > strlen(kernel))
            continue;
        kernel[length + strlen(CUDA_ENTRY_SUFFIX)] = '\0';
        result = cuda.module_function(&function->kernel, function->module, name);
    }
    return result;
}

static nv_result load(struct cuda_function *function, struct bytes code)
{
    int items = 0, fixed_local = 0, registers = 0;
    nv_result result = cuda.module_load(&function->module, code.data);
    if (!result)
        result = find_entry(function, code);
    if (!result)
        result = cuda.function_attribute(&items, NV_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                         function->kernel);
    if (!result)
        result = cuda.function_attribute(&fixed_local, NV_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                         function->kernel);
    if (!result)
        result = cuda.function_attribute(&registers, NV_FUNC_ATTRIBUTE_NUM_REGS, function->kernel);
    if (!result) /* cards before Volta refuse this, and keep the usual limit */
        cuda.function_set_attribute(
            function->kernel, NV_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            (int)function->base.device->info.local_memory + LOCAL_PADDING - fixed_local);
    size_t units = 0;
    if (!result &&
        !cuda.module_global(&(nv_address){0}, &units, function->module, MOVED_LOCAL_SYMBOL))
        function->moved_local = units * MOVED_LOCAL_UNIT;
    function->takes_descriptor_addresses =
        !result && !cuda.module_global(&(nv_address){0}, &units, function->module,
                                       DESCRIPTOR_ADDRESSES_SYMBOL);
    function->base.max_group_items = (size_t)items;
    function->base.registers = (unsigned)registers;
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
        cuda_forget_graphs(base);
        cuda_leave(cuda.module_unload(function->module), "unload a kernel");
    }
    free(function);
}

size_t cuda_parameter_size(const struct launch *launch, size_t index)
{
    const struct cuda_function *function = (const struct cuda_function *)launch->function;
    if (index == launch->arg_count)
        return sizeof(struct launch_block);
    if (launch->args[index].kind == ARG_IMAGE && !function->takes_descriptor_addresses)
        return sizeof(struct image_descriptor);
    return launch->args[index].kind == ARG_VALUE ? launch->args[index].size : sizeof(uint64_t);
}

nv_result cuda_bind_launch(const struct launch *launch, nv_stream stream, uint64_t *words,
                           struct pieces *pieces, nv_kernel_call *call)
{
    const struct cuda_function *function = (const struct cuda_function *)launch->function;
    void **parameters = call->parameters;
    *pieces = pieces_of(launch, function->base.device->info.max_grid);
    call->kernel = function->kernel;
    for (unsigned d = 0; d < 3; d++)
        call->group[d] = (unsigned)launch->range.group[d];
    call->local_bytes = (unsigned)size_min(
        function->moved_local + gpu_bind_arguments(launch, parameters, words), UINT32_MAX);
    parameters[launch->arg_count] = &pieces->block;
    words[launch->arg_count + 1] = 0;
    parameters[launch->arg_count + 1] = &words[launch->arg_count + 1];

    nv_result result = NV_SUCCESS;
    for (size_t i = 0; !result && i < launch->arg_count; i++) {
        if (launch->args[i].kind != ARG_IMAGE)
            continue;
        struct cuda_image *image = &((struct cuda_mem *)launch->args[i].mem)->image;
        result = cuda_image_prepare(image);
        if (!function->takes_descriptor_addresses)
            parameters[i] = &image->descriptor;
        else if (!result)
            result = cuda_image_upload(image, stream, &words[i]);
    }
    return result;
}

nv_result cuda_issue_launch(const struct launch *launch, void *stream, bool *started)
{
    void *parameters[launch->arg_count + 2];
    uint64_t words[launch->arg_count + 2];
    struct pieces pieces;
    nv_kernel_call call = {.parameters = parameters};
    nv_result result = cuda_bind_launch(launch, stream, words, &pieces, &call);
    for (; !result && pieces_next(&pieces); *started |= !result)
        result = cuda.launch(call.kernel, pieces.groups[0], pieces.groups[1], pieces.groups[2],
                             call.group[0], call.group[1], call.group[2], call.local_bytes, stream,
                             parameters, NULL);
    return result;
}
