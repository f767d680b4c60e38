#include "intercept/queue/plans.h"

#include "base/options.h"

enum {
    /* Groups that start early go where there is room, which may load the units unevenly. That costs
     * a share of the launch's time, and the gain is a microsecond or two. */
    LONGEST_EARLY_NS = 64000,
    EARLY = SPEC_BIT(SPEC_DEPENDENT_LAUNCH),
    GRAPH_PLANS = SPEC_BIT(SPEC_GRAPH) | SPEC_BIT(SPEC_BRANCHES),
};

unsigned plans_offered(const struct device *device)
{
    unsigned plans = SPEC_BIT(SPEC_FUSION) |
                     (device->info.class == DEVICE_GPU ? SPEC_BIT(SPEC_BRANCHES) : 0) |
                     (device->has_graphs ? SPEC_BIT(SPEC_GRAPH) : 0) |
                     (device->has_dependent_launch ? EARLY : 0);
    bool is_wanted = options()->plan || options()->search != SEARCH_OFF;
    return is_wanted ? plans | SPEC_BIT(SPEC_BATCHES) : 0;
}

/* The driver takes a graph of one launch more quickly than the launch itself. */
unsigned plans_for_length(unsigned offered, size_t length)
{
    if (length > 1)
        return offered;
    return offered & SPEC_BIT(SPEC_GRAPH) ? SPEC_BIT(SPEC_BATCHES) | SPEC_BIT(SPEC_GRAPH) : 0;
}

/* A tuned variant may need more of the device than it has free, where the baseline does not. */
cl_int launch_start(struct stream *stream, const struct launch *launch, struct fence *fence)
{
    const struct driver *driver = stream->device->driver;
    cl_int err = driver->launch(stream, launch, fence);
    if (err == LAUNCH_REFUSED && launch->fallback.function) {
        struct launch baseline = *launch;
        baseline.function = launch->fallback.function;
        baseline.range = launch->fallback.range;
        err = driver->launch(stream, &baseline, fence);
        if (!err)
            *launch->fallback.was_needed = true;
    }
    return err == LAUNCH_REFUSED ? CL_OUT_OF_RESOURCES : err;
}

static void note_result(struct plan_outcome *outcome, unsigned part, enum plan_result result)
{
    outcome->applied |= result == PLAN_APPLIED ? part : 0;
    outcome->not_ready |= result == PLAN_NOT_READY ? part : 0;
    outcome->unsuited |= result == PLAN_UNSUITED ? part : 0;
}

/* Returns whether it has branches. With nothing to put side by side, it is a line. */
static bool make_graph(unsigned plan, const struct batch *batch, struct graph *graph)
{
    bool has_branches = plan & SPEC_BIT(SPEC_BRANCHES) && batch_order(batch, graph->after);
    graph->count = batch->count;
    graph->early = 0;
    for (size_t i = 0; i < batch->count; i++) {
        graph->launches[i] = &batch->launches[i]->launch;
        if (!has_branches)
            graph->after[i] = launch_bit(i) >> 1;
        if (plan & EARLY && graph->after[i] && batch->launches[i]->usual_ns < LONGEST_EARLY_NS)
            graph->early |= launch_bit(i);
    }
    return has_branches;
}

/* This and the next return how many of the launches they have dealt with. */
static size_t submit_on_sides(struct stream *stream, struct side_streams *sides,
                              const struct batch *batch, struct plan_outcome *outcome,
                              cl_int *errors)
{
    struct graph graph;
    cl_int err = CL_SUCCESS;
    size_t done = make_graph(SPEC_BIT(SPEC_BRANCHES), batch, &graph)
                      ? side_streams_submit(sides, stream, &graph, &err)
                      : 0;
    note_result(outcome, SPEC_BIT(SPEC_BRANCHES),
                done == batch->count ? PLAN_APPLIED : PLAN_UNSUITED);
    for (uint64_t members = err ? batch->launches[done - 1]->members : 0; members;
         members &= members - 1)
        errors[__builtin_ctzll(members)] = err;
    return done;
}

static size_t submit_graph(struct stream *stream, unsigned plan, const struct batch *batch,
                           struct plan_outcome *outcome)
{
    struct graph graph;
    bool has_branches = make_graph(plan, batch, &graph);
    enum graph_result result = stream->device->driver->launch_graph(stream, &graph);
    if (result == GRAPH_POSTPONED || result == GRAPH_REFUSED) {
        note_result(outcome, plan & (GRAPH_PLANS | EARLY),
                    result == GRAPH_REFUSED ? PLAN_UNSUITED : PLAN_NOT_READY);
        return 0;
    }
    note_result(outcome, SPEC_BIT(has_branches ? SPEC_BRANCHES : SPEC_GRAPH), PLAN_APPLIED);
    if (!has_branches)
        note_result(outcome, plan & SPEC_BIT(SPEC_BRANCHES), PLAN_UNSUITED);
    note_result(outcome, plan & EARLY, graph.early ? PLAN_APPLIED : PLAN_UNSUITED);
    outcome->was_built = result == GRAPH_BUILT;
    return batch->count;
}

static void submit_in_turn(struct stream *stream, const struct batch *rewritten, size_t first,
                           const struct batch *collected, const uint64_t *waits, cl_int *errors)
{
    uint64_t failed = 0;
    for (size_t i = 0; first < rewritten->count && i < collected->count; i++)
        failed |= errors[i] ? launch_bit(i) : 0;
    for (size_t i = first; i < rewritten->count; i++) {
        const struct batch_launch *each = rewritten->launches[i];
        bool is_new = each != collected->launches[__builtin_ctzll(each->members)];
        if (is_new && !failed && !launch_start(stream, &each->launch, NULL))
            continue;
        for (uint64_t members = each->members; members; members &= members - 1) {
            unsigned at = (unsigned)__builtin_ctzll(members);
            errors[at] = waits[at] & failed
                             ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                             : launch_start(stream, &collected->launches[at]->launch, NULL);
            failed |= errors[at] ? launch_bit(at) : 0;
        }
    }
}

struct plan_outcome plan_submit(struct stream *stream, struct side_streams *sides, unsigned plan,
                                const struct batch *batch, void **rewriter_state,
                                const uint64_t *waits, cl_int *errors)
{
    struct plan_outcome outcome = {0};
    struct batch fused;
    if (plan & SPEC_BIT(SPEC_FUSION))
        note_result(&outcome, SPEC_BIT(SPEC_FUSION),
                    fusion_rewriter.rewrite(batch, rewriter_state, &fused));
    const struct batch *rewritten = outcome.applied ? &fused : batch;
    size_t done = 0;
    if (plan & (GRAPH_PLANS | EARLY))
        done = stream->device->has_graphs
                   ? submit_graph(stream, plan, rewritten, &outcome)
                   : submit_on_sides(stream, sides, rewritten, &outcome, errors);
    submit_in_turn(stream, rewritten, done, batch, waits, errors);
    return outcome;
}
