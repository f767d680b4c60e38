#include "cache/history.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/application.h"
#include "base/file.h"
#include "base/log.h"
#include "base/options.h"

enum {
    HISTORY_VERSION = 1,
    BUSY_LIMIT_MS = 2000,
    MAX_RECORDS = 100000,
};

/* A replaced row gets a new, highest rowid, so the lowest ones are those unused for longest. */
static const char schema[] = "BEGIN IMMEDIATE;"
                             "CREATE TABLE IF NOT EXISTS history (application TEXT NOT NULL,"
                             "  kernel BLOB NOT NULL, record BLOB NOT NULL,"
                             "  UNIQUE (application, kernel));"
                             "PRAGMA user_version = 1;"
                             "COMMIT";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these three */
static sqlite3 *database;
static char *path;
static bool unusable;

static int query_number(const char *query, sqlite3_int64 *number)
{
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(database, query, -1, &statement, NULL);
    if (status == SQLITE_OK && (status = sqlite3_step(statement)) == SQLITE_ROW) {
        *number = sqlite3_column_int64(statement, 0);
        status = SQLITE_OK;
    }
    sqlite3_finalize(statement);
    return status;
}

static int execute(const char *statements)
{
    return sqlite3_exec(database, statements, NULL, NULL, NULL);
}

/* Returns whether `status` is success. A damaged file is removed, to be started afresh. */
static bool succeeded(int status)
{
    if (status == SQLITE_OK)
        return true;
    log_warn("launch history %s: %s", path, sqlite3_errstr(status));
    sqlite3_close(database); /* also ends a transaction */
    database = NULL;
    bool damaged = status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR;
    unusable = !damaged || unlink(path) != 0;
    return false;
}

static bool database_open(void)
{
    const char *folder = options()->cache_dir;
    if (database || unusable)
        return database != NULL;
    if (!path && folder && folder_create(folder))
        path = string_format("%s/history.sqlite", folder);
    unusable = !path;
    if (unusable || !succeeded(sqlite3_open(path, &database)))
        return false;

    sqlite3_int64 version = 0;
    sqlite3_busy_timeout(database, BUSY_LIMIT_MS);
    /* The journal protects against a killed process; a lost machine may lose its history. */
    if (!succeeded(execute("PRAGMA synchronous = OFF")) ||
        !succeeded(query_number("PRAGMA user_version", &version)))
        return false;
    if (version > HISTORY_VERSION) {
        log_warn("launch history %s is from a newer TailorCL, and is left alone", path);
        unusable = true;
        sqlite3_close(database);
        database = NULL;
        return false;
    }
    return version == HISTORY_VERSION || succeeded(execute(schema));
}

/* Runs a statement about one kernel of this application. Its third parameter, if it has one, is
 * `in`; its result, if it has one, is appended to `out`. */
static int run(const char *query, struct hash kernel, struct bytes in, struct buffer *out)
{
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(database, query, -1, &statement, NULL);
    if (status != SQLITE_OK)
        return status;
    sqlite3_bind_text(statement, 1, application_name(), -1, SQLITE_STATIC);
    sqlite3_bind_blob(statement, 2, kernel.bytes, sizeof kernel.bytes, SQLITE_STATIC);
    if (in.size)
        sqlite3_bind_blob(statement, 3, in.data, (int)in.size, SQLITE_STATIC);
    status = sqlite3_step(statement);
    if (status == SQLITE_ROW) {
        const void *blob = sqlite3_column_blob(statement, 0);
        buffer_append(out, blob, (size_t)sqlite3_column_bytes(statement, 0));
    }
    sqlite3_finalize(statement);
    return status == SQLITE_ROW || status == SQLITE_DONE ? SQLITE_OK : status;
}

static int read_record(struct hash kernel, struct buffer *record)
{
    return run("SELECT record FROM history WHERE application = ?1 AND kernel = ?2", kernel,
               (struct bytes){0}, record);
}

void history_read(struct hash kernel, struct buffer *record)
{
    pthread_mutex_lock(&lock);
    if (database_open())
        succeeded(read_record(kernel, record));
    pthread_mutex_unlock(&lock);
}

/* Counting takes time, so it is done for one write in a thousand. */
static int forget_oldest(void)
{
    sqlite3_int64 count = 0;
    if (sqlite3_last_insert_rowid(database) % 1000 != 0)
        return SQLITE_OK;
    int status = query_number("SELECT count(*) FROM history", &count);
    if (status != SQLITE_OK || count <= MAX_RECORDS)
        return status;
    return execute("DELETE FROM history WHERE rowid IN"
                   " (SELECT rowid FROM history ORDER BY rowid LIMIT 2000)");
}

void history_update(struct hash kernel,
                    void (*merge)(struct bytes stored, void *data, struct buffer *merged),
                    void *data)
{
    struct buffer stored = {0}, merged = {0};
    pthread_mutex_lock(&lock);
    if (database_open() && succeeded(execute("BEGIN IMMEDIATE")) &&
        succeeded(read_record(kernel, &stored))) {
        merge(buffer_bytes(&stored), data, &merged);
        int status = stored.failed || merged.failed
                         ? SQLITE_NOMEM
                         : run("REPLACE INTO history VALUES (?1, ?2, ?3)", kernel,
                               buffer_bytes(&merged), &stored);
        if (succeeded(status) && succeeded(forget_oldest()))
            succeeded(execute("COMMIT"));
    }
    pthread_mutex_unlock(&lock);
    buffer_finish(&stored);
    buffer_finish(&merged);
}
