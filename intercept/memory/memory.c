#include "intercept/memory/memory.h"

#include <stdlib.h>

#include "base/status.h"
#include "devices/fresh.h"
#include "intercept/memory/mappings.h"

struct milestone mem_last_use(cl_mem root)
{
    if (root->user == NO_QUEUE && root->block)
        return root->block->last_use;
    return (struct milestone){root->user, root->last_used};
}

struct fence *mem_handover(cl_mem root, uint64_t queue)
{
    if (!root->block || root->block->last_use.queue == NO_QUEUE ||
        root->block->last_use.queue == queue || root->is_handed_over)
        return NULL;
    pthread_mutex_lock(&root->lock);
    if (!root->handover.fence)
        root->handover = milestone_mark(root->context, root->block->last_use);
    struct fence *fence = root->handover.fence;
    pthread_mutex_unlock(&root->lock);
    if (fence && root->context->backends[0]->driver->fence_poll(fence) > CL_COMPLETE)
        return fence;
    root->is_handed_over = true;
    return NULL;
}

static void mem_free(cl_mem mem, struct milestone last_use)
{
    if (mem->block)
        pool_give_back(mem->context->pool, mem->block, last_use);
    for (unsigned slot = 0; !mem->block && slot < mem->context->backend_count; slot++)
        if (mem->handles[slot])
            mem->context->backends[slot]->driver->mem_destroy(mem->handles[slot]);
    mappings_finish(mem, last_use);
    object_release(mem->handover.owner);
    destructors_run(&mem->destructors, mem);
    object_release(mem->parent);
    object_release(mem->context);
    free(mem->contents.bytes);
    free(mem->segments);
    free(mem->properties.words);
    free(mem);
}

static void mem_free_idle(void *mem)
{
    mem_free(mem, (struct milestone){NO_QUEUE, 0});
}

/* Whether all that submitted commands need of the object goes to the pool. A sub-buffer is
 * only an address. Memory that is still mapped may be the host's end of any queue's copy, and any
 * kernel may have the address of a shared allocation. */
static bool can_go_at_once(cl_mem mem)
{
    if (!mem->context->pool || mem->shared || mem->destructors.latest ||
        !list_empty(&mem->mappings))
        return false;
    if (mem->parent)
        return mem_is_buffer(mem);
    return mem->block && mem->user != SEVERAL_QUEUES && (mem->pinned || !mem->staging);
}

static void mem_destroy(struct object *object)
{
    cl_mem mem = (cl_mem)object;
    if (can_go_at_once(mem))
        mem_free(mem, mem_last_use(mem));
    else
        context_when_idle(mem->context, mem_free_idle, mem);
}

static bool is_gpu_with_svm(const struct device *backend)
{
    return backend->info.class == DEVICE_GPU && backend->info.svm;
}

/* Two GPUs cannot have memory of their own at one address, so they share pinned host memory. */
static bool svm_must_be_pinned(cl_context context)
{
    unsigned gpus = 0;
    for (unsigned slot = 0; slot < context->backend_count; slot++)
        gpus += is_gpu_with_svm(context->backends[slot]);
    return gpus > 1;
}

/* Only a driver with shared virtual memory can use what another GPU has pinned. */
bool mem_can_share_host(cl_context context)
{
    unsigned gpus = 0, sharing = 0;
    for (unsigned slot = 0; slot < context->backend_count; slot++) {
        gpus += context->backends[slot]->info.class == DEVICE_GPU;
        sharing += is_gpu_with_svm(context->backends[slot]);
    }
    return gpus <= 1 || sharing == gpus;
}

static bool must_be_pinned(cl_mem mem, const struct device *backend)
{
    if (mem->pinning == PIN_CONTENTS)
        return backend->info.class == DEVICE_GPU && backend->info.has_host_atomics;
    if (mem->shared == SHARING_HOST || mem->shared == SHARING_BOTH)
        return backend->info.class == DEVICE_GPU;
    return mem->shared == SHARING_SVM && is_gpu_with_svm(backend) &&
           svm_must_be_pinned(mem->context);
}

/* A kernel may be given a pointer just past a shared allocation. A spare byte keeps that from being
 * the start of another one, whatever the driver puts next. */
static size_t size_to_request(cl_mem mem)
{
    return mem->size + (mem->shared ? 1 : 0);
}

static cl_int create_handle(cl_mem mem, unsigned slot)
{
    struct device *backend = mem->context->backends[slot];
    struct mem_request request = {.size = size_to_request(mem),
                                  .host = mem->host_ptr,
                                  .host_visible = must_be_pinned(mem, backend),
                                  .migrates = mem->shared == SHARING_BOTH,
                                  .shared = mem->shared && mem->shared != SHARING_DEVICE,
                                  .image = mem_is_buffer(mem) ? NULL : &mem->image};
    struct device_mem *handle = NULL;
    cl_int err = CL_SUCCESS;
    pthread_mutex_lock(&mem->root->lock);
    if (!mem->handles[slot]) {
        err = mem->parent ? backend->driver->mem_view(mem->root->handles[slot], mem->origin,
                                                      &request, &handle)
                          : fresh_mem_create(backend, &request, &handle);
        mem->handles[slot] = err ? NULL : handle;
    }
    pthread_mutex_unlock(&mem->root->lock);
    return err;
}

