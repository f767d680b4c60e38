#include "devices/copy.h"

#include <string.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "base/status.h"

cl_int copy_and_finish(struct stream *stream, const struct copy *copy)
{
    const struct driver *driver = stream->device->driver;
    cl_int err = driver->copy(stream, copy, NULL);
    cl_int finished = driver->stream_finish(stream);
    return err ? err : finished;
}

cl_int copy_now(struct device *device, const struct copy *copy)
{
    struct stream *stream;
    TRY(device->driver->stream_create(device, NULL, &stream));
    cl_int err = copy_and_finish(stream, copy);
    device->driver->stream_destroy(stream);
    return err;
}

static struct copy_end packed(void *block, const size_t region[3])
{
    return (struct copy_end){NULL, block, 0, region[0], region[0] * region[1]};
}

struct copy copy_via(const struct copy *copy, void *block)
{
    struct copy via = *copy;
    *(copy->from.mem ? &via.to : &via.from) = packed(block, copy->region);
    return via;
}

/* Only whole cache lines gain from it, so a short row is copied as usual. */
static void copy_past_caches(char *to, const char *from, size_t size)
{
    size_t done = 0;
#ifdef __x86_64__
    const size_t line = 64, least = 2048;
    if (size >= least) {
        done = -(uintptr_t)to % line;
        memcpy(to, from, done);
        for (size_t end = size - (size - done) % line; done < end; done += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + done),
                             _mm_loadu_si128((const __m128i *)(from + done)));
    }
#endif
    memcpy(to + done, from + done, size - done);
}

static void copy_on_host(struct copy_end from, struct copy_end to, const size_t region[3],
                         enum caching caching)
{
    for (size_t z = 0; z < region[2]; z++) {
        for (size_t y = 0; y < region[1]; y++) {
            if (caching == COPY_PAST_CACHES)
                copy_past_caches(copy_host_row(&to, y, z), copy_host_row(&from, y, z), region[0]);
            else
                memcpy(copy_host_row(&to, y, z), copy_host_row(&from, y, z), region[0]);
        }
    }
#ifdef __x86_64__
    _mm_sfence(); /* such stores are not otherwise ordered */
#endif
}

void copy_pack(const struct copy *upload, void *block, enum caching caching)
{
    copy_on_host(upload->from, packed(block, upload->region), upload->region, caching);
}

void copy_unpack(const struct copy *download, void *block, enum caching caching)
{
    copy_on_host(packed(block, download->region), download->to, download->region, caching);
}
