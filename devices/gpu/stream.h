/* The streams and fences of the driver table, for CUDA and HIP. HIP's functions for streams and
 * events have the same parameters and constants as CUDA's. */
#pragma once

#include <pthread.h>

#include "devices/device.h"

typedef unsigned gpu_result; /* a CUresult or a hipError_t */

enum {
    GPU_SUCCESS = 0,
    GPU_ERROR_NOT_READY = 600,
    GPU_STREAM_NON_BLOCKING = 1,
    GPU_EVENT_DISABLE_TIMING = 2,
};

/* Both drivers have these among their symbols, under these names. */
#define GPU_STREAM_CALLS(X)                    \
    X(stream_create, (void **, unsigned))      \
    X(stream_destroy, (void *))                \
    X(stream_synchronize, (void *))            \
    X(stream_wait, (void *, void *, unsigned)) \
    X(event_create, (void **, unsigned))       \
    X(event_destroy, (void *))                 \
    X(event_record, (void *, void *))          \
    X(event_query, (void *))                   \
    X(event_synchronize, (void *))             \
    X(event_elapsed, (float *, void *, void *))

struct gpu_runtime {
    /* Every other function is called between these two. `leave` checks the result of those
     * calls. */
    void (*enter)(struct device *device);
    cl_int (*leave)(gpu_result result, const char *action);

    gpu_result (*issue_copy)(const struct copy *copy, void *stream);
    gpu_result (*issue_fill)(const struct fill *fill, void *stream);
    /* Sets `started` once a piece of the range has been accepted. */
    gpu_result (*issue_launch)(const struct launch *launch, void *stream, bool *started);
    /* Optional. Once it has succeeded, the stream's work is visible to the host. */
    gpu_result (*stream_query)(void *stream);
    unsigned fence_flags; /* for the events of all fences */

#define FIELD(field, parameters) gpu_result(*field) parameters; /* NOLINT: a declarator */
    GPU_STREAM_CALLS(FIELD)
#undef FIELD
};

enum {
    GPU_SPARE_EVENTS = 256
};

struct gpu_device {
    struct device base;
    const struct gpu_runtime *runtime;

    pthread_mutex_t lock;                    /* guards what follows */
    void *spare_events[2][GPU_SPARE_EVENTS]; /* untimed and timed */
    size_t spare_count[2];
};

cl_int gpu_stream_create(struct device *device, struct partition *partition, struct stream **out);
void gpu_stream_destroy(struct stream *stream);
/* The driver's own stream. */
void *gpu_stream_handle(struct stream *stream);
cl_int gpu_stream_finish(struct stream *stream);
cl_int gpu_stream_wait(struct stream *stream, struct fence *fence);
cl_int gpu_copy(struct stream *stream, const struct copy *copy, struct fence *fence);
cl_int gpu_fill(struct stream *stream, const struct fill *fill, struct fence *fence);
cl_int gpu_launch(struct stream *stream, const struct launch *launch, struct fence *fence);
cl_int gpu_marker(struct stream *stream, struct fence *fence);
cl_int gpu_fence_create(struct stream *stream, bool timed, struct fence **out);
void gpu_fence_destroy(struct fence *fence);
cl_int gpu_fence_poll(struct fence *fence);
cl_int gpu_fence_wait(struct fence *fence, enum patience patience);
cl_int gpu_fence_times(struct fence *fence, bool dated, uint64_t times[2]);
