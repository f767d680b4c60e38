/* From SPIR-V to a loaded kernel, and launching it by the convention of devices/target.h. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "devices/gpu/commands.h"
#include "devices/gpu/memory.h"
#include "devices/level_zero/driver.h"

struct ze_function {
    struct function base;
    ze_module_handle_t module;
    uint32_t fixed_local_bytes;

    /* The group size and the arguments are state of the kernel, until a launch copies them. */
    pthread_mutex_t lock;
    ze_kernel_handle_t kernel;
};

static void log_build(ze_module_build_log_handle_t log)
{
    size_t size = 0;
    char *text = ze.ModuleBuildLogGetString(log, &size, NULL) ? NULL : calloc(1, size + 1);
    if (text && !ze.ModuleBuildLogGetString(log, &size, text) && *text)
        log_error("a kernel was refused: %s", text);
    free(text);
}

static ze_result_t create_module(struct ze_device *device, ze_module_format_t format,
                                 struct bytes code, ze_module_handle_t *out)
{
    const char *own = memmem(code.data, code.size, SPIRV_FLAGS_MARK, strlen(SPIRV_FLAGS_MARK));
    char flags[2 * SPIRV_FLAGS_SIZE];
    /* Without the option for large buffers, offsets into a buffer are computed in 32 bits. */
    snprintf(flags, sizeof flags, "%s%.*s",
             ze_has_large_buffers(device) ? "-ze-opt-greater-than-4GB-buffer-required" : "",
             SPIRV_FLAGS_SIZE,
             own && format == ZE_MODULE_FORMAT_IL_SPIRV ? own + strlen(SPIRV_FLAGS_MARK) : "");
    const ze_module_desc_t wanted = {
        .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
        .format = format,
        .inputSize = code.size,
        .pInputModule = code.data,
        .pBuildFlags = flags,
    };
    ze_module_handle_t module = NULL;
    ze_module_build_log_handle_t log = NULL;
    ze_result_t result = ze.ModuleCreate(device->context, device->handle, &wanted, &module, &log);
    *out = result ? NULL : module;
    if (result && log)
        log_build(log);
    if (log)
        ze.ModuleBuildLogDestroy(log);
    return result;
}

cl_int ze_code_finalize(struct device *device, struct bytes code, struct buffer *native)
{
    ze_module_handle_t module;
    size_t size = 0;
    ze_result_t result = create_module(ze_device(device), ZE_MODULE_FORMAT_IL_SPIRV, code, &module);
    if (!result)
        result = ze.ModuleGetNativeBinary(module, &size, NULL);
    uint8_t *binary = result ? NULL : buffer_extend(native, size);
    if (binary)
        result = ze.ModuleGetNativeBinary(module, &size, binary);
    if (module)
        ze.ModuleDestroy(module);
    return native->failed ? CL_OUT_OF_HOST_MEMORY : ze_check(result, "compile a kernel");
}

static ze_result_t load(struct ze_function *function, struct bytes code)
{
    static const ze_kernel_desc_t wanted = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                            .pKernelName = TARGET_ENTRY};
    struct device *device = function->base.device;
    ze_kernel_properties_t kernel = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    ze_result_t result =
        create_module(ze_device(device), ZE_MODULE_FORMAT_NATIVE, code, &function->module);
    if (!result)
        result = ze.KernelCreate(function->module, &wanted, &function->kernel);
    if (!result)
        result = ze.KernelGetProperties(function->kernel, &kernel);
    /* A group has a limited number of hardware threads, and the compiler has chosen their width. */
    size_t items = (size_t)kernel.maxSubgroupSize * kernel.maxNumSubgroups;
    function->base.max_group_items =
        size_min(items ? items : SIZE_MAX, device->target.max_group_items);
    function->fixed_local_bytes = kernel.localMemSize;
    return result;
}

cl_int ze_function_load(struct device *device, struct bytes code, struct function **out)
{
    struct ze_function *function = malloc(sizeof *function);
    if (!function)
        return CL_OUT_OF_HOST_MEMORY;
    *function = (struct ze_function){.base.device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    ze_result_t result = load(function, code);
    if (result)
        ze_function_unload(&function->base);
    else
        *out = &function->base;
    return ze_check(result, "load a kernel");
}

void ze_function_unload(struct function *base)
{
    struct ze_function *function = (struct ze_function *)base;
    if (function->kernel)
        ze_check(ze.KernelDestroy(function->kernel), "destroy a kernel");
    if (function->module)
        ze_check(ze.ModuleDestroy(function->module), "unload a kernel");
    free(function);
}

/* Sets every argument except the launch block, whose index is left in `index`. */
static ze_result_t set_arguments(const struct ze_function *function, const struct launch *launch,
                                 uint32_t *index)
{
    void *parameters[launch->arg_count + 1];
    uint64_t words[launch->arg_count + 1];
    size_t local_bytes = gpu_bind_arguments(launch, parameters, words);
    size_t local_start = size_align(function->fixed_local_bytes, DYNAMIC_LOCAL_ALIGNMENT);
    if (local_bytes && local_start + local_bytes > function->base.device->info.local_memory)
        return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;

    /* The driver makes resident only the memory that it knows the kernel uses. Pixels are reached
     * through a descriptor, which hides them from it. */
    ze_kernel_indirect_access_flags_t hidden =
        gpu_bind_images(launch, words) ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE : 0;
    if (launch->is_indirect)
        hidden = ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE | ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                 ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
    ze_result_t result =
        hidden ? ze.KernelSetIndirectAccess(function->kernel, hidden) : ZE_RESULT_SUCCESS;
    for (*index = 0; !result && *index < launch->arg_count; ++*index) {
        const struct launch_arg *arg = &launch->args[*index];
        size_t size = arg->kind == ARG_VALUE                               ? arg->size
                      : arg->kind == ARG_LOCAL || arg->kind == ARG_SAMPLER ? sizeof(uint32_t)
                                                                           : sizeof(uint64_t);
        bool is_null = arg->kind == ARG_BUFFER && !words[*index];
        result = ze.KernelSetArgumentValue(function->kernel, *index, size,
                                           is_null ? NULL : parameters[*index]);
    }
    if (!result && local_bytes)
        result = ze.KernelSetArgumentValue(function->kernel, (*index)++, local_bytes, NULL);
    return result;
}

ze_result_t ze_issue_launch(struct ze_command *command, const struct launch *launch, bool *started)
{
    struct ze_function *function = (struct ze_function *)launch->function;
    const size_t *group = launch->range.group;
    struct pieces pieces = pieces_of_32_bits(launch);
    uint32_t block;

    pthread_mutex_lock(&function->lock);
    ze_result_t result = set_arguments(function, launch, &block);
    if (!result)
        result = ze.KernelSetGroupSize(function->kernel, group[0], group[1], group[2]);
    while (!result && pieces_next(&pieces)) {
        const ze_group_count_t groups = {pieces.groups[0], pieces.groups[1], pieces.groups[2]};
        result =
            ze.KernelSetArgumentValue(function->kernel, block, sizeof pieces.block, &pieces.block);
        if (!result)
            result = ze.CommandListAppendLaunchKernel(command->list, function->kernel, &groups,
                                                      ze_next_part(command), 0, NULL);
        *started |= !result;
    }
    pthread_mutex_unlock(&function->lock);
    return result;
}
