/* A context's released memory, kept for its next buffers, images and maps. A GPU's driver takes
 * long to allocate, and waits for the whole device before it frees. On a CPU new pages fault, and
 * those that were just used are still in the cache.
 *
 * A block comes back as soon as its object is released, with the milestone of its last use. Since a
 * queue runs in order, the next owner may use it on that queue at once. Blocks never pass to
 * another context, so they need no clearing. */
#pragma once

#include "intercept/core/milestone.h"

struct block {
    struct device_mem *mem;
    struct milestone last_use; /* by earlier owners */
    _Atomic uint64_t releases; /* how often it has been given back */

    /* The pool's own. */
    struct list link;
    size_t size;               /* as allocated */
    struct image_layout image; /* zeros unless it is an image */
    bool is_pinned, migrates;
    uint64_t idle_since;
};

/* These two are for a block outside any pool. */
cl_int block_create(struct device *device, const struct mem_request *request, struct block **out);
void block_destroy(struct block *block);

/* NULL when out of memory. */
struct pool *pool_create(cl_context context);
/* All blocks must have come back, and all queues must have gone. Accepts NULL. */
void pool_destroy(struct pool *pool);

/* No queue's lock may be held in any of the following. */

/* Gives a block for a request that is not `shared`. Unless `may_be_busy` is set, the device has
 * passed its last use. */
cl_int pool_take(struct pool *pool, const struct mem_request *request, bool may_be_busy,
                 struct block **out);
void pool_give_back(struct pool *pool, struct block *block, struct milestone last_use);

/* Whether the address is in a pinned block that has been taken. */
bool pool_has_pinned(struct pool *pool, const void *address);
/* Whether pinning that much more, unasked, leaves the system enough memory that it can page. */
bool pool_may_pin(struct pool *pool, size_t size);

/* Frees what all contexts have released on the device, after an allocation for this context has
 * failed. Returns false if there is no point in trying again. */
bool pools_reclaim(cl_context context, const struct device *device);
