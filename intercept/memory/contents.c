#include "intercept/memory/contents.h"

#include <stdlib.h>
#include <string.h>

#include "intercept/memory/memory.h"
#include "protocol/key.h"

void contents_give_up(cl_mem mem)
{
    atomic_bool *is_given_up = &mem->root->contents.is_given_up;
    if (!atomic_load_explicit(is_given_up, memory_order_relaxed))
        *is_given_up = true;
}

bool contents_begin_write(cl_mem mem, size_t offset, size_t size)
{
    struct contents *contents = &mem->root->contents;
    if (mem != mem->root || !mem_is_buffer(mem) || mem->host_ptr || mem->pinning || offset ||
        size > MAX_TABLE_BYTES)
        contents_give_up(mem);
    if (contents->is_given_up)
        return false;
    pthread_mutex_lock(&mem->lock);
    if (contents->under_way++) /* Nothing tells which of the two will be the later. */
        contents_give_up(mem);
    contents->known = 0;
    pthread_mutex_unlock(&mem->lock);
    return true;
}

void contents_end_write(cl_mem mem, const void *bytes, size_t size)
{
    struct contents *contents = &mem->contents;
    pthread_mutex_lock(&mem->lock);
    if (!contents->bytes)
        contents->bytes = malloc(size_min(mem->size, MAX_TABLE_BYTES));
    if (bytes && contents->bytes) {
        memcpy(contents->bytes, bytes, size);
        contents->known = size;
    }
    contents->under_way--;
    pthread_mutex_unlock(&mem->lock);
}

struct bytes contents_of(cl_mem mem)
{
    const struct contents *contents = &mem->root->contents;
    size_t known = contents->known;
    if (known <= mem->origin || contents->is_given_up || mem->context->has_unseen_writes ||
        mem->context->shares)
        return (struct bytes){0};
    return (struct bytes){contents->bytes + mem->origin, size_min(known - mem->origin, mem->size)};
}
