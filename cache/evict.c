#include "cache/evict.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/log.h"

struct aged_file {
    int64_t modified;
    uint64_t size;
    size_t path; /* offset among the paths */
};

static int oldest_first(const void *a, const void *b)
{
    const struct aged_file *x = a, *y = b;
    return (x->modified > y->modified) - (x->modified < y->modified);
}

static uint64_t list_files(const char *folder, struct buffer *files, struct buffer *paths)
{
    uint64_t total = 0;
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return 0;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F)
            continue;
        const struct stat *info = entry->fts_statp;
        struct aged_file file = {info->st_mtim.tv_sec * 1000000000 + info->st_mtim.tv_nsec,
                                 (uint64_t)info->st_size, paths->size};
        buffer_append(paths, entry->fts_path, strlen(entry->fts_path) + 1);
        buffer_append(files, &file, sizeof file);
        total += file.size;
    }
    fts_close(walk);
    return total;
}

void evict_oldest(const char *folder, uint64_t limit)
{
    struct buffer list = {0}, paths = {0};
    uint64_t total = list_files(folder, &list, &paths);
    if (total > limit && list.data && !list.failed && !paths.failed) {
        struct aged_file *files = (struct aged_file *)list.data;
        size_t count = list.size / sizeof *files, removed = 0;
        qsort(files, count, sizeof *files, oldest_first);
        for (; removed < count && total > limit - limit / 10; removed++) {
            unlink(buffer_text(&paths) + files[removed].path);
            total -= files[removed].size;
        }
        log_info("evicted %zu cache entries", removed);
    }
    buffer_finish(&list);
    buffer_finish(&paths);
}
