/* A mock for libcuda. It does copies, fills and launches at once, and runs kernels on the
 * interpreter in ptx/. It can also be what one card with one driver cannot: several cards, old
 * drivers and other modes. It stores images, but has no textures or surfaces for kernels to reach
 * them by. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/checked.h"
#include "base/clock.h"
#include "tests/devices/cuda.h"
#include "tests/devices/device.h"

const uintptr_t memory_base = UINT64_C(0x400000000000);

static const char context_kind[] = "context", stream_kind[] = "stream", event_kind[] = "event",
                  array_kind[] = "array", link_kind[] = "link", module_kind[] = "module";

enum {
    ERROR_UNSUPPORTED_PTX_VERSION = 222,
    COMPUTE_MODE_EXCLUSIVE_PROCESS = 3,
    SHARED_MEMORY = 48 << 10,
};

struct CUctx_st {
    int device;
};

struct CUevent_st {
    uint64_t time;
};

struct CUarray_st {
    char *pixels;
    size_t pitch, height;
};

struct CUlinkState_st {
    char *text;
};

struct CUmod_st {
    struct ptx_module *code;
    bool can_wait;
    int device;
};

static _Thread_local nv_context current;

void check_context(void)
{
    handle_check(current, context_kind);
}

/* Defines a call that has nothing to do but to check a handle. */
#define CHECKS(symbol, parameters, handle, kind) \
    nv_result symbol parameters                  \
    {                                            \
        BEGIN();                                 \
        handle_check(handle, kind);              \
        return NV_SUCCESS;                       \
    }
#define CREATES(symbol, parameters, kind, size) \
    nv_result symbol parameters                 \
    {                                           \
        BEGIN();                                \
        *out = handle_create(kind, size);       \
        return NV_SUCCESS;                      \
    }
#define DESTROYS(symbol, type, kind)  \
    nv_result symbol(type handle)     \
    {                                 \
        BEGIN();                      \
        handle_destroy(handle, kind); \
        return NV_SUCCESS;            \
    }

/* ---- Devices ---- */

nv_result cuInit(unsigned flags)
{
    return NV_SUCCESS;
}

nv_result cuDriverGetVersion(int *version)
{
    *version = setting_number("MOCK_CUDA", 12040);
    return NV_SUCCESS;
}

nv_result cuGetErrorName(nv_enum error, const char **name)
{
    *name = "an error of the mock";
    return NV_SUCCESS;
}

nv_result cuDeviceGetCount(int *count)
{
    *count = setting_number("MOCK_CARDS", 1);
    return NV_SUCCESS;
}

nv_result cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return NV_SUCCESS;
}

nv_result cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, size, "Mock for an NVIDIA GPU");
    return NV_SUCCESS;
}

nv_result cuDeviceGetUuid(nv_uuid *uuid, int device)
{
    memset(uuid, 0x40 + device, sizeof *uuid);
    return NV_SUCCESS;
}

nv_result cuDeviceTotalMem_v2(size_t *size, int device)
{
    *size = (size_t)CARD_MEMORY_GIB << 30;
    return NV_SUCCESS;
}

