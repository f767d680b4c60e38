#include "tests/devices/card/engine.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "devices/cpu/icd_library.h"

static struct {
    const cl_icd_dispatch *api;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} engine;

bool engine_is_demanded(void)
{
    return getenv("MOCK_ENGINE") != NULL;
}

bool engine_takes_spirv(void)
{
    const char *name = getenv("MOCK_ENGINE");
    return name && strcmp(name, "pocl") != 0;
}

static cl_platform_id open_pocl(void)
{
    /* Tests share the cache, since many run the same kernels. */
    folder_create(CARD_CACHE);
    setenv("POCL_CACHE_DIR", CARD_CACHE, true);
    setenv("POCL_KERNEL_CACHE", "1", true);
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", true);
    setenv("POCL_WORK_GROUP_METHOD", "loops", true);
    setenv("POCL_DEVICES", "basic", true);
    setenv("POCL_SIGFPE_HANDLER", "0", true);
    return icd_library_open("libpocl.so.2", "PoCL");
}

static bool open_engine(void)
{
    if (engine.queue)
        return true;
    /* By default, each row of a group starts a new sub-group on Intel's CPU runtime. */
    setenv("CL_CONFIG_CPU_SUB_GROUP_CONSTRUCTION", "-1", true);
    cl_platform_id platform =
        engine_takes_spirv() ? icd_library_open(getenv("MOCK_ENGINE"), "Intel") : open_pocl();
    const cl_icd_dispatch *api = engine.api = platform ? icd_api(platform) : NULL;
    if (api && !api->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &engine.device, NULL))
        engine.context = api->clCreateContext(NULL, 1, &engine.device, NULL, NULL, NULL);
    if (api && engine.context)
        engine.queue = api->clCreateCommandQueue(engine.context, engine.device, 0, NULL);
    return api && engine.queue;
}

bool engine_load(struct engine_kernel *loaded, struct card_program *program, struct bytes code)
{
    if (!open_engine())
        return unit_fail(&program->unit, "the engine cannot be opened");
    const cl_icd_dispatch *api = engine.api;
    const unsigned char *data = code.data;
    cl_int err;
    loaded->program = engine_takes_spirv()
                          ? api->clCreateProgramWithIL(engine.context, data, code.size, &err)
                          : api->clCreateProgramWithBinary(engine.context, 1, &engine.device,
                                                           &code.size, &data, NULL, &err);
    /* The engine sets the processor's mode for each launch, by the program's options. */
    const char *options = program->kernel.flushes_subnormals ? "-cl-denorms-are-zero" : "";
    if (!err)
        err = api->clBuildProgram(loaded->program, 1, &engine.device, options, NULL, NULL);
    if (!err)
        loaded->kernel = api->clCreateKernel(loaded->program, program->kernel.name, &err);
    char log[2048] = "";
    if (err && loaded->program)
        api->clGetProgramBuildInfo(loaded->program, engine.device, CL_PROGRAM_BUILD_LOG, sizeof log,
                                   log, NULL);
    return !err || unit_fail(&program->unit, "the engine gave error %d: %s", err, log);
}

/* Intel's runtime takes any address as shared virtual memory. PoCL uses a buffer's host memory in
 * place, and checks no bounds. */
static cl_int set_argument(cl_kernel kernel, unsigned index, const struct card_arg *arg,
                           const uint8_t *value, cl_mem *buffer)
{
    const cl_icd_dispatch *api = engine.api;
    uint64_t word = 0;
    if (arg->kind == CARD_ARG_VALUE)
        return api->clSetKernelArg(kernel, index, arg->size, value);
    memcpy(&word, value, sizeof word);
    if (arg->kind == CARD_ARG_LOCAL)
        return api->clSetKernelArg(kernel, index, word, NULL);
    if (engine_takes_spirv())
        return api->clSetKernelArgSVMPointer(kernel, index, (void *)word);
    cl_int err = CL_SUCCESS;
    if (word)
        *buffer = api->clCreateBuffer(engine.context, CL_MEM_USE_HOST_PTR, 1, (void *)word, &err);
    return err ? err : api->clSetKernelArg(kernel, index, sizeof *buffer, buffer);
}

bool engine_launch(const struct engine_kernel *loaded, struct card_program *program,
                   const struct card_request *request, const uint8_t *args)
{
    const cl_icd_dispatch *api = engine.api;
    const struct card_kernel *described = &program->kernel;
    cl_mem *buffers = allocate(described->arg_count, sizeof *buffers);
    cl_int err = CL_SUCCESS;
    for (unsigned i = 0; !err && i < described->arg_count; i++)
        err = set_argument(loaded->kernel, i, &described->args[i], args + described->args[i].offset,
                           &buffers[i]);
    size_t global[3], group[3];
    for (unsigned d = 0; d < 3; d++) {
        group[d] = request->group[d];
        global[d] = group[d] * request->groups[d];
    }
    if (!err)
        err = api->clEnqueueNDRangeKernel(engine.queue, loaded->kernel, 3, NULL, global, group, 0,
                                          NULL, NULL);
    if (!err)
        err = api->clFinish(engine.queue);
    for (unsigned i = 0; i < described->arg_count; i++)
        if (buffers[i])
            api->clReleaseMemObject(buffers[i]);
    free(buffers);
    return !err || unit_fail(&program->unit, "the engine gave error %d for a launch", err);
}

void engine_finish(struct engine_kernel *loaded)
{
    if (loaded->kernel)
        engine.api->clReleaseKernel(loaded->kernel);
    if (loaded->program)
        engine.api->clReleaseProgram(loaded->program);
}
