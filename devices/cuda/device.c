/* Loading the CUDA driver, describing its devices and keeping their contexts. */
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/thread.h"
#include "devices/cuda/dependent_launch.h"
#include "devices/cuda/descriptors.h"
#include "devices/cuda/driver.h"
#include "devices/cuda/local_memory.h"

struct cuda_api cuda;
static bool has_graphs;

static struct gpu_runtime runtime = {
    .enter = cuda_enter,
    .leave = cuda_leave,
    .issue_copy = cuda_issue_copy,
    .issue_fill = cuda_issue_fill,
    .issue_launch = cuda_issue_launch,
};

enum {
    NVIDIA_VENDOR_ID = 0x10de,
    OLDEST_DISPLAY_DRIVER = 300,
    /* Part of cl_nv_device_attribute_query, but not in the Khronos headers. */
    DEVICE_ASYNC_ENGINE_COUNT_NV = 0x4007,
    DEVICE_PCI_BUS_ID_NV,
    DEVICE_PCI_SLOT_ID_NV,
    DEVICE_PCI_DOMAIN_ID_NV,
};

cl_int cuda_check(nv_result result, const char *action)
{
    if (result == NV_SUCCESS)
        return CL_SUCCESS;
    /* An application's static destructors may release objects after the driver's have run. */
    if (result == NV_ERROR_DEINITIALIZED)
        return CL_OUT_OF_RESOURCES;
    const char *name = NULL;
    cuda.error_name(result, &name);
    log_error("CUDA failed to %s: %s (%u)", action, name ? name : "unknown error", result);
    return result == NV_ERROR_OUT_OF_MEMORY ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                            : CL_OUT_OF_RESOURCES;
}

static _Thread_local struct {
    nv_result pushed, relaxed;
    nv_enum capture_mode; /* the application's */
} entered;

/* While a thread of the application captures a CUDA graph, CUDA by default forbids every thread to
 * allocate or wait, and a call that does so invalidates the capture. Our calls concern another
 * context, so they run in the relaxed capture mode. */
void cuda_enter(struct device *device)
{
    nv_context ours = cuda_device(device)->context, current;
    entered.pushed = cuda.context_push(ours);
    /* Any call may give the error of an earlier launch, and still have had its effect. */
    if (entered.pushed && cuda.context_current(&current) == NV_SUCCESS && current == ours)
        entered.pushed = NV_SUCCESS;
    entered.capture_mode = NV_STREAM_CAPTURE_MODE_RELAXED;
    entered.relaxed = cuda.exchange_capture_mode(&entered.capture_mode);
}

cl_int cuda_leave(nv_result result, const char *action)
{
    if (entered.relaxed == NV_SUCCESS)
        cuda.exchange_capture_mode(&entered.capture_mode);
    if (entered.pushed == NV_SUCCESS) /* otherwise this would pop the application's context */
        cuda.context_pop(&(nv_context){NULL});
    return cuda_check(entered.pushed ? entered.pushed : result, action);
}

static bool load_library(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    bool found = library != NULL;
#define LOAD(field, symbol, parameters) found = found && (cuda.field = dlsym(library, #symbol));
    CUDA_SYMBOLS(LOAD)
#define SHARE(field, parameters) runtime.field = (void *)cuda.field;
    GPU_STREAM_CALLS(SHARE)
#undef SHARE
    runtime.stream_query = (void *)cuda.stream_query;
    if (!found) {
        log_info("no CUDA: %s", dlerror());
        return false;
    }
    CUDA_GRAPH_SYMBOLS(LOAD)
    has_graphs = found;
    CUDA_EDGE_SYMBOLS(LOAD)
#undef LOAD
    return true;
}

static cl_uint attribute(const struct cuda_device *device, nv_enum name)
{
    int value = 0;
    cuda.device_attribute(&value, name, device->handle);
    return (cl_uint)value;
}

