/* Launches as a CUDA graph. Building one takes as long as a hundred launches, so a device keeps the
 * graphs that it has built. One serves any launches of the same functions in the same order: the
 * nodes whose arguments or ranges differ are updated, which leaves earlier launches of it alone. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "devices/cuda/driver.h"

enum {
    MAX_GRAPHS = 256,
    /* Building may take this long, and a fraction of the time since the first build. */
    BUILD_ALLOWANCE_NS = 10000000,
    BUILD_SHARE = 50,
};

struct cuda_graph {
    struct list link;
    nv_graph graph; /* the nodes belong to it */
    nv_graph_exec exec;
    /* Launches of one graph never overlap, so each stream has its own. It may have gone. */
    const struct stream *stream;
    uint64_t early;
    size_t count;
    struct node {
        const struct function *function;
        uint64_t after;
        nv_graph_node handle;
        struct buffer call; /* the dimensions and the parameters that it has now */
    } nodes[];
};

static struct cuda_graph *graph_at(struct list *link)
{
    return CONTAINER_OF(link, struct cuda_graph, link);
}

/* CUDA frees a graph that is still running once it has ended. Accepts NULL. */
static void graph_destroy(struct cuda_graph *graph)
{
    if (!graph)
        return;
    if (graph->exec)
        cuda.graph_exec_destroy(graph->exec);
    if (graph->graph)
        cuda.graph_destroy(graph->graph);
    for (size_t i = 0; i < graph->count; i++)
        buffer_finish(&graph->nodes[i].call);
    free(graph);
}

/* ---- Nodes ---- */

static bool overwrite(uint8_t **kept, const void *data, size_t size)
{
    bool differs = memcmp(*kept, data, size) != 0;
    if (differs)
        memcpy(*kept, data, size);
    *kept += size;
    return differs;
}

/* Returns whether the node had another call. A function's parameters always have the same sizes. */
static bool note_call(struct node *node, const struct launch *launch, const nv_kernel_call *call)
{
    const size_t dimensions = offsetof(nv_kernel_call, local_bytes) + sizeof call->local_bytes;
    uint8_t *kept = node->call.data;
    bool differs = overwrite(&kept, call, dimensions);
    for (size_t i = 0; i <= launch->arg_count; i++)
        differs |= overwrite(&kept, call->parameters[i], cuda_parameter_size(launch, i));
    return differs;
}

/* Textures are only promised to be current as of a kernel's start. */
static bool has_images(const struct launch *launch)
{
    for (size_t i = 0; i < launch->arg_count; i++)
        if (launch->args[i].kind == ARG_IMAGE)
            return true;
    return false;
}

