/* Loading Level Zero, finding its devices and keeping their contexts. */
#include <dlfcn.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/thread.h"
#include "devices/gpu/memory.h"
#include "devices/level_zero/driver.h"

enum {
    MOST_HANDLES = 64 /* drivers, or devices of one */
};

struct ze_api ze;

cl_int ze_check(ze_result_t result, const char *action)
{
    const char *reason = "error";
    switch (result) {
    case ZE_RESULT_SUCCESS:
        return CL_SUCCESS;
    /* An application's static destructors may release objects after the loader's have run. */
    case ZE_RESULT_ERROR_UNINITIALIZED:
        return CL_OUT_OF_RESOURCES;
    case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
    case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
    case ZE_RESULT_ERROR_UNSUPPORTED_SIZE:
        log_error("Level Zero failed to %s: out of memory (%#x)", action, result);
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    case ZE_RESULT_ERROR_DEVICE_LOST:
        reason = "the device is lost";
        break;
    default:
        break;
    }
    log_error("Level Zero failed to %s: %s (%#x)", action, reason, result);
    return CL_OUT_OF_RESOURCES;
}

static bool load_library(void)
{
    void *library = dlopen("libze_loader.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    const char *missing = library ? NULL : "the loader";
#define LOAD(name)                                           \
    if (!missing && !(ze.name = dlsym(library, "ze" #name))) \
        missing = "ze" #name;
    ZE_SYMBOLS(LOAD)
#undef LOAD
    if (missing)
        log_info("no Level Zero: %s is missing: %s", missing, dlerror());
    return !missing;
}

static struct device *device_create(ze_driver_handle_t driver, ze_device_handle_t handle)
{
    struct ze_device *device = malloc(sizeof *device);
    if (!device)
        return NULL;
    *device = (struct ze_device){.base.driver = &level_zero_driver,
                                 .driver = driver,
                                 .handle = handle,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    if (ze_describe(device))
        return &device->base;
    free(device);
    return NULL;
}

static size_t list_devices(struct device **devices, size_t capacity)
{
    ze_driver_handle_t drivers[MOST_HANDLES];
    uint32_t driver_count = 0;
    ze_result_t result = ze.Init(ZE_INIT_FLAG_GPU_ONLY);
    if (!result)
        result = ze.DriverGet(&driver_count, NULL);
    driver_count = size_min(driver_count, MOST_HANDLES);
    if (!result)
        result = ze.DriverGet(&driver_count, drivers);
    if (result) {
        log_info("no Level Zero device: zeInit gave %#x", result);
        return 0;
    }

    size_t count = 0;
    for (uint32_t i = 0; i < driver_count; i++) {
        ze_device_handle_t handles[MOST_HANDLES];
        uint32_t found;
        if (ze_check(ZE_LIST(DeviceGet, drivers[i], &found, handles), "list devices"))
            continue;
        for (uint32_t j = 0; j < found && count < capacity; j++)
            count += (devices[count] = device_create(drivers[i], handles[j])) != NULL;
    }
    return count;
}

static size_t ze_enumerate(struct device **devices, size_t capacity)
{
    sigset_t before = signals_hold();
    size_t count = load_library() ? list_devices(devices, capacity) : 0;
    signals_resume(&before);
    return count;
}

static cl_int ze_open(struct device *base)
{
    static const ze_context_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    struct ze_device *device = ze_device(base);
    pthread_mutex_lock(&device->lock);
    bool open =
        device->users ||
        !ze_check(ze.ContextCreate(device->driver, &plain, &device->context), "create a context");
    device->users += open;
    pthread_mutex_unlock(&device->lock);
    return open ? CL_SUCCESS : CL_DEVICE_NOT_AVAILABLE;
}

/* A context is cheap to create and useless once its device is lost, so it is not kept. */
static void ze_close(struct device *base)
{
    struct ze_device *device = ze_device(base);
    pthread_mutex_lock(&device->lock);
    if (--device->users == 0) {
        ze_events_destroy(device);
        ze_check(ze.ContextDestroy(device->context), "destroy a context");
    }
    pthread_mutex_unlock(&device->lock);
}

const struct driver level_zero_driver = {
    .name = "level_zero",
    .class = DEVICE_GPU,
    .needs_toolchain = true,
    .enumerate = ze_enumerate,
    .query = ze_query,
    .open = ze_open,
    .close = ze_close,

    .mem_create = ze_mem_create,
    .mem_view = gpu_mem_view,
    .mem_destroy = gpu_mem_destroy,

    .code_finalize = ze_code_finalize,
    .function_load = ze_function_load,
    .function_unload = ze_function_unload,

    .stream_create = ze_stream_create,
    .stream_destroy = ze_stream_destroy,
    .stream_finish = ze_stream_finish,
    .stream_wait = ze_stream_wait,

    .copy = ze_copy,
    .fill = ze_fill,
    .launch = ze_launch,
    .marker = ze_marker,

    .fence_create = ze_fence_create,
    .fence_destroy = ze_fence_destroy,
    .fence_poll = ze_fence_poll,
    .fence_wait = ze_fence_wait,
    .fence_times = ze_fence_times,
};
