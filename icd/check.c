#include "icd/check.h"

#include "icd/newer_names.h"

static const struct {
    cl_int error;
    const char *name;
} kinds[] = {
    {CL_INVALID_PLATFORM, "platform"},
    {CL_INVALID_DEVICE, "device"},
    {CL_INVALID_CONTEXT, "context"},
    {CL_INVALID_COMMAND_QUEUE, "command queue"},
    {CL_INVALID_MEM_OBJECT, "memory object"},
    {CL_INVALID_SAMPLER, "sampler"},
    {CL_INVALID_PROGRAM, "program"},
    {CL_INVALID_KERNEL, "kernel"},
    {CL_INVALID_EVENT, "event"},
    {CL_INVALID_COMMAND_BUFFER_KHR, "command buffer"},
};

cl_int reject_handle(const void *handle, enum object_kind kind)
{
    cl_int error = kinds[kind - OBJECT_PLATFORM].error;
    if (process_is_fork)
        return reject(error, "OpenCL cannot be used in a fork of a process that has used it");
    return reject(error, "%p is not a %s", handle, kinds[kind - OBJECT_PLATFORM].name);
}

cl_int check_platform(cl_platform_id platform)
{
    return check_object(platform ? platform : &the_platform, OBJECT_PLATFORM);
}

cl_int check_device_type(cl_device_type type)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    /* Applications extend CL_DEVICE_TYPE_ALL to 64 bits with zeros or with ones, and clear single
     * types in it. */
    bool from_all = (cl_uint)(type | known) == (cl_uint)CL_DEVICE_TYPE_ALL;
    if (!type || (type & ~known && !from_all))
        return reject(CL_INVALID_DEVICE_TYPE, "%#lx is not a device type", (unsigned long)type);
    return CL_SUCCESS;
}

cl_int check_device_in(cl_context context, cl_device_id device)
{
    TRY(check_object(device, OBJECT_DEVICE));
    if (!context_has_device(context, device))
        return reject(CL_INVALID_DEVICE, "the device is not in the context");
    return CL_SUCCESS;
}

cl_int check_counted(const void *list, size_t count, const char *name)
{
    if (!list != !count)
        return reject(CL_INVALID_VALUE, "%s is %p, but its count is %zu", name, list, count);
    return CL_SUCCESS;
}

cl_int check_callback(bool has_function, const void *user_data)
{
    if (!has_function && user_data)
        return reject(CL_INVALID_VALUE, "user_data is given without a callback");
    return CL_SUCCESS;
}

cl_int check_enqueue(const struct enqueue *enqueue)
{
    struct wait_list waits = enqueue->waits;
    TRY(check_object(enqueue->queue, OBJECT_QUEUE));
    if (!waits.events != !waits.count)
        return reject(CL_INVALID_EVENT_WAIT_LIST, "the list is %p, but its count is %u",
                      (const void *)waits.events, waits.count);
    for (cl_uint i = 0; i < waits.count; i++) {
        if (!is_object(waits.events[i], OBJECT_EVENT))
            return reject(CL_INVALID_EVENT_WAIT_LIST, "entry %u is not an event", i);
        if (waits.events[i]->context != enqueue->queue->context)
            return reject(CL_INVALID_CONTEXT, "event %u is of another context than the queue", i);
    }
    return CL_SUCCESS;
}

cl_int check_mem(cl_command_queue queue, cl_mem mem)
{
    TRY(check_object(mem, OBJECT_MEM));
    if (mem->context != queue->context)
        return reject(CL_INVALID_CONTEXT, "the memory object is of another context than the queue");
    cl_uint alignment = device_origin_alignment(&queue->device->backend->info);
    if (mem_visible_origin(mem) % alignment)
        return reject(CL_MISALIGNED_SUB_BUFFER_OFFSET,
                      "this device needs a sub-buffer's origin to be a multiple of %u", alignment);
    return CL_SUCCESS;
}

cl_int check_kernel_on(cl_kernel kernel, cl_device_id *device, const struct kernel_part **part)
{
    TRY(check_object(kernel, OBJECT_KERNEL));
    cl_program program = kernel->program;
    if (!*device && program->part_count > 1)
        return reject(CL_INVALID_DEVICE, "device is NULL, but the kernel has several");
    if (!*device)
        *device = program->parts[0].device;
    TRY(check_device_in(program->context, *device));
    *part = &kernel->parts[context_slot(program->context, *device)];
    if (!(*part)->signature)
        return reject(CL_INVALID_DEVICE, "the kernel is not built for this device");
    return CL_SUCCESS;
}

