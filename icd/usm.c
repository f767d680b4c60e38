/* cl_intel_unified_shared_memory. A host allocation is pinned memory if the context has a GPU. A
 * shared one is left to the GPU's driver, which moves its pages if it can, and else pins them. */
#include "icd/usm.h"

#include "icd/query.h"
#include "icd/svm.h"

cl_device_unified_shared_memory_capabilities_intel usm_capabilities(const struct device_info *info,
                                                                    cl_device_info name)
{
    const cl_bitfield access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
    const cl_bitfield atomic = access | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    const cl_bitfield concurrent = atomic | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                                   CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
    switch (name) {
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
        return info->shares_host_memory ? concurrent : info->has_host_atomics ? atomic : access;
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
        return atomic;
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
        return info->shares_host_memory ? concurrent : atomic;
    default:
        return 0;
    }
}

/* ---- Allocations ---- */

/* The flags are hints, which are only remembered. */
static cl_int read_properties(const cl_mem_properties_intel *properties,
                              struct svm_allocation *allocation)
{
    const cl_bitfield placements =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    if (!properties || !properties[0])
        return CL_SUCCESS;
    if (properties[0] != CL_MEM_ALLOC_FLAGS_INTEL || properties[2])
        return reject(CL_INVALID_PROPERTY, "the only property is CL_MEM_ALLOC_FLAGS_INTEL, once");
    allocation->flags = properties[1];
    cl_bitfield allowed =
        CL_MEM_ALLOC_WRITE_COMBINED_INTEL | (allocation->kind == SHARING_BOTH ? placements : 0);
    if (allocation->flags & ~allowed || (allocation->flags & placements) == placements)
        return reject(CL_INVALID_PROPERTY, "flags %#lx conflict, or are not for such memory",
                      (unsigned long)allocation->flags);
    return CL_SUCCESS;
}

static cl_int check_kind(cl_context context, const struct svm_allocation *allocation)
{
    TRY(check_object(context, OBJECT_CONTEXT));
    if (allocation->device || allocation->kind == SHARING_DEVICE)
        TRY(check_device_in(context, allocation->device));
    if (allocation->kind == SHARING_HOST && !mem_can_share_host(context))
        return reject(CL_INVALID_OPERATION, "the context's GPUs cannot share pinned memory");
    return CL_SUCCESS;
}

static void *allocate(cl_context context, struct svm_allocation allocation,
                      const cl_mem_properties_intel *properties, cl_uint alignment,
                      cl_int *errcode_ret)
{
    cl_int err = check_kind(context, &allocation);
    if (!err)
        err = read_properties(properties, &allocation);
    if (!err)
        err = svm_check_and_allocate(context, &allocation, alignment);
    return result(allocation.start,
                  err == CL_MEM_OBJECT_ALLOCATION_FAILURE ? CL_OUT_OF_RESOURCES : err, errcode_ret);
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties,
                          size_t size, cl_uint alignment, cl_int *errcode_ret)
{
    struct svm_allocation allocation = {.size = size, .kind = SHARING_HOST};
    return allocate(context, allocation, properties, alignment, errcode_ret);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *errcode_ret)
{
    struct svm_allocation allocation = {.size = size, .kind = SHARING_DEVICE, .device = device};
    return allocate(context, allocation, properties, alignment, errcode_ret);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *errcode_ret)
{
    struct svm_allocation allocation = {.size = size, .kind = SHARING_BOTH, .device = device};
    return allocate(context, allocation, properties, alignment, errcode_ret);
}

/* Returns zeros for shared virtual memory too. */
static struct svm_allocation allocation_at(cl_context context, const void *pointer)
{
    struct svm_allocation allocation = svm_allocation_at(context, pointer);
    return allocation.kind == SHARING_SVM ? (struct svm_allocation){0} : allocation;
}

static cl_int free_allocation(cl_context context, void *pointer, bool blocking)
{
    TRY(check_object(context, OBJECT_CONTEXT));
    if (allocation_at(context, pointer).start != pointer)
        return reject(CL_INVALID_VALUE, "%p does not start an allocation of the context", pointer);
    cl_int err = blocking ? svm_await_users(context, pointer) : CL_SUCCESS;
    svm_free(context, pointer);
    return err;
}