static void describe_vendor_attributes(const struct cuda_device *device, struct device_info *info)
{
    static const struct device_attribute sources[] = {
        {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, NV_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, NV_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {CL_DEVICE_REGISTERS_PER_BLOCK_NV, NV_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
        {CL_DEVICE_WARP_SIZE_NV, NV_DEVICE_ATTRIBUTE_WARP_SIZE},
        {CL_DEVICE_GPU_OVERLAP_NV, NV_DEVICE_ATTRIBUTE_GPU_OVERLAP},
        {CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, NV_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT},
        {CL_DEVICE_INTEGRATED_MEMORY_NV, NV_DEVICE_ATTRIBUTE_INTEGRATED},
        {DEVICE_ASYNC_ENGINE_COUNT_NV, NV_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT},
        {DEVICE_PCI_BUS_ID_NV, NV_DEVICE_ATTRIBUTE_PCI_BUS_ID},
        {DEVICE_PCI_SLOT_ID_NV, NV_DEVICE_ATTRIBUTE_PCI_DEVICE_ID},
        {DEVICE_PCI_DOMAIN_ID_NV, NV_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID},
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        cl_uint value = attribute(device, sources[i].value);
        if (sources[i].name == DEVICE_PCI_SLOT_ID_NV)
            value <<= 3; /* the low bits are the PCI function */
        info->attributes[info->attribute_count++] =
            (struct device_attribute){sources[i].name, value};
    }
}

static size_t lesser(const struct cuda_device *device, nv_enum of_textures, nv_enum of_surfaces)
{
    return size_min(attribute(device, of_textures), attribute(device, of_surfaces));
}

/* 1-D and 2-D images are stored in several kinds of CUDA array, of which the layered ones have the
 * lowest limits. Kernels may write any image, so the limits of surfaces apply too. */
static void describe_images(const struct cuda_device *device, struct device_info *info)
{
    struct image_limits *images = &info->images;
    for (unsigned d = 0; d < 2; d++)
        images->size_2d[d] = lesser(device, NV_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH + d,
                                    NV_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH + d);
    for (unsigned d = 0; d < 3; d++)
        images->size_3d[d] = lesser(device, NV_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH + d,
                                    NV_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH + d);
    images->layers = lesser(device, NV_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS,
                            NV_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS);
    images->pitch_alignment = attribute(device, NV_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
    images->base_alignment = attribute(device, NV_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
    image_complete_limits(info);
}

/* CUDA tells only its own version, but its library is named after the display driver's, as in
 * libcuda.so.580.65.06. Under WSL and on Jetson it is not. NVML would know, but takes over a tenth
 * of a second to start. */
static void describe_display_driver(struct device_info *info)
{
    Dl_info library;
    char *path = dladdr((void *)cuda.init, &library) ? realpath(library.dli_fname, NULL) : NULL;
    const char *suffix = path ? strstr(strrchr(path, '/'), ".so.") : NULL;
    if (suffix && strtoul(suffix + strlen(".so."), NULL, 10) >= OLDEST_DISPLAY_DRIVER)
        snprintf(info->driver_version, sizeof info->driver_version, "%s", suffix + strlen(".so."));
    free(path);
}

/* NVIDIA's OpenCL gives the card's UUID as the driver's too. */
static void describe_identity(const struct cuda_device *device, struct device_identity *identity)
{
    nv_uuid uuid = {0};
    identity->has_uuids = cuda.device_uuid(&uuid, device->handle) == NV_SUCCESS;
    memcpy(identity->uuid, uuid.bytes, sizeof identity->uuid);
    memcpy(identity->driver_uuid, uuid.bytes, sizeof identity->driver_uuid);
    identity->has_pci_address = true;
    identity->pci_address = (cl_device_pci_bus_info_khr){
        .pci_domain = attribute(device, NV_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
        .pci_bus = attribute(device, NV_DEVICE_ATTRIBUTE_PCI_BUS_ID),
        .pci_device = attribute(device, NV_DEVICE_ATTRIBUTE_PCI_DEVICE_ID),
    };
}

/* From Volta on, a kernel may ask for more than the usual amount. */
static cl_ulong local_memory_of(const struct cuda_device *device)
{
    cl_uint usual = attribute(device, NV_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    cl_uint most = attribute(device, NV_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    return most > usual + LOCAL_PADDING ? most - LOCAL_PADDING : usual;
}

static void describe_device(const struct cuda_device *device, struct device_info *info)
{
    const cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                     CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
    size_t memory = 0;
    cuda.device_memory(&memory, device->handle);
    *info = (struct device_info){
        .class = DEVICE_GPU,
        .vendor = "NVIDIA Corporation",
        .vendor_id = NVIDIA_VENDOR_ID,
        .compute_units = attribute(device, NV_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .clock_mhz = attribute(device, NV_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
        .unit_threads = attribute(device, NV_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        .unit_registers = attribute(device, NV_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        .group_multiple = attribute(device, NV_DEVICE_ATTRIBUTE_WARP_SIZE),
        .memory = memory,
        /* NVIDIA's OpenCL advertises a quarter of the memory, and creates larger buffers too.
         * Some applications size their buffers from the one, and some count on the other. */
        .max_allocation = memory / 4,
        .exceeds_max_allocation = true,
        .cache_size = attribute(device, NV_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
        .local_memory = local_memory_of(device),
        .max_constant_buffer = attribute(device, NV_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
        .cache_line = 128,
        .base_alignment = 256,
        .takes_word_origins = true, /* as NVIDIA's OpenCL does, and as applications count on */
        .max_parameter_bytes = PARAMETER_BYTES - 128, /* less our own arguments */
        .timer_resolution = 1000,
        .single_fp = ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        .double_fp = ieee,
        .error_correction = attribute(device, NV_DEVICE_ATTRIBUTE_ECC_ENABLED),
        .dedicated_local_memory = true,
        .has_host_atomics = true,
        .has_watchdog = attribute(device, NV_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT),
        /* Without unified addressing, a device address may be in use by the application. */
        .svm = attribute(device, NV_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING)
                   ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                   : 0,
    };
    cuda.device_name(info->name, sizeof info->name, device->handle);
    for (unsigned d = 0; d < 3; d++) {
        info->max_group[d] = attribute(device, NV_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + d);
        info->max_grid[d] = attribute(device, NV_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + d);
    }
    describe_images(device, info);
    describe_identity(device, &info->identity);
    describe_display_driver(info);
    describe_vendor_attributes(device, info);
}

static struct device *device_create(int ordinal, struct target target)
{
    struct cuda_device *device = calloc(1, sizeof *device);
    if (!device || cuda_check(cuda.device_get(&device->handle, ordinal), "find a device")) {
        free(device);
        return NULL;
    }
    pthread_mutex_init(&device->gpu.lock, NULL);
    pthread_mutex_init(&device->graphs.lock, NULL);
    list_init(&device->graphs.idle);
    device->gpu.base.has_graphs = has_graphs;
    snprintf(device->processor, sizeof device->processor, "sm_%u%u",
             attribute(device, NV_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
             attribute(device, NV_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    device->gpu.runtime = &runtime;
    device->gpu.base.driver = &cuda_driver;
    describe_device(device, &device->gpu.base.info);
    target.processor = device->processor;
    target.max_group_items = attribute(device, NV_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    target.compute_units = device->gpu.base.info.compute_units;
    device->gpu.base.target = target;
    device->gpu.base.has_dependent_launch =
        cuda.graph_add_edges && target_has_dependent_launch(&target);
    device->gpu.base.assembler = cuda_find_assembler();
    return &device->gpu.base;
}

static size_t cuda_enumerate(struct device **devices, size_t capacity)
{
    int version = 0, available = 0;
    if (!load_library())
        return 0;
    sigset_t before = signals_hold();
    nv_result result = cuda.init(0);
    signals_resume(&before);
    if (!result)
        result = cuda.device_count(&available);
    if (result) {
        const char *name = NULL;
        cuda.error_name(result, &name);
        log_info("no CUDA device: cuInit gave %s (%u)", name ? name : "an unknown error", result);
        return 0;
    }
    cuda.driver_version(&version);
    const struct target target = cuda_target(version);
    log_info("maths library for CUDA: %s", *target.library ? target.library : "libclc");

    size_t count = 0;
    for (int i = 0; i < available && count < capacity; i++)
        if ((devices[count] = device_create(i, target)))
            count++;
    return count;
}

static cl_int cuda_open(struct device *base)
{
    struct cuda_device *device = cuda_device(base);
    cl_int err = CL_SUCCESS;
    pthread_mutex_lock(&device->gpu.lock);
    if (!device->context) {
        sigset_t before = signals_hold();
        err = cuda_check(cuda.context_create(&device->context, 0, device->handle),
                         "create a context");
        signals_resume(&before);
        if (err)
            device->context = NULL;
        else
            cuda.context_pop(&(nv_context){NULL}); /* a new context is current */
    }
    device->users += !err;
    pthread_mutex_unlock(&device->gpu.lock);
    return err ? CL_DEVICE_NOT_AVAILABLE : CL_SUCCESS;
}

/* A context takes a good part of a second to create, so it stays for the next user. It is destroyed
 * if a fault has made it useless, or if it would lock other processes out of the card. */
static void cuda_close(struct device *base)
{
    struct cuda_device *device = cuda_device(base);
    pthread_mutex_lock(&device->gpu.lock);
    if (--device->users == 0) {
        cuda_enter(base);
        if (cuda_leave(cuda.context_synchronize(), "finish a context's work") ||
            attribute(device, NV_DEVICE_ATTRIBUTE_COMPUTE_MODE) != NV_COMPUTEMODE_DEFAULT) {
            cuda.context_destroy(device->context);
            device->context = NULL;
            device->gpu.spare_count[0] = device->gpu.spare_count[1] = 0;
        }
    }
    pthread_mutex_unlock(&device->gpu.lock);
}

const struct driver cuda_driver = {
    .name = "cuda",
    .class = DEVICE_GPU,
    .enumerate = cuda_enumerate,
    .open = cuda_open,
    .close = cuda_close,
    .mem_create = cuda_mem_create,
    .mem_view = cuda_mem_view,
    .mem_destroy = cuda_mem_destroy,
    .code_warm_up = cuda_code_warm_up,
    .code_finalize = cuda_code_finalize,
    .function_load = cuda_function_load,
    .function_unload = cuda_function_unload,
    .stream_create = gpu_stream_create,
    .stream_destroy = gpu_stream_destroy,
    .stream_finish = gpu_stream_finish,
    .stream_wait = gpu_stream_wait,
    .copy = gpu_copy,
    .fill = gpu_fill,
    .launch = gpu_launch,
    .marker = gpu_marker,
    .launch_graph = cuda_launch_graph,
    .fence_create = gpu_fence_create,
    .fence_destroy = gpu_fence_destroy,
    .fence_poll = gpu_fence_poll,
    .fence_wait = gpu_fence_wait,
    .fence_times = gpu_fence_times,
};
