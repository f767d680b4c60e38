/* The platform, and the three functions that loaders look up by name. */
#include <string.h>

#include "base/options.h"
#include "icd/command_buffer.h"
#include "icd/nv_buffer.h"
#include "icd/query.h"
#include "icd/steering.h"

#define EXPORTED __attribute__((visibility("default")))

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if ((platforms && !capacity) || (!platforms && !count))
        return reject(CL_INVALID_VALUE, "there is nowhere to put the answer");
    if (platforms)
        platforms[0] = &the_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (options()->hidden) {
        if (count)
            *count = 0;
        return CL_PLATFORM_NOT_FOUND_KHR;
    }
    return clGetPlatformIDs(capacity, platforms, count);
}

EXPORTED void *clGetExtensionFunctionAddress(const char *name)
{
    static const struct named_function known[] = {
        {"clIcdGetPlatformIDsKHR", (void *)clIcdGetPlatformIDsKHR},
        {"clGetPlatformInfo", (void *)clGetPlatformInfo},
        {"clCreateProgramWithILKHR", (void *)clCreateProgramWithIL},
        {"clGetKernelSubGroupInfoKHR", (void *)clGetKernelSubGroupInfo},
        {"clGetKernelSuggestedLocalWorkSizeKHR", (void *)clGetKernelSuggestedLocalWorkSizeKHR},
        {"clCreateBufferNV", (void *)clCreateBufferNV},
        {"clHostMemAllocINTEL", (void *)clHostMemAllocINTEL},
        {"clDeviceMemAllocINTEL", (void *)clDeviceMemAllocINTEL},
        {"clSharedMemAllocINTEL", (void *)clSharedMemAllocINTEL},
        {"clMemFreeINTEL", (void *)clMemFreeINTEL},
        {"clMemBlockingFreeINTEL", (void *)clMemBlockingFreeINTEL},
        {"clGetMemAllocInfoINTEL", (void *)clGetMemAllocInfoINTEL},
        {"clEnqueueMemcpyINTEL", (void *)clEnqueueMemcpyINTEL},
        {"clEnqueueMemFillINTEL", (void *)clEnqueueMemFillINTEL},
        {"clEnqueueMemsetINTEL", (void *)clEnqueueMemsetINTEL},
        {"clEnqueueMigrateMemINTEL", (void *)clEnqueueMigrateMemINTEL},
        {"clEnqueueMemAdviseINTEL", (void *)clEnqueueMemAdviseINTEL},
        {"clSetKernelArgMemPointerINTEL", (void *)clSetKernelArgMemPointerINTEL},
        {"clSetKernelArgConstantTAILORCL", (void *)clSetKernelArgConstantTAILORCL},
        {"clGetKernelVariantInfoTAILORCL", (void *)clGetKernelVariantInfoTAILORCL},
        {NULL, NULL},
    };
    const struct named_function *const tables[] = {known, command_buffer_functions,
                                                   recording_functions};
    for (size_t i = 0; name && i < COUNT_OF(tables); i++)
        for (const struct named_function *each = tables[i]; each->name; each++)
            if (strcmp(name, each->name) == 0)
                return each->function;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return check_object(platform, OBJECT_PLATFORM) ? NULL : clGetExtensionFunctionAddress(name);
}

EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                  void *value, size_t *size_ret)
{
    static const char extensions[] = "cl_khr_icd " CL_TAILORCL_STEERING_EXTENSION_NAME;
    struct query query = {capacity, value, size_ret};
    TRY(check_platform(platform));
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return answer_string(query, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return answer_string(query, OUR_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION:
        return ANSWER(cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return answer_string(query, OUR_NAME);
    case CL_PLATFORM_EXTENSIONS:
        return answer_string(query, extensions);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return answer_names(query, extensions, "", CL_MAKE_VERSION(1, 0, 0));
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return ANSWER(cl_ulong, 0);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return answer_string(query, "TAILORCL");
    default:
        return UNKNOWN_QUERY(name);
    }
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return check_object(platform, OBJECT_PLATFORM);
}
