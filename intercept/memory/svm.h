/* Shared virtual memory, and Intel's unified shared memory. An allocation of either is a buffer
 * that the application knows by its address, which is the same for all that can use it. So copying,
 * mapping, migration and deferred destruction are those of buffers, and aliasing is judged by whole
 * allocations. */
#pragma once

#include "intercept/memory/place.h"

/* What all of the context's devices can do with one allocation. */
cl_device_svm_capabilities svm_capabilities(cl_context context);

struct svm_allocation {
    void *start;
    size_t size;
    enum sharing kind;
    /* Of unified shared memory. */
    cl_device_id device; /* may be NULL for SHARING_HOST and SHARING_BOTH */
    cl_mem_alloc_flags_intel flags;
};

/* Fills in `start`. */
cl_int svm_allocate(cl_context context, struct svm_allocation *allocation);
/* Returns the allocation that a pointer leads into, or zeros. */
struct svm_allocation svm_allocation_at(cl_context context, const void *pointer);
/* False unless an allocation starts there. */
bool svm_free(cl_context context, void *pointer);

/* The place that a pointer leads to: within an allocation, or else in host memory. */
struct place svm_place(cl_context context, const void *pointer);
/* Likewise, but a pointer just past an allocation counts as one into it. No other allocation
 * starts there, because each has a spare byte. */
struct place svm_place_or_end(cl_context context, const void *pointer);