nv_result cuDeviceGetAttribute(int *value, nv_enum name, int device)
{
#define ATTRIBUTE(name) [NV_DEVICE_ATTRIBUTE_##name]
#define IMAGE_LIMITS(first) ATTRIBUTE(first) = 16384, 16384, 2048
    const int capability = setting_number("MOCK_SM", 86);
    const int values[128] = {
        ATTRIBUTE(MAX_THREADS_PER_BLOCK) = 1024,
        ATTRIBUTE(MAX_BLOCK_DIM_X) = 1024,
        1024,
        64,
        ATTRIBUTE(MAX_GRID_DIM_X) = INT32_MAX,
        UINT16_MAX,
        UINT16_MAX,
        ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK) = SHARED_MEMORY,
        ATTRIBUTE(TOTAL_CONSTANT_MEMORY) = 64 << 10,
        ATTRIBUTE(WARP_SIZE) = 32,
        ATTRIBUTE(MULTIPROCESSOR_COUNT) = 4,
        ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR) = 1536,
        ATTRIBUTE(L2_CACHE_SIZE) = 64 << 10,
        ATTRIBUTE(COMPUTE_MODE) =
            setting_number("MOCK_EXCLUSIVE", 0) * COMPUTE_MODE_EXCLUSIVE_PROCESS,
        ATTRIBUTE(PCI_DOMAIN_ID) = 1,
        ATTRIBUTE(PCI_BUS_ID) = 0x65 + device,
        ATTRIBUTE(PCI_DEVICE_ID) = 2,
        ATTRIBUTE(UNIFIED_ADDRESSING) = 1,
        ATTRIBUTE(CONCURRENT_MANAGED_ACCESS) = setting_number("MOCK_CONCURRENT", 1),
        ATTRIBUTE(TEXTURE_ALIGNMENT) = 512,
        ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT) = 32,
        IMAGE_LIMITS(MAXIMUM_TEXTURE2D_LAYERED_WIDTH),
        IMAGE_LIMITS(MAXIMUM_SURFACE2D_LAYERED_WIDTH),
        IMAGE_LIMITS(MAXIMUM_TEXTURE3D_WIDTH),
        IMAGE_LIMITS(MAXIMUM_SURFACE3D_WIDTH),
        ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) = capability / 10,
        ATTRIBUTE(COMPUTE_CAPABILITY_MINOR) = capability % 10,
    };
    *value = values[name];
    return NV_SUCCESS;
}

/* ---- Contexts, streams and events ---- */

nv_result cuCtxCreate_v2(nv_context *out, unsigned flags, int device)
{
    LOCK();
    current = *out = handle_create(context_kind, sizeof **out);
    current->device = device;
    return NV_SUCCESS;
}

nv_result cuCtxDestroy_v2(nv_context context)
{
    LOCK();
    handle_destroy(context, context_kind);
    return NV_SUCCESS;
}

nv_result cuCtxPushCurrent_v2(nv_context context)
{
    LOCK();
    DEMAND(!current);
    current = handle_check(context, context_kind);
    return NV_SUCCESS;
}

nv_result cuCtxPopCurrent_v2(nv_context *context)
{
    BEGIN();
    *context = current;
    current = NULL;
    return NV_SUCCESS;
}

nv_result cuThreadExchangeStreamCaptureMode(nv_enum *mode)
{
    return NV_SUCCESS;
}

nv_result cuEventRecord(nv_event event, nv_stream stream)
{
    BEGIN();
    handle_check(event, event_kind);
    event->time = clock_now();
    count("events recorded");
    return NV_SUCCESS;
}

nv_result cuEventQuery(nv_event event)
{
    BEGIN();
    handle_check(event, event_kind);
    bool lags = clock_now() - event->time < setting_number("MOCK_LAG_MS", 0) * UINT64_C(1000000);
    return lags ? NV_ERROR_NOT_READY : NV_SUCCESS;
}

nv_result cuEventElapsedTime(float *ms, nv_event start, nv_event end)
{
    LOCK();
    handle_check(start, event_kind);
    handle_check(end, event_kind);
    *ms = (float)(int64_t)(end->time - start->time) / 1e6f;
    return NV_SUCCESS;
}

/* clang-format off */
CHECKS(cuCtxSynchronize, (void), current, context_kind)
CREATES(cuStreamCreate, (nv_stream *out, unsigned flags), stream_kind, 1)
DESTROYS(cuStreamDestroy_v2, nv_stream, stream_kind)
CHECKS(cuStreamSynchronize, (nv_stream stream), stream, stream_kind)
CHECKS(cuStreamQuery, (nv_stream stream), stream, stream_kind)
CHECKS(cuStreamWaitEvent, (nv_stream stream, nv_event event, unsigned flags), event, event_kind)
CREATES(cuEventCreate, (nv_event *out, unsigned flags), event_kind, sizeof **out)
DESTROYS(cuEventDestroy_v2, nv_event, event_kind)
CHECKS(cuEventSynchronize, (nv_event event), event, event_kind)
/* clang-format on */

/* ---- Memory ---- */

