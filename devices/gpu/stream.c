#include "devices/gpu/stream.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "devices/fence.h"
#include "devices/gpu/wait.h"

enum {
    /* The drivers give intervals as floats, which over ten seconds are only accurate to a
     * microsecond. So the event that times are measured from is renewed every second. */
    ANCHOR_LIFETIME_NS = 1000000000,
};

struct gpu_stream {
    struct stream base;
    void *handle;

    /* An event whose time by the host's clock is known, recorded on an idle stream. */
    void *anchor_stream;
    void *anchor;
    uint64_t anchor_time;

    /* On a profiled stream, the fence of the last command if that was timed. */
    struct gpu_fence *_Atomic last;
    atomic_bool has_moved_on; /* something else has entered the stream since */
};

struct gpu_fence {
    struct fence base;
    void *start, *end; /* only timed fences have a start */
    /* Recording an event costs as much as a short launch. So if the command before is still
     * running, its end serves as the start. */
    struct gpu_fence *previous;
    atomic_uint references; /* of its owner, and of its stream or the next fence */
};

static struct gpu_device *gpu_device(struct device *device)
{
    return (struct gpu_device *)device;
}

static const struct gpu_runtime *runtime_of(struct device *device)
{
    return gpu_device(device)->runtime;
}

static struct gpu_stream *gpu_stream(struct stream *stream)
{
    return (struct gpu_stream *)stream;
}

static struct gpu_fence *gpu_fence(struct fence *fence)
{
    return (struct gpu_fence *)fence;
}

static cl_int event_take(struct gpu_device *device, bool timed, void **event)
{
    const struct gpu_runtime *runtime = device->runtime;
    pthread_mutex_lock(&device->lock);
    if (device->spare_count[timed])
        *event = device->spare_events[timed][--device->spare_count[timed]];
    pthread_mutex_unlock(&device->lock);
    if (*event)
        return CL_SUCCESS;
    runtime->enter(&device->base);
    return runtime->leave(
        runtime->event_create(event, runtime->fence_flags | (timed ? 0 : GPU_EVENT_DISABLE_TIMING)),
        "create an event");
}

static void event_give_back(struct gpu_device *device, bool timed, void *event)
{
    const struct gpu_runtime *runtime = device->runtime;
    if (!event)
        return;
    pthread_mutex_lock(&device->lock);
    bool kept = device->spare_count[timed] < GPU_SPARE_EVENTS;
    if (kept)
        device->spare_events[timed][device->spare_count[timed]++] = event;
    pthread_mutex_unlock(&device->lock);
    if (!kept) {
        runtime->enter(&device->base);
        runtime->leave(runtime->event_destroy(event), "destroy an event");
    }
}

static void fence_release(struct gpu_fence *fence)
{
    if (!fence || --fence->references)
        return;
    event_give_back(gpu_device(fence->base.stream->device), fence->base.timed, fence->end);
    free(fence);
}

cl_int gpu_stream_create(struct device *device, struct partition *partition, struct stream **out)
{
    const struct gpu_runtime *runtime = runtime_of(device);
    (void)partition;
    struct gpu_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return CL_OUT_OF_HOST_MEMORY;
    stream->base.device = device;
    runtime->enter(device);
    cl_int err = runtime->leave(runtime->stream_create(&stream->handle, GPU_STREAM_NON_BLOCKING),
                                "create a stream");
    if (err) {
        free(stream);
        return err;
    }
    *out = &stream->base;
    return CL_SUCCESS;
}

void gpu_stream_destroy(struct stream *base)
{
    const struct gpu_runtime *runtime = runtime_of(base->device);
    struct gpu_stream *stream = gpu_stream(base);
    fence_release(stream->last);
    runtime->enter(base->device);
    if (stream->anchor)
        runtime->event_destroy(stream->anchor);
    if (stream->anchor_stream)
        runtime->stream_destroy(stream->anchor_stream);
    runtime->leave(runtime->stream_destroy(stream->handle), "destroy a stream");
    free(stream);
}

void *gpu_stream_handle(struct stream *stream)
{
    gpu_stream(stream)->has_moved_on = true;
    return gpu_stream(stream)->handle;
}

