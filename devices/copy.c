#include "devices/copy.h"

#include "base/status.h"

cl_int copy_now(struct device *device, const struct copy *copy)
{
    const struct driver *driver = device->driver;
    struct stream *stream;
    TRY(driver->stream_create(device, NULL, &stream));
    cl_int err = driver->copy(stream, copy, NULL);
    cl_int finished = driver->stream_finish(stream);
    driver->stream_destroy(stream);
    return err ? err : finished;
}