nv_result cuMemAlloc_v2(nv_address *out, size_t size)
{
    BEGIN();
    *out = (uintptr_t)memory_allocate(size, MEMORY_DEVICE, current->device);
    if (*out && setting_number("MOCK_COHERENT", 0))
        DEMAND(mprotect((void *)*out, size, PROT_READ | PROT_WRITE) == 0);
    return *out ? NV_SUCCESS : NV_ERROR_OUT_OF_MEMORY;
}

nv_result cuMemAllocManaged(nv_address *out, size_t size, unsigned flags)
{
    BEGIN();
    DEMAND(flags == NV_MEM_ATTACH_GLOBAL && setting_number("MOCK_CONCURRENT", 1));
    *out = (uintptr_t)memory_allocate(size, MEMORY_MANAGED, current->device);
    return *out ? NV_SUCCESS : NV_ERROR_OUT_OF_MEMORY;
}

nv_result cuMemFree_v2(nv_address address)
{
    BEGIN();
    char *start = (char *)address;
    DEMAND(memory_kind_of(start, 1) != MEMORY_PINNED);
    if (setting_number("MOCK_COHERENT", 0)) { /* the driver's own mapping must still be there */
        ++*memory_reach(start);
        DEMAND(*start == *memory_reach(start));
    }
    memory_free(start);
    return NV_SUCCESS;
}

nv_result cuMemHostAlloc(void **out, size_t size, unsigned flags)
{
    BEGIN();
    DEMAND(flags == (NV_MEMHOSTALLOC_PORTABLE | NV_MEMHOSTALLOC_DEVICEMAP));
    *out = memory_allocate(size, MEMORY_PINNED, current->device);
    return *out ? NV_SUCCESS : NV_ERROR_OUT_OF_MEMORY;
}

nv_result cuMemHostGetDevicePointer_v2(nv_address *out, void *host, unsigned flags)
{
    *out = (uintptr_t)host;
    return NV_SUCCESS;
}

nv_result cuMemFreeHost(void *address)
{
    BEGIN();
    DEMAND(memory_kind_of(address, 1) == MEMORY_PINNED);
    memory_free(address);
    return NV_SUCCESS;
}

static void *reachable(nv_address address, size_t size)
{
    DEMAND(memory_is_reachable((void *)address, size, current->device));
    return (void *)address;
}

static nv_result run_now(struct mock_work *work)
{
    work->run(work);
    free(work);
    return NV_SUCCESS;
}

static nv_result copy_now(void *to, const void *from, size_t size)
{
    return run_now(work_copy((struct copy_work){to, from, size, 1, size, size}));
}

nv_result cuMemcpyHtoDAsync_v2(nv_address to, const void *from, size_t size, nv_stream stream)
{
    BEGIN();
    DEMAND(memory_kind_of(from, size) != MEMORY_DEVICE);
    return copy_now(reachable(to, size), from, size);
}

nv_result cuMemcpyDtoHAsync_v2(void *to, nv_address from, size_t size, nv_stream stream)
{
    BEGIN();
    DEMAND(memory_kind_of(to, size) != MEMORY_DEVICE);
    return copy_now(to, reachable(from, size), size);
}

nv_result cuMemcpyDtoDAsync_v2(nv_address to, nv_address from, size_t size, nv_stream stream)
{
    BEGIN();
    return copy_now(reachable(to, size), reachable(from, size), size);
}

nv_result cuMemsetD8Async(nv_address to, unsigned char value, size_t size, nv_stream stream)
{
    BEGIN();
    return run_now(work_fill(reachable(to, size), size, &value, sizeof value));
}

nv_result cuMemsetD16Async(nv_address to, unsigned short value, size_t count, nv_stream stream)
{
    BEGIN();
    size_t size = count * sizeof value;
    return run_now(work_fill(reachable(to, size), size, &value, sizeof value));
}

static nv_result fill_rows(nv_address to, size_t pitch, unsigned value, size_t width, size_t rows)
{
    size_t size = width * sizeof value;
    DEMAND(size <= pitch);
    for (size_t row = 0; row < rows; row++)
        run_now(work_fill(reachable(to + row * pitch, size), size, &value, sizeof value));
    return NV_SUCCESS;
}