/* Leaves the runtime after a query. Returns CL_COMPLETE, CL_SUBMITTED or an error. */
static cl_int leave_query(const struct gpu_runtime *runtime, gpu_result result)
{
    bool running = result == GPU_ERROR_NOT_READY;
    cl_int err = runtime->leave(running ? GPU_SUCCESS : result, "run a command");
    return running ? CL_SUBMITTED : err;
}

static cl_int poll_fence(void *fence)
{
    return gpu_fence_poll(fence);
}

/* Asking the stream spares a short wait the cost of an event. */
static cl_int spin_on_stream(struct stream *stream, uint64_t start)
{
    const struct gpu_runtime *runtime = runtime_of(stream->device);
    gpu_result result;
    runtime->enter(stream->device);
    do
        result = runtime->stream_query(gpu_stream(stream)->handle);
    while (result == GPU_ERROR_NOT_READY && clock_now() - start < WAIT_SPIN_NS);
    return leave_query(runtime, result);
}

/* A longer wait needs a fence, since another thread may keep the stream busy for ever. */
cl_int gpu_stream_finish(struct stream *stream)
{
    const struct gpu_runtime *runtime = runtime_of(stream->device);
    uint64_t start = clock_now();
    cl_int status = runtime->stream_query ? spin_on_stream(stream, start) : CL_SUBMITTED;
    if (status <= CL_COMPLETE)
        return status;
    struct fence *fence;
    if (fence_mark(stream, &fence)) {
        runtime->enter(stream->device);
        return runtime->leave(runtime->stream_synchronize(gpu_stream(stream)->handle),
                              "finish a stream");
    }
    status = wait_polling(poll_fence, fence, WAIT_URGENTLY, start);
    gpu_fence_destroy(fence);
    return status;
}

cl_int gpu_stream_wait(struct stream *stream, struct fence *fence)
{
    const struct gpu_runtime *runtime = runtime_of(stream->device);
    runtime->enter(stream->device);
    return runtime->leave(runtime->stream_wait(gpu_stream_handle(stream), gpu_fence(fence)->end, 0),
                          "wait for another stream");
}

/* Hands the stream's last fence to a timed one that follows at once. */
static void pass_on_last(struct gpu_stream *stream, struct fence *next)
{
    struct gpu_fence *last = atomic_exchange(&stream->last, NULL);
    if (last && next && next->timed && !stream->has_moved_on &&
        gpu_fence_poll(&last->base) == CL_SUBMITTED)
        gpu_fence(next)->previous = last;
    else
        fence_release(last);
}

static void keep_as_last(struct gpu_stream *stream, struct gpu_fence *fence)
{
    fence->references++;
    stream->has_moved_on = false;
    fence_release(atomic_exchange(&stream->last, fence));
}

/* A failure to record the start shows when the end is recorded, or when the times are read. */
static void *begin_command(struct stream *stream, struct fence *fence)
{
    const struct gpu_runtime *runtime = runtime_of(stream->device);
    void *handle = gpu_stream(stream)->handle;
    if (stream->is_profiled)
        pass_on_last(gpu_stream(stream), fence);
    runtime->enter(stream->device);
    if (fence && fence->timed && !gpu_fence(fence)->previous)
        runtime->event_record(gpu_fence(fence)->start, handle);
    return handle;
}

static cl_int end_command(struct stream *stream, gpu_result result, struct fence *fence,
                          const char *action)
{
    const struct gpu_runtime *runtime = runtime_of(stream->device);
    if (!result && fence)
        result = runtime->event_record(gpu_fence(fence)->end, gpu_stream(fence->stream)->handle);
    if (result) /* the caller assumes that no part of a failed command is running */
        runtime->stream_synchronize(gpu_stream(stream)->handle);
    cl_int err = runtime->leave(result, action);
    if (!err && stream->is_profiled && fence && fence->timed && fence->stream == stream)
        keep_as_last(gpu_stream(stream), gpu_fence(fence));
    return err;
}

cl_int gpu_copy(struct stream *stream, const struct copy *copy, struct fence *fence)
{
    const struct gpu_runtime *runtime = runtime_of(stream->device);
    return end_command(stream, runtime->issue_copy(copy, begin_command(stream, fence)), fence,
                       "copy");
}

