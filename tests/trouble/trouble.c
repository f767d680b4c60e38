#include "tests/trouble/trouble.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

u32 length_of(u32 usual, u32 full)
{
    const char *wanted = getenv("FULL_LENGTH");
    if (!wanted || !*wanted)
        return usual;
    alarm(3600);
    return full;
}

void one_shape(u32 base)
{
    line(compile(line_source(base), NULL), 3, base);
}

void two_shapes(u32 base)
{
    cl_kernel k = compile(line_source(base), NULL);
    line(k, 3, base);
    wiped(0);
    run(k, N, GROUP / 2);
    expect_line(slot(0), 3, base);
}

void expect_no_code(cl_kernel line_kernel)
{
    size_t size = GROUP;
    u32 factor = 1;
    set_buffer(line_kernel, 0, wiped(0));
    SET(line_kernel, 1, factor);
    FAILS(CL_OUT_OF_RESOURCES,
          clEnqueueNDRangeKernel(queue, line_kernel, 1, NULL, &size, &size, 0, NULL, NULL));
}

const char *with_library(const char *path)
{
    const char *vendors = text("%s/vendors", test_folder());
    folder_make(vendors);
    write_text(text("%s/only.icd", vendors), text("%s\n", path));
    return text(" OCL_ICD_VENDORS=%s/ ", vendors);
}

static const char *faulty_library(void)
{
    return text("%s/lib/libtailorcl-faults.so", test_prefix());
}

const char *with_fault_point(void)
{
    return with_library(faulty_library());
}

struct fault_point *fault_point_find(void)
{
    void *library = dlopen(faulty_library(), RTLD_LAZY | RTLD_NOLOAD);
    REQUIRE(library);
    return dlsym(library, "fault_point");
}

static bool write_setting(const char *path, const char *value)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, value, strlen(value)) > 0 && close(fd) == 0;
}

void mounts_isolate(void)
{
    unsigned user = geteuid(), group = getegid();
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 ||
        !write_setting("/proc/self/setgroups", "deny") ||
        !write_setting("/proc/self/uid_map", text("%u %u 1", user, user)) ||
        !write_setting("/proc/self/gid_map", text("%u %u 1", group, group)) ||
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        test_skip("this system allows no mounts in a user namespace");
}

void mount_small_disk(const char *folder, unsigned kibibytes)
{
    folder_make(folder);
    REQUIRE(mount("small", folder, "tmpfs", 0, text("size=%uk,mode=0700", kibibytes)) == 0);
}

void mount_read_only(const char *folder)
{
    struct statvfs before;
    REQUIRE(statvfs(folder, &before) == 0 && mount(folder, folder, NULL, MS_BIND, NULL) == 0);
    /* A namespace may not drop these, which have the same values in both sets of flags. */
    unsigned long kept = before.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC);
    REQUIRE(mount(NULL, folder, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, NULL) == 0);
}

void disk_fill(const char *folder)
{
    static const char block[4096];
    int fd = open(text("%s/ballast", folder), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    REQUIRE(fd >= 0);
    while (write(fd, block, sizeof block) > 0)
        continue;
    close(fd);
}
