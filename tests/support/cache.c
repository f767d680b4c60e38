#include "tests/support/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static __thread bool pending;

static void probe_claim(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    pending |= flock(fd, LOCK_SH | LOCK_NB) != 0;
    close(fd);
}

static bool is_idle(const char *claims)
{
    pending = false;
    folder_walk(claims, probe_claim);
    if (pending)
        sleep_ms(10);
    return !pending;
}

void cache_await_compiles(const char *cache)
{
    const char *claims = text("%s/claims", cache);
    EVENTUALLY(is_idle(claims));
}

struct folder_size cache_code_size(const char *cache)
{
    return folder_walk(text("%s/code", cache), NULL);
}
