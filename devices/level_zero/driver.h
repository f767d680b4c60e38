/* The Intel driver, on Level Zero's loader.
 *
 * Each open device has a context of our own. Only version 1.2 of the interface is used, which has
 * neither in-order command lists nor a way to wait for one, so barriers and events do both jobs. */
#pragma once

#include <level_zero/ze_api.h>
#include <pthread.h>

#include "devices/device.h"

extern const struct driver level_zero_driver;

/* Each is the function of that name with "ze" in front. */
#define ZE_SYMBOLS(X)                       \
    X(Init)                                 \
    X(DriverGet)                            \
    X(DriverGetApiVersion)                  \
    X(DriverGetProperties)                  \
    X(DriverGetExtensionProperties)         \
    X(DeviceGet)                            \
    X(DeviceGetProperties)                  \
    X(DeviceGetComputeProperties)           \
    X(DeviceGetModuleProperties)            \
    X(DeviceGetCommandQueueGroupProperties) \
    X(DeviceGetMemoryProperties)            \
    X(DeviceGetCacheProperties)             \
    X(DeviceGetGlobalTimestamps)            \
    X(ContextCreate)                        \
    X(ContextDestroy)                       \
    X(MemAllocDevice)                       \
    X(MemAllocHost)                         \
    X(MemAllocShared)                       \
    X(MemFree)                              \
    X(ModuleCreate)                         \
    X(ModuleDestroy)                        \
    X(ModuleGetNativeBinary)                \
    X(ModuleBuildLogGetString)              \
    X(ModuleBuildLogDestroy)                \
    X(KernelCreate)                         \
    X(KernelDestroy)                        \
    X(KernelGetProperties)                  \
    X(KernelSetIndirectAccess)              \
    X(KernelSetGroupSize)                   \
    X(KernelSetArgumentValue)               \
    X(CommandListCreateImmediate)           \
    X(CommandListReset)                     \
    X(CommandListDestroy)                   \
    X(CommandListAppendBarrier)             \
    X(CommandListAppendMemoryCopy)          \
    X(CommandListAppendMemoryCopyRegion)    \
    X(CommandListAppendMemoryFill)          \
    X(CommandListAppendLaunchKernel)        \
    X(EventPoolCreate)                      \
    X(EventPoolDestroy)                     \
    X(EventCreate)                          \
    X(EventDestroy)                         \
    X(EventHostReset)                       \
    X(EventQueryStatus)                     \
    X(EventQueryKernelTimestamp)

struct ze_api {
#define FIELD(name) __typeof__(ze##name) *name; /* NOLINT: a declarator */
    ZE_SYMBOLS(FIELD)
#undef FIELD
};

extern struct ze_api ze; /* filled in before any device exists */

/* Fills an array with one of Level Zero's lists. The length is asked for first, because Intel's
 * drivers up to 24.26 do not lower a count that is too high. */
#define ZE_LIST(function, handle, count, array)                             \
    ({                                                                      \
        *(count) = 0;                                                       \
        ze_result_t listed_ = ze.function(handle, count, NULL);             \
        *(count) = size_min(*(count), COUNT_OF(array));                     \
        listed_ || !*(count) ? listed_ : ze.function(handle, count, array); \
    })

struct ze_device {
    struct device base;
    ze_driver_handle_t driver;
    ze_device_handle_t handle;
    uint32_t queue_group;
    uint64_t usual_allocation;            /* larger allocations need the relaxed limits */
    uint64_t ticks_per_second, tick_mask; /* of time stamps, which wrap */
    char processor[16], identity[48], features[sizeof INTEL_FEATURES];

    pthread_mutex_t lock; /* guards what follows; `context` is constant while there are users */
    unsigned users;
    ze_context_handle_t context;
    struct ze_pool *pools;
    struct ze_event *spare_events[2]; /* untimed and timed */
};

static inline struct ze_device *ze_device(struct device *device)
{
    return (struct ze_device *)device;
}

static inline bool ze_has_large_buffers(const struct ze_device *device)
{
    return device->base.info.max_allocation > UINT32_MAX;
}

/* Logs a failure, and translates it. */
cl_int ze_check(ze_result_t result, const char *action);

/* describe.c */
/* Fills in a device that has only its two handles. Returns false if it is not a GPU, or lacks
 * something that OpenCL needs. */
bool ze_describe(struct ze_device *device);
bool ze_query(struct device *device, cl_device_info name, struct buffer *answer);

/* event.c */
/* An event stays signalled until it is reset, and a command list that waits for it checks it only
 * on reaching the wait. So events are reference-counted, and reset only after the last waiter has
 * passed. */
struct ze_event {
    ze_event_handle_t handle;
    _Atomic unsigned references;
    bool timed;
    struct ze_event *next;    /* among the spare ones, or for its holder to use */
    struct ze_event *awaited; /* for its holder to use */
};

cl_int ze_event_take(struct ze_device *device, bool timed, struct ze_event **out);
/* Accepts NULL. No command that signals it may be pending. */
void ze_event_release(struct ze_device *device, struct ze_event *event);
/* Destroys all events, which must have been released. The caller holds the device's lock. */
void ze_events_destroy(struct ze_device *device);

/* One OpenCL command, which may be appended to the list in several parts. The parts may overlap
 * each other, but no earlier or later command. */
struct ze_command {
    ze_command_list_handle_t list;
    ze_event_handle_t timer; /* NULL unless it is timed */
    unsigned parts;
};

/* Counts another part, and returns the event that it is to signal: only the first has one. */
static inline ze_event_handle_t ze_next_part(struct ze_command *command)
{
    return command->parts++ ? NULL : command->timer;
}

/* memory.c */
cl_int ze_mem_create(struct device *device, const struct mem_request *request,
                     struct device_mem **out);
ze_result_t ze_issue_copy(struct ze_command *command, const struct copy *copy);
ze_result_t ze_issue_fill(struct ze_command *command, const struct fill *fill);

/* function.c */
cl_int ze_code_finalize(struct device *device, struct bytes code, struct buffer *native);
cl_int ze_function_load(struct device *device, struct bytes code, struct function **out);
void ze_function_unload(struct function *function);
/* Sets `started` once a piece of the range has been accepted. */
ze_result_t ze_issue_launch(struct ze_command *command, const struct launch *launch, bool *started);

/* stream.c */
cl_int ze_stream_create(struct device *device, struct partition *partition, struct stream **out);
void ze_stream_destroy(struct stream *stream);
cl_int ze_stream_finish(struct stream *stream);
cl_int ze_stream_wait(struct stream *stream, struct fence *fence);
cl_int ze_copy(struct stream *stream, const struct copy *copy, struct fence *fence);
cl_int ze_fill(struct stream *stream, const struct fill *fill, struct fence *fence);
cl_int ze_launch(struct stream *stream, const struct launch *launch, struct fence *fence);
cl_int ze_marker(struct stream *stream, struct fence *fence);
cl_int ze_fence_create(struct stream *stream, bool timed, struct fence **out);
void ze_fence_destroy(struct fence *fence);
cl_int ze_fence_poll(struct fence *fence);
cl_int ze_fence_wait(struct fence *fence, enum patience patience);
cl_int ze_fence_times(struct fence *fence, bool dated, uint64_t times[2]);
