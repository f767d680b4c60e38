/* Streams, and fences made of CUDA events. */
#include <stdlib.h>

#include "base/clock.h"
#include "devices/cuda/driver.h"

enum {
    /* CUDA gives intervals as floats, which lose a microsecond in ten seconds. */
    ANCHOR_LIFETIME_NS = 1000000000,
    LONGEST_NAP_NS = 200000,
};

struct cuda_stream {
    struct stream base;
    nv_stream handle;

    /* An event whose time by the host's clock is known, recorded on an idle stream. */
    nv_stream anchor_stream;
    nv_event anchor;
    uint64_t anchor_time;
};

struct cuda_fence {
    struct fence base;
    nv_event start, end; /* only timed fences have a start */
};

static struct cuda_stream *cuda_stream(struct stream *stream)
{
    return (struct cuda_stream *)stream;
}

static struct cuda_fence *cuda_fence(struct fence *fence)
{
    return (struct cuda_fence *)fence;
}

cl_int cuda_stream_create(struct device *device, struct partition *partition, struct stream **out)
{
    (void)partition;
    struct cuda_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return CL_OUT_OF_HOST_MEMORY;
    stream->base.device = device;
    cuda_enter(device);
    cl_int err =
        cuda_leave(cuda.stream_create(&stream->handle, NV_STREAM_NON_BLOCKING), "create a stream");
    if (err) {
        free(stream);
        return err;
    }
    *out = &stream->base;
    return CL_SUCCESS;
}

void cuda_stream_destroy(struct stream *base)
{
    struct cuda_stream *stream = cuda_stream(base);
    cuda_enter(base->device);
    if (stream->anchor)
        cuda.event_destroy(stream->anchor);
    if (stream->anchor_stream)
        cuda.stream_destroy(stream->anchor_stream);
    cuda_leave(cuda.stream_destroy(stream->handle), "destroy a stream");
    free(stream);
}

cl_int cuda_stream_finish(struct stream *stream)
{
    cuda_enter(stream->device);
    return cuda_leave(cuda.stream_synchronize(cuda_stream(stream)->handle), "finish a stream");
}

cl_int cuda_stream_wait(struct stream *stream, struct fence *fence)
{
    cuda_enter(stream->device);
    return cuda_leave(cuda.stream_wait(cuda_stream(stream)->handle, cuda_fence(fence)->end, 0),
                      "wait for another stream");
}

/* A failure to record the start shows when the end is recorded, or when the times are read. */
static nv_stream begin_command(struct stream *stream, struct fence *fence)
{
    nv_stream handle = cuda_stream(stream)->handle;
    cuda_enter(stream->device);
    if (fence && fence->timed)
        cuda.event_record(cuda_fence(fence)->start, handle);
    return handle;
}

static cl_int end_command(nv_result result, struct fence *fence, const char *action)
{
    if (!result && fence)
        result = cuda.event_record(cuda_fence(fence)->end, cuda_stream(fence->stream)->handle);
    return cuda_leave(result, action);
}

cl_int cuda_copy(struct stream *stream, const struct copy *copy, struct fence *fence)
{
    return end_command(cuda_issue_copy(copy, begin_command(stream, fence)), fence, "copy");
}

cl_int cuda_fill(struct stream *stream, const struct fill *fill, struct fence *fence)
{
    return end_command(cuda_issue_fill(fill, begin_command(stream, fence)), fence, "fill");
}

cl_int cuda_launch(struct stream *stream, const struct launch *launch, struct fence *fence)
{
    return end_command(cuda_issue_launch(launch, begin_command(stream, fence)), fence, "launch");
}

cl_int cuda_marker(struct stream *stream, struct fence *fence)
{
    begin_command(stream, fence);
    return end_command(NV_SUCCESS, fence, "record an event");
}

static cl_int event_take(struct cuda_device *device, bool timed, nv_event *event)
{
    pthread_mutex_lock(&device->lock);
    if (device->spare_count[timed])
        *event = device->spare_events[timed][--device->spare_count[timed]];
    pthread_mutex_unlock(&device->lock);
    if (*event)
        return CL_SUCCESS;
    cuda_enter(&device->base);
    return cuda_leave(cuda.event_create(event, timed ? 0 : NV_EVENT_DISABLE_TIMING),
                      "create an event");
}

