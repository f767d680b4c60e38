/* The AMD driver, on HIP's module API.
 *
 * HIP has no contexts, only a current device for each thread. Ours is current for the length of a
 * call, so an application that also uses HIP keeps its own. */
#pragma once

#include "devices/gpu/stream.h"
#include "devices/hip/api.h"

extern const struct driver hip_driver;
extern struct hip_api hip; /* filled in before any device exists */

enum {
    HIP_OLDEST_VERSION = 5,
    HIP_NEWEST_VERSION = 7,
    HIP_VERSION_UNIT = 10000000, /* of the major number, in what the runtime reports */
};

struct hip_device {
    struct gpu_device gpu;
    int ordinal;
    struct amd_properties properties;
};

static inline struct hip_device *hip_device(struct device *device)
{
    return (struct hip_device *)device;
}

/* Fills in `hip`. Returns false if there is no usable library. */
bool hip_load_library(void);
size_t hip_list_devices(struct device **devices, size_t capacity);

/* hip_enter() makes our device current until hip_leave(); they do not nest. hip_leave() checks the
 * result of the calls between them: it logs a failure under its HIP name, and translates it. */
void hip_enter(struct device *device);
cl_int hip_leave(amd_result result, const char *action);

/* Describes the target for a version of HIP. The caller sets the processor and `max_group_items`.
 * The strings last until the next call. */
struct target hip_target(int version);
void hip_set_processor(struct target *target, const char *processor);

/* cl_amd_device_attribute_query */
void hip_describe_attributes(struct hip_device *device);
bool hip_query(struct device *device, cl_device_info name, struct buffer *answer);

cl_int hip_mem_create(struct device *device, const struct mem_request *request,
                      struct device_mem **out);
cl_int hip_function_load(struct device *device, struct bytes code, struct function **out);
void hip_function_unload(struct function *function);

/* These three need the device to be current. */
amd_result hip_issue_copy(const struct copy *copy, void *stream);
amd_result hip_issue_fill(const struct fill *fill, void *stream);
amd_result hip_issue_launch(const struct launch *launch, void *stream, bool *started);
