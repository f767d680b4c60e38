#pragma once

#include <pthread.h>

#include "intercept/platform.h"

struct _cl_context {
    struct object base;

    /* Constant. A back end's place among `backends` is its slot in the context's other objects. */
    cl_device_id *devices; /* retained */
    size_t device_count;
    struct device *backends[MAX_DEVICES]; /* open */
    unsigned backend_count;
    struct properties properties;

    struct destructors destructors;
    atomic_uint deferred; /* calls of context_when_idle() that are still waiting */
    pthread_mutex_t lock; /* guards `queues`; taken before a queue's lock */
    struct list queues;

    pthread_rwlock_t svm_lock; /* guards `svm`; no other is taken while it is held */
    void *svm;                 /* a tree of the allocations of shared virtual memory */
};

cl_int context_create(const cl_device_id *devices, size_t count,
                      const cl_context_properties *properties, cl_context *out);

/* Whether it is one of the context's devices, or a part of one. */
bool context_has_device(cl_context context, cl_device_id device);
unsigned context_slot(cl_context context, cl_device_id device);

/* Calls `function` once all that the context's queues have given to their devices is done: at once,
 * or later on the callback thread. This is how memory and code outlive the commands that use them,
 * at no cost to each command. No queue's lock may be held. */
void context_when_idle(cl_context context, void (*function)(void *data), void *data);
/* Waits, for a while, until those functions have run. False if there were none. */
bool context_await_deferred(cl_context context);
