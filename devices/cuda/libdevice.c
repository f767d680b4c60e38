/* What the compiler is told, and above all where NVIDIA's maths library is. That is faster than
 * libclc's, but a toolkit is optional. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "devices/cuda/driver.h"

static char *libdevice_under(const char *toolkit)
{
    static const char *const folders[] = {"nvvm/libdevice", "libdevice"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        char *path = string_format("%s/%s/libdevice.10.bc", toolkit, folders[i]);
        char *resolved = path && access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;
        free(path);
        if (resolved)
            return resolved;
    }
    return NULL;
}

static char *find_libdevice(void)
{
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH"};
    static const char *const usual[] = {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda",
                                        "/usr/lib/nvidia-cuda-toolkit"};
    /* A toolkit that the user names is the only one tried. */
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *toolkit = secure_getenv(variables[i]);
        if (toolkit && *toolkit)
            return libdevice_under(toolkit);
    }
    char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(usual); i++)
        path = libdevice_under(usual[i]);
    return path;
}

struct target cuda_target(int version)
{
    static char identity[96], *libdevice;
    struct stat file = {0};
    free(libdevice);
    libdevice = find_libdevice();
    if (libdevice)
        stat(libdevice, &file);
    snprintf(identity, sizeof identity, "CUDA %d, libdevice %lld %lld", version,
             (long long)file.st_size, (long long)file.st_mtime);
    return (struct target){
        .kind = TARGET_NVPTX,
        .library = libdevice ? libdevice : "",
        .identity = identity,
        .features = COMMON_FEATURES
        " " IMAGE_FEATURES " " SUB_GROUP_FEATURES
        " cl_khr_fp16 cl_nv_compiler_options cl_nv_device_attribute_query cl_nv_pragma_unroll",
        .fused_multiply_add = true,
    };
}
