#include "devices/cpu/icd_library.h"

#include <dlfcn.h>
#include <strings.h>

#include "base/log.h"

cl_platform_id icd_library_open(const char *library, const char *suffix)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle) {
        log_info("no %s: %s", suffix, dlerror());
        return NULL;
    }
    void *(*find)(const char *) = dlsym(handle, "clGetExtensionFunctionAddress");
    clIcdGetPlatformIDsKHR_fn list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    char its_suffix[16];
    if (!list || list(1, &platform, NULL) || !platform ||
        icd_api(platform)->clGetPlatformInfo(platform, CL_PLATFORM_ICD_SUFFIX_KHR,
                                             sizeof its_suffix, its_suffix, NULL) ||
        strcasecmp(its_suffix, suffix) != 0) {
        log_info("%s is not %s", library, suffix);
        return NULL;
    }
    return platform;
}
