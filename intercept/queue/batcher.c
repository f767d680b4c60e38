#include "intercept/queue/batcher.h"

#include <stdlib.h>

#include "base/clock.h"
#include "devices/fence.h"
#include "intercept/queue/collector.h"
#include "intercept/queue/queue.h"
#include "intercept/queue/sequences.h"
#include "specialize/report/trace.h"
#include "specialize/variants/plan_race.h"

enum {
    /* A single launch has only its submission to gain from a plan, which a longer one dwarfs. */
    LONGEST_SINGLE_NS = 10000
};

/* The time between two markers, for a race or for the trace. */
struct span {
    struct list link;
    struct fence *ends[2];
    struct turn turn;
    unsigned traced_plan; /* 0 if it is for the race */
};

/* The fused code of a forgotten sequence, which launches before the fence may still be running. */
struct leftover {
    struct list link;
    struct fence *fence;
    void *rewriter_state;
};

struct batching {
    cl_command_queue queue;
    struct sequences sequences;
    struct collector collector;
    struct list spans; /* those that have both their markers, oldest first */
    struct list leftovers;

    /* For the open sequence. */
    uint64_t token;             /* of the command that is being admitted */
    struct sequence *predicted; /* may be NULL */
    struct sequence *expected;  /* the same, while it has a turn and the launches follow it */
    struct turn turn;
    bool is_collecting;
    struct span *trial;
    uint64_t start; /* of its first enqueue, if it follows a wait and has a turn */
    uint64_t launch_ns[MAX_SEQUENCE];
};

/* ---- Spans ---- */

static bool mark_time(cl_command_queue queue, struct fence **fence)
{
    struct fence *made;
    if (queue->driver->fence_create(queue->stream, true, &made))
        return false;
    if (queue->driver->marker(queue->stream, made)) {
        queue->driver->fence_destroy(made);
        return false;
    }
    *fence = made;
    return true;
}

static void span_record(cl_command_queue queue, struct span *span, const uint64_t times[2])
{
    bool is_valid = times && times[1] > times[0];
    if (!span->traced_plan)
        plan_race_timed(&span->turn, is_valid ? times[1] - times[0] : 0);
    else if (is_valid)
        trace_batch(queue, span->turn.race, span->traced_plan, times);
}

/* NULL if the span cannot be timed. */
static struct span *span_begin(struct batching *state, unsigned traced_plan)
{
    struct span begun = {.turn = state->turn, .traced_plan = traced_plan};
    struct span *span = malloc(sizeof *span);
    if (span && mark_time(state->queue, &begun.ends[0])) {
        *span = begun;
        return span;
    }
    span_record(state->queue, &begun, NULL);
    free(span);
    return NULL;
}

/* Without a second marker it counts for nothing. Accepts NULL. */
static void span_end(struct batching *state, struct span *span, bool counts)
{
    if (!span)
        return;
    if (counts)
        mark_time(state->queue, &span->ends[1]);
    list_append(&state->spans, &span->link);
}

static void read_spans(struct batching *state, bool may_wait)
{
    const struct driver *driver = state->queue->driver;
    LIST_FOR_EACH_SAFE (link, &state->spans) {
        struct span *span = CONTAINER_OF(link, struct span, link);
        struct fence *last = span->ends[span->ends[1] != NULL];
        cl_int status =
            may_wait ? driver->fence_wait(last, WAIT_URGENTLY) : driver->fence_poll(last);
        if (status > CL_COMPLETE)
            return;
        uint64_t first[2], second[2];
        bool is_read = !status && span->ends[1] &&
                       !driver->fence_wait(span->ends[0], WAIT_URGENTLY) &&
                       !driver->fence_times(span->ends[0], true, first) &&
                       !driver->fence_times(span->ends[1], true, second);
        span_record(state->queue, span, is_read ? (uint64_t[]){first[1], second[0]} : NULL);
        fence_drain(&span->ends[0]);
        fence_drain(&span->ends[1]);
        list_remove(link);
        free(span);
    }
}

/* ---- Forgotten sequences ---- */

static void free_leftovers(struct batching *state, bool may_wait)
{
    LIST_FOR_EACH_SAFE (link, &state->leftovers) {
        struct leftover *leftover = CONTAINER_OF(link, struct leftover, link);
        if (!may_wait && state->queue->driver->fence_poll(leftover->fence) > CL_COMPLETE)
            return;
        fence_drain(&leftover->fence);
        fusion_rewriter.forget(leftover->rewriter_state);
        list_remove(link);
        free(leftover);
    }
}

static void forget_sequence(struct sequences *all, struct sequence *sequence)
{
    struct batching *state = CONTAINER_OF(all, struct batching, sequences);
    cl_command_queue queue = state->queue;
    free_leftovers(state, false);
    if (!sequence->rewriter_state)
        return;
    struct leftover *leftover = malloc(sizeof *leftover);
    if (leftover && fence_mark(queue->stream, &leftover->fence) == CL_SUCCESS) {
        leftover->rewriter_state = sequence->rewriter_state;
        list_append(&state->leftovers, &leftover->link);
        return;
    }
    free(leftover);
    queue->driver->stream_finish(queue->stream);
    fusion_rewriter.forget(sequence->rewriter_state);
}

