/* The functions of cl_tailorcl_steering. */
#pragma once

#include "include/CL/cl_ext_tailorcl.h"

cl_int clSetKernelArgConstantTAILORCL(cl_kernel kernel, cl_uint index, cl_bool is_constant);
cl_int clGetKernelVariantInfoTAILORCL(cl_kernel kernel, cl_variant_info_tailorcl name,
                                      size_t capacity, void *value, size_t *size_ret);
