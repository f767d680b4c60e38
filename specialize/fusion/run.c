#include "specialize/fusion/run.h"

#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/options.h"
#include "base/record.h"
#include "specialize/profile/screening.h"
#include "specialize/variants/facts.h"
#include "specialize/variants/table.h"

/* The first three repeat for each member. */
enum description_tag {
    TAG_CODE_NAME = 1,
    TAG_MEMBER_KEY,
    TAG_BINDINGS,
    TAG_FUSED_KEY,
};

enum {
    NEEDED_SPECS = REGROUPING_SPECS | SPEC_BIT(SPEC_GLOBAL_SIZE) | SPEC_BIT(SPEC_NO_ALIAS)
};

/* ---- Which launches may join ---- */

static bool may_be_member(const struct repeated_launch *launch)
{
    const struct kernel_signature *kernel = launch->signature;
    if (!kernel->may_fuse || ~launch->set->allowed & NEEDED_SPECS ||
        kernel->arg_count > MAX_MEMBER_ARGS)
        return false;
    for (unsigned d = 0; d < 3; d++)
        if (launch->range.offset[d] || launch->range.global[d] > INT32_MAX)
            return false;
    for (unsigned i = 0; i < kernel->arg_count; i++) {
        const struct launch_arg *arg = &launch->args[i];
        if (arg->kind == ARG_BUFFER && arg->mem && arg->mem->size > INT32_MAX)
            return false;
    }
    return true;
}

static bool takes_group_of(const struct repeated_launch *launch, const struct range *range)
{
    return launch->range.dims == range->dims &&
           (memcmp(launch->range.group, range->group, sizeof range->group) == 0 ||
            (launch->signature->blind_to_groups && !launch->signature->required_group[0]));
}

/* ---- Parameters. These return UNBOUND if the argument cannot have one. ---- */

static unsigned add_param(struct run *run, const struct launch_arg *arg,
                          const struct arg_signature *declared)
{
    size_t size = arg->kind == ARG_VALUE ? arg->size : sizeof(uint64_t), alignment = 1;
    while (alignment < size && alignment < sizeof(cl_double16))
        alignment *= 2;
    run->param_bytes = size_align(run->param_bytes, alignment) + size;
    if (run->param_count == MAX_FUSED_PARAMS ||
        run->param_bytes > run->members->set->device->info.max_parameter_bytes)
        return UNBOUND;
    run->args[run->param_count] = *arg;
    run->params[run->param_count] = *declared;
    return run->param_count++;
}

static size_t size_of(const struct launch_arg *buffer)
{
    return buffer->mem ? buffer->mem->size : 0;
}

static bool overlaps_where_written(const struct run *run, unsigned param)
{
    const struct device_mem *a = run->args[param].mem;
    for (unsigned i = 0; a && i < run->param_count; i++) {
        const struct device_mem *b = run->args[i].kind == ARG_BUFFER ? run->args[i].mem : NULL;
        if (i != param && b && (run->params[i].written || run->params[param].written) &&
            ranges_overlap(a->address, a->size, b->address, b->size))
            return true;
    }
    return false;
}

/* Buffers that start at the same address are one parameter, which has the size of the largest. The
 * pool gives a block to buffers of slightly different sizes. */
static unsigned bind_buffer(struct run *run, const struct launch_arg *arg,
                            const struct arg_signature *declared)
{
    unsigned param = 0;
    while (param < run->param_count &&
           !(run->args[param].kind == ARG_BUFFER && run->args[param].offset == arg->offset &&
             launch_arg_address(&run->args[param]) == launch_arg_address(arg) &&
             run->params[param].address_qualifier == declared->address_qualifier))
        param++;
    if (param == run->param_count && add_param(run, arg, declared) == UNBOUND)
        return UNBOUND;
    if (size_of(arg) > size_of(&run->args[param]))
        run->args[param] = *arg;
    run->params[param].written |= declared->written;
    return overlaps_where_written(run, param) ? UNBOUND : param;
}

/* ---- Members ---- */

/* Returns whether that is all of the value. */
static bool fold_control_bytes(struct buffer *key, unsigned index, const struct launch_arg *arg,
                               const struct arg_signature *declared)
{
    size_t count = 0;
    for (size_t i = 0; i < arg->size; i++)
        count += declared->control[i] != 0;
    if (count)
        key_fold(key, index, arg->value, declared->control, arg->size);
    return count && count == arg->size && count <= sizeof(uint64_t);
}

