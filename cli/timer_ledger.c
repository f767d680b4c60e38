#include "cli/timer_ledger.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"

/* A program, or a kernel of one. */
struct code {
    struct hash identity; /* first, so that an identity serves as a key */
    char *name;           /* NULL for a program */
    bool was_launched;
    struct device_time times[2]; /* the second is for repeated work */
    struct code *next;           /* in order of creation */
};

struct handle {
    const void *handle; /* first, likewise */
    struct code *code;
};

static struct {
    pthread_mutex_t lock;
    void *codes, *handles; /* tsearch trees */
    struct code *first, **end;
    struct timeline timeline;
    bool last_launch_repeats;
    struct device_time copies[2]; /* as in struct code */
    uint64_t binaries, build_ns;
} ledger = {.lock = PTHREAD_MUTEX_INITIALIZER, .end = &ledger.first};

/* ---- Programs and kernels ---- */

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct hash));
}

static int compare_handles(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(void *));
}

/* Returns the tree's node for the key, which is added if need be. NULL when out of memory. */
static void *node_for(void **tree, const void *key, size_t key_size, size_t node_size,
                      int (*compare)(const void *, const void *))
{
    void **found = tfind(key, tree, compare);
    void *node = found ? *found : calloc(1, node_size);
    if (found || !node || tsearch(memcpy(node, key, key_size), tree, compare))
        return node;
    free(node);
    return NULL;
}

static struct code *code_of(const void *handle)
{
    struct handle **found = tfind(&handle, &ledger.handles, compare_handles);
    return found ? (*found)->code : NULL;
}

static void name_handle(const void *handle, struct hash identity, const char *name)
{
    struct code *code =
        node_for(&ledger.codes, &identity, sizeof identity, sizeof *code, compare_identities);
    struct handle *named =
        node_for(&ledger.handles, &handle, sizeof handle, sizeof *named, compare_handles);
    if (named)
        named->code = code;
    if (!code || code->next || ledger.end == &code->next)
        return;
    code->name = name ? strdup(name) : NULL;
    *ledger.end = code;
    ledger.end = &code->next;
    timeline_note_news(&ledger.timeline);
}

void ledger_name_program(cl_program program, struct hash identity, bool is_binary)
{
    pthread_mutex_lock(&ledger.lock);
    name_handle(program, identity, NULL);
    ledger.binaries += is_binary;
    pthread_mutex_unlock(&ledger.lock);
}

struct hash ledger_program_identity(cl_program program)
{
    pthread_mutex_lock(&ledger.lock);
    const struct code *code = code_of(program);
    pthread_mutex_unlock(&ledger.lock);
    return code ? code->identity : (struct hash){0};
}

void ledger_name_kernel(cl_kernel kernel, cl_program program, const char *name)
{
    struct hash identity = hash_chain(ledger_program_identity(program), bytes_of_string(name));
    pthread_mutex_lock(&ledger.lock);
    name_handle(kernel, identity, name);
    pthread_mutex_unlock(&ledger.lock);
}

/* ---- Times ---- */

uint64_t ledger_enter(enum activity activity)
{
    pthread_mutex_lock(&ledger.lock);
    uint64_t now = clock_now();
    timeline_enter(&ledger.timeline, activity, now);
    pthread_mutex_unlock(&ledger.lock);
    return now;
}

static void lock_and_leave(enum activity activity)
{
    pthread_mutex_lock(&ledger.lock);
    timeline_leave(&ledger.timeline, activity, clock_now());
}

void ledger_leave_build(uint64_t entered)
{
    lock_and_leave(ACTIVITY_CALLING);
    ledger.build_ns += ledger.timeline.now - entered;
    pthread_mutex_unlock(&ledger.lock);
}

void ledger_leave_wait(bool for_all)
{
    lock_and_leave(ACTIVITY_WAITING);
    timeline_note_wait(&ledger.timeline, for_all);
    pthread_mutex_unlock(&ledger.lock);
}

struct device_time *ledger_leave_copy(bool has_blocked)
{
    lock_and_leave(ACTIVITY_WAITING);
    if (has_blocked)
        timeline_note_wait(&ledger.timeline, true);
    struct device_time *time = &ledger.copies[ledger.last_launch_repeats];
    pthread_mutex_unlock(&ledger.lock);
    return time;
}

struct device_time *ledger_leave_launch(cl_kernel kernel)
{
    lock_and_leave(ACTIVITY_CALLING);
    struct code *code = kernel ? code_of(kernel) : NULL;
    if (code) {
        code->was_launched = true;
        ledger.last_launch_repeats = timeline_note_launch(&ledger.timeline, code);
    }
    struct device_time *time = code ? &code->times[ledger.last_launch_repeats] : NULL;
    pthread_mutex_unlock(&ledger.lock);
    return time;
}

void ledger_write(struct json *json, bool has_device_times)
{
    uint64_t kernel_ns = 0;
    pthread_mutex_lock(&ledger.lock);
    json_integer(json, "binaries", ledger.binaries);
    json_thousandths(json, "build_us", ledger.build_ns);
    struct repeats repeated = timeline_repeated_work(&ledger.timeline);
    json_thousandths(json, "repeated_us", repeated.ns);
    json_thousandths(json, "call_us", repeated.call_ns);
    json_open(json, "kernels", '[');
    for (const struct code *code = ledger.first; code; code = code->next) {
        if (!code->was_launched || !code->name)
            continue;
        json_open(json, NULL, '{');
        json_string(json, "name", code->name);
        if (has_device_times) {
            json_integer(json, "launches", code->times[0].commands + code->times[1].commands);
            json_thousandths(json, "us", code->times[0].ns + code->times[1].ns);
        }
        json_close(json, '}');
        kernel_ns += code->times[1].ns;
    }
    json_close(json, ']');
    if (has_device_times) {
        json_thousandths(json, "kernel_us", kernel_ns);
        json_thousandths(json, "copy_us", ledger.copies[1].ns);
    }
    pthread_mutex_unlock(&ledger.lock);
}
