#include "cache/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/options.h"
#include "cache/evict.h"

/* Follows the contents, so that they start at an aligned address when read. */
struct trailer {
    char magic[8];
    uint64_t size;
    struct hash checksum; /* of the name and the contents */
};

static const char entry_magic[8] = "TLRCODE1";

enum {
    /* Eviction goes by modification time. Renewing it on every hit would make reads write. */
    RENEW_AFTER_SECONDS = 600,
};

struct location {
    char folder[PATH_MAX], file[PATH_MAX];
};

static bool locate(const char *area, int fan_out_digits, struct hash name, struct location *at)
{
    const char *root = options()->cache_dir;
    struct hash_text hex = hash_format(name);
    return root &&
           snprintf(at->folder, PATH_MAX, "%s/%s/%.*s", root, area, fan_out_digits, hex.text) <
               PATH_MAX &&
           snprintf(at->file, PATH_MAX, "%s/%s", at->folder, hex.text) < PATH_MAX;
}

static struct trailer trailer_for(struct hash name, struct bytes contents)
{
    struct trailer trailer = {.size = contents.size, .checksum = hash_chain(name, contents)};
    memcpy(trailer.magic, entry_magic, sizeof trailer.magic);
    return trailer;
}

static bool strip_trailer(struct hash name, struct buffer *entry)
{
    if (entry->size < sizeof(struct trailer))
        return false;
    size_t size = entry->size - sizeof(struct trailer);
    struct trailer expected = trailer_for(name, (struct bytes){entry->data, size});
    bool whole = memcmp(entry->data + size, &expected, sizeof expected) == 0;
    buffer_truncate(entry, size);
    return whole;
}

bool store_get(struct hash name, struct buffer *out)
{
    struct location at;
    struct stat info;
    if (!locate("code", 2, name, &at) || stat(at.file, &info) != 0)
        return false;
    if (!file_read(at.file, out) || !strip_trailer(name, out)) {
        log_warn("cache entry %s is damaged or unreadable", at.file);
        buffer_finish(out);
        return false;
    }
    if (time(NULL) - info.st_mtime > RENEW_AFTER_SECONDS)
        utimensat(AT_FDCWD, at.file, NULL, 0);
    return true;
}

/* Measuring the store means visiting every file, so it is done about once for each sixteenth of the
 * limit that is written. The name serves as the random number, so no counter need be shared. */
static bool time_to_measure(struct hash name, size_t size)
{
    uint64_t random, interval = options()->cache_size / 16;
    memcpy(&random, name.bytes, sizeof random);
    return interval < (1 << 20) || random % interval < size;
}

void store_put(struct hash name, struct bytes contents)
{
    struct location at;
    if (contents.size > options()->cache_size || !locate("code", 2, name, &at))
        return;
    struct trailer trailer = trailer_for(name, contents);
    struct bytes parts[] = {contents, {(const uint8_t *)&trailer, sizeof trailer}};
    if (!folder_create(at.folder) || !file_replace(at.file, parts, COUNT_OF(parts))) {
        log_warn("cannot write cache entry %s: %m", at.file);
        return;
    }
    if (time_to_measure(name, contents.size) && locate("code", 0, name, &at))
        evict_oldest(at.folder, options()->cache_size);
}

bool store_has(struct hash name)
{
    struct location at;
    return locate("code", 2, name, &at) && access(at.file, R_OK) == 0;
}

int store_claim(struct hash name)
{
    struct location at;
    if (!locate("claims", 0, name, &at) || !folder_create(at.folder))
        return CLAIM_UNAVAILABLE;
    int claim = fd_above_stdio(open(at.file, O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (claim < 0)
        return CLAIM_UNAVAILABLE;
    if (flock(claim, LOCK_EX | LOCK_NB) == 0)
        return claim;
    bool taken = errno == EWOULDBLOCK;
    close(claim);
    return taken ? CLAIM_TAKEN : CLAIM_UNAVAILABLE;
}

void store_unclaim(struct hash name, int claim)
{
    struct location at;
    if (claim < 0)
        return;
    if (locate("claims", 0, name, &at))
        unlink(at.file);
    flock(claim, LOCK_UN); /* a fork of the application may hold a copy of the descriptor */
    close(claim);
}
