#include "intercept/memory/mappings.h"

#include <stdlib.h>

enum {
    PIN_ANY_PART_MAX = 4 << 20,
    PIN_UNASKED_MAX = 256 << 20,
};

/* A GPU copies pinned memory fastest. But unlike ordinary memory, all of it is taken at once,
 * however little is mapped. */
static bool is_worth_pinning(cl_mem root, size_t mapped_size)
{
    struct pool *pool = root->context->pool;
    if (root->pinning != PIN_AS_NEEDED)
        return true;
    return pool && root->size <= PIN_UNASKED_MAX &&
           (root->size <= PIN_ANY_PART_MAX || mapped_size >= root->size / 4) &&
           pool_may_pin(pool, root->size);
}

static void create_staging(cl_mem root, struct device *device, size_t mapped_size)
{
    const size_t page = 4096;
    struct pool *pool = root->context->pool;
    struct mem_request pinned = {.size = size_align(root->size, page), .host_visible = true};
    if (is_worth_pinning(root, mapped_size) &&
        !(pool ? pool_take(pool, &pinned, false, &root->pinned)
               : block_create(device, &pinned, &root->pinned)))
        root->staging = root->pinned->mem->host;
    else
        root->staging = aligned_alloc(page, size_align(root->size, page));
}

char *mappings_view(cl_mem root, const struct device_mem *handle, size_t mapped_size)
{
    if (handle->host || root->host_ptr)
        return handle->host ? handle->host : root->host_ptr;
    pthread_mutex_lock(&root->lock);
    if (!root->staging)
        create_staging(root, handle->device, mapped_size);
    pthread_mutex_unlock(&root->lock);
    return root->staging;
}

void mappings_add(cl_mem mem, struct mapping *mapping)
{
    pthread_mutex_lock(&mem->root->lock);
    list_append(&mem->mappings, &mapping->link);
    pthread_mutex_unlock(&mem->root->lock);
}

struct mapping *mappings_take(cl_mem mem, const void *pointer)
{
    struct mapping *found = NULL;
    pthread_mutex_lock(&mem->root->lock);
    LIST_FOR_EACH (link, &mem->mappings) {
        if (CONTAINER_OF(link, struct mapping, link)->pointer == pointer) {
            found = CONTAINER_OF(link, struct mapping, link);
            list_remove(link);
            break;
        }
    }
    pthread_mutex_unlock(&mem->root->lock);
    return found;
}

cl_uint mappings_count(cl_mem mem)
{
    cl_uint count = 0;
    pthread_mutex_lock(&mem->root->lock);
    LIST_FOR_EACH (link, &mem->mappings)
        count++;
    pthread_mutex_unlock(&mem->root->lock);
    return count;
}

void mappings_finish(cl_mem mem, struct milestone last_use)
{
    LIST_FOR_EACH_SAFE (link, &mem->mappings)
        free(CONTAINER_OF(link, struct mapping, link));
    if (mem->pinned && mem->context->pool)
        pool_give_back(mem->context->pool, mem->pinned, last_use);
    else if (mem->pinned)
        block_destroy(mem->pinned);
    else
        free(mem->staging);
}
