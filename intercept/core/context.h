#pragma once

#include <pthread.h>

#include "intercept/core/platform.h"

struct _cl_context {
    struct object base;

    /* These are constant. A back end's index in `backends` is called its slot; the context's other
     * objects have arrays that are indexed by slot. */
    cl_device_id *devices; /* retained */
    size_t device_count;
    struct device *backends[MAX_DEVICES]; /* open */
    unsigned backend_count;
    struct properties properties;
    struct pool *pool;     /* only in a context of one back end */
    struct stager *stager; /* only if that is a GPU */

    struct destructors destructors;
    atomic_uint deferred;    /* calls of context_when_idle() that are still waiting */
    pthread_mutex_t lock;    /* guards the next three; taken before a queue's lock */
    struct list timelines;   /* one for each queue, oldest first */
    atomic_uint queue_count; /* may be read without the lock */
    uint64_t last_queue_id;

    pthread_rwlock_t svm_lock; /* guards `svm`; no other is taken while it is held */
    void *svm;                 /* a tree of the allocations that are known by their address */
    /* Whether there ever was such an allocation, and one that the host uses in place. */
    atomic_bool shares, shares_with_host;
    /* Whether a launch may find a buffer changed by other writes than those that were enqueued on
     * it before: a user event has been made, or a kernel with hidden pointers launched. */
    atomic_bool has_unseen_writes;
};

/* Opens the devices of a context that is all zeros. It must be finished even if this fails. */
cl_int context_init(cl_context context, const cl_device_id *devices, size_t count,
                    const cl_context_properties *properties);
void context_finish(cl_context context);

/* Whether the device is one of the context's, or a sub-device of one. */
bool context_has_device(cl_context context, cl_device_id device);
unsigned context_slot(cl_context context, cl_device_id device);