cl_int mem_allocate(cl_mem mem, unsigned slot)
{
    if (!mem_is_accessible(mem, slot))
        return reject(CL_INVALID_VALUE, "the allocation at %p belongs to another device",
                      mem->root->host_ptr);
    cl_int err = create_handle(mem->root, slot);
    if (err == CL_MEM_OBJECT_ALLOCATION_FAILURE &&
        pools_reclaim(mem->context, mem->context->backends[slot]))
        err = create_handle(mem->root, slot);
    return err || !mem->parent ? err : create_handle(mem, slot);
}

/* Host data goes first to a back end that can use it where it is. */
static unsigned first_slot(cl_context context)
{
    for (unsigned slot = 0; slot < context->backend_count; slot++)
        if (context->backends[slot]->info.shares_host_memory)
            return slot;
    return 0;
}

static cl_int take_block(cl_mem root, bool has_contents)
{
    cl_context context = root->context;
    const struct mem_request request = {.size = size_to_request(root),
                                        .host_visible = must_be_pinned(root, context->backends[0]),
                                        .migrates = root->shared == SHARING_BOTH,
                                        .image = mem_is_buffer(root) ? NULL : &root->image};
    bool may_be_busy = !root->shared && !request.host_visible &&
                       (!has_contents || mem_initializes_in_order(context, root->size));
    cl_int err = pool_take(context->pool, &request, may_be_busy, &root->block);
    if (err == CL_MEM_OBJECT_ALLOCATION_FAILURE && pools_reclaim(context, context->backends[0]))
        err = pool_take(context->pool, &request, may_be_busy, &root->block);
    if (!err)
        root->handles[0] = root->block->mem;
    return err;
}

/* For memory that all devices use, a GPU decides the address, if there is one. Other devices use
 * the host's memory there. */
static unsigned home_of(cl_context context, const struct mem_spec *spec)
{
    unsigned slot = spec->device ? context_slot(context, spec->device) : first_slot(context);
    for (unsigned i = 0; i < context->backend_count; i++)
        if ((spec->shared == SHARING_SVM && is_gpu_with_svm(context->backends[i])) ||
            (spec->shared == SHARING_HOST && context->backends[i]->info.class == DEVICE_GPU))
            slot = i;
    return slot;
}

static cl_int place_shared(cl_mem mem)
{
    bool is_pooled = mem->context->pool && mem->shared != SHARING_SVM;
    TRY(is_pooled ? take_block(mem, false) : mem_allocate(mem, mem->home));
    const struct device_mem *handle = mem->handles[mem->home];
    mem->host_ptr = (void *)handle->address;
    if ((mem->shared == SHARING_HOST || mem->shared == SHARING_BOTH) &&
        handle->host != mem->host_ptr)
        return reject(CL_OUT_OF_RESOURCES, "the device sees pinned memory at another address");
    if (handle->host)
        mem->context->shares_with_host = true;
    return CL_SUCCESS;
}

/* With one back end, allocating now reports a lack of memory where applications look for it, and
 * keeps the time out of the first command. */
static cl_int place_root(cl_mem mem, const struct copy_end *host)
{
    unsigned slot = first_slot(mem->context);
    if (mem->pinning == PIN_CONTENTS)
        mem->context->shares_with_host = true;
    if (mem->context->backend_count > 1) {
        if (!(mem->segments = malloc(sizeof *mem->segments)))
            return CL_OUT_OF_HOST_MEMORY;
        mem->segments[mem->segment_count++] =
            (struct segment){mem->size, host->host ? 1u << slot : 0};
        if (!host->host && !mem->shared)
            return CL_SUCCESS;
    }
    if (mem->shared)
        return place_shared(mem);
    bool is_in_place = mem->host_ptr && mem->context->backends[slot]->info.shares_host_memory;
    cl_int err = mem->context->pool && !is_in_place ? take_block(mem, host->host != NULL)
                                                    : mem_allocate(mem, slot);
    return err || !host->host ? err : mem_initialize(mem, slot, host);
}

cl_int mem_create(cl_context context, const struct mem_spec *spec, cl_mem *out)
{
    cl_mem mem = calloc(1, sizeof *mem + context->backend_count * sizeof mem->handles[0]);
    if (!mem)
        return CL_OUT_OF_HOST_MEMORY;
    object_init(&mem->base, OBJECT_MEM, mem_destroy);
    pthread_mutex_init(&mem->lock, NULL);
    list_init(&mem->mappings);
    mem->context = object_retain(context);
    mem->type = spec->image ? spec->image->type : CL_MEM_OBJECT_BUFFER;
    mem->flags = spec->flags;
    mem->size = spec->size;
    mem->shared = spec->shared;
    mem->pinning = spec->flags & CL_MEM_ALLOC_HOST_PTR && !spec->pinning ? PIN_MAPS : spec->pinning;
    mem->home = home_of(context, spec);
    mem->parent = object_retain(spec->parent);
    mem->root = spec->parent ? spec->parent->root : mem;
    if (spec->image)
        mem->image = *spec->image;
    if (spec->parent)
        mem->origin = spec->parent->origin + spec->origin;
    if (spec->flags & CL_MEM_USE_HOST_PTR)
        mem->host_ptr =
            spec->parent ? (char *)spec->parent->host_ptr + spec->origin : spec->host.host;

    cl_int err = properties_copy(&mem->properties, spec->properties);
    if (!err && !spec->parent)
        err = place_root(mem, &spec->host);
    if (err) {
        mem_free(mem, mem_last_use(mem));
        return err;
    }
    if (spec->flags & CL_MEM_COPY_HOST_PTR && !spec->parent &&
        contents_begin_write(mem, 0, mem->size))
        contents_end_write(mem, spec->host.host, mem->size);
    *out = mem;
    return CL_SUCCESS;
}
