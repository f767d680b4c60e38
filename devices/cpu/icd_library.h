/* Reaching a platform such as PoCL without an ICD loader. */
#pragma once

#include <CL/cl_icd.h>

/* Loads the library and returns its platform; NULL if it is missing or has another ICD suffix, in
 * any case. */
cl_platform_id icd_library_open(const char *library, const char *suffix);

/* The dispatch table behind any of the platform's handles. */
static inline const cl_icd_dispatch *icd_api(const void *handle)
{
    return *(const cl_icd_dispatch *const *)handle;
}