static nv_result add_node(struct cuda_graph *graph, struct node *node, const struct launch *launch,
                          const nv_kernel_call *call)
{
    size_t size = sizeof *call, count = 0;
    for (size_t i = 0; i <= launch->arg_count; i++)
        size += cuda_parameter_size(launch, i);
    if (!buffer_extend(&node->call, size))
        return NV_ERROR_OUT_OF_MEMORY;
    memset(node->call.data, 0, size);
    note_call(node, launch, call);
    nv_graph_node earlier[MAX_GRAPH_LAUNCHES];
    for (uint64_t after = node->after; after; after &= after - 1)
        earlier[count++] = graph->nodes[__builtin_ctzll(after)].handle;
    bool is_early = graph->early & launch_bit((size_t)(node - graph->nodes)) && count == 1 &&
                    !has_images(launch);
    count -= is_early;
    nv_result result =
        cuda.graph_add_kernel(&node->handle, graph->graph, count ? earlier : NULL, count, call);
    const nv_edge edge = {.from_port = NV_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                          .type = NV_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    return result || !is_early
               ? result
               : cuda.graph_add_edges(graph->graph, earlier, &node->handle, &edge, 1);
}

static nv_result set_node(struct cuda_graph *graph, struct node *node, const struct launch *launch,
                          nv_stream stream)
{
    void *parameters[launch->arg_count + 2];
    uint64_t words[launch->arg_count + 2];
    struct pieces pieces;
    nv_kernel_call call = {.parameters = parameters};
    nv_result result = cuda_bind_launch(launch, stream, words, &pieces, &call);
    if (result)
        return result;
    /* A range that takes several grids is long enough by itself. */
    if (!pieces_next(&pieces) ||
        memcmp(pieces.groups, pieces.block.groups, sizeof pieces.groups) != 0)
        return NV_ERROR_INVALID_VALUE;
    words[launch->arg_count + 1] = graph->early != 0;
    memcpy(call.groups, pieces.groups, sizeof call.groups);
    if (!graph->exec)
        return add_node(graph, node, launch, &call);
    return note_call(node, launch, &call) ? cuda.graph_set_kernel(graph->exec, node->handle, &call)
                                          : NV_SUCCESS;
}

static nv_result prepare(struct cuda_graph *graph, const struct graph *wanted, nv_stream stream)
{
    nv_result result = graph->graph ? NV_SUCCESS : cuda.graph_create(&graph->graph, 0);
    for (size_t i = 0; !result && i < graph->count; i++)
        result = set_node(graph, &graph->nodes[i], wanted->launches[i], stream);
    return result || graph->exec ? result : cuda.graph_instantiate(&graph->exec, graph->graph, 0);
}

/* ---- The device's graphs ---- */

static struct cuda_graph *graph_create(const struct stream *stream, const struct graph *wanted)
{
    struct cuda_graph *graph = calloc(1, sizeof *graph + wanted->count * sizeof *graph->nodes);
    if (!graph)
        return NULL;
    graph->stream = stream;
    graph->early = wanted->early;
    for (size_t i = 0; i < wanted->count; i++)
        graph->nodes[graph->count++] =
            (struct node){.function = wanted->launches[i]->function, .after = wanted->after[i]};
    return graph;
}

static bool can_serve(const struct cuda_graph *graph, const struct stream *stream,
                      const struct graph *wanted)
{
    bool same =
        graph->stream == stream && graph->early == wanted->early && graph->count == wanted->count;
    for (size_t i = 0; same && i < wanted->count; i++)
        same = graph->nodes[i].function == wanted->launches[i]->function &&
               graph->nodes[i].after == wanted->after[i];
    return same;
}

static bool may_build(struct cuda_graphs *graphs)
{
    uint64_t now = clock_now();
    if (!graphs->first_build)
        graphs->first_build = now;
    return graphs->build_ns <= BUILD_ALLOWANCE_NS + (now - graphs->first_build) / BUILD_SHARE;
}

/* Takes a graph off the list, so that no lock is held while it is in use. NULL if there is none. */
static struct cuda_graph *take(struct cuda_graphs *graphs, const struct stream *stream,
                               const struct graph *wanted, bool *is_postponed)
{
    pthread_mutex_lock(&graphs->lock);
    struct list *link = graphs->idle.previous;
    while (link != &graphs->idle && !can_serve(graph_at(link), stream, wanted))
        link = link->previous;
    bool is_found = link != &graphs->idle;
    *is_postponed = !is_found && !may_build(graphs);
    if (is_found) {
        list_remove(link);
        graphs->count--;
    }
    pthread_mutex_unlock(&graphs->lock);
    return is_found ? graph_at(link) : NULL;
}

/* `graph` may be NULL. The oldest is destroyed under the lock, lest its code be unloaded first. */
static void give_back(struct cuda_graphs *graphs, struct cuda_graph *graph, uint64_t build_ns)
{
    pthread_mutex_lock(&graphs->lock);
    graphs->build_ns += build_ns;
    if (graph)
        list_append(&graphs->idle, &graph->link);
    if (graph && ++graphs->count > MAX_GRAPHS) {
        graph_destroy(graph_at(list_take_first(&graphs->idle)));
        graphs->count--;
    }
    pthread_mutex_unlock(&graphs->lock);
}

/* A failure is not logged: the launches then go out one by one, and show what is wrong. */
enum graph_result cuda_launch_graph(struct stream *stream, const struct graph *wanted)
{
    struct cuda_graphs *graphs = &cuda_device(stream->device)->graphs;
    bool is_postponed;
    struct cuda_graph *graph = take(graphs, stream, wanted, &is_postponed);
    bool is_new = !graph;
    if (is_postponed || (is_new && !(graph = graph_create(stream, wanted))))
        return GRAPH_POSTPONED;

    uint64_t start = is_new ? clock_now() : 0;
    cuda_enter(stream->device);
    nv_result result = prepare(graph, wanted, gpu_stream_handle(stream));
    if (!result)
        result = cuda.graph_launch(graph->exec, gpu_stream_handle(stream));
    if (result)
        graph_destroy(graph);
    give_back(graphs, result ? NULL : graph, is_new ? clock_now() - start : 0);
    cuda_leave(NV_SUCCESS, "launch a graph");
    return result ? GRAPH_REFUSED : is_new ? GRAPH_BUILT : GRAPH_REPLAYED;
}

void cuda_forget_graphs(const struct function *function)
{
    struct cuda_graphs *graphs = &cuda_device(function->device)->graphs;
    pthread_mutex_lock(&graphs->lock);
    LIST_FOR_EACH_SAFE (link, &graphs->idle) {
        struct cuda_graph *graph = graph_at(link);
        bool has_it = false;
        for (size_t i = 0; i < graph->count; i++)
            has_it |= graph->nodes[i].function == function;
        if (has_it) {
            list_remove(link);
            graphs->count--;
            graph_destroy(graph);
        }
    }
    pthread_mutex_unlock(&graphs->lock);
}
