/* Loading HIP and describing its devices. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "devices/hip/driver.h"
#include "devices/image.h"

enum {
    AMD_VENDOR_ID = 0x1002,
    NO_DEVICE = -1,
};

struct hip_api hip;

static struct gpu_runtime runtime = {
    .enter = hip_enter,
    .leave = hip_leave,
    .issue_copy = hip_issue_copy,
    .issue_fill = hip_issue_fill,
    .issue_launch = hip_issue_launch,
};

static _Thread_local int displaced; /* the application's current device, while ours is */

void hip_enter(struct device *device)
{
    int ours = hip_device(device)->ordinal;
    if (hip.device_get(&displaced) != AMD_SUCCESS || displaced == ours)
        displaced = NO_DEVICE;
    hip.device_set(ours);
}

cl_int hip_leave(amd_result result, const char *action)
{
    if (displaced != NO_DEVICE)
        hip.device_set(displaced);
    /* HIP records even "not ready" as the last error, which the application would take for its own.
     */
    if (result != AMD_ERROR_DEINITIALIZED)
        hip.take_error();
    if (result == AMD_SUCCESS)
        return CL_SUCCESS;
    /* An application's static destructors may release objects after HIP's have run. */
    if (result == AMD_ERROR_DEINITIALIZED)
        return CL_OUT_OF_RESOURCES;
    log_error("HIP failed to %s: %s (%u)", action, hip.error_name(result), result);
    return result == AMD_ERROR_OUT_OF_MEMORY ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                             : CL_OUT_OF_RESOURCES;
}

static void *open_newest(const char *root, const char *below, int flags)
{
    void *library = NULL;
    for (int major = HIP_NEWEST_VERSION; !library && major >= HIP_OLDEST_VERSION; major--) {
        char *path = string_format("%s%slibamdhip64.so.%d", root, below, major);
        library = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE | flags) : NULL;
        free(path);
    }
    return library;
}

/* Two versions of HIP cannot share a process, so a version that the application has loaded comes
 * first. AMD's packages install outside the library search path. Loading is slow, so it is not
 * tried on a machine without AMD's kernel driver, unless ROCM_PATH is set. */
static void *open_library(void)
{
    const char *rocm = secure_getenv("ROCM_PATH");
    void *library = open_newest("", "", RTLD_NOLOAD);
    if (!library && rocm && *rocm)
        library = open_newest(rocm, "/lib/", 0);
    else if (!library && access("/dev/kfd", F_OK) != 0 && access("/dev/dxg", F_OK) != 0)
        return NULL;
    if (!library)
        library = open_newest("", "", 0);
    return library ? library : open_newest("/opt/rocm", "/lib/", 0);
}

bool hip_load_library(void)
{
    void *library = open_library();
    bool found = library && (hip.error_name = dlsym(library, "hipGetErrorName"));
#define LOAD(field, symbol, parameters) found = found && (hip.field = dlsym(library, #symbol));
    HIP_SYMBOLS(LOAD)
#undef LOAD
#define SHARE(field, parameters) runtime.field = (void *)hip.field;
    GPU_STREAM_CALLS(SHARE)
#undef SHARE
    /* Pinned memory is cached by the device, and reaches the host only at such an event. */
    runtime.fence_flags = AMD_EVENT_RELEASE_TO_SYSTEM;
    if (!found)
        log_info("no HIP: %s",
                 library ? dlerror() : "there is no AMD GPU, or no libamdhip64.so.5, .6 or .7");
    return found;
}

/* The name and the limits that applications size their work by are those of AMD's OpenCL. */
static void describe_device(const struct amd_properties *card, struct device_info *info)
{
    const cl_device_fp_config ieee = CL_FP_FMA | CL_FP_INF_NAN | CL_FP_DENORM | CL_FP_ROUND_TO_INF |
                                     CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_NEAREST;
    *info = (struct device_info){
        .class = DEVICE_GPU,
        .vendor = "Advanced Micro Devices, Inc.",
        .vendor_id = AMD_VENDOR_ID,
        .identity = {.has_pci_address = true,
                     .pci_address = {card->pci_domain, card->pci_bus, card->pci_device, 0}},
        .compute_units = card->compute_units,
        .clock_mhz = card->clock_khz / 1000,
        .unit_threads = card->items_per_unit,
        .unit_registers = card->registers,
        .group_multiple = card->wave,
        .memory = card->memory,
        .max_allocation = card->memory / 20 * 17 / 4096 * 4096,
        .cache_size = card->cache_size,
        .local_memory = card->local_memory,
        .cache_line = card->wave == 64 ? 64 : 128,
        .base_alignment = 128,
        .max_parameter_bytes = 4096 - 512, /* less our own arguments, and HIP's */
        .timer_resolution = 1000,
        .single_fp = ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        .double_fp = ieee,
        .error_correction = card->error_correction,
        .dedicated_local_memory = true,
        .has_host_atomics = true,
        /* HIP 5 claims more in the last two dimensions than later ones accept. */
        .max_grid = {INT32_MAX, UINT16_MAX, UINT16_MAX},
    };
    info->max_constant_buffer = info->max_allocation;
    image_set_plain_limits(info);
    memcpy(info->name, card->target, sizeof info->name);
    for (unsigned d = 0; d < 3; d++)
        info->max_group[d] = card->max_group[d];
}

static struct device *device_create(int ordinal, struct target target)
{
    struct hip_device *device = calloc(1, sizeof *device);
    if (!device || hip.device_properties(&device->properties, ordinal) != AMD_SUCCESS) {
        log_error("HIP device %d cannot be described", ordinal);
        free(device);
        return NULL;
    }
    struct amd_properties *card = &device->properties;
    card->board[sizeof card->board - 1] = card->target[sizeof card->target - 1] = '\0';
    hip_set_processor(&target, card->target);
    target.max_group_items = card->max_group_items;

    device->ordinal = ordinal;
    device->gpu.runtime = &runtime;
    pthread_mutex_init(&device->gpu.lock, NULL);
    device->gpu.base = (struct device){.driver = &hip_driver, .target = target};
    describe_device(card, &device->gpu.base.info);
    hip_describe_attributes(device);
    return &device->gpu.base;
}

size_t hip_list_devices(struct device **devices, size_t capacity)
{
    int version = 0, available = 0;
    amd_result result = hip.init(0);
    if (!result)
        result = hip.device_count(&available);
    if (!result)
        result = hip.runtime_version(&version);
    if (result) {
        log_info("no HIP device: hipInit gave %u", result);
        return 0;
    }
    const struct target target = hip_target(version);
    log_info("device libraries for HIP: %s", *target.library ? target.library : "none");
    size_t count = 0;
    for (int i = 0; i < available && count < capacity; i++)
        count += (devices[count] = device_create(i, target)) != NULL;
    return count;
}