nv_result cuMemsetD32Async(nv_address to, unsigned value, size_t count, nv_stream stream)
{
    BEGIN();
    return fill_rows(to, SIZE_MAX, value, count, 1);
}

nv_result cuMemsetD2D32Async(nv_address to, size_t pitch, unsigned value, size_t width, size_t rows,
                             nv_stream stream)
{
    BEGIN();
    return fill_rows(to, pitch, value, width, rows);
}

/* ---- Arrays, and copies of boxes ---- */

static size_t channel_size(nv_enum format)
{
    switch (format) {
    case NV_AD_FORMAT_UNSIGNED_INT8:
    case NV_AD_FORMAT_SIGNED_INT8:
        return 1;
    case NV_AD_FORMAT_UNSIGNED_INT16:
    case NV_AD_FORMAT_SIGNED_INT16:
    case NV_AD_FORMAT_HALF:
        return 2;
    default:
        return 4;
    }
}

nv_result cuArray3DCreate_v2(nv_array *out, const nv_array_desc *desc)
{
    BEGIN();
    size_t pitch = desc->width * desc->channels * channel_size(desc->format);
    size_t height = size_max(desc->height, 1);
    char *pixels =
        memory_allocate(pitch * height * size_max(desc->depth, 1), MEMORY_DEVICE, current->device);
    if (!pixels)
        return NV_ERROR_OUT_OF_MEMORY;
    *out = handle_create(array_kind, sizeof **out);
    **out = (struct CUarray_st){pixels, pitch, height};
    return NV_SUCCESS;
}

nv_result cuArrayDestroy(nv_array array)
{
    BEGIN();
    memory_free(((nv_array)handle_check(array, array_kind))->pixels);
    handle_destroy(array, array_kind);
    return NV_SUCCESS;
}

/* Returns where a row of the box starts at one end of the copy. */
static char *row_at(const struct nv_copy_end *end, size_t width, size_t y, size_t z)
{
    struct CUarray_st rows = {(char *)end->host, end->pitch, end->height};
    if (end->type == NV_MEMORYTYPE_ARRAY)
        rows = *(nv_array)handle_check(end->array, array_kind);
    else if (end->type == NV_MEMORYTYPE_DEVICE)
        rows.pixels = reachable(end->device, width);
    DEMAND(range_fits(end->x, width, rows.pitch));
    return rows.pixels + ((end->z + z) * rows.height + end->y + y) * rows.pitch + end->x;
}

nv_result cuMemcpy3DAsync_v2(const nv_memcpy3d *copy, nv_stream stream)
{
    BEGIN();
    for (size_t z = 0; z < copy->depth; z++)
        for (size_t y = 0; y < copy->height; y++)
            copy_now(row_at(&copy->to, copy->width, y, z), row_at(&copy->from, copy->width, y, z),
                     copy->width);
    return NV_SUCCESS;
}

/* ---- Code. Linking leaves PTX as it is, and a function's handle is its module's. ---- */

nv_result cuLinkCreate_v2(unsigned count, nv_enum *names, void **values, nv_link *out)
{
    BEGIN();
    *out = handle_create(link_kind, sizeof **out);
    return NV_SUCCESS;
}

/* CUDA 11.x takes PTX up to 7.x, and so on. */
nv_result cuLinkAddData_v2(nv_link link, nv_enum type, void *text, size_t size, const char *name,
                           unsigned count, nv_enum *names, void **values)
{
    BEGIN();
    handle_check(link, link_kind);
    char *version = strstr(text, ".version ");
    DEMAND(version && !link->text);
    long major = strtol(version + strlen(".version "), &version, 10),
         minor = strtol(version + 1, NULL, 10);
    if ((major + 4) * 1000 + minor * 10 > setting_number("MOCK_CUDA", 12040))
        return ERROR_UNSUPPORTED_PTX_VERSION;
    link->text = strdup(text);
    return link->text ? NV_SUCCESS : NV_ERROR_OUT_OF_MEMORY;
}

nv_result cuLinkComplete(nv_link link, void **code, size_t *size)
{
    clock_sleep(setting_number("MOCK_ASSEMBLE_MS", 0) * UINT64_C(1000000));
    BEGIN();
    handle_check(link, link_kind);
    *code = link->text;
    *size = strlen(link->text) + 1;
    return NV_SUCCESS;
}

