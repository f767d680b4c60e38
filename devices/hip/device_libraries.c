#include "devices/hip/device_libraries.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"

static void add_folder(struct buffer *list, const char *root, const char *below)
{
    char *folder = string_format("%s%s", root, below);
    char *resolved = folder ? realpath(folder, NULL) : NULL;
    char *maths = resolved ? string_format("%s/ocml.bc", resolved) : NULL;
    if (maths && !strchr(resolved, ':') && access(maths, R_OK) == 0)
        buffer_printf(list, "%s%s", list->size ? ":" : "", resolved);
    free(maths);
    free(resolved);
    free(folder);
}

/* Higher versions sort later. */
static void add_matches(struct buffer *list, const char *pattern)
{
    glob_t found = {0};
    if (glob(pattern, GLOB_ONLYDIR, NULL, &found) == 0)
        for (size_t i = found.gl_pathc; i--;)
            add_folder(list, found.gl_pathv[i], "");
    globfree(&found);
}

char *hip_find_device_libraries(void)
{
    static const char *const usual[] = {
        "/opt/rocm/amdgcn/bitcode",
        "/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode",
        "/usr/lib64/rocm/llvm/lib/clang/*/amdgcn/bitcode",
        "/usr/lib/*/amdgcn/bitcode",
        "/usr/lib*/amdgcn/bitcode",
    };
    const char *named = secure_getenv("HIP_DEVICE_LIB_PATH"), *rocm = secure_getenv("ROCM_PATH");
    struct buffer list = {0};
    /* A folder that the user names is the only one tried. */
    if (named && *named) {
        add_folder(&list, named, "");
    } else {
        if (rocm && *rocm)
            add_folder(&list, rocm, "/amdgcn/bitcode");
        for (size_t i = 0; i < COUNT_OF(usual); i++)
            add_matches(&list, usual[i]);
    }
    char *folders = list.failed ? NULL : strdup(buffer_text(&list));
    buffer_finish(&list);
    return folders;
}
