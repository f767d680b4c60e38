/* Describes the NVPTX target to the compiler, and finds the two files that we use of NVIDIA's
 * optional toolkit: the maths library libdevice and the assembler ptxas. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "devices/cuda/driver.h"

static char *file_under(const char *toolkit, const char *const *places, int access_mode)
{
    for (; *places; places++) {
        char *path = string_format("%s/%s", toolkit, *places);
        char *resolved = path && access(path, access_mode) == 0 ? realpath(path, NULL) : NULL;
        free(path);
        if (resolved)
            return resolved;
    }
    return NULL;
}

/* `places` end with NULL. */
static char *find_in_toolkit(const char *const *places, int access_mode)
{
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH"};
    static const char *const usual[] = {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda",
                                        "/usr/lib/nvidia-cuda-toolkit"};
    /* A toolkit that the user names is the only one tried. */
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *toolkit = secure_getenv(variables[i]);
        if (toolkit && *toolkit)
            return file_under(toolkit, places, access_mode);
    }
    char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(usual); i++)
        path = file_under(usual[i], places, access_mode);
    return path;
}

char *cuda_find_assembler(void)
{
    return find_in_toolkit((const char *[]){"bin/ptxas", NULL}, X_OK);
}

/* A driver refuses PTX that is newer than itself. CUDA 10.0 has PTX 6.3 and CUDA 11.0 has 7.0, and
 * each minor version adds a tenth. Returns 0 for later drivers, which take all that we emit. */
static uint32_t newest_ptx(int cuda_version)
{
    int major = cuda_version / 1000, minor = cuda_version % 1000 / 10;
    return major == 11 ? 70 + minor : major == 10 ? 63 + minor : 0;
}

struct target cuda_target(int version)
{
    static char identity[96], *libdevice;
    struct stat file = {0};
    free(libdevice);
    libdevice = find_in_toolkit(
        (const char *[]){"nvvm/libdevice/libdevice.10.bc", "libdevice/libdevice.10.bc", NULL},
        R_OK);
    if (libdevice)
        stat(libdevice, &file);
    snprintf(identity, sizeof identity, "CUDA %d, libdevice %lld %lld", version,
             (long long)file.st_size, (long long)file.st_mtime);
    return (struct target){
        .kind = TARGET_NVPTX,
        .library = libdevice ? libdevice : "",
        .identity = identity,
        .features = COMMON_FEATURES
        " " IMAGE_FEATURES " " WARP_FEATURES
        " cl_khr_fp16 cl_nv_compiler_options cl_nv_create_buffer cl_nv_device_attribute_query"
        " cl_nv_pragma_unroll",
        .fused_multiply_add = true,
        .code_version = newest_ptx(version),
    };
}