cl_int gpu_fill(struct stream *stream, const struct fill *fill, struct fence *fence)
{
    const struct gpu_runtime *runtime = runtime_of(stream->device);
    return end_command(stream, runtime->issue_fill(fill, begin_command(stream, fence)), fence,
                       "fill");
}

cl_int gpu_launch(struct stream *stream, const struct launch *launch, struct fence *fence)
{
    const struct gpu_runtime *runtime = runtime_of(stream->device);
    bool started = false;
    gpu_result result = runtime->issue_launch(launch, begin_command(stream, fence), &started);
    cl_int err = end_command(stream, result, fence, "launch");
    return err && !started ? LAUNCH_REFUSED : err;
}

cl_int gpu_marker(struct stream *stream, struct fence *fence)
{
    begin_command(stream, fence);
    return end_command(stream, GPU_SUCCESS, fence, "record an event");
}

cl_int gpu_fence_create(struct stream *stream, bool timed, struct fence **out)
{
    struct gpu_fence *fence = malloc(sizeof *fence);
    if (!fence)
        return CL_OUT_OF_HOST_MEMORY;
    *fence = (struct gpu_fence){.base = {stream, timed}, .references = 1};
    cl_int err = event_take(gpu_device(stream->device), timed, &fence->end);
    if (!err && timed)
        err = event_take(gpu_device(stream->device), timed, &fence->start);
    if (err) {
        gpu_fence_destroy(&fence->base);
        return err;
    }
    *out = &fence->base;
    return CL_SUCCESS;
}

void gpu_fence_destroy(struct fence *fence)
{
    event_give_back(gpu_device(fence->stream->device), fence->timed, gpu_fence(fence)->start);
    fence_release(gpu_fence(fence)->previous);
    fence_release(gpu_fence(fence));
}

cl_int gpu_fence_poll(struct fence *fence)
{
    const struct gpu_runtime *runtime = runtime_of(fence->stream->device);
    runtime->enter(fence->stream->device);
    return leave_query(runtime, runtime->event_query(gpu_fence(fence)->end));
}

cl_int gpu_fence_wait(struct fence *fence, enum patience patience)
{
    return wait_polling(poll_fence, fence, patience, clock_now());
}

static gpu_result renew_anchor(struct gpu_stream *stream)
{
    const struct gpu_runtime *runtime = runtime_of(stream->base.device);
    gpu_result result = GPU_SUCCESS;
    if (stream->anchor_time && clock_now() - stream->anchor_time < ANCHOR_LIFETIME_NS)
        return result;
    if (!stream->anchor_stream)
        result = runtime->stream_create(&stream->anchor_stream, GPU_STREAM_NON_BLOCKING);
    if (!result && !stream->anchor)
        result = runtime->event_create(&stream->anchor, 0);
    if (!result)
        result = runtime->event_record(stream->anchor, stream->anchor_stream);
    if (!result)
        result = runtime->event_synchronize(stream->anchor);
    stream->anchor_time = result ? 0 : clock_now();
    return result;
}

cl_int gpu_fence_times(struct fence *base, bool dated, uint64_t times[2])
{
    const struct gpu_runtime *runtime = runtime_of(base->stream->device);
    struct gpu_fence *fence = gpu_fence(base);
    struct gpu_stream *stream = gpu_stream(base->stream);
    void *start = fence->previous ? fence->previous->end : fence->start;
    float since_anchor_ms = 0, duration_ms = 0;
    runtime->enter(stream->base.device);
    gpu_result result = dated ? renew_anchor(stream) : GPU_SUCCESS;
    if (!result && dated)
        result = runtime->event_elapsed(&since_anchor_ms, stream->anchor, start);
    if (!result)
        result = runtime->event_elapsed(&duration_ms, start, fence->end);
    times[0] = dated ? stream->anchor_time + (uint64_t)(int64_t)(since_anchor_ms * 1e6) : 0;
    times[1] = times[0] + (uint64_t)(duration_ms * 1e6);
    return runtime->leave(result, "time a command");
}
