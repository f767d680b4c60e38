/* Listing devices, and dividing them. */
#include <stdlib.h>
#include <string.h>

#include "icd/check.h"

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count_ret)
{
    TRY(check_platform(platform));
    TRY(check_device_type(type));
    if ((devices && !capacity) || (!devices && !count_ret))
        return reject(CL_INVALID_VALUE, "there is nowhere to put the answer");

    cl_device_id all[MAX_DEVICES];
    size_t count =
        platform_devices(type, all, count_ret ? MAX_DEVICES : size_min(capacity, MAX_DEVICES));
    if (devices)
        memcpy(devices, all, size_min(count, capacity) * sizeof *all);
    if (count_ret)
        *count_ret = (cl_uint)count;
    /* Not logged: loaders and applications ask for each type in turn. */
    return count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clRetainDevice(cl_device_id device)
{
    TRY(check_object(device, OBJECT_DEVICE));
    return device->parent ? user_retain(device, OBJECT_DEVICE) : CL_SUCCESS;
}

cl_int clReleaseDevice(cl_device_id device)
{
    TRY(check_object(device, OBJECT_DEVICE));
    return device->parent ? user_release(device, OBJECT_DEVICE) : CL_SUCCESS;
}

struct partitioning {
    cl_uint *units; /* with room for one for each compute unit */
    size_t count;
    size_t words; /* of the request, with its terminator */
};

static cl_int plan_equal_parts(cl_device_id device, cl_device_partition_property units,
                               struct partitioning *plan)
{
    if (units <= 0)
        return reject(CL_INVALID_VALUE, "no part of %ld compute units can be made", (long)units);
    if (units >= device->compute_units)
        return reject(units == device->compute_units ? CL_DEVICE_PARTITION_FAILED
                                                     : CL_INVALID_DEVICE_PARTITION_COUNT,
                      "a part must have fewer than the device's %u compute units",
                      device->compute_units);
    while (plan->count < device->compute_units / (size_t)units)
        plan->units[plan->count++] = (cl_uint)units;
    plan->words = 3;
    return CL_SUCCESS;
}

static cl_int plan_counted_parts(cl_device_id device, const cl_device_partition_property *counts,
                                 struct partitioning *plan)
{
    for (cl_uint left = device->compute_units; counts[plan->count]; plan->count++) {
        if (counts[plan->count] < 0 || counts[plan->count] > left)
            return reject(CL_INVALID_DEVICE_PARTITION_COUNT, "the device has %u compute units",
                          device->compute_units);
        left -= plan->units[plan->count] = (cl_uint)counts[plan->count];
    }
    plan->words = plan->count + 3;
    return plan->count ? CL_SUCCESS : reject(CL_INVALID_VALUE, "the list of counts is empty");
}

static cl_int plan_parts(cl_device_id device, const cl_device_partition_property *request,
                         struct partitioning *plan)
{
    if (request && device->backend->driver->partition_create) {
        if (request[0] == CL_DEVICE_PARTITION_EQUALLY)
            return plan_equal_parts(device, request[1], plan);
        if (request[0] == CL_DEVICE_PARTITION_BY_COUNTS)
            return plan_counted_parts(device, request + 1, plan);
    }
    return reject(CL_INVALID_VALUE, "the device cannot be partitioned in this way");
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *request,
                          cl_uint capacity, cl_device_id *devices, cl_uint *count_ret)
{
    TRY(check_object(device, OBJECT_DEVICE));
    struct partitioning plan = {.units = calloc(device->compute_units, sizeof *plan.units)};
    cl_int err = plan.units ? plan_parts(device, request, &plan) : CL_OUT_OF_HOST_MEMORY;
    if (!err && devices && capacity < plan.count)
        err = reject(CL_INVALID_VALUE, "%zu devices do not fit in %u", plan.count, capacity);
    if (!err && devices)
        err = device_partition(device, plan.units, plan.count, request,
                               plan.words * sizeof *request, devices);
    if (!err && count_ret)
        *count_ret = (cl_uint)plan.count;
    free(plan.units);
    return err;
}
