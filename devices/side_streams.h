/* Runs a graph on a device that has no graphs: its branches go to further streams, which fences tie
 * to each other and to the stream that the graph is for. */
#pragma once

#include "base/list.h"
#include "devices/device.h"

enum {
    SIDE_STREAMS = 3 /* AMD's runtime spreads all streams over four of the hardware's queues */
};

/* Starts as zeros. Calls for one must not overlap, and must all be for the same stream. */
struct side_streams {
    struct stream *streams[SIDE_STREAMS]; /* created when first needed */
    struct list ties;                     /* the fences of graphs that may still be running */
};

/* Returns how many of the launches it has dealt with. If that is not all, those have ended, and the
 * rest are the caller's. `error` is set if the last of them failed after it had begun. */
size_t side_streams_submit(struct side_streams *sides, struct stream *stream,
                           const struct graph *graph, cl_int *error);
/* Waits for all that was submitted. The stream must still exist. */
void side_streams_finish(struct side_streams *sides);
