/* Shared virtual memory, and the checks that unified shared memory has in common with it. */
#include "icd/svm.h"

#include <stdlib.h>
#include <string.h>

#include "icd/operations.h"
#include "intercept/commands/map_commands.h"

enum {
    LARGEST_TYPE = 128
};

static cl_int check_context_shares(cl_context context)
{
    TRY(check_object(context, OBJECT_CONTEXT));
    if (!svm_capabilities(context))
        return reject(CL_INVALID_OPERATION, "the context's devices cannot share virtual memory");
    return CL_SUCCESS;
}

static cl_int check_svm_flags(cl_context context, cl_svm_mem_flags flags)
{
    cl_svm_mem_flags access = flags & (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY);
    cl_svm_mem_flags allowed = access;
    if (svm_capabilities(context) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
        allowed |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (access & (access - 1) || flags & ~allowed)
        return reject(CL_INVALID_VALUE, "flags %#lx conflict, or a device does not support them",
                      (unsigned long)flags);
    return CL_SUCCESS;
}

cl_int svm_check_and_allocate(cl_context context, struct svm_allocation *allocation,
                              cl_uint alignment)
{
    if (alignment & (alignment - 1) || alignment > LARGEST_TYPE)
        return reject(CL_INVALID_VALUE, "alignment %u is not a power of two up to %d", alignment,
                      LARGEST_TYPE);
    cl_ulong limit = CL_ULONG_MAX;
    for (unsigned slot = 0; slot < context->backend_count; slot++)
        if (!allocation->device || allocation->device->backend == context->backends[slot])
            limit = size_min(limit, device_largest_buffer(&context->backends[slot]->info));
    if (!allocation->size || allocation->size > limit)
        return reject(CL_INVALID_BUFFER_SIZE, "%zu is not from 1 to %lu", allocation->size,
                      (unsigned long)limit);
    return svm_allocate(context, allocation);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    struct svm_allocation allocation = {.size = size, .kind = SHARING_SVM};
    cl_int err = check_context_shares(context);
    if (!err)
        err = check_svm_flags(context, flags);
    if (!err)
        err = svm_check_and_allocate(context, &allocation, alignment);
    return result(allocation.start, err, NULL);
}

void clSVMFree(cl_context context, void *pointer)
{
    if (pointer && !check_object(context, OBJECT_CONTEXT) && !svm_free(context, pointer))
        log_rejection(__func__, CL_INVALID_VALUE, "%p does not start an allocation", pointer);
}

/* ---- Commands ---- */

cl_int check_queue_shares(cl_command_queue queue)
{
    if (!queue->device->backend->info.svm)
        return reject(CL_INVALID_OPERATION, "the queue's device has no shared virtual memory");
    return CL_SUCCESS;
}

static cl_int check_svm_enqueue(const struct enqueue *enqueue)
{
    TRY(check_enqueue(enqueue));
    return check_queue_shares(enqueue->queue);
}

/* Finds the allocation that a pointer leads into. A pointer to ordinary host memory is accepted
 * too. */
static cl_int locate(cl_command_queue queue, const void *pointer, size_t size, struct place *place)
{
    if (!pointer)
        return reject(CL_INVALID_VALUE, "a pointer is NULL");
    if (!range_fits((uintptr_t)pointer, size, UINTPTR_MAX))
        return reject(CL_INVALID_VALUE, "%zu bytes at %p pass the end of memory", size, pointer);
    *place = svm_place(queue->context, pointer);
    place->row_pitch = place->slice_pitch = size;
    if (place->mem && !range_fits(place->offset, size, place->mem->size))
        return reject(CL_INVALID_VALUE, "%zu bytes at offset %zu overrun a %zu-byte allocation",
                      size, place->offset, place->mem->size);
    return CL_SUCCESS;
}

cl_int svm_locate(cl_command_queue queue, const void *pointer, size_t size, struct place *place)
{
    TRY(locate(queue, pointer, size, place));
    if (!place->mem)
        return reject(CL_INVALID_VALUE, "%p is in no allocation of the queue's context", pointer);
    return CL_SUCCESS;
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[],
                        svm_free_function function, void *user_data, cl_uint wait_count,
                        const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_SVM_FREE, false);
    TRY(check_svm_enqueue(enqueue));
    TRY(check_counted(pointers, count, "svm_pointers"));
    return svm_enqueue_free(enqueue, pointers, count, function, user_data);
}

cl_int svm_check_and_copy(const struct enqueue *enqueue, void *target, const void *source,
                          size_t size)
{
    cl_command_queue queue = enqueue->queue;
    struct place from = {0}, to = {0};
    if (size) {
        TRY(locate(queue, source, size, &from));
        TRY(locate(queue, target, size, &to));
        if (ranges_overlap((uintptr_t)source, size, (uintptr_t)target, size))
            return reject(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    }
    return enqueue_or_record(
        enqueue, &(struct operation){
                     .kind = OPERATION_SVM_COPY, .from = from, .to = to, .region = {size, 1, 1}});
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *target,
                          const void *source, size_t size, cl_uint wait_count,
                          const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_SVM_MEMCPY, blocking);
    TRY(check_svm_enqueue(enqueue));
    return svm_check_and_copy(enqueue, target, source, size);
}

