/* The rewriter that replaces runs of a batch's launches by fused kernels (specialize/fusion/). */
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "intercept/queue/batch.h"
#include "specialize/fusion/fuser.h"

_Static_assert((int)MAX_GRAPH_LAUNCHES <= (int)LONGEST_REPEAT, "a repeat holds a whole batch");

struct fusion_state {
    struct fuser *fuser;
    struct repeat repeat;
    struct {
        struct batch_launch base;
        struct buffer room; /* for its arguments and their uses */
    } fused[MAX_GRAPH_LAUNCHES / 2];
};

static bool may_use_buffer(const struct batch_launch *launch, const struct device_mem *mem,
                           uint64_t owner)
{
    for (size_t i = 0; i < launch->launch.arg_count; i++) {
        const struct launch_arg *arg = &launch->launch.args[i];
        if (arg->kind == ARG_IMAGE ||
            (arg->kind == ARG_BUFFER && arg->mem && launch->uses[i].owner <= owner &&
             ranges_overlap(mem->address, mem->size, arg->mem->address, arg->mem->size)))
            return true;
    }
    return *launch->signature->hidden_pointers;
}

static void list_launches(const struct batch *batch, struct repeat *repeat)
{
    repeat->count = batch->count;
    for (size_t i = 0; i < batch->count; i++) {
        const struct batch_launch *each = batch->launches[i];
        struct repeated_launch *entry = &repeat->at[i];
        repeated_launch_init(entry, each->variants, &each->launch, &each->enqueued);
        for (size_t arg = 0; arg < size_min(each->launch.arg_count, MAX_MEMBER_ARGS); arg++) {
            const struct arg_use *use = &each->uses[arg];
            if (!use->is_written || !use->is_released || each->launch.args[arg].kind != ARG_BUFFER)
                continue;
            size_t last = batch->count - 1;
            while (last > i &&
                   !may_use_buffer(batch->launches[last], each->launch.args[arg].mem, use->owner))
                last--;
            entry->last_reader[arg] = (uint8_t)last;
        }
    }
}

/* Returns false when out of memory. */
static bool keep(const struct fused_launch *found, const struct batch_launch *const *members,
                 struct batch_launch *out, struct buffer *room)
{
    size_t count = found->launch.arg_count;
    buffer_truncate(room, 0);
    struct launch_arg *args = buffer_extend(room, count * (sizeof *args + sizeof *out->uses));
    if (!args)
        return false;
    *out = (struct batch_launch){
        .launch = found->launch, .uses = (struct arg_use *)(args + count), .may_overlap = true};
    out->launch.args = memcpy(args, found->launch.args, count * sizeof *args);
    out->launch.may_chain = true;
    for (size_t i = 0; i < count; i++)
        out->uses[i] = (struct arg_use){.is_written = found->params[i].written};
    for (size_t i = 0; i < found->count; i++) {
        out->usual_ns += members[i]->usual_ns / found->count;
        out->members |= members[i]->members;
        out->may_overlap &= members[i]->may_overlap;
        out->launch.may_chain &= members[i]->launch.may_chain;
    }
    return true;
}

static void forget(void *erased)
{
    struct fusion_state *state = erased;
    fuser_destroy(state->fuser);
    for (size_t i = 0; i < COUNT_OF(state->fused); i++)
        buffer_finish(&state->fused[i].room);
    free(state);
}

static struct fusion_state *state_create(void)
{
    struct fusion_state *state = calloc(1, sizeof *state);
    if (state && (state->fuser = fuser_create()))
        return state;
    free(state);
    return NULL;
}

static enum plan_result rewrite(const struct batch *batch, void **erased, struct batch *out)
{
    struct fusion_state *state = *erased ? *erased : (*erased = state_create());
    if (!state)
        return PLAN_MISSED;
    list_launches(batch, &state->repeat);
    fuser_begin_repeat(state->fuser, &state->repeat);
    out->count = 0;
    for (size_t first = 0, kept = 0; first < batch->count;) {
        struct fused_launch found;
        bool is_fused = fuser_find(state->fuser, &state->repeat, first, &found) &&
                        keep(&found, &batch->launches[first], &state->fused[kept].base,
                             &state->fused[kept].room);
        out->launches[out->count++] =
            is_fused ? &state->fused[kept++].base : batch->launches[first];
        first += is_fused ? found.count : 1;
    }
    enum fuser_state fuser = fuser_end_repeat(state->fuser, &state->repeat);
    return out->count < batch->count  ? PLAN_APPLIED
           : fuser == FUSER_READY     ? PLAN_MISSED
           : fuser == FUSER_PREPARING ? PLAN_NOT_READY
                                      : PLAN_UNSUITED;
}

const struct rewriter fusion_rewriter = {rewrite, forget};
