/* Buffers, sub-buffers and images.
 *
 * A root owns an allocation on each back end that has used it; sub-buffers and images of buffers
 * are views of their root's. In a context of several back ends, the root tracks which allocations
 * are valid for each segment of bytes, so that devices can work on sub-buffers side by side. */
#pragma once

#include "intercept/memory/contents.h"
#include "intercept/memory/pool.h"

/* The bytes of a root from the end of the previous segment up to `end`. */
struct segment {
    size_t end;
    uint32_t valid; /* a bit for each slot; none if nothing was ever written */
};

/* The kinds of allocation that the application knows by their address, not as a cl_mem. */
enum sharing {
    SHARING_NONE,
    SHARING_SVM, /* shared virtual memory, which moves between the context's devices */
    /* Unified shared memory, which we never move. */
    SHARING_HOST,   /* for the host and all devices */
    SHARING_DEVICE, /* for one back end */
    SHARING_BOTH,   /* for the host and one back end, between which its driver may move it */
};

/* What a GPU keeps in pinned host memory. */
enum pinning {
    PIN_AS_NEEDED,
    PIN_MAPS,     /* the host's copy, whatever its size */
    PIN_CONTENTS, /* the buffer itself, so that the host can watch a kernel write it */
};

struct _cl_mem {
    struct object base;

    /* Constant. */
    cl_context context; /* retained */
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t size;
    void *host_ptr; /* with CL_MEM_USE_HOST_PTR, where this object starts */
    cl_mem parent;  /* retained; NULL for a root */
    cl_mem root;
    size_t origin;       /* within the root */
    enum sharing shared; /* such an allocation is at `host_ptr` */
    enum pinning pinning;
    unsigned home;             /* the slot that decides its address */
    struct image_layout image; /* unless it is a buffer */
    struct properties properties;

    struct destructors destructors;
    struct contents contents; /* of a root */

    /* A root in a context that has a pool. */
    struct block *block;              /* constant; NULL for shared virtual memory */
    _Atomic uint64_t user, last_used; /* a milestone, or SEVERAL_QUEUES */
    atomic_bool is_handed_over;       /* the block's earlier owners are known to be done */

    pthread_mutex_t lock; /* the root's guards what follows, for its views too */
    struct list mappings;
    struct segment *segments;
    size_t segment_count;
    void *staging;        /* the host's copy, for mapping memory that the host cannot reach */
    struct block *pinned; /* holds `staging`, if it is pinned */
    struct mark handover; /* see mem_handover() */
    _Atomic(struct device_mem *) handles[]; /* by slot; each is set once, and read without lock */
};

struct mem_spec {
    cl_mem_flags flags;
    size_t size;
    const struct image_layout *image; /* NULL for a buffer */
    const cl_mem_properties *properties;
    /* A root's CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR; the pitches are an image's. */
    struct copy_end host;
    enum sharing shared;
    enum pinning pinning;
    cl_device_id device; /* that a shared allocation is for; may be NULL */
    /* A view's place. */
    cl_mem parent;
    size_t origin;
};

cl_int mem_create(cl_context context, const struct mem_spec *spec, cl_mem *out);

static inline bool mem_is_buffer(cl_mem mem)
{
    return mem->type == CL_MEM_OBJECT_BUFFER;
}

/* A buffer made of shared virtual memory is a view of the allocation, but not to the application.
 */
static inline cl_mem mem_visible_parent(cl_mem mem)
{
    return mem->parent && !mem->parent->shared ? mem->parent : NULL;
}

/* Returns the object's offset in its outermost buffer that the application knows as a cl_mem. */
static inline size_t mem_visible_origin(cl_mem mem)
{
    cl_mem top = mem;
    while (mem_visible_parent(top))
        top = top->parent;
    return mem->origin - top->origin;
}

/* Whether kernels and commands of that back end may use the object. */
static inline bool mem_is_accessible(cl_mem mem, unsigned slot)
{
    enum sharing shared = mem->root->shared;
    return (shared != SHARING_DEVICE && shared != SHARING_BOTH) || slot == mem->root->home;
}

/* Whether the context's back ends can all use one allocation of SHARING_HOST. */
bool mem_can_share_host(cl_context context);

cl_int mem_allocate(cl_mem mem, unsigned slot);

/* Records a command on the root. Called with the lock of its queue held. */
static inline void mem_note_use(cl_mem root, struct milestone use)
{
    uint64_t user = root->user;
    if (user != use.queue &&
        !(user == NO_QUEUE && atomic_compare_exchange_strong(&root->user, &user, use.queue)))
        root->user = SEVERAL_QUEUES;
    atomic_store_explicit(&root->last_used, use.sequence, memory_order_relaxed);
}

/* Returns the last command on the root's memory, whose queue may be SEVERAL_QUEUES. */
struct milestone mem_last_use(cl_mem root);
/* Returns the fence that a queue must wait for before it uses the root, because another queue may
 * still be using the memory for an earlier owner; or NULL. It lasts as long as the root. No queue's
 * lock may be held. */
struct fence *mem_handover(cl_mem root, uint64_t queue);

/* The object on one back end, allocated on first use. */
static inline cl_int mem_handle(cl_mem mem, unsigned slot, struct device_mem **out)
{
    cl_int err = mem->handles[slot] ? CL_SUCCESS : mem_allocate(mem, slot);
    *out = mem->handles[slot];
    return err;
}

/* What a command does with a range of an object. */
struct mem_use {
    cl_mem mem;
    size_t offset, size; /* within the root */
    bool needs_contents; /* false if all of it is overwritten */
    bool writes;
};

/* coherence.c */

/* Makes the range valid in a slot that has an allocation, copying it from another if need be, and
 * notes a write. The commands that wrote it elsewhere have ended, unless the application has a
 * race. */
cl_int mem_acquire(const struct mem_use *use, unsigned slot);
/* Whether the initial contents of a new object of this size are likely to go through a queue, so
 * that its memory need not be idle. */
bool mem_initializes_in_order(cl_context context, size_t size);
/* Gives a new root its contents. */
cl_int mem_initialize(cl_mem root, unsigned slot, const struct copy_end *host);
