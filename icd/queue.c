/* Command queues, and the commands that only order others. */
#include "icd/query.h"

static cl_int create_queue(cl_context context, cl_device_id device,
                           cl_command_queue_properties flags, const cl_queue_properties *properties,
                           cl_command_queue *out)
{
    const cl_command_queue_properties on_host =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    const cl_command_queue_properties on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    TRY(check_object(context, OBJECT_CONTEXT));
    TRY(check_device_in(context, device));
    bool well_formed = !(flags & on_device) || (properties && flags & CL_QUEUE_ON_DEVICE &&
                                                flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (flags & ~(on_host | on_device) || !well_formed)
        return reject(CL_INVALID_VALUE, "%#lx are not valid queue properties",
                      (unsigned long)flags);
    if (flags & on_device)
        return reject(CL_INVALID_QUEUE_PROPERTIES, "queues on the device are not supported");
    return queue_create(context, device, flags, properties, out);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int *errcode_ret)
{
    cl_command_queue queue = NULL;
    cl_int err = create_queue(context, device, flags, NULL, &queue);
    return created(queue, err, errcode_ret);
}

static cl_int read_properties(const cl_queue_properties *properties,
                              cl_command_queue_properties *flags)
{
    bool has_flags = false, has_size = false;
    for (const cl_queue_properties *pair = properties; pair && pair[0]; pair += 2) {
        bool *seen = pair[0] == CL_QUEUE_PROPERTIES ? &has_flags
                     : pair[0] == CL_QUEUE_SIZE     ? &has_size
                                                    : NULL;
        if (!seen || *seen)
            return reject(CL_INVALID_VALUE, "property %#lx is unknown or repeated",
                          (unsigned long)pair[0]);
        *seen = true;
        if (pair[0] == CL_QUEUE_PROPERTIES)
            *flags = pair[1];
    }
    if (has_size && !(*flags & CL_QUEUE_ON_DEVICE))
        return reject(CL_INVALID_VALUE, "only a queue on the device has a size");
    return CL_SUCCESS;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    cl_command_queue queue = NULL;
    cl_command_queue_properties flags = 0;
    cl_int err = read_properties(properties, &flags);
    if (!err)
        err = create_queue(context, device, flags, properties, &queue);
    return created(queue, err, errcode_ret);
}

cl_int clRetainCommandQueue(cl_command_queue queue)
{
    return user_retain(queue, OBJECT_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    return user_release(queue, OBJECT_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                             void *value, size_t *size_ret)
{
    struct query query = {capacity, value, size_ret};
    TRY(check_object(queue, OBJECT_QUEUE));
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return ANSWER(cl_context, queue->context);
    case CL_QUEUE_DEVICE:
        return ANSWER(cl_device_id, queue->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return ANSWER(cl_uint, user_reference_count(queue));
    case CL_QUEUE_PROPERTIES:
        return ANSWER(cl_command_queue_properties, queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return answer(query, queue->properties.words, queue->properties.size);
    case CL_QUEUE_DEVICE_DEFAULT:
        return ANSWER(cl_command_queue, NULL);
    case CL_QUEUE_SIZE:
        return reject(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size");
    default:
        return UNKNOWN_QUERY(name);
    }
}

/* Commands go to the device as soon as they can. */
cl_int clFlush(cl_command_queue queue)
{
    TRY(check_object(queue, OBJECT_QUEUE));
    queue_flush(queue);
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
    TRY(check_object(queue, OBJECT_QUEUE));
    return queue_finish(queue);
}

static cl_int enqueue_marker(const struct enqueue *enqueue)
{
    TRY(check_enqueue(enqueue));
    return enqueue_command(enqueue,
                           &(struct command){.waits_for_all = enqueue->waits.count == 0,
                                             .is_barrier = enqueue->type == CL_COMMAND_BARRIER});
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event)
{
    return enqueue_marker(ENQUEUE(CL_COMMAND_MARKER, false));
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                    const cl_event *waits, cl_event *event)
{
    return enqueue_marker(ENQUEUE(CL_COMMAND_BARRIER, false));
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    TRY(check_object(queue, OBJECT_QUEUE));
    if (!event)
        return reject(CL_INVALID_VALUE, "event is NULL");
    return clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint wait_count, const cl_event *waits)
{
    TRY(check_object(queue, OBJECT_QUEUE));
    if (!wait_count || !waits)
        return reject(CL_INVALID_VALUE, "there are no events");
    for (cl_uint i = 0; i < wait_count; i++)
        TRY(check_object(waits[i], OBJECT_EVENT));
    return clEnqueueBarrierWithWaitList(queue, wait_count, waits, NULL);
}