cl_int check_host_access(cl_mem mem, unsigned access)
{
    if (access & HOST_READS && mem->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        return reject(CL_INVALID_OPERATION, "the object's flags forbid the host to read it");
    if (access & HOST_WRITES && mem->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
        return reject(CL_INVALID_OPERATION, "the object's flags forbid the host to write it");
    return CL_SUCCESS;
}

cl_int check_pattern(const void *pattern, size_t pattern_size, size_t start, size_t size)
{
    if (!pattern || !pattern_size || pattern_size > 128 || pattern_size & (pattern_size - 1))
        return reject(CL_INVALID_VALUE, "a pattern has a power of two of bytes, up to 128");
    if (start % pattern_size || size % pattern_size)
        return reject(CL_INVALID_VALUE, "start %zu and size %zu must be multiples of %zu", start,
                      size, pattern_size);
    return CL_SUCCESS;
}

cl_int check_migration(const void *list, cl_uint count, cl_mem_migration_flags flags)
{
    if (!count || !list)
        return reject(CL_INVALID_VALUE, "there is nothing to migrate");
    if (flags & ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST |
                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return reject(CL_INVALID_VALUE, "%#lx has unknown migration flags", (unsigned long)flags);
    return CL_SUCCESS;
}

cl_int check_map_flags(cl_mem mem, cl_map_flags flags)
{
    const cl_map_flags keeping = CL_MAP_READ | CL_MAP_WRITE;
    if (flags & ~keeping && flags != CL_MAP_WRITE_INVALIDATE_REGION)
        return reject(CL_INVALID_VALUE, "%#lx are not valid map flags", (unsigned long)flags);
    return check_host_access(mem, (flags & CL_MAP_READ ? HOST_READS : 0) |
                                      (flags & ~CL_MAP_READ ? HOST_WRITES : 0));
}

static const cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
static const cl_mem_flags host_access =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
static const cl_mem_flags host_memory =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

cl_int check_mem_flags(cl_mem_flags flags, const void *host_ptr)
{
    if (flags & ~(kernel_access | host_access | host_memory))
        return reject(CL_INVALID_VALUE, "%#lx has unknown memory flags", (unsigned long)flags);
    if (__builtin_popcountl(flags & kernel_access) > 1 ||
        __builtin_popcountl(flags & host_access) > 1 ||
        (flags & CL_MEM_USE_HOST_PTR && (flags & host_memory) != CL_MEM_USE_HOST_PTR))
        return reject(CL_INVALID_VALUE, "memory flags %#lx exclude each other",
                      (unsigned long)flags);
    if (!host_ptr != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return reject(CL_INVALID_HOST_PTR,
                      "host_ptr goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR");
    return CL_SUCCESS;
}

cl_int inherit_mem_flags(cl_mem parent, cl_mem_flags *flags)
{
    if (*flags & host_memory)
        return reject(CL_INVALID_VALUE, "a view takes its host memory flags from its buffer");
    TRY(check_mem_flags(*flags, NULL));
    cl_mem_flags own_kernel = *flags & kernel_access, their_kernel = parent->flags & kernel_access;
    cl_mem_flags own_host = *flags & host_access, their_host = parent->flags & host_access;
    if ((own_kernel && their_kernel & ~CL_MEM_READ_WRITE && own_kernel != their_kernel) ||
        (own_host & ~CL_MEM_HOST_NO_ACCESS && their_host && own_host != their_host))
        return reject(CL_INVALID_VALUE, "a view cannot allow more than its buffer does");
    *flags = (own_kernel ? own_kernel : their_kernel) | (own_host ? own_host : their_host) |
             (parent->flags & host_memory);
    return CL_SUCCESS;
}

cl_int user_retain(void *handle, enum object_kind kind)
{
    TRY(check_object(handle, kind));
    ((struct object *)object_retain(handle))->user_references++;
    return CL_SUCCESS;
}

cl_int user_release(void *handle, enum object_kind kind)
{
    TRY(check_object(handle, kind));
    struct object *object = handle;
    unsigned before = object->user_references;
    while (before && !atomic_compare_exchange_weak(&object->user_references, &before, before - 1))
        continue;
    if (!before)
        return reject(kinds[kind - OBJECT_PLATFORM].error, "%p is released once too often", handle);
    if (before == 1 && kind == OBJECT_QUEUE)
        queue_abandon(handle);
    object_release(handle);
    return CL_SUCCESS;
}

/* An object that the application has released may live on because another object refers to it. Its
 * count is then given as 1. */
cl_uint user_reference_count(const void *handle)
{
    cl_uint count = ((const struct object *)handle)->user_references;
    return count ? count : 1;
}
