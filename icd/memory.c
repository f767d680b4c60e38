/* Creating buffers, and what buffers and images have in common. */
#include "icd/nv_buffer.h"
#include "icd/query.h"
#include "intercept/commands/map_commands.h"
#include "intercept/memory/mappings.h"
#include "intercept/memory/svm.h"

static cl_int create_buffer(cl_context context, const cl_mem_properties *properties,
                            cl_mem_flags flags, enum pinning pinning, size_t size, void *host_ptr,
                            cl_mem *out)
{
    TRY(check_object(context, OBJECT_CONTEXT));
    if (properties && properties[0])
        return reject(CL_INVALID_PROPERTY, "there are no buffer properties");
    TRY(check_mem_flags(flags, host_ptr));
    cl_ulong limit = 0;
    for (unsigned slot = 0; slot < context->backend_count; slot++)
        limit = size_max(limit, device_largest_buffer(&context->backends[slot]->info));
    if (!size || size > limit)
        return reject(CL_INVALID_BUFFER_SIZE, "%zu is not from 1 to %lu", size,
                      (unsigned long)limit);
    struct mem_spec spec = {.flags = flags ? flags : CL_MEM_READ_WRITE,
                            .size = size,
                            .properties = properties,
                            .pinning = pinning,
                            .host.host = host_ptr};
    if (flags & CL_MEM_USE_HOST_PTR) {
        struct place shared = svm_place(context, host_ptr);
        if (shared.mem && !range_fits(shared.offset, size, shared.mem->size))
            return reject(CL_INVALID_BUFFER_SIZE, "%zu bytes overrun the shared memory", size);
        if (shared.mem && shared.mem->shared == SHARING_DEVICE)
            return reject(CL_INVALID_HOST_PTR, "%p is in the memory of a device", host_ptr);
        spec.parent = shared.mem;
        spec.origin = shared.offset;
    }
    return mem_create(context, &spec, out);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    cl_mem buffer = NULL;
    cl_int err = create_buffer(context, properties, flags, PIN_AS_NEEDED, size, host_ptr, &buffer);
    return created(buffer, err, errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    return clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, errcode_ret);
}

/* The application's own memory is never pinned, so with it NVIDIA's flags have no effect. */
cl_mem clCreateBufferNV(cl_context context, cl_mem_flags flags, cl_bitfield nv_flags, size_t size,
                        void *host_ptr, cl_int *errcode_ret)
{
    enum pinning pinning = PIN_AS_NEEDED;
    if (nv_flags && !(flags & CL_MEM_USE_HOST_PTR))
        pinning = nv_flags & CL_MEM_LOCATION_HOST_NV ? PIN_CONTENTS : PIN_MAPS;
    cl_mem buffer = NULL;
    cl_int err = nv_flags & ~(cl_bitfield)(CL_MEM_LOCATION_HOST_NV | CL_MEM_PINNED_NV)
                     ? reject(CL_INVALID_VALUE, "NVIDIA has no flags %#lx", (unsigned long)nv_flags)
                     : create_buffer(context, NULL, flags, pinning, size, host_ptr, &buffer);
    return created(buffer, err, errcode_ret);
}

static cl_int create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const cl_buffer_region *region, cl_mem *out)
{
    TRY(check_object(parent, OBJECT_MEM));
    if (!mem_is_buffer(parent) || mem_visible_parent(parent))
        return reject(CL_INVALID_MEM_OBJECT, "only a whole buffer can have sub-buffers");
    TRY(inherit_mem_flags(parent, &flags));
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return reject(CL_INVALID_VALUE, "a sub-buffer is given by a region");
    if (!region->size)
        return reject(CL_INVALID_BUFFER_SIZE, "the region is empty");
    if (!range_fits(region->origin, region->size, parent->size))
        return reject(CL_INVALID_VALUE, "%zu bytes at offset %zu overrun a %zu-byte buffer",
                      region->size, region->origin, parent->size);
    bool aligned = false;
    for (unsigned slot = 0; slot < parent->context->backend_count; slot++)
        aligned |=
            region->origin % device_origin_alignment(&parent->context->backends[slot]->info) == 0;
    if (!aligned)
        return reject(CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin %zu suits no device",
                      region->origin);
    struct mem_spec spec = {
        .flags = flags, .size = region->size, .parent = parent, .origin = region->origin};
    return mem_create(parent->context, &spec, out);
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *region, cl_int *errcode_ret)
{
    cl_mem buffer = NULL;
    cl_int err = create_sub_buffer(parent, flags, type, region, &buffer);
    return created(buffer, err, errcode_ret);
}

cl_int clRetainMemObject(cl_mem mem)
{
    return user_retain(mem, OBJECT_MEM);
}

cl_int clReleaseMemObject(cl_mem mem)
{
    return user_release(mem, OBJECT_MEM);
}

cl_int clSetMemObjectDestructorCallback(cl_mem mem, void(CL_CALLBACK *notify)(cl_mem, void *),
                                        void *user_data)
{
    TRY(check_object(mem, OBJECT_MEM));
    if (!notify)
        return reject(CL_INVALID_VALUE, "the callback is NULL");
    return destructors_add(&mem->destructors, (void (*)(void *, void *))notify, user_data);
}

cl_int clGetMemObjectInfo(cl_mem mem, cl_mem_info name, size_t capacity, void *value,
                          size_t *size_ret)
{
    struct query query = {capacity, value, size_ret};
    TRY(check_object(mem, OBJECT_MEM));
    switch (name) {
    case CL_MEM_TYPE:
        return ANSWER(cl_mem_object_type, mem->type);
    case CL_MEM_FLAGS:
        return ANSWER(cl_mem_flags, mem->flags);
    case CL_MEM_SIZE:
        return ANSWER(size_t, mem->size);
    case CL_MEM_HOST_PTR:
        return ANSWER(void *, mem->host_ptr);
    case CL_MEM_MAP_COUNT:
        return ANSWER(cl_uint, mappings_count(mem));
    case CL_MEM_REFERENCE_COUNT:
        return ANSWER(cl_uint, user_reference_count(mem));
    case CL_MEM_CONTEXT:
        return ANSWER(cl_context, mem->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ANSWER(cl_mem, mem_visible_parent(mem));
    case CL_MEM_OFFSET:
        return ANSWER(size_t, mem_is_buffer(mem) ? mem_visible_origin(mem) : 0);
    case CL_MEM_USES_SVM_POINTER:
        return ANSWER(cl_bool, mem_is_buffer(mem) && mem->root->shared);
    case CL_MEM_PROPERTIES:
        return answer(query, mem->properties.words, mem->properties.size);
    default:
        return UNKNOWN_QUERY(name);
    }
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem mem, void *pointer,
                               cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_UNMAP_MEM_OBJECT, false);
    TRY(check_enqueue(enqueue));
    TRY(check_mem(queue, mem));
    return mapping_end(enqueue, mem, pointer);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *mems,
                                  cl_mem_migration_flags flags, cl_uint wait_count,
                                  const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_MIGRATE_MEM_OBJECTS, false);
    TRY(check_enqueue(enqueue));
    TRY(check_migration(mems, count, flags));
    for (cl_uint i = 0; i < count; i++)
        TRY(check_mem(queue, mems[i]));
    return transfer_migrate(enqueue, mems, count, flags);
}
