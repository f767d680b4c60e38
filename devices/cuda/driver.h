/* The NVIDIA driver, on the CUDA driver API.
 *
 * Each device gets a CUDA context of our own, current only for the length of a call. An application
 * that also uses CUDA keeps its current context, and a fault in an OpenCL kernel cannot spoil it.
 */
#pragma once

#include <pthread.h>

#include "devices/cuda/api.h"
#include "devices/image.h"

extern const struct driver cuda_driver;
extern struct cuda_api cuda; /* filled in before any device exists */

enum {
    CUDA_SPARE_EVENTS = 256
};

struct cuda_device {
    struct device base;
    int handle;
    char processor[16];

    pthread_mutex_t lock; /* guards what follows; `context` is constant while there are users */
    unsigned users;
    nv_context context;
    nv_event spare_events[2][CUDA_SPARE_EVENTS]; /* untimed and timed */
    size_t spare_count[2];
};

struct cuda_image {
    struct image_layout layout;
    nv_array array; /* NULL for an image of a buffer */

    pthread_mutex_t lock; /* guards `argument`, and the descriptor's objects */
    struct image_descriptor descriptor;
    nv_address argument; /* the device's copy of the descriptor; 0 before the first launch */
};

struct cuda_mem {
    struct device_mem base;
    bool owns_memory, is_image;
    struct cuda_image image;
};

static inline struct cuda_device *cuda_device(struct device *device)
{
    return (struct cuda_device *)device;
}

/* Logs a failure under its CUDA name, and translates it. */
cl_int cuda_check(nv_result result, const char *action);

static inline void cuda_enter(struct device *device)
{
    cuda.context_push(cuda_device(device)->context);
}

/* Ends what cuda_enter() began, and checks the result of the calls between. */
static inline cl_int cuda_leave(nv_result result, const char *action)
{
    nv_context ours;
    cuda.context_pop(&ours);
    return result == NV_SUCCESS ? CL_SUCCESS : cuda_check(result, action);
}

/* The path of the toolkit's libdevice, for the caller to free; NULL if there is none. */
char *cuda_find_libdevice(void);

cl_int cuda_mem_create(struct device *device, const struct mem_request *request,
                       struct device_mem **out);
cl_int cuda_mem_view(struct device_mem *parent, size_t origin, const struct mem_request *request,
                     struct device_mem **out);
void cuda_mem_destroy(struct device_mem *mem);

/* The first three need the context to be current. An image must be finished even if this fails.
 * `pixels` is for an image of a buffer. */
nv_result cuda_image_init(struct cuda_image *image, const struct image_layout *layout,
                          nv_address pixels);
nv_result cuda_image_finish(struct cuda_image *image);
/* What a kernel is given. It is made on the first call, which allocates and waits for the device:
 * an image that is only copied, filled or mapped needs none. */
nv_result cuda_image_argument(struct cuda_image *image, uint64_t *argument);
/* The pixel of the array that is at this offset in the layout. */
struct nv_copy_end cuda_image_place(const struct cuda_image *image, size_t offset);

cl_int cuda_code_finalize(struct device *device, struct bytes code, struct buffer *native);
cl_int cuda_function_load(struct device *device, struct bytes code, struct function **out);
void cuda_function_unload(struct function *function);

/* These three need the context to be current. */
nv_result cuda_issue_copy(const struct copy *copy, nv_stream stream);
nv_result cuda_issue_fill(const struct fill *fill, nv_stream stream);
nv_result cuda_issue_launch(const struct launch *launch, nv_stream stream);

cl_int cuda_stream_create(struct device *device, struct partition *partition, struct stream **out);
void cuda_stream_destroy(struct stream *stream);
cl_int cuda_stream_finish(struct stream *stream);
cl_int cuda_stream_wait(struct stream *stream, struct fence *fence);
cl_int cuda_copy(struct stream *stream, const struct copy *copy, struct fence *fence);
cl_int cuda_fill(struct stream *stream, const struct fill *fill, struct fence *fence);
cl_int cuda_launch(struct stream *stream, const struct launch *launch, struct fence *fence);
cl_int cuda_marker(struct stream *stream, struct fence *fence);
cl_int cuda_fence_create(struct stream *stream, bool timed, struct fence **out);
void cuda_fence_destroy(struct fence *fence);
cl_int cuda_fence_poll(struct fence *fence);
cl_int cuda_fence_wait(struct fence *fence, enum patience patience);
cl_int cuda_fence_times(struct fence *fence, uint64_t times[2]);
