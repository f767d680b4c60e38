#include "protocol/failure_cache.h"

#include <time.h>

#include "base/options.h"
#include "base/record.h"
#include "cache/store.h"

enum {
    /* The cause may have been the state of the machine, and may pass. */
    REMEMBERED_SECONDS = 24 * 3600
};

/* These differ from a result's tags, so that a tool can tell the two kinds of entry apart. */
enum failure_tag {
    FAILURE_TIME = 1001,
    FAILURE_WHY,
};

static struct hash failure_name(const struct job *job)
{
    uint64_t limits[] = {(options()->compile_ns + 999999) / 1000000, options()->compile_memory,
                         job->is_expendable};
    return hash_chain(job->entry, (struct bytes){(const uint8_t *)limits, sizeof limits});
}

void failure_as_result(const char *why, struct buffer *result)
{
    record_put_number(result, RESULT_OK, false);
    record_put_string(result, RESULT_LOG, why);
}

void failure_cache_put(const struct job *job, const char *why)
{
    struct buffer record = {0};
    record_put_number(&record, FAILURE_TIME, (uint64_t)time(NULL));
    record_put_string(&record, FAILURE_WHY, why);
    if (job_is_optional(job) && !(job->key->flags & KEY_PRIVATE) && !record.failed)
        store_put(failure_name(job), buffer_bytes(&record));
    buffer_finish(&record);
}

bool failure_cache_get(const struct job *job, struct buffer *result)
{
    struct buffer record = {0};
    if (!job_is_optional(job) || !store_get(failure_name(job), &record))
        return false;
    /* Another host's clock may be ahead. */
    uint64_t then = record_get_number(buffer_bytes(&record), FAILURE_TIME);
    bool recent = (uint64_t)time(NULL) - then + REMEMBERED_SECONDS < 2 * REMEMBERED_SECONDS;
    if (recent)
        failure_as_result(record_get_string(buffer_bytes(&record), FAILURE_WHY), result);
    buffer_finish(&record);
    if (recent && !result->failed)
        return true;
    buffer_finish(result);
    return false;
}
