#include "devices/side_streams.h"

#include <stdlib.h>

#include "base/status.h"
#include "devices/fence.h"

enum {
    LANES = 1 + SIDE_STREAMS /* the first is the graph's own stream */
};

struct ties {
    struct list link;
    struct fence *fork, *join; /* before and after the graph, on its own stream */
    struct fence *after[MAX_GRAPH_LAUNCHES];
};

struct layout {
    uint64_t on_lane[LANES];
    unsigned lanes[MAX_GRAPH_LAUNCHES];
    uint64_t awaited; /* the launches that another lane waits for */
};

static uint64_t latest_of(uint64_t launches)
{
    return launches ? launch_bit(63 - (size_t)__builtin_clzll(launches)) : 0;
}

/* A launch continues a lane that ends with one that it follows. Otherwise it takes the lane that
 * has been left alone for longest. */
static void lay_out(const struct graph *graph, struct layout *layout)
{
    *layout = (struct layout){0};
    for (size_t i = 0; i < graph->count; i++) {
        unsigned lane = 0, idlest = 0;
        for (; lane < LANES && !(latest_of(layout->on_lane[lane]) & graph->after[i]); lane++)
            idlest = layout->on_lane[lane] < layout->on_lane[idlest] ? lane : idlest;
        lane = layout->lanes[i] = lane < LANES ? lane : idlest;
        layout->awaited |= graph->after[i] & ~layout->on_lane[lane];
        layout->on_lane[lane] |= launch_bit(i);
    }
    for (unsigned lane = 1; lane < LANES; lane++)
        layout->awaited |= latest_of(layout->on_lane[lane]);
}

static void drop_ties(struct side_streams *sides, bool may_wait)
{
    if (!sides->ties.next)
        list_init(&sides->ties);
    LIST_FOR_EACH_SAFE (link, &sides->ties) {
        struct ties *ties = CONTAINER_OF(link, struct ties, link);
        if (!may_wait && ties->join &&
            ties->join->stream->device->driver->fence_poll(ties->join) > CL_COMPLETE)
            return;
        fence_drain(&ties->join);
        fence_drain(&ties->fork);
        for (size_t i = 0; i < COUNT_OF(ties->after); i++)
            fence_drain(&ties->after[i]);
        list_remove(link);
        free(ties);
    }
}

static cl_int await_launches(struct stream *stream, const struct ties *ties, uint64_t launches)
{
    for (; launches; launches &= launches - 1)
        TRY(stream->device->driver->stream_wait(stream, ties->after[__builtin_ctzll(launches)]));
    return CL_SUCCESS;
}

static cl_int fork_lanes(struct side_streams *sides, struct stream *stream,
                         const struct layout *layout, struct ties *ties)
{
    const struct driver *driver = stream->device->driver;
    TRY(fence_mark(stream, &ties->fork));
    for (unsigned i = 0; i < SIDE_STREAMS && layout->on_lane[1 + i]; i++) {
        if (!sides->streams[i])
            TRY(driver->stream_create(stream->device, NULL, &sides->streams[i]));
        TRY(driver->stream_wait(sides->streams[i], ties->fork));
    }
    return CL_SUCCESS;
}

static cl_int submit_tied(struct side_streams *sides, struct stream *stream,
                          const struct graph *graph, struct ties *ties, size_t *done, cl_int *error)
{
    struct layout layout;
    lay_out(graph, &layout);
    TRY(fork_lanes(sides, stream, &layout, ties));
    for (size_t i = 0; i < graph->count; i++) {
        unsigned lane = layout.lanes[i];
        struct stream *own = lane ? sides->streams[lane - 1] : stream;
        TRY(await_launches(own, ties, graph->after[i] & ~layout.on_lane[lane]));
        cl_int err = stream->device->driver->launch(own, graph->launches[i], NULL);
        if (err == LAUNCH_REFUSED)
            return err;
        ++*done;
        TRY(*error = err);
        if (layout.awaited & launch_bit(i))
            TRY(fence_mark(own, &ties->after[i]));
    }
    for (unsigned lane = 1; lane < LANES; lane++)
        TRY(await_launches(stream, ties, latest_of(layout.on_lane[lane])));
    return fence_mark(stream, &ties->join);
}

static void finish_sides(struct side_streams *sides)
{
    for (unsigned i = 0; i < SIDE_STREAMS && sides->streams[i]; i++)
        sides->streams[i]->device->driver->stream_finish(sides->streams[i]);
}

size_t side_streams_submit(struct side_streams *sides, struct stream *stream,
                           const struct graph *graph, cl_int *error)
{
    size_t done = 0;
    drop_ties(sides, false);
    struct ties *ties = calloc(1, sizeof *ties);
    if (!ties)
        return 0;
    list_append(&sides->ties, &ties->link);
    if (submit_tied(sides, stream, graph, ties, &done, error)) {
        finish_sides(sides);
        stream->device->driver->stream_finish(stream);
    }
    return done;
}

void side_streams_finish(struct side_streams *sides)
{
    drop_ties(sides, true);
    for (unsigned i = 0; i < SIDE_STREAMS && sides->streams[i]; i++)
        sides->streams[i]->device->driver->stream_destroy(sides->streams[i]);
}
