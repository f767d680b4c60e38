#include "bench/harness/memory.h"

#include <string.h>

enum {
    PAGE = 4096
};

cl_mem memory_create(cl_mem_flags flags, size_t bytes)
{
    switch (session.memory) {
    case MEMORY_SVM:
        return session_svm(bytes);
    case MEMORY_HOST: {
        char *room = host_alloc(bytes + PAGE, 1);
        return session_buffer(flags | CL_MEM_USE_HOST_PTR, bytes, room + -(uintptr_t)room % PAGE);
    }
    case MEMORY_PINNED:
        return session_buffer(flags | CL_MEM_ALLOC_HOST_PTR, bytes, NULL);
    default:
        return session_buffer(flags, bytes, NULL);
    }
}

void memory_write(cl_mem buffer, const void *data, size_t bytes)
{
    if (session.memory == MEMORY_SVM)
        CHECK(clEnqueueSVMMemcpy(session.queue, CL_TRUE, buffer, data, bytes, 0, NULL, NULL));
    else
        CHECK(clEnqueueWriteBuffer(session.queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

void memory_read(cl_mem buffer, void *data, size_t bytes)
{
    if (session.memory == MEMORY_SVM)
        CHECK(clEnqueueSVMMemcpy(session.queue, CL_TRUE, data, buffer, bytes, 0, NULL, NULL));
    else
        CHECK(clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

void memory_copy(cl_mem from, cl_mem to, size_t to_offset, size_t bytes)
{
    if (session.memory == MEMORY_SVM)
        CHECK(clEnqueueSVMMemcpy(session.queue, CL_FALSE, (char *)to + to_offset, from, bytes, 0,
                                 NULL, NULL));
    else
        CHECK(clEnqueueCopyBuffer(session.queue, from, to, 0, to_offset, bytes, 0, NULL, NULL));
}

void memory_fill(cl_mem buffer, cl_uchar byte, size_t bytes)
{
    if (session.memory == MEMORY_SVM)
        CHECK(clEnqueueSVMMemFill(session.queue, buffer, &byte, 1, bytes, 0, NULL, NULL));
    else
        CHECK(clEnqueueFillBuffer(session.queue, buffer, &byte, 1, 0, bytes, 0, NULL, NULL));
}

void memory_set_arg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    void *address = NULL;
    if (session.memory == MEMORY_SVM && value && size == sizeof address)
        memcpy(&address, value, size);
    if (address && session_has_svm(address))
        CHECK(clSetKernelArgSVMPointer(kernel, index, address));
    else
        CHECK(clSetKernelArg(kernel, index, size, value));
}