static void event_give_back(struct cuda_device *device, bool timed, nv_event event)
{
    if (!event)
        return;
    pthread_mutex_lock(&device->lock);
    bool kept = device->spare_count[timed] < CUDA_SPARE_EVENTS;
    if (kept)
        device->spare_events[timed][device->spare_count[timed]++] = event;
    pthread_mutex_unlock(&device->lock);
    if (!kept) {
        cuda_enter(&device->base);
        cuda_leave(cuda.event_destroy(event), "destroy an event");
    }
}

cl_int cuda_fence_create(struct stream *stream, bool timed, struct fence **out)
{
    struct cuda_fence *fence = malloc(sizeof *fence);
    if (!fence)
        return CL_OUT_OF_HOST_MEMORY;
    *fence = (struct cuda_fence){.base = {stream, timed}};
    cl_int err = event_take(cuda_device(stream->device), timed, &fence->end);
    if (!err && timed)
        err = event_take(cuda_device(stream->device), timed, &fence->start);
    if (err) {
        cuda_fence_destroy(&fence->base);
        return err;
    }
    *out = &fence->base;
    return CL_SUCCESS;
}

void cuda_fence_destroy(struct fence *fence)
{
    struct cuda_device *device = cuda_device(fence->stream->device);
    event_give_back(device, fence->timed, cuda_fence(fence)->start);
    event_give_back(device, fence->timed, cuda_fence(fence)->end);
    free(fence);
}

cl_int cuda_fence_poll(struct fence *fence)
{
    cuda_enter(fence->stream->device);
    nv_result result = cuda.event_query(cuda_fence(fence)->end);
    bool running = result == NV_ERROR_NOT_READY;
    cl_int err = cuda_leave(running ? NV_SUCCESS : result, "run a command");
    return running ? CL_SUBMITTED : err;
}

cl_int cuda_fence_wait(struct fence *fence, enum patience patience)
{
    if (patience == WAIT_URGENTLY) {
        cuda_enter(fence->stream->device);
        return cuda_leave(cuda.event_synchronize(cuda_fence(fence)->end), "run a command");
    }
    cl_int status;
    for (uint64_t nap = 5000; (status = cuda_fence_poll(fence)) > CL_COMPLETE;
         nap = size_min(2 * nap, LONGEST_NAP_NS))
        clock_sleep(nap);
    return status;
}

static nv_result renew_anchor(struct cuda_stream *stream)
{
    nv_result result = NV_SUCCESS;
    if (stream->anchor_time && clock_now() - stream->anchor_time < ANCHOR_LIFETIME_NS)
        return result;
    if (!stream->anchor_stream)
        result = cuda.stream_create(&stream->anchor_stream, NV_STREAM_NON_BLOCKING);
    if (!result && !stream->anchor)
        result = cuda.event_create(&stream->anchor, 0);
    if (!result)
        result = cuda.event_record(stream->anchor, stream->anchor_stream);
    if (!result)
        result = cuda.event_synchronize(stream->anchor);
    stream->anchor_time = result ? 0 : clock_now();
    return result;
}

cl_int cuda_fence_times(struct fence *base, uint64_t times[2])
{
    struct cuda_fence *fence = cuda_fence(base);
    struct cuda_stream *stream = cuda_stream(base->stream);
    float since_anchor_ms = 0, duration_ms = 0;
    cuda_enter(stream->base.device);
    nv_result result = renew_anchor(stream);
    if (!result)
        result = cuda.event_elapsed(&since_anchor_ms, stream->anchor, fence->start);
    if (!result)
        result = cuda.event_elapsed(&duration_ms, fence->start, fence->end);
    times[0] = stream->anchor_time + (uint64_t)(int64_t)(since_anchor_ms * 1e6);
    times[1] = times[0] + (uint64_t)(duration_ms * 1e6);
    return cuda_leave(result, "time a command");
}