cl_int svm_check_and_fill(const struct enqueue *enqueue, void *pointer, struct bytes pattern,
                          size_t size)
{
    struct place place;
    TRY(check_pattern(pattern.data, pattern.size, (uintptr_t)pointer, size));
    if (!size)
        return enqueue_or_record(enqueue, &(struct operation){.kind = OPERATION_NONE});
    TRY(svm_locate(enqueue->queue, pointer, size, &place));
    return enqueue_or_record(enqueue, &(struct operation){.kind = OPERATION_FILL,
                                                          .to = place,
                                                          .region = {size, 1, 1},
                                                          .pattern = pattern});
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *pointer, const void *pattern,
                           size_t pattern_size, size_t size, cl_uint wait_count,
                           const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_SVM_MEMFILL, false);
    TRY(check_svm_enqueue(enqueue));
    return svm_check_and_fill(enqueue, pointer, (struct bytes){pattern, pattern_size}, size);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                       size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_SVM_MAP, blocking);
    struct place place;
    TRY(check_svm_enqueue(enqueue));
    TRY(svm_locate(queue, pointer, size, &place));
    TRY(check_map_flags(place.mem, flags));
    if (place.mem->shared == SHARING_DEVICE)
        return reject(CL_INVALID_VALUE, "%p is in the memory of a device", pointer);
    if (!size)
        return reject(CL_INVALID_VALUE, "size is 0");
    return mapping_create(enqueue, place, (size_t[]){size, 1, 1}, flags, &pointer);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint wait_count,
                         const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_SVM_UNMAP, false);
    struct place place;
    TRY(check_svm_enqueue(enqueue));
    TRY(svm_locate(queue, pointer, 0, &place));
    return mapping_end(enqueue, place.mem, pointer);
}

/* Whole allocations move, so their contents are always kept. */
cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers,
                              const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                              const cl_event *waits, cl_event *event)
{
    const struct enqueue *enqueue = ENQUEUE(CL_COMMAND_SVM_MIGRATE_MEM, false);
    TRY(check_svm_enqueue(enqueue));
    TRY(check_migration(pointers, count, flags));
    cl_mem *mems = calloc(count, sizeof *mems);
    cl_int err = mems ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; !err && i < count; i++) {
        struct place place = {0};
        err = svm_locate(queue, pointers[i], sizes ? sizes[i] : 0, &place);
        mems[i] = place.mem;
    }
    if (!err)
        err = transfer_migrate(enqueue, mems, count, flags & CL_MIGRATE_MEM_OBJECT_HOST);
    free(mems);
    return err;
}

/* ---- Kernels ---- */

static cl_int check_kernel_shares(cl_kernel kernel)
{
    TRY(check_object(kernel, OBJECT_KERNEL));
    return check_context_shares(kernel->program->context);
}

cl_int svm_check_and_set_argument(cl_kernel kernel, cl_uint index, const void *pointer,
                                  bool may_stray)
{
    TRY(check_argument_index(kernel, index));
    const struct arg_signature *declared = &kernel->signature->args[index];
    if (declared->kind != ARG_BUFFER)
        return reject(CL_INVALID_ARG_VALUE, "argument %s is no global or constant pointer",
                      declared->name);
    if (pointer && !may_stray && !svm_place_or_end(kernel->program->context, pointer).mem)
        return reject(CL_INVALID_ARG_VALUE, "%p is in no allocation of the kernel's context",
                      pointer);
    struct kernel_arg *arg = &kernel->args[index];
    arg->mem = NULL;
    arg->shared = pointer;
    arg->may_stray = may_stray;
    arg->is_set = true;
    return CL_SUCCESS;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    TRY(check_kernel_shares(kernel));
    return svm_check_and_set_argument(kernel, index, pointer, false);
}

cl_int check_pointer_array(size_t size, const void *value)
{
    if (size % sizeof(void *) || (size && !value))
        return reject(CL_INVALID_VALUE, "the value is no array of pointers");
    return CL_SUCCESS;
}

static cl_int set_reachable(cl_kernel kernel, size_t size, const void *value)
{
    TRY(check_pointer_array(size, value));
    buffer_finish(&kernel->reachable);
    buffer_append(&kernel->reachable, value, size);
    return kernel->reachable.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

cl_int svm_set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
    TRY(check_kernel_shares(kernel));
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
        return set_reachable(kernel, size, value);
    cl_bool wanted;
    if (name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM || !value || size != sizeof wanted)
        return reject(CL_INVALID_VALUE, "%#x is not known, or its value is not a cl_bool", name);
    memcpy(&wanted, value, sizeof wanted);
    return wanted ? reject(CL_INVALID_OPERATION, "no device shares all of the host's memory")
                  : CL_SUCCESS;
}
