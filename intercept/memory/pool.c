#include "intercept/memory/pool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/status.h"
#include "base/thread.h"
#include "devices/fresh.h"
#include "specialize/variants/shutdown_guard.h"

enum {
    MAX_IDLE_BLOCKS = 1024,
    IDLE_SHARE = 16,   /* at most this fraction of the device's memory is idle */
    RESERVE_SHARE = 8, /* and nothing is, once less than this fraction would be free */
    PINNED_SHARE = 32, /* of the host's memory */
    IDLE_LIFETIME_NS = 2000000000,
    TRIM_INTERVAL_NS = 500000000,
};

/* The blocks of device memory, or those of pinned memory. */
struct shelf {
    struct list idle, taken; /* the first is in order of release */
    size_t idle_count, idle_bytes, taken_bytes;
};

struct pool {
    cl_context context; /* owns the pool */
    struct device *device;
    size_t pinned_limit;
    struct list in_all; /* guarded by the lock of `all` */

    pthread_mutex_t trim_lock; /* held while idle blocks are being freed; taken before `lock` */
    pthread_mutex_t lock;      /* guards the shelves; taken before the context's */
    struct shelf shelves[2];   /* the second is pinned */
};

static struct {
    pthread_mutex_t lock;
    struct list pools;
    atomic_size_t idle_count;
    atomic_bool has_trimmer;
} all = {.lock = PTHREAD_MUTEX_INITIALIZER, .pools = {&all.pools, &all.pools}};

static struct block *block_at(struct list *link)
{
    return CONTAINER_OF(link, struct block, link);
}

void block_destroy(struct block *block)
{
    block->mem->device->driver->mem_destroy(block->mem);
    free(block);
}

static void destroy_deferred(void *block)
{
    block_destroy(block);
}

static struct shelf *shelf_of(struct pool *pool, const struct block *block)
{
    return &pool->shelves[block->is_pinned];
}

static void move_from_idle(struct shelf *shelf, struct block *block, struct list *to)
{
    list_remove(&block->link);
    list_append(to, &block->link);
    shelf->idle_bytes -= block->size;
    shelf->idle_count--;
    all.idle_count--;
}

struct pool *pool_create(cl_context context)
{
    struct pool *pool = malloc(sizeof *pool);
    if (!pool)
        return NULL;
    *pool = (struct pool){
        .context = context,
        .device = context->backends[0],
        .pinned_limit = (size_t)(sysconf(_SC_PHYS_PAGES) / PINNED_SHARE * sysconf(_SC_PAGESIZE)),
        .trim_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    for (size_t i = 0; i < COUNT_OF(pool->shelves); i++) {
        list_init(&pool->shelves[i].idle);
        list_init(&pool->shelves[i].taken);
    }
    pthread_mutex_lock(&all.lock);
    list_append(&all.pools, &pool->in_all);
    pthread_mutex_unlock(&all.lock);
    return pool;
}

/* ---- Freeing idle blocks ---- */

/* Frees the blocks that became idle before a time. The wait for a busy one lasts until the end of
 * all that its queue has now. So unless the caller needs the memory, that is left for later. */
static void trim(struct pool *pool, uint64_t before, bool may_wait)
{
    struct list old;
    list_init(&old);
    pthread_mutex_lock(&pool->trim_lock);
    pthread_mutex_lock(&pool->lock);
    for (struct shelf *shelf = pool->shelves; shelf <= &pool->shelves[1]; shelf++)
        while (!list_empty(&shelf->idle) && block_at(shelf->idle.next)->idle_since < before)
            move_from_idle(shelf, block_at(shelf->idle.next), &old);
    pthread_mutex_unlock(&pool->lock);
    LIST_FOR_EACH_SAFE (link, &old) {
        struct block *block = block_at(link);
        if (may_wait || milestone_is_passed(pool->context, block->last_use)) {
            milestone_await(pool->context, block->last_use);
            block_destroy(block);
        } else {
            context_when_idle(pool->context, destroy_deferred, block);
        }
    }
    pthread_mutex_unlock(&pool->trim_lock);
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&all.lock);
    list_remove(&pool->in_all);
    pthread_mutex_unlock(&all.lock);
    trim(pool, UINT64_MAX, true);
    free(pool);
}

/* Steps through the pools, from NULL to NULL. It keeps the current one's context alive. */
static struct pool *next_pool(struct pool *current)
{
    struct pool *next = NULL;
    pthread_mutex_lock(&all.lock);
    for (struct list *link = current ? current->in_all.next : all.pools.next;
         !next && link != &all.pools; link = link->next)
        if (object_try_retain(CONTAINER_OF(link, struct pool, in_all)->context))
            next = CONTAINER_OF(link, struct pool, in_all);
    pthread_mutex_unlock(&all.lock);
    if (current)
        object_release(current->context);
    return next;
}

bool pools_reclaim(cl_context context, const struct device *device)
{
    /* Memory that the application has released may still be waiting for its commands. */
    bool any = context_await_deferred(context);
    for (struct pool *pool = NULL; (pool = next_pool(pool));) {
        if (pool->device == device) {
            trim(pool, UINT64_MAX, true);
            any = true; /* if it was empty, the trimmer may just have emptied it */
        }
    }
    return any;
}

/* The thread that frees blocks that have not been wanted for a while, and ends with the last. */
static void *trim_while_any_idle(void *unused)
{
    do {
        clock_sleep(TRIM_INTERVAL_NS);
        if (!shutdown_guard_enter())
            break;
        for (struct pool *pool = NULL; (pool = next_pool(pool));)
            trim(pool, clock_now() - IDLE_LIFETIME_NS, false);
        shutdown_guard_leave();
        all.has_trimmer = false;
    } while (all.idle_count && !atomic_exchange(&all.has_trimmer, true));
    return unused;
}

