/* The graphs of CUDA's mock. Of the nodes that are ready, the one that was added last runs first,
 * so a missing edge changes the result. */
#include <stdlib.h>
#include <string.h>

#include "tests/devices/cuda.h"
#include "tests/devices/ptx/code.h"

enum {
    MAX_NODES = 64
};

static const char graph_kind[] = "graph", exec_kind[] = "executable graph";

struct CUgraphNode_st {
    uint64_t after;
    bool starts_early;
    nv_kernel_call call; /* its parameters are one allocation, with their values */
};

struct CUgraph_st {
    size_t count;
    struct CUgraphNode_st nodes[MAX_NODES];
};

struct CUgraphExec_st {
    nv_graph source;
    struct CUgraph_st copy;
};

static struct buffer parameters_of(const struct ptx_module *code)
{
    return ITEMS(struct function, code->functions)[code->kernel].parameters;
}

static bool will_wait(const nv_kernel_call *call)
{
    size_t count = ITEM_COUNT(struct variable, parameters_of(code_of(call->kernel)));
    uint32_t last;
    memcpy(&last, call->parameters[count - 1], sizeof last);
    return can_wait(call->kernel) && last;
}

static nv_kernel_call copy_call(const nv_kernel_call *call)
{
    const struct ptx_module *code = code_of(call->kernel);
    struct buffer list = parameters_of(code);
    size_t count = ITEM_COUNT(struct variable, list);
    nv_kernel_call copy = *call;
    copy.parameters = malloc(count * sizeof(void *) + code->parameter_bytes);
    DEMAND(copy.parameters && !call->extra);
    char *room = (char *)(copy.parameters + count);
    for (size_t i = 0; i < count; i++) {
        size_t size = ITEMS(struct variable, list)[i].size;
        copy.parameters[i] = memcpy(room, call->parameters[i], size);
        room += size;
    }
    return copy;
}

/* A graph must not outlive its code. */
static void free_nodes(nv_graph graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        code_of(graph->nodes[i].call.kernel);
        free(graph->nodes[i].call.parameters);
    }
}

static size_t index_of(nv_graph graph, nv_graph_node node)
{
    handle_check(graph, graph_kind);
    DEMAND(node >= graph->nodes && node < graph->nodes + graph->count);
    return (size_t)(node - graph->nodes);
}

nv_result cuGraphCreate(nv_graph *out, unsigned flags)
{
    BEGIN();
    if (call_fails())
        return NV_ERROR_OUT_OF_MEMORY;
    *out = handle_create(graph_kind, sizeof **out);
    return NV_SUCCESS;
}

nv_result cuGraphDestroy(nv_graph graph)
{
    BEGIN();
    free_nodes(handle_check(graph, graph_kind));
    handle_destroy(graph, graph_kind);
    return NV_SUCCESS;
}

nv_result cuGraphAddKernelNode(nv_graph_node *out, nv_graph graph, const nv_graph_node *earlier,
                               size_t earlier_count, const nv_kernel_call *call)
{
    BEGIN();
    handle_check(graph, graph_kind);
    DEMAND(graph->count < MAX_NODES);
    nv_result result = check_kernel_call(call);
    if (result)
        return result;
    struct CUgraphNode_st node = {.call = copy_call(call)};
    for (size_t i = 0; i < earlier_count; i++)
        node.after |= UINT64_C(1) << index_of(graph, earlier[i]);
    *out = &graph->nodes[graph->count++];
    **out = node;
    return NV_SUCCESS;
}

nv_result cuGraphAddDependencies_v2(nv_graph graph, const nv_graph_node *from,
                                    const nv_graph_node *to, const nv_edge *edges,
                                    size_t edge_count)
{
    BEGIN();
    if (call_fails())
        return NV_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < edge_count; i++) {
        nv_graph_node node = &graph->nodes[index_of(graph, to[i])];
        node->after |= UINT64_C(1) << index_of(graph, from[i]);
        node->starts_early |= edges[i].type == NV_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
        count("early edges");
    }
    return NV_SUCCESS;
}

nv_result cuGraphInstantiateWithFlags(nv_graph_exec *out, nv_graph graph, unsigned long long flags)
{
    BEGIN();
    handle_check(graph, graph_kind);
    if (call_fails())
        return NV_ERROR_OUT_OF_MEMORY;
    *out = handle_create(exec_kind, sizeof **out);
    **out = (struct CUgraphExec_st){graph, *graph};
    for (size_t i = 0; i < graph->count; i++)
        (*out)->copy.nodes[i].call = copy_call(&graph->nodes[i].call);
    count("graphs built");
    return NV_SUCCESS;
}

nv_result cuGraphExecDestroy(nv_graph_exec exec)
{
    BEGIN();
    handle_check(exec, exec_kind);
    free_nodes(&exec->copy);
    handle_destroy(exec, exec_kind);
    return NV_SUCCESS;
}

nv_result cuGraphExecKernelNodeSetParams(nv_graph_exec exec, nv_graph_node handle,
                                         const nv_kernel_call *call)
{
    BEGIN();
    handle_check(exec, exec_kind);
    nv_graph_node node = &exec->copy.nodes[index_of(exec->source, handle)];
    nv_result result = check_kernel_call(call);
    if (result)
        return result;
    free(node->call.parameters);
    node->call = copy_call(call);
    count("nodes updated");
    return NV_SUCCESS;
}

nv_result cuGraphLaunch(nv_graph_exec exec, nv_stream stream)
{
    BEGIN();
    handle_check(exec, exec_kind);
    if (call_fails())
        return NV_ERROR_OUT_OF_MEMORY;
    const struct CUgraph_st *graph = &exec->copy;
    uint64_t done = 0;
    for (size_t left = graph->count; left; left--) {
        size_t i = graph->count - 1;
        while (done >> i & 1 || graph->nodes[i].after & ~done)
            i--;
        DEMAND(!graph->nodes[i].starts_early || will_wait(&graph->nodes[i].call));
        DEMAND(run_kernel_call(&graph->nodes[i].call) == NV_SUCCESS);
        done |= UINT64_C(1) << i;
    }
    count("graph launches");
    return NV_SUCCESS;
}
