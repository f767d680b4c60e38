/* Describes the AMDGPU target to the compiler, and finds ROCm's device libraries, from which
 * kernels get their built-in functions. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "devices/hip/driver.h"

static struct buffer folders, identity;

static void add_folder(const char *root, const char *below)
{
    char *folder = string_format("%s%s", root, below);
    char *resolved = folder ? realpath(folder, NULL) : NULL;
    char *maths = resolved ? string_format("%s/ocml.bc", resolved) : NULL;
    struct stat file;
    if (maths && !strchr(resolved, ':') && stat(maths, &file) == 0) {
        buffer_printf(&folders, "%s%s", folders.size ? ":" : "", resolved);
        buffer_printf(&identity, ", ocml %lld %lld", (long long)file.st_size,
                      (long long)file.st_mtime);
    }
    free(maths);
    free(resolved);
    free(folder);
}

/* Higher versions sort later. */
static void add_matches(const char *pattern)
{
    glob_t found = {0};
    if (glob(pattern, GLOB_ONLYDIR, NULL, &found) == 0)
        for (size_t i = found.gl_pathc; i--;)
            add_folder(found.gl_pathv[i], "");
    globfree(&found);
}

/* Lists the folders, best first. The compiler takes the first whose bitcode it can read. */
static void find_device_libraries(void)
{
    static const char *const usual[] = {
        "/opt/rocm/amdgcn/bitcode",
        "/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode",
        "/usr/lib64/rocm/llvm/lib/clang/*/amdgcn/bitcode",
        "/usr/lib/*/amdgcn/bitcode",
        "/usr/lib*/amdgcn/bitcode",
    };
    const char *named = secure_getenv("HIP_DEVICE_LIB_PATH"), *rocm = secure_getenv("ROCM_PATH");
    /* A folder that the user names is the only one tried. */
    if (named && *named) {
        add_folder(named, "");
    } else {
        if (rocm && *rocm)
            add_folder(rocm, "/amdgcn/bitcode");
        for (size_t i = 0; i < COUNT_OF(usual); i++)
            add_matches(usual[i]);
    }
}

struct target hip_target(int version)
{
    buffer_truncate(&folders, 0);
    buffer_truncate(&identity, 0);
    buffer_printf(&identity, "HIP %d", version);
    find_device_libraries();
    return (struct target){
        .kind = TARGET_AMDGPU,
        .library = buffer_text(&folders),
        .identity = buffer_text(&identity),
        .features = COMMON_FEATURES " " IMAGE_FEATURES " " WARP_FEATURES
                                    " cl_khr_fp16 cl_amd_device_attribute_query",
        .fused_multiply_add = true,
        .code_version = version / HIP_VERSION_UNIT > HIP_OLDEST_VERSION ? 5 : 4,
    };
}

/* From gfx10 on, whose names are longer, a card also has waves of 64. They are not used, because
 * ds_bpermute reaches only half of such a wave there. */
void hip_set_processor(struct target *target, const char *processor)
{
    target->processor = processor;
    target->wave_sizes = strcspn(processor, ":") > strlen("gfx90a") ? 32 : 64;
}