static void ensure_trimmer(void)
{
    if (!all.has_trimmer && !atomic_exchange(&all.has_trimmer, true) &&
        !thread_start("tailorcl-trim", trim_while_any_idle, NULL))
        all.has_trimmer = false;
}

/* The reserve is for what the driver allocates by itself, for code and for launches. */
static size_t idle_limit(const struct pool *pool, const struct shelf *shelf)
{
    if (shelf == &pool->shelves[1])
        return pool->pinned_limit;
    size_t card = pool->device->info.memory, usable = card - card / RESERVE_SHARE;
    return size_min(card / IDLE_SHARE, usable - size_min(usable, shelf->taken_bytes));
}

/* Unlocks the pool, and frees the oldest blocks that are over its limits. */
static void unlock_within_limits(struct pool *pool, struct shelf *shelf)
{
    struct list excess;
    list_init(&excess);
    size_t limit = idle_limit(pool, shelf);
    if (shelf->idle_count && block_at(shelf->idle.previous)->size > limit)
        move_from_idle(shelf, block_at(shelf->idle.previous), &excess);
    while (shelf->idle_bytes > limit || shelf->idle_count > MAX_IDLE_BLOCKS)
        move_from_idle(shelf, block_at(shelf->idle.next), &excess);
    pthread_mutex_unlock(&pool->lock);
    LIST_FOR_EACH_SAFE (link, &excess)
        context_when_idle(pool->context, destroy_deferred, block_at(link));
}

/* ---- Taking and giving back ---- */

static bool same_layout(const struct image_layout *a, const struct image_layout *b)
{
    return a->type == b->type && memcmp(&a->format, &b->format, sizeof a->format) == 0 &&
           memcmp(a->extent, b->extent, sizeof a->extent) == 0 && a->row_pitch == b->row_pitch &&
           a->slice_pitch == b->slice_pitch;
}

static bool fits(const struct block *block, const struct mem_request *request)
{
    if (request->image)
        return same_layout(&block->image, request->image);
    return !block->image.type && block->migrates == request->migrates &&
           block->size >= request->size && block->size - request->size <= request->size / 4;
}

/* Among several queues, a busy block could make one wait for another's unrelated work. */
static bool is_available(struct pool *pool, struct block *block, bool may_be_busy)
{
    if (may_be_busy && pool->context->queue_count == 1)
        return true;
    if (milestone_is_passed(pool->context, block->last_use))
        block->last_use.queue = NO_QUEUE;
    return block->last_use.queue == NO_QUEUE;
}

/* Returns the smallest idle block that will do, and of those the latest; or NULL. */
static struct block *best_fit(struct pool *pool, struct shelf *shelf,
                              const struct mem_request *request, bool may_be_busy)
{
    struct block *best = NULL;
    for (struct list *link = shelf->idle.previous;
         link != &shelf->idle && !(best && best->size == request->size); link = link->previous) {
        struct block *block = block_at(link);
        if (fits(block, request) && (!best || block->size < best->size) &&
            is_available(pool, block, may_be_busy))
            best = block;
    }
    return best;
}

cl_int block_create(struct device *device, const struct mem_request *request, struct block **out)
{
    struct block *block = calloc(1, sizeof *block);
    cl_int err = block ? fresh_mem_create(device, request, &block->mem) : CL_OUT_OF_HOST_MEMORY;
    if (err) {
        free(block);
        return err;
    }
    block->size = request->size;
    block->is_pinned = request->host_visible;
    block->migrates = request->migrates;
    if (request->image)
        block->image = *request->image;
    *out = block;
    return CL_SUCCESS;
}

cl_int pool_take(struct pool *pool, const struct mem_request *request, bool may_be_busy,
                 struct block **out)
{
    struct shelf *shelf = &pool->shelves[request->host_visible];
    pthread_mutex_lock(&pool->lock);
    struct block *block = best_fit(pool, shelf, request, may_be_busy);
    if (block) {
        move_from_idle(shelf, block, &shelf->taken);
        if (!request->image) /* variants are chosen by it */
            block->mem->size = request->size;
    } else {
        pthread_mutex_unlock(&pool->lock);
        TRY(block_create(pool->device, request, &block));
        pthread_mutex_lock(&pool->lock);
        list_append(&shelf->taken, &block->link);
    }
    shelf->taken_bytes += block->size;
    unlock_within_limits(pool, shelf);
    *out = block;
    return CL_SUCCESS;
}

void pool_give_back(struct pool *pool, struct block *block, struct milestone last_use)
{
    struct shelf *shelf = shelf_of(pool, block);
    block->last_use = last_use;
    block->releases++;
    pthread_mutex_lock(&pool->lock);
    block->idle_since = clock_now();
    list_remove(&block->link);
    list_append(&shelf->idle, &block->link);
    shelf->taken_bytes -= block->size;
    shelf->idle_bytes += block->size;
    shelf->idle_count++;
    all.idle_count++;
    unlock_within_limits(pool, shelf);
    ensure_trimmer();
}

bool pool_has_pinned(struct pool *pool, const void *address)
{
    bool found = false;
    pthread_mutex_lock(&pool->lock);
    LIST_FOR_EACH (link, &pool->shelves[1].taken)
        found |= (uintptr_t)address - (uintptr_t)block_at(link)->mem->host < block_at(link)->size;
    pthread_mutex_unlock(&pool->lock);
    return found;
}

bool pool_may_pin(struct pool *pool, size_t size)
{
    pthread_mutex_lock(&pool->lock);
    bool may = range_fits(pool->shelves[1].taken_bytes, size, pool->pinned_limit);
    pthread_mutex_unlock(&pool->lock);
    return may;
}
