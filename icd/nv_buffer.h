/* cl_nv_create_buffer, which the Khronos headers lack. */
#pragma once

#include <CL/cl.h>

#define CL_MEM_LOCATION_HOST_NV (1 << 0)
#define CL_MEM_PINNED_NV (1 << 1)

cl_mem clCreateBufferNV(cl_context context, cl_mem_flags flags, cl_bitfield nv_flags, size_t size,
                        void *host_ptr, cl_int *errcode_ret);
