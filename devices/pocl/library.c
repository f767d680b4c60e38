#include "devices/pocl/library.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/options.h"

cl_platform_id pocl_library_open(const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle) {
        log_info("no PoCL: %s", dlerror());
        return NULL;
    }
    void *(*find)(const char *) = dlsym(handle, "clGetExtensionFunctionAddress");
    clIcdGetPlatformIDsKHR_fn list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    char suffix[16];
    if (!list || list(1, &platform, NULL) || !platform ||
        pocl_api(platform)->clGetPlatformInfo(platform, CL_PLATFORM_ICD_SUFFIX_KHR, sizeof suffix,
                                              suffix, NULL) ||
        strcmp(suffix, "POCL") != 0) {
        log_info("%s is not PoCL", library);
        return NULL;
    }
    return platform;
}

#define SCRATCH_PREFIX "tailorcl-pocl-"

enum {
    /* Longer than it takes to create a folder and lock it. */
    ABANDONED_AFTER_SECONDS = 60,
    LEAST_FREE_BYTES = 32 << 20,
};

/* A folder in use is locked, for as long as its process lives. */
static void remove_if_abandoned(const char *folder)
{
    struct stat info;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    if (fstat(fd, &info) == 0 && info.st_uid == geteuid() &&
        time(NULL) - info.st_mtime > ABANDONED_AFTER_SECONDS && flock(fd, LOCK_EX | LOCK_NB) == 0)
        folder_remove(folder);
    close(fd);
}

static void sweep(const char *parent)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strncmp(entry->d_name, SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) != 0)
            continue;
        char *folder = string_format("%s/%s", parent, entry->d_name);
        if (folder)
            remove_if_abandoned(folder);
        free(folder);
    }
    closedir(listing);
}

static char *scratch_in(const char *parent)
{
    struct statvfs system;
    if (!parent || parent[0] != '/' || statvfs(parent, &system) != 0 ||
        (system.f_flag & ST_NOEXEC) || system.f_bavail * system.f_frsize < LEAST_FREE_BYTES)
        return NULL;
    sweep(parent);
    char *folder = string_format("%s/" SCRATCH_PREFIX "XXXXXX", parent);
    if (!folder || !mkdtemp(folder)) {
        free(folder);
        return NULL;
    }
    int lock = fd_above_stdio(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (lock >= 0)
        flock(lock, LOCK_SH);
    return folder;
}

char *pocl_scratch_create(void)
{
    /* Memory comes first, because PoCL flushes each file that it writes to the disk. */
    const char *parents[] = {"/dev/shm", secure_getenv("XDG_RUNTIME_DIR"), secure_getenv("TMPDIR"),
                             "/tmp", "/var/tmp"};
    char *folder = NULL;
    for (size_t i = 0; !folder && i < COUNT_OF(parents); i++)
        folder = scratch_in(parents[i]);
    if (!folder && options()->cache_dir && folder_create(options()->cache_dir))
        folder = scratch_in(options()->cache_dir);
    return folder;
}

void pocl_scratch_remove(char *folder)
{
    if (folder)
        folder_remove(folder);
    free(folder);
}
