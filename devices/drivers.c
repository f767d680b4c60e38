/* The list of drivers. */
#include <string.h>

#include "base/log.h"
#include "base/options.h"
#include "devices/cuda/driver.h"
#include "devices/pocl/driver.h"

static const struct driver *const known[] = {&cuda_driver, &pocl_driver};

static const struct driver *driver_named(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strlen(known[i]->name) == length && memcmp(known[i]->name, name, length) == 0)
            return known[i];
    return NULL;
}

static size_t add_drivers(const struct driver **drivers, size_t count, cl_device_type type)
{
    for (const char *name = options()->devices; *name; name += *name == ',') {
        size_t length = strcspn(name, ","), seen = 0;
        const struct driver *driver = driver_named(name, length);
        while (seen < count && drivers[seen] != driver)
            seen++;
        if (driver && driver->device_type == type && seen == count)
            drivers[count++] = driver;
        if (!driver && type == CL_DEVICE_TYPE_GPU)
            log_info("there is no driver named '%.*s'", (int)length, name);
        name += length;
    }
    return count;
}

size_t drivers_selected(const struct driver *drivers[MAX_DRIVERS])
{
    return add_drivers(drivers, add_drivers(drivers, 0, CL_DEVICE_TYPE_GPU), CL_DEVICE_TYPE_CPU);
}