void batcher_poll(cl_command_queue queue)
{
    if (queue->batcher.state) {
        read_spans(queue->batcher.state, false);
        free_leftovers(queue->batcher.state, false);
    }
}

/* ---- The end of a batch ---- */

/* Returns whether the repeat shows what the plan is worth. */
static bool submit(struct batching *state, unsigned plan)
{
    const struct turn *turn = &state->turn;
    state->is_collecting = false;
    if (!state->collector.batch.count)
        return true;
    struct span *traced = trace_is_on() ? span_begin(state, SPEC_BIT(SPEC_BATCHES)) : NULL;
    struct plan_outcome outcome =
        collector_submit(&state->collector, state->queue, plan, &state->expected->rewriter_state);
    state->queue->batcher.last_collected = 0;
    if (traced)
        traced->traced_plan |= outcome.applied;
    span_end(state, traced, true);

    plan_race_count(turn->race, plan ? outcome.applied | SPEC_BIT(SPEC_BATCHES) : 0);
    unsigned on_trial = turn->change & plan;
    if (on_trial & (outcome.unsuited | outcome.not_ready))
        plan_race_withdraw(turn, on_trial & outcome.not_ready);
    return !outcome.was_built && !outcome.not_ready;
}

/* Each lead needs a graph of its own, so a small change is not made. */
static void update_lead(struct batching *state)
{
    struct sequence *sequence = state->expected;
    uint64_t ns = clock_now() - state->start;
    if (!sequence->enqueue_ns || ns < sequence->enqueue_ns)
        sequence->enqueue_ns = ns;
    unsigned lead = sequence_lead(sequence, state->launch_ns),
             slack = sequence->lead / 4 + (sequence->lead > 0);
    if (lead > sequence->lead + slack || lead + slack < sequence->lead || !lead)
        sequence->lead = lead;
}

/* The rest of the open sequence goes out at once. */
static void end_turn(struct batching *state, bool has_come_true)
{
    if (!state->expected)
        return;
    if (has_come_true && state->is_collecting && state->start)
        update_lead(state);
    bool counts = submit(state, has_come_true ? state->turn.plan : 0) && has_come_true;
    span_end(state, state->trial, counts);
    state->trial = NULL;
    state->expected = NULL;
}

void batcher_cut(cl_command_queue queue)
{
    struct batching *state = queue->batcher.state;
    if (queue->batcher.first_open == UINT64_MAX)
        return;
    end_turn(state, false);
    state->predicted = NULL;
    sequences_cut(&state->sequences);
    atomic_store_explicit(&queue->batcher.first_open, UINT64_MAX, memory_order_release);
}

/* A trial goes on, so that its plan pays for the delay. */
void batcher_expire(cl_command_queue queue)
{
    struct batching *state = queue->batcher.state;
    if (!state->collector.batch.count)
        return;
    submit(state, 0);
    if (!state->turn.duel)
        sequences_distrust(&state->sequences);
}

/* ---- Admitting commands ---- */

static bool has_state(cl_command_queue queue)
{
    struct batching *state = queue->batcher.state;
    if (!state && (state = queue->batcher.state = calloc(1, sizeof *state))) {
        state->queue = queue;
        state->sequences.forget = forget_sequence;
        list_init(&state->spans);
        list_init(&state->leftovers);
    }
    return state != NULL;
}

static bool waits_only_here(cl_command_queue queue, struct wait_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++)
        if (waits.events[i]->queue != queue)
            return false;
    return true;
}

/* Such a command does not end a sequence. */
static bool is_plain_marker(cl_command_queue queue, const struct command *command,
                            struct wait_list waits, cl_event event)
{
    return command->work == WORK_NONE && !command->use_count && !command->epilogue &&
           !(event && event->timed) && waits_only_here(queue, waits);
}

/* A launch could wait for the host to write memory that they share, while the host waits for the
 * event of an earlier launch of the batch. */
static bool meets_host(cl_command_queue queue, const struct command *command)
{
    for (size_t i = 0; i < command->use_count; i++) {
        cl_mem root = command->uses[i].mem->root;
        if ((root->host_ptr || root->pinning == PIN_CONTENTS) && root->handles[0]->host)
            return true;
    }
    return command->launch.is_indirect && queue->context->shares_with_host;
}

static bool may_be_in_sequence(cl_command_queue queue, const struct command *command,
                               struct wait_list waits)
{
    const struct selection *selection = command->selection;
    return selection && selection->sample->may_batch && !selection->signature->prints &&
           queue->base.user_references && waits_only_here(queue, waits) &&
           !meets_host(queue, command);
}

