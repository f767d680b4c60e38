#include "cache/history.h"

#include <pthread.h>
#include <string.h>

#include "base/application.h"
#include "base/checked.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/options.h"
#include "cache/database.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these three */
static struct database own = {.layer = CACHE_OWN}, base = {.layer = CACHE_BASE};
static bool in_batch;

/* Runs a statement whose parameters are the row's members, or the first two. Its result, if it has
 * one, is appended to `out`. */
static bool run(struct database *database, const char *query, const struct history_row *row,
                struct buffer *out)
{
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(database->handle, query, -1, &statement, NULL);
    if (status == SQLITE_OK) {
        sqlite3_bind_text(statement, 1, row->application, -1, SQLITE_STATIC);
        sqlite3_bind_blob(statement, 2, row->kernel.bytes, sizeof row->kernel.bytes, SQLITE_STATIC);
        if (!out)
            sqlite3_bind_blob(statement, 3, row->record.size ? (const void *)row->record.data : "",
                              (int)row->record.size, SQLITE_STATIC);
        status = sqlite3_step(statement);
    }
    if (status == SQLITE_ROW && out) {
        const void *blob = sqlite3_column_blob(statement, 0);
        size_t size = (size_t)sqlite3_column_bytes(statement, 0);
        if (blob && size <= MAX_HISTORY_RECORD_BYTES)
            buffer_append(out, blob, size);
    }
    sqlite3_finalize(statement);
    return database_check(database,
                          status == SQLITE_ROW || status == SQLITE_DONE ? SQLITE_OK : status);
}

static bool read_from(struct database *database, struct hash kernel, struct buffer *record)
{
    return database_open(database) &&
           run(database, "SELECT record FROM history WHERE application = ?1 AND kernel = ?2",
               &(struct history_row){application_name(), kernel, {0}}, record);
}

/* False if the own cache could not be asked. */
static bool read_record(struct hash kernel, struct buffer *record)
{
    size_t before = record->size;
    bool asked = read_from(&own, kernel, record);
    if (record->size == before)
        read_from(&base, kernel, record);
    return asked;
}

void history_read(struct hash kernel, struct buffer *record)
{
    pthread_mutex_lock(&lock);
    read_record(kernel, record);
    pthread_mutex_unlock(&lock);
}

/* ---- Writing ---- */

static bool in_transaction(void)
{
    return own.handle && !sqlite3_get_autocommit(own.handle);
}

static bool begin_writing(void)
{
    return in_transaction() ||
           (!own.read_only && database_open(&own) && database_execute(&own, "BEGIN IMMEDIATE"));
}

/* The pages that this frees are used again, so the file stops growing. */
static bool forget_oldest(void)
{
    uint64_t limit = size_min(size_max(options()->cache_size / 16, 1 << 20), MAX_HISTORY_BYTES);
    for (sqlite3_int64 pages, free_pages, page_size;;) {
        if (!database_number(&own, "PRAGMA page_count", &pages) ||
            !database_number(&own, "PRAGMA freelist_count", &free_pages) ||
            !database_number(&own, "PRAGMA page_size", &page_size))
            return false;
        if ((uint64_t)((pages - free_pages) * page_size) <= limit)
            return true;
        if (!database_execute(&own, "DELETE FROM history WHERE rowid IN"
                                    " (SELECT rowid FROM history ORDER BY rowid LIMIT 16)"))
            return false;
        if (!sqlite3_changes(own.handle))
            return true;
    }
}

static bool end_writing(void)
{
    return in_transaction() && (in_batch || (forget_oldest() && database_execute(&own, "COMMIT")));
}

static bool write_row(const struct history_row *row)
{
    if (row->record.size <= MAX_HISTORY_RECORD_BYTES)
        return run(&own, "REPLACE INTO history VALUES (?1, ?2, ?3)", row, NULL);
    log_warn("a record of %zu bytes is too large for the launch history", row->record.size);
    return false;
}

void history_update(struct hash kernel, history_merge merge, void *data)
{
    struct buffer stored = {0}, merged = {0};
    pthread_mutex_lock(&lock);
    if (begin_writing() && read_record(kernel, &stored) && !stored.failed) {
        merge(buffer_bytes(&stored), data, &merged);
        if (!merged.failed)
            write_row(&(struct history_row){application_name(), kernel, buffer_bytes(&merged)});
    }
    end_writing();
    pthread_mutex_unlock(&lock);
    buffer_finish(&stored);
    buffer_finish(&merged);
}

void history_begin_batch(void)
{
    pthread_mutex_lock(&lock);
    in_batch = true;
    pthread_mutex_unlock(&lock);
}

void history_end_batch(void)
{
    pthread_mutex_lock(&lock);
    in_batch = false;
    end_writing();
    pthread_mutex_unlock(&lock);
}

/* ---- For tools ---- */

bool history_each(void (*visit)(const struct history_row *row, void *data), void *data)
{
    sqlite3_stmt *all = NULL;
    pthread_mutex_lock(&lock);
    bool ok = database_open(&own);
    if (ok) {
        int status = sqlite3_prepare_v2(
            own.handle, "SELECT application, kernel, record FROM history ORDER BY application", -1,
            &all, NULL);
        while (all && (status = sqlite3_step(all)) == SQLITE_ROW) {
            struct history_row row = {.application = (const char *)sqlite3_column_text(all, 0)};
            const void *kernel = sqlite3_column_blob(all, 1);
            row.record.data = sqlite3_column_blob(all, 2);
            row.record.size = (size_t)sqlite3_column_bytes(all, 2);
            if (!row.application || !kernel || sqlite3_column_bytes(all, 1) != sizeof row.kernel)
                continue;
            memcpy(&row.kernel, kernel, sizeof row.kernel);
            visit(&row, data);
        }
        sqlite3_finalize(all);
        ok = database_check(&own, status == SQLITE_DONE ? SQLITE_OK : status);
    }
    pthread_mutex_unlock(&lock);
    return ok;
}

bool history_put(const struct history_row *row)
{
    pthread_mutex_lock(&lock);
    bool written = begin_writing() && write_row(row);
    written &= end_writing();
    pthread_mutex_unlock(&lock);
    return written;
}

bool history_clear(void)
{
    pthread_mutex_lock(&lock);
    bool cleared = database_open(&own) && database_execute(&own, "DELETE FROM history; VACUUM");
    pthread_mutex_unlock(&lock);
    return cleared;
}
