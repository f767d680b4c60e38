/* The fault point's drivers: copies of the real tables, whose calls may fail and whose objects are
 * counted. A process uses one back end here. */
#include "devices/device.h"
#include "tests/trouble/fault_point.h"

static const struct driver *real;
static struct driver faulty;

static size_t enumerate(struct device **devices, size_t capacity)
{
    size_t count = real->enumerate(devices, capacity);
    for (size_t i = 0; i < count; i++)
        devices[i]->driver = &faulty;
    return count;
}

static cl_int counted(cl_int status)
{
    fault_point.driver_objects += status == CL_SUCCESS;
    return status;
}

/* A wait that fails has still waited: a device that has faulted runs nothing more. */
static cl_int after_waiting(cl_int status)
{
    return status == CL_COMPLETE && fault_strikes(FAULT_DRIVER) ? CL_OUT_OF_RESOURCES : status;
}

#define ACT(call) (fault_strikes(FAULT_DRIVER) ? CL_OUT_OF_RESOURCES : real->call)
#define CREATE(call) counted(ACT(call))
#define WAIT(call) after_waiting(real->call)

/* clang-format off */
#define CALLS(X)                                                                                   \
    X(CREATE, open, (struct device *a), (a))                                                       \
    X(CREATE, mem_create, (struct device *a, const struct mem_request *b, struct device_mem **c),  \
      (a, b, c))                                                                                   \
    X(CREATE, mem_view,                                                                            \
      (struct device_mem *a, size_t b, const struct mem_request *c, struct device_mem **d),        \
      (a, b, c, d))                                                                                \
    X(ACT, code_finalize, (struct device *a, struct bytes b, struct buffer *c), (a, b, c))         \
    X(CREATE, function_load, (struct device *a, struct bytes b, struct function **c), (a, b, c))   \
    X(CREATE, stream_create, (struct device *a, struct partition *b, struct stream **c), (a, b, c))\
    X(WAIT, stream_finish, (struct stream *a), (a))                                                \
    X(ACT, stream_wait, (struct stream *a, struct fence *b), (a, b))                               \
    X(ACT, copy, (struct stream *a, const struct copy *b, struct fence *c), (a, b, c))             \
    X(ACT, fill, (struct stream *a, const struct fill *b, struct fence *c), (a, b, c))             \
    X(ACT, launch, (struct stream *a, const struct launch *b, struct fence *c), (a, b, c))         \
    X(ACT, marker, (struct stream *a, struct fence *b), (a, b))                                    \
    X(CREATE, fence_create, (struct stream *a, bool b, struct fence **c), (a, b, c))               \
    X(WAIT, fence_poll, (struct fence *a), (a))                                                    \
    X(WAIT, fence_wait, (struct fence *a, enum patience b), (a, b))                                \
    X(ACT, fence_times, (struct fence *a, bool b, uint64_t c[2]), (a, b, c))

#define DESTRUCTORS(X)                 \
    X(close, struct device)            \
    X(mem_destroy, struct device_mem)  \
    X(function_unload, struct function)\
    X(stream_destroy, struct stream)   \
    X(fence_destroy, struct fence)

#define DEFINE_CALL(how, name, parameters, arguments) \
    static cl_int faulty_##name parameters { return how(name arguments); }
#define DEFINE_DESTRUCTOR(name, type) /* NOLINTNEXTLINE: a type */ \
    static void faulty_##name(type *object) { real->name(object); fault_point.driver_objects--; }
CALLS(DEFINE_CALL)
DESTRUCTORS(DEFINE_DESTRUCTOR)

size_t __real_drivers_selected(const struct driver *drivers[MAX_DRIVERS]);
size_t __wrap_drivers_selected(const struct driver *drivers[MAX_DRIVERS]);
/* clang-format on */

size_t __wrap_drivers_selected(const struct driver *drivers[MAX_DRIVERS])
{
    if (!__real_drivers_selected(drivers))
        return 0;
    faulty = *(real = drivers[0]);
    faulty.enumerate = enumerate;
#define REPLACE(name, ...) faulty.name = real->name ? faulty_##name : NULL;
#define REPLACE_CALL(how, name, ...) REPLACE(name)
    CALLS(REPLACE_CALL)
    DESTRUCTORS(REPLACE)
    drivers[0] = &faulty;
    return 1;
}
