/* Reaching PoCL without an ICD loader. Shared by the driver and the compiler process. */
#pragma once

#include <CL/cl_icd.h>

/* Loads the library and returns its platform; NULL if it is missing or is not PoCL. */
cl_platform_id pocl_library_open(const char *library);

/* The dispatch table behind any of PoCL's handles. */
static inline const cl_icd_dispatch *pocl_api(const void *handle)
{
    return *(const cl_icd_dispatch *const *)handle;
}

/* A private folder from which code can be loaded, to serve as POCL_CACHE_DIR; NULL if there is no
 * such place. PoCL trusts whatever it finds in its cache, so we never give it a lasting one.
 * Folders that killed processes left behind are removed on the way. */
char *pocl_scratch_create(void);
/* Also frees the name. */
void pocl_scratch_remove(char *folder);
