/* The NVIDIA driver, on the CUDA driver API.
 *
 * Each device gets a CUDA context of our own, current only for the length of a call, so an
 * application that also uses CUDA keeps its current context. That does not contain a kernel's
 * fault, after which libcuda fails every context of the process on that card. NVIDIA's OpenCL
 * avoids this with a copy of the driver of its own. We cannot: with driver 580, cuInit() fails in
 * a second libcuda, whether that is loaded from another file or by dlmopen(). */
#pragma once

#include <pthread.h>

#include "base/list.h"
#include "devices/cuda/api.h"
#include "devices/cuda/mirror.h"
#include "devices/gpu/commands.h"
#include "devices/gpu/stream.h"
#include "devices/image.h"

extern const struct driver cuda_driver;
extern struct cuda_api cuda; /* filled in before any device exists */

/* What graph.c keeps for a device. */
struct cuda_graphs {
    pthread_mutex_t lock; /* guards what follows */
    struct list idle;     /* in order of use */
    size_t count;
    uint64_t first_build, build_ns;
};

struct cuda_device {
    struct gpu_device gpu;
    int handle;
    char processor[16];
    struct cuda_graphs graphs;

    /* Guarded by the lock in `gpu`. The context is constant while there are users. */
    unsigned users;
    nv_context context;
};

struct cuda_image {
    struct image_layout layout;
    nv_array array; /* NULL for an image of a buffer */

    pthread_mutex_t lock; /* guards what follows */
    struct image_descriptor descriptor;
    nv_address argument;   /* the device's copy of the descriptor; 0 until a launch needs it */
    nv_stream informed[4]; /* the last streams that have written that copy */
    unsigned informed_count;
};

struct cuda_mem {
    struct device_mem base;
    bool owns_memory, is_image;
    struct cuda_image image;
    nv_address allocation; /* of device memory; a mirror starts at the next page */
    struct mirror *mirror;
};

static inline struct cuda_device *cuda_device(struct device *device)
{
    return (struct cuda_device *)device;
}

/* Logs a failure under its CUDA name, and translates it. */
cl_int cuda_check(nv_result result, const char *action);

/* Makes the device's context current, until cuda_leave(). They do not nest. */
void cuda_enter(struct device *device);
/* Leaves the thread as it was, and checks the result of the calls between. */
cl_int cuda_leave(nv_result result, const char *action);

/* Describes the target for a version of the CUDA driver. The caller fills in `processor`,
 * `max_group_items` and `compute_units`. The strings last until the next call. */
struct target cuda_target(int version);
/* Returns the path of the toolkit's ptxas, for the caller to free, or NULL. */
char *cuda_find_assembler(void);

cl_int cuda_mem_create(struct device *device, const struct mem_request *request,
                       struct device_mem **out);
cl_int cuda_mem_view(struct device_mem *parent, size_t origin, const struct mem_request *request,
                     struct device_mem **out);
void cuda_mem_destroy(struct device_mem *mem);

/* The next four functions need the context to be current. The image must be finished even if its
 * initialization fails. `pixels` is the address of the buffer, for an image of a buffer. */
nv_result cuda_image_init(struct cuda_image *image, const struct image_layout *layout,
                          nv_address pixels);
nv_result cuda_image_finish(struct cuda_image *image);
/* Completes the descriptor for a launch, after which it is constant. The first call creates the
 * texture objects. An image that is only copied, filled or mapped never pays for that. */
nv_result cuda_image_prepare(struct cuda_image *image);
/* Gives the address of a copy of that descriptor on the device, for a launch on the stream. */
nv_result cuda_image_upload(struct cuda_image *image, nv_stream stream, uint64_t *address);
/* Converts a byte offset in the image's layout to a position in its CUDA array. */
struct nv_copy_end cuda_image_place(const struct cuda_image *image, size_t offset);

void cuda_code_warm_up(struct device *device);
cl_int cuda_code_finalize(struct device *device, struct bytes code, struct buffer *native);
cl_int cuda_function_load(struct device *device, struct bytes code, struct function **out);
void cuda_function_unload(struct function *function);

enum graph_result cuda_launch_graph(struct stream *stream, const struct graph *wanted);
/* The size of a kernel's parameter. After those for the arguments comes the launch block. */
size_t cuda_parameter_size(const struct launch *launch, size_t index);

/* The rest need the context to be current. */

/* Destroys the graphs that have the function. */
void cuda_forget_graphs(const struct function *function);
/* Fills in all of `call` but its groups. Its `parameters` and `words` must have room for two more
 * than the arguments. Those are the block in `pieces`, and the 0 of dependent_launch.h. */
nv_result cuda_bind_launch(const struct launch *launch, nv_stream stream, uint64_t *words,
                           struct pieces *pieces, nv_kernel_call *call);
nv_result cuda_issue_copy(const struct copy *copy, void *stream);
nv_result cuda_issue_fill(const struct fill *fill, void *stream);
nv_result cuda_issue_launch(const struct launch *launch, void *stream, bool *started);
