/* cl_tailorcl_steering: an application marks kernel arguments as run-time constants, and asks which
 * variant of a kernel ran. Get the functions from clGetExtensionFunctionAddressForPlatform(), which
 * gives NULL on other platforms. The extension is not registered with Khronos, so it takes no value
 * from OpenCL's enumerations. The manual's page is steering.md. */
#ifndef OPENCL_CL_EXT_TAILORCL_H
#define OPENCL_CL_EXT_TAILORCL_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_tailorcl_steering 1
#define CL_TAILORCL_STEERING_EXTENSION_NAME "cl_tailorcl_steering"

/* While an argument is marked, each launch waits for code that has the argument's value compiled
 * in. The value may still change: the mark is a hint, and never affects results. Marks belong to a
 * kernel object and its clones, and only one thread at a time may set them.
 *
 * Errors: CL_INVALID_KERNEL, CL_INVALID_ARG_INDEX, and CL_INVALID_ARG_VALUE for a pointer, image or
 * sampler. */
typedef cl_int(CL_API_CALL *clSetKernelArgConstantTAILORCL_fn)(cl_kernel kernel, cl_uint arg_index,
                                                               cl_bool is_constant);

/* These query names are valid only for clGetKernelVariantInfoTAILORCL(). */
typedef cl_uint cl_variant_info_tailorcl;

#define CL_VARIANT_ID_TAILORCL 1            /* char[]: as in the report and the log */
#define CL_VARIANT_LEVEL_TAILORCL 2         /* cl_uint: 0 for the generic kernel */
#define CL_VARIANT_ASSUMED_TAILORCL 3       /* char[]: specializations, separated by spaces */
#define CL_VARIANT_CONSTANT_ARGS_TAILORCL 4 /* cl_uint[]: arguments whose value is compiled in */
#define CL_VARIANT_TUNING_TAILORCL 5        /* char[]: empty if it has none */

/* Describes the variant that was chosen for the kernel object's latest enqueued launch; with uneven
 * groups, that of the whole ones.
 *
 * Errors: CL_INVALID_KERNEL, CL_INVALID_VALUE, and CL_INVALID_OPERATION before any launch. */
typedef cl_int(CL_API_CALL *clGetKernelVariantInfoTAILORCL_fn)(cl_kernel kernel,
                                                               cl_variant_info_tailorcl param_name,
                                                               size_t param_value_size,
                                                               void *param_value,
                                                               size_t *param_value_size_ret);

#ifdef __cplusplus
}
#endif

#endif