/* It is the same from run to run. Launches with one token take comparable times. They also need as
 * much local memory, so one that the device would refuse is not taken for one that it has run. */
static uint64_t token_of(const struct command *command)
{
    const struct selection *selection = command->selection;
    const size_t *global = selection->enqueued->global;
    uint64_t token = digest_add(selection->sample->kernel_name,
                                (uint64_t)__builtin_clzll(global[0] * global[1] * global[2] | 1));
    if (!selection->enqueued->group_is_ours)
        token = digest_add(token, range_group_items(selection->enqueued));
    for (size_t i = 0; i < command->launch.arg_count; i++)
        if (command->launch.args[i].kind == ARG_LOCAL)
            token = digest_add(token, command->launch.args[i].size);
    return token;
}

static void begin_sequence(struct batching *state, uint64_t first_ns)
{
    struct batcher *batcher = &state->queue->batcher;
    bool follows_wait = atomic_load_explicit(&batcher->was_awaited, memory_order_relaxed);
    bool is_proven;
    atomic_store_explicit(&batcher->was_awaited, false, memory_order_relaxed);
    struct sequence *next =
        sequences_predict(&state->sequences, state->token, follows_wait, &is_proven);
    unsigned offered = next ? plans_for_length(batcher->offered, next->length) : 0;
    state->predicted = next;
    if (!offered || (next->length == 1 && first_ns > LONGEST_SINGLE_NS))
        return;
    if (!next->race)
        next->race =
            plan_race_find(next->name, offered, next->follows_wait, next->kernels, next->length);
    if (!next->race)
        return;
    read_spans(state, false);
    state->turn = plan_race_turn(next->race, is_proven && !next->had_sample);
    next->had_sample = false;
    if (!state->turn.plan && !state->turn.is_timed)
        return;
    state->expected = next;
    state->is_collecting = state->turn.plan != 0;
    state->start = next->follows_wait && next->length > 1 ? clock_now() : 0;
    state->trial = state->turn.is_timed ? span_begin(state, 0) : NULL;
}

enum admission batcher_admit(cl_command_queue queue, const struct command *command,
                             struct wait_list waits, cl_event event)
{
    if (!queue->batcher.offered)
        return ADMIT_APART;
    if (is_plain_marker(queue, command, waits, event)) {
        bool is_open = queue->batcher.state && queue->batcher.state->collector.batch.count;
        return event && is_open ? ADMIT_TO_BATCH : ADMIT_APART;
    }
    if (!may_be_in_sequence(queue, command, waits) || !has_state(queue)) {
        batcher_cut(queue);
        return ADMIT_APART;
    }
    struct batching *state = queue->batcher.state;
    const struct sequence *open = &state->sequences.open;
    state->token = token_of(command);
    if (sequences_end_before(&state->sequences, state->token))
        batcher_cut(queue);
    if (!open->length) {
        atomic_store_explicit(&queue->batcher.first_open, queue->timeline.submitted + 1,
                              memory_order_release);
        begin_sequence(state, command->selection->sample->usual_ns);
    }
    const struct sample *sample = command->selection->sample;
    bool is_sample = sample->wanted && !sample->is_for_trace;
    if (is_sample && state->predicted)
        state->predicted->had_sample = true;
    if (state->expected && (is_sample || state->expected->tokens[open->length] != state->token))
        end_turn(state, false);
    state->launch_ns[open->length] = sample->usual_ns;
    /* A launch that has gone out cannot be fused. */
    return state->expected && state->is_collecting &&
                   (open->length >= state->expected->lead ||
                    state->turn.plan & SPEC_BIT(SPEC_FUSION))
               ? ADMIT_TO_BATCH
               : ADMIT_AT_ONCE;
}

cl_int batcher_collect(cl_command_queue queue, const struct command *command,
                       struct wait_list waits, cl_event event)
{
    return collector_add(&queue->batcher.state->collector, command, waits, event);
}

void batcher_note(cl_command_queue queue, const struct command *command)
{
    struct batching *state = queue->batcher.state;
    if (command->work == WORK_NONE)
        return;
    sequences_append(&state->sequences, state->token, command->selection->variants);
    if (state->expected && state->sequences.open.length == state->expected->length) {
        end_turn(state, true);
    } else if (state->collector.batch.count) {
        queue->batcher.last_collected = queue->timeline.submitted;
        if (!queue_worker_watch_batches(queue))
            end_turn(state, false);
    }
}

void batcher_init(cl_command_queue queue)
{
    queue->batcher.offered = queue->context->pool ? plans_offered(queue->device->backend) : 0;
    queue->batcher.first_open = UINT64_MAX;
}

void batcher_finish(cl_command_queue queue)
{
    struct batching *state = queue->batcher.state;
    if (!state)
        return;
    end_turn(state, false);
    read_spans(state, true);
    sequences_finish(&state->sequences);
    free_leftovers(state, true);
    collector_finish(&state->collector);
    free(state);
}
