#include "specialize/report/trace.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/options.h"
#include "specialize/client/activity.h"
#include "specialize/report/batches.h"
#include "specialize/variants/plan_race.h"
#include "specialize/variants/table.h"
#include "specialize/variants/variant_info.h"

enum {
    MAX_LAUNCHES = 500000,
    MAX_QUEUES = 256,
    FIRST_QUEUE_TRACK = 1 << 23, /* above all thread ids */
};

struct launch_span {
    /* One is NULL, and the other lasts until exit. */
    const struct variant *variant;
    const struct plan_race *race;
    unsigned plan;
    uint64_t start, end;
    unsigned queue;
};

static struct {
    pthread_mutex_t lock;
    struct buffer launches;
    uint64_t dropped;
    unsigned queue_count;
    struct {
        const void *queue;
        const struct device *device;
    } queues[MAX_QUEUES];
} trace = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool trace_is_on(void)
{
    return options()->trace != NULL;
}

/* MAX_QUEUES if there are too many. */
static unsigned queue_number(const void *queue, const struct device *device)
{
    unsigned i = 0;
    while (i < trace.queue_count &&
           (trace.queues[i].queue != queue || trace.queues[i].device != device))
        i++;
    if (i == trace.queue_count && i < MAX_QUEUES) {
        trace.queues[i].queue = queue;
        trace.queues[trace.queue_count++].device = device;
    }
    return i;
}

static void add_span(struct launch_span span, const void *queue, const struct device *device)
{
    if (!trace_is_on())
        return;
    pthread_mutex_lock(&trace.lock);
    span.queue = queue_number(queue, device);
    if (trace.launches.size < MAX_LAUNCHES * sizeof span && span.queue < MAX_QUEUES)
        buffer_append(&trace.launches, &span, sizeof span);
    else
        trace.dropped++;
    pthread_mutex_unlock(&trace.lock);
}

void trace_launch(const void *queue, const struct variant *variant, const uint64_t times[2])
{
    add_span((struct launch_span){.variant = variant, .start = times[0], .end = times[1]}, queue,
             variant->set->device);
}

void trace_batch(const void *queue, const struct plan_race *race, unsigned plan,
                 const uint64_t times[2])
{
    add_span((struct launch_span){.race = race, .plan = plan, .start = times[0], .end = times[1]},
             queue, race->kernels[0]->device);
}

/* Leaves the event open, inside its arguments. */
static void open_event(struct json *json, const char *phase, const char *name, uint64_t track,
                       uint64_t start, uint64_t end)
{
    json_open(json, NULL, '{');
    json_string(json, "ph", phase);
    json_string(json, "name", name);
    json_integer(json, "pid", (uint64_t)getpid());
    json_integer(json, "tid", track);
    if (end) {
        json_thousandths(json, "ts", start);
        json_thousandths(json, "dur", end - start);
    }
    json_open(json, "args", '{');
}

static void close_event(struct json *json)
{
    json_close(json, '}');
    json_close(json, '}');
}

static void name_track(struct json *json, uint64_t track, const char *name)
{
    open_event(json, "M", "thread_name", track, 0, 0);
    json_string(json, "name", name);
    close_event(json);
}

static void write_events(struct json *json, struct bytes job_spans)
{
    const struct launch_span *launches = (const struct launch_span *)trace.launches.data;
    const struct job_span *jobs = (const struct job_span *)job_spans.data;
    char text[300];
    for (unsigned i = 0; i < trace.queue_count; i++) {
        snprintf(text, sizeof text, "queue %u on %s", i, trace.queues[i].device->info.name);
        name_track(json, FIRST_QUEUE_TRACK + i, text);
    }
    for (size_t i = 0; i < trace.launches.size / sizeof *launches; i++) {
        const struct launch_span *span = &launches[i];
        open_event(json, "X", span->race ? "batch" : span->variant->set->name,
                   FIRST_QUEUE_TRACK + span->queue, span->start, span->end);
        if (span->race) {
            json_string(json, "first", span->race->kernels[0]->name);
            json_integer(json, "length", span->race->length);
            report_plan(json, "plan", span->plan);
        } else {
            json_string(json, "variant", variant_short_id(span->variant).text);
            json_integer(json, "level", key_level(span->variant->key));
        }
        close_event(json);
    }
    for (size_t i = 0; i < job_spans.size / sizeof *jobs; i++) {
        const struct job_span *span = &jobs[i];
        name_track(json, span->thread,
                   span->in_background ? "in the background" : "the application waits");
        open_event(json, "X", span->name, span->thread, span->start, span->end);
        json_string(json, "outcome", span->outcome);
        close_event(json);
    }
}

void trace_write(void)
{
    struct json json = {0};
    struct buffer jobs = activity_take_jobs();
    pthread_mutex_lock(&trace.lock);
    if (jobs.size || trace.launches.size) {
        json_open(&json, NULL, '{');
        json_integer(&json, "launches_left_out", trace.dropped);
        json_open(&json, "traceEvents", '[');
        write_events(&json, buffer_bytes(&jobs));
        json_close(&json, ']');
        json_close(&json, '}');
        if (json.text.failed || !file_write_for_process(options()->trace, buffer_bytes(&json.text)))
            log_error("cannot write the trace %s: %m", options()->trace);
    }
    pthread_mutex_unlock(&trace.lock);
    buffer_finish(&jobs);
    buffer_finish(&json.text);
}