cl_int clMemFreeINTEL(cl_context context, void *pointer)
{
    return free_allocation(context, pointer, false);
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *pointer)
{
    return free_allocation(context, pointer, true);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *pointer, cl_mem_info_intel name,
                              size_t capacity, void *value, size_t *size_ret)
{
    static const cl_unified_shared_memory_type_intel types[] = {
        [SHARING_NONE] = CL_MEM_TYPE_UNKNOWN_INTEL,
        [SHARING_HOST] = CL_MEM_TYPE_HOST_INTEL,
        [SHARING_DEVICE] = CL_MEM_TYPE_DEVICE_INTEL,
        [SHARING_BOTH] = CL_MEM_TYPE_SHARED_INTEL,
    };
    struct query query = {capacity, value, size_ret};
    TRY(check_object(context, OBJECT_CONTEXT));
    struct svm_allocation allocation = allocation_at(context, pointer);
    switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
        return ANSWER(cl_unified_shared_memory_type_intel, types[allocation.kind]);
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
        return ANSWER(void *, allocation.start);
    case CL_MEM_ALLOC_SIZE_INTEL:
        return ANSWER(size_t, allocation.size);
    case CL_MEM_ALLOC_DEVICE_INTEL:
        return ANSWER(cl_device_id, allocation.device);
    case CL_MEM_ALLOC_FLAGS_INTEL:
        return ANSWER(cl_mem_alloc_flags_intel, allocation.flags);
    default:
        return UNKNOWN_QUERY(name);
    }
}

/* ---- Commands ---- */

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *target,
                            const void *source, size_t size, cl_uint wait_count,
                            const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_MEMCPY_INTEL, blocking);
    TRY(check_enqueue(enqueue));
    return svm_check_and_copy(enqueue, target, source, size);
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *pointer, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count,
                             const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_MEMFILL_INTEL, false);
    TRY(check_enqueue(enqueue));
    return svm_check_and_fill(enqueue, pointer, (struct bytes){pattern, pattern_size}, size);
}

cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void *pointer, cl_int value, size_t size,
                            cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    const uint8_t byte = (uint8_t)value;
    return clEnqueueMemFillINTEL(queue, pointer, &byte, 1, size, wait_count, waits, event);
}

/* We never move an allocation, so a hint about where it should be is only a point in the queue. */
static cl_int enqueue_hint(const struct enqueue *enqueue, const void *pointer, size_t size)
{
    struct place place;
    TRY(svm_locate(enqueue->queue, pointer, size, &place));
    return enqueue_command(enqueue, &(struct command){0});
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *pointer, size_t size,
                                cl_mem_migration_flags flags, cl_uint wait_count,
                                const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_MIGRATEMEM_INTEL, false);
    TRY(check_enqueue(enqueue));
    TRY(check_migration(pointer, 1, flags));
    return enqueue_hint(enqueue, pointer, size);
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *pointer, size_t size,
                               cl_mem_advice_intel advice, cl_uint wait_count,
                               const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_MEMADVISE_INTEL, false);
    TRY(check_enqueue(enqueue));
    if (advice)
        return reject(CL_INVALID_VALUE, "the extension defines no advice %#x", advice);
    return enqueue_hint(enqueue, pointer, size);
}

/* ---- Kernels ---- */

/* Since version 1.1 of the extension, any pointer is valid. */
cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return svm_check_and_set_argument(kernel, index, pointer, true);
}

/* What a kernel may reach indirectly is known from its code, and this memory never has to move. So
 * the extension's announcements are only checked. */
cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                           const void *value)
{
    TRY(check_object(kernel, OBJECT_KERNEL));
    switch (name) {
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        return value && size == sizeof(cl_bool)
                   ? CL_SUCCESS
                   : reject(CL_INVALID_VALUE, "the value is not a cl_bool");
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        return check_pointer_array(size, value);
    default:
        return svm_set_exec_info(kernel, name, size, value);
    }
}