/* `end` is the index of the first launch after the run. */
static bool add_member(struct run *run, const struct repeated_launch *launch, size_t end,
                       uint64_t varying)
{
    const struct kernel_signature *kernel = launch->signature;
    struct binding bindings[MAX_MEMBER_ARGS];
    if (!may_be_member(launch) || !takes_group_of(launch, &run->range))
        return false;
    const struct launch enqueued = {.range = launch->range,
                                    .args = (struct launch_arg *)launch->args,
                                    .arg_count = kernel->arg_count};
    key_start(&run->key, kernel->arg_count);
    for (unsigned i = 0; i < kernel->arg_count; i++) {
        const struct launch_arg *arg = &launch->args[i];
        const struct arg_signature *declared = &kernel->args[i];
        bindings[i] = (struct binding){UNBOUND, declared->written && launch->last_reader[i] < end};
        run->dead_stores += bindings[i].is_dead;
        if (arg->kind == ARG_VALUE && launch->set->allowed & SPEC_BIT(SPEC_VALUES) &&
            !(varying >> i & 1) && screen_passes_argument(&enqueued, i, declared->control) &&
            fold_control_bytes(&run->key, i, arg, declared))
            continue;
        bindings[i].param = (arg->kind == ARG_VALUE ? add_param : bind_buffer)(run, arg, declared);
        if (bindings[i].param == UNBOUND)
            return false;
    }
    key_fold_global_size(&run->key, launch->range.global);
    struct variant_key *key = key_in(&run->key);
    if (!key)
        return false;
    key->assumed |= REGROUPING_SPECS;
    key->dims = run->range.dims;
    for (unsigned d = 0; d < 3; d++)
        key->group[d] = (uint32_t)run->range.group[d];
    record_put(&run->description, TAG_CODE_NAME, hash_view(&launch->set->code_name));
    record_put(&run->description, TAG_MEMBER_KEY, key_bytes(key));
    record_put(&run->description, TAG_BINDINGS,
               (struct bytes){(const uint8_t *)bindings, kernel->arg_count * sizeof *bindings});
    return true;
}

/* The compiler decides the global size, so the facts are those of a single group. */
static bool add_fused_key(struct run *run)
{
    struct kernel_signature kernel = {
        .hidden_pointers = "", .arg_count = (uint32_t)run->param_count, .args = run->params};
    struct launch launch = {.range = run->range, .args = run->args, .arg_count = run->param_count};
    unsigned allowed = ~0u;
    const char *why_not[SPEC_COUNT];
    for (size_t i = 0; i < run->count; i++)
        allowed &= run->members[i].set->allowed;
    memcpy(launch.range.global, launch.range.group, sizeof launch.range.global);
    facts_derive(&kernel, &run->members->set->device->info, &launch, allowed, &run->key, why_not);
    record_put(&run->description, TAG_FUSED_KEY, buffer_bytes(&run->key));
    return !run->key.failed && !run->description.failed;
}

/* Which stores are dead depends on where the run ends, so a run that ends early is described
 * again. */
size_t run_describe(struct run *run, const struct repeat *repeat, size_t first, size_t most,
                    const uint64_t varying[LONGEST_REPEAT])
{
    run->members = &repeat->at[first];
    run->range = run->members->range;
    run->count = size_min(size_min(most, MAX_FUSED), repeat->count - first);
    do {
        most = run->count;
        run->count = run->dead_stores = run->param_count = run->param_bytes = 0;
        buffer_truncate(&run->description, 0);
        while (run->count < most && add_member(run, &run->members[run->count], first + most,
                                               varying[first + run->count]))
            run->count++;
    } while (run->count < most);
    return run->count && add_fused_key(run) ? run->count : 0;
}

void run_finish(struct run *run)
{
    buffer_finish(&run->description);
    buffer_finish(&run->key);
}

/* ---- The job ---- */

static size_t add_input(struct run_job *out, struct bytes ir)
{
    size_t index = 0;
    while (index < out->job.input_count && out->inputs[index].data != ir.data)
        index++;
    out->inputs[index] = ir;
    out->job.input_count += index == out->job.input_count;
    return index;
}

void run_make_job(const struct run *run, struct run_job *out)
{
    const struct device *device = run->members->set->device;
    struct bytes rest = buffer_bytes(&run->description), key, bindings;
    out->job = (struct job){.kind = JOB_VARIANT,
                            .target = device->target,
                            .insists = options()->vectorize == VECTORIZE_ALWAYS,
                            .inputs = out->inputs,
                            .kernel = out->name,
                            .key = key_from_bytes(record_get(rest, TAG_FUSED_KEY)),
                            .members = out->members,
                            .member_count = run->count};
    snprintf(out->name, sizeof out->name, "%.64s+%zu", run->members->set->name, run->count - 1);
    for (size_t i = 0; i < run->count; i++) {
        record_next(&rest, TAG_MEMBER_KEY, &key);
        record_next(&rest, TAG_BINDINGS, &bindings);
        out->members[i] = (struct job_member){add_input(out, run->members[i].build->ir),
                                              run->members[i].set->name, key_from_bytes(key),
                                              (const struct binding *)bindings.data};
    }
}
