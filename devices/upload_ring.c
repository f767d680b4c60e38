#include "devices/upload_ring.h"

#include "base/status.h"
#include "devices/copy.h"
#include "devices/fence.h"

enum {
    /* Pinning takes as long as many uploads, so a stream that makes few goes without. */
    REQUESTS_BEFORE_PINNING = 16,
    UPLOAD_ALIGNMENT = 256,
};

static bool has_memory(struct upload_ring *ring, struct device *device)
{
    const struct mem_request request = {.size = (size_t)RING_SEGMENTS * RING_UPLOAD_MAX,
                                        .host_visible = true};
    if (!ring->memory && ++ring->requests == REQUESTS_BEFORE_PINNING)
        device->driver->mem_create(device, &request, &ring->memory);
    return ring->memory != NULL;
}

static cl_int enter_next_segment(struct upload_ring *ring, struct stream *stream)
{
    unsigned next = (ring->segment + 1) % RING_SEGMENTS;
    TRY(fence_drain(&ring->fences[next]));
    TRY(fence_mark(stream, &ring->fences[ring->segment]));
    ring->segment = next;
    ring->used = 0;
    return CL_SUCCESS;
}

bool upload_ring_submit(struct upload_ring *ring, struct stream *stream, const struct copy *upload)
{
    size_t size = size_align(copy_size(upload), UPLOAD_ALIGNMENT);
    if (size > RING_UPLOAD_MAX || !has_memory(ring, stream->device))
        return false;
    if (ring->used + size > RING_UPLOAD_MAX && enter_next_segment(ring, stream))
        return false;
    char *block = (char *)ring->memory->host + (size_t)ring->segment * RING_UPLOAD_MAX + ring->used;
    ring->used += size;
    copy_pack(upload, block, COPY_CACHED);
    struct copy on_bus = copy_via(upload, block);
    return stream->device->driver->copy(stream, &on_bus, NULL) == CL_SUCCESS;
}

void upload_ring_finish(struct upload_ring *ring)
{
    for (unsigned i = 0; i < RING_SEGMENTS; i++)
        fence_drain(&ring->fences[i]);
    if (ring->memory)
        ring->memory->device->driver->mem_destroy(ring->memory);
}