nv_result cuLinkDestroy(nv_link link)
{
    BEGIN();
    handle_check(link, link_kind);
    free(link->text);
    handle_destroy(link, link_kind);
    return NV_SUCCESS;
}

struct ptx_module *code_of(const void *module)
{
    return ((nv_module)handle_check(module, module_kind))->code;
}

bool can_wait(nv_function kernel)
{
    return ((nv_module)handle_check(kernel, module_kind))->can_wait;
}

/* Kernels run one at a time, so the instructions of a dependent launch have nothing to do. */
static bool drop_waiting(char *text)
{
    char *start = strstr(text, "griddepcontrol.wait;");
    char *end = start ? strstr(start, "exit;") : NULL;
    if (end) {
        DEMAND(setting_number("MOCK_SM", 86) >= 90);
        memset(start, ' ', end + strlen("exit;") - start);
    }
    return end != NULL;
}

nv_result cuModuleLoadData(nv_module *out, const void *code)
{
    BEGIN();
    *out = handle_create(module_kind, sizeof **out);
    char *text = strdup(code);
    DEMAND(text);
    bool waits = drop_waiting(text);
    **out = (struct CUmod_st){ptx_load(text, current->device), waits, current->device};
    free(text);
    return NV_SUCCESS;
}

nv_result cuModuleUnload(nv_module module)
{
    BEGIN();
    ptx_unload(code_of(module));
    handle_destroy(module, module_kind);
    return NV_SUCCESS;
}

nv_result cuModuleGetFunction(nv_function *out, nv_module module, const char *name)
{
    *out = (nv_function)module;
    return ptx_has_entry(code_of(module), name) ? NV_SUCCESS : NV_ERROR_NOT_FOUND;
}

nv_result cuModuleGetGlobal_v2(nv_address *address, size_t *size, nv_module module,
                               const char *name)
{
    BEGIN();
    uint64_t start = *size = 0;
    bool found = ptx_find_variable(code_of(module), name, &start, size);
    *address = start;
    return found ? NV_SUCCESS : NV_ERROR_NOT_FOUND;
}

/* clang-format off */
CHECKS(cuFuncSetAttribute, (nv_function kernel, nv_enum name, int value), kernel, module_kind)
/* clang-format on */

nv_result cuFuncGetAttribute(int *value, nv_enum name, nv_function kernel)
{
    BEGIN();
    *value = name == NV_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024
             : name == NV_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? (int)ptx_shared_bytes(code_of(kernel))
                                                           : 0;
    return NV_SUCCESS;
}

nv_result check_kernel_call(const nv_kernel_call *call)
{
    const struct ptx_module *code = code_of(call->kernel);
    DEMAND(((nv_module)call->kernel)->device == current->device);
    if (call_fails())
        return NV_ERROR_OUT_OF_MEMORY;
    return range_fits(ptx_shared_bytes(code), call->local_bytes, SHARED_MEMORY)
               ? NV_SUCCESS
               : NV_ERROR_INVALID_VALUE;
}

nv_result run_kernel_call(const nv_kernel_call *call)
{
    struct ptx_launch launch = {.dynamic_shared_bytes = call->local_bytes,
                                .parameters = call->parameters};
    memcpy(launch.groups, call->groups, sizeof launch.groups);
    memcpy(launch.group, call->group, sizeof launch.group);
    if (!ptx_run(code_of(call->kernel), &launch))
        return NV_ERROR_INVALID_VALUE;
    count("launches");
    return NV_SUCCESS;
}

nv_result cuLaunchKernel(nv_function kernel, unsigned groups_x, unsigned groups_y,
                         unsigned groups_z, unsigned size_x, unsigned size_y, unsigned size_z,
                         unsigned local_bytes, nv_stream stream, void **parameters, void **extra)
{
    BEGIN();
    const nv_kernel_call call = {
        kernel, {groups_x, groups_y, groups_z}, {size_x, size_y, size_z}, local_bytes, parameters,
        extra};
    nv_result result = check_kernel_call(&call);
    return result ? result : run_kernel_call(&call);
}
