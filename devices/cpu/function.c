#include "devices/cpu/function.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "base/status.h"
#include "devices/cpu/float_mode.h"
#include "devices/cpu/loader.h"
#include "devices/cpu/memory.h"
#include "devices/cpu/perf_map.h"
#include "devices/cpu/spans.h"
#include "devices/cpu/stream.h"
#include "devices/cpu_code.h"

enum {
    /* Sharing a launch among spinning workers, and hearing of its end, costs about this much. */
    BRIEF_LAUNCH_NS = 4000,
    /* A single group gains nothing from other threads, but that the application can go on. */
    BRIEF_GROUP_NS = 20000,
    /* About what a measurement takes by itself. */
    CLOCK_NS = 60,
    /* Scalar arguments may be trip counts. They are taken to have no bearing on a kernel's time
     * once they have changed this often without a surprise: a launch that was expected to take less
     * than SURPRISE_NS, and took far longer. */
    HARMLESS_CHANGES = 8,
    SURPRISE_NS = 100000,
};

struct cpu_function {
    struct function base;
    struct cpu_code_header header;
    struct loaded_object code;
    cpu_entry *entry;
    cpu_group_counter *count_groups; /* may be NULL */
    bool is_named; /* perf has one name for an address, so the code stays to keep others from it */

    /* What launches have shown. These are hints, so threads may overwrite each other's. */
    _Atomic float item_ns; /* negative until one has ended */
    _Atomic uint64_t scalars_hash;
    atomic_uint scalars_changes;

    atomic_uint references; /* the owner's, and one for each launch in a stream */
    struct footprint_access footprint[];
};

struct cpu_launch {
    struct work base;
    struct cpu_function *function;
    struct cpu_call call; /* without its groups */
    uint64_t groups[3];   /* those of the code, which are the pieces */
    struct scratch scratch;
    size_t local_size; /* the `local` arguments come first in the scratch memory */
    float group_items;
    alignas(CPU_ALIGNMENT) char arguments[]; /* and then the spans */
};

#define READ_HINT(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define WRITE_HINT(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

cl_int cpu_function_load(struct device *device, struct bytes code, struct function **out)
{
    struct cpu_code_header header = {0};
    memcpy(&header, code.data, size_min(sizeof header, code.size));
    size_t footprint_size = header.access_count * sizeof(struct footprint_access);
    size_t skip = sizeof header + footprint_size;
    if (header.access_count > FOOTPRINT_MOST_ACCESSES || skip > code.size)
        return reject(CL_OUT_OF_RESOURCES, "a kernel's code has a damaged header");
    struct cpu_function *function = malloc(sizeof *function + footprint_size);
    if (!function)
        return CL_OUT_OF_HOST_MEMORY;
    *function = (struct cpu_function){
        .base = {.device = device, .max_group_items = device->target.max_group_items},
        .header = header,
        .item_ns = -1,
        .references = 1};
    memcpy(function->footprint, code.data + sizeof header, footprint_size);
    struct wanted_symbol symbols[] = {{.name = TARGET_ENTRY},
                                      {.name = CPU_GROUP_COUNTER, .is_optional = true}};
    if (!object_load((struct bytes){code.data + skip, code.size - skip}, symbols, COUNT_OF(symbols),
                     &function->code)) {
        free(function);
        return CL_OUT_OF_RESOURCES;
    }
    function->base.may_wait = header.may_wait;
    function->entry = (cpu_entry *)symbols[0].address;
    function->count_groups = (cpu_group_counter *)symbols[1].address;
    *out = &function->base;
    return CL_SUCCESS;
}

void cpu_function_unload(struct function *base)
{
    struct cpu_function *function = (struct cpu_function *)base;
    if (function->references-- > 1)
        return;
    if (!function->is_named)
        object_unload(&function->code);
    free(function);
}

void cpu_function_name(struct function *base, const char *kernel, const char *variant)
{
    struct cpu_function *function = (struct cpu_function *)base;
    function->is_named =
        options()->perf_map &&
        perf_map_add(function->code.mapping, function->code.code_size, kernel, variant);
}

/* ---- A launch as work ---- */

static void run_groups(const struct work *work, uint64_t first, uint64_t end, unsigned seat)
{
    const struct cpu_launch *launch = (const struct cpu_launch *)work;
    const uint64_t *groups = launch->groups;
    char *local = launch->scratch.start + seat * launch->scratch.stride;
    struct cpu_call call = launch->call;
    uint64_t *id = call.first_group, row = first / groups[0];
    id[0] = first % groups[0];
    id[1] = row % groups[1];
    id[2] = row / groups[1];

    struct float_mode own;
    float_mode_enter(&own, launch->function->header.flushes_subnormals);
    for (uint64_t left = end - first; left; left -= call.count) {
        call.count = size_min(left, groups[0] - id[0]);
        launch->function->entry(launch->arguments, &call, local, local + launch->local_size);
        id[0] = 0;
        if (++id[1] == groups[1]) {
            id[1] = 0;
            id[2]++;
        }
    }
    float_mode_leave(&own);
}

/* The estimate rises at once and falls slowly. Some kernels return at once in most launches, and
 * have real work in every tenth. */
static void learn_time(const struct work *work, uint64_t groups, uint64_t ns)
{
    const struct cpu_launch *launch = (const struct cpu_launch *)work;
    struct cpu_function *function = launch->function;
    float measured = (float)(ns - size_min(ns, CLOCK_NS)) / ((float)groups * launch->group_items);
    float before = READ_HINT(function->item_ns), lowest = 0.75f * before;
    WRITE_HINT(function->item_ns, measured > lowest ? measured : lowest);
    if (work->expected_ns < SURPRISE_NS && ns > 4 * SURPRISE_NS)
        WRITE_HINT(function->scalars_changes, 0);
}

static void retain_function(const struct work *work)
{
    ((const struct cpu_launch *)work)->function->references++;
}

static void release_function(const struct work *work)
{
    cpu_function_unload(&((const struct cpu_launch *)work)->function->base);
}

static void count_chained(const struct work *work)
{
    ((const struct cpu_launch *)work)->function->base.chained_launches++;
}

static const struct work_kind launch_kind = {run_groups, learn_time, retain_function,
                                             release_function, count_chained};

/* ---- Launching ---- */

static cl_int count_scratch(const struct launch *launch, size_t *size)
{
    const struct cpu_code_header *header = &((struct cpu_function *)launch->function)->header;
    size_t items = range_group_items(&launch->range);
    *size = header->group_scratch;
    if (header->stack_bytes > CPU_STACK_LIMIT)
        return reject(CL_OUT_OF_RESOURCES,
                      "the kernel's private memory takes %zu bytes of stack, and the limit is %d",
                      (size_t)header->stack_bytes, CPU_STACK_LIMIT);
    if (!size_add_product(size, items, header->item_scratch) || *size > CPU_SCRATCH_LIMIT)
        return reject(CL_OUT_OF_RESOURCES,
                      "the kernel's private memory takes %zu bytes for a group and %zu for each of "
                      "its %zu work-items, and the limit is %d in all",
                      (size_t)header->group_scratch, (size_t)header->item_scratch, items,
                      CPU_SCRATCH_LIMIT);
    return CL_SUCCESS;
}

cl_int cpu_launch_check(const struct launch *launch)
{
    return count_scratch(launch, &(size_t){0});
}

static size_t size_of_argument(const struct launch_arg *arg)
{
    if (arg->kind == ARG_VALUE)
        return arg->size;
    return arg->kind == ARG_BUFFER || arg->kind == ARG_IMAGE ? sizeof(uint64_t) : sizeof(uint32_t);
}

static size_t size_of_arguments(const struct launch *launch)
{
    size_t end = 0;
    for (size_t i = 0; i < launch->arg_count; i++) {
        size_t size = size_of_argument(&launch->args[i]);
        end = cpu_argument_offset(end, size) + size;
    }
    return end;
}

/* Returns a hash of the scalars. */
static uint64_t pack_arguments(const struct launch *launch, struct cpu_launch *packed)
{
    uint64_t hash = 0;
    size_t end = 0, local_end = 0;
    for (size_t i = 0; i < launch->arg_count; i++) {
        const struct launch_arg *arg = &launch->args[i];
        size_t size = size_of_argument(arg), offset = cpu_argument_offset(end, size);
        char *place = packed->arguments + offset;
        end = offset + size;
        if (arg->kind == ARG_VALUE) {
            memcpy(place, arg->value, size);
            for (size_t j = 0; j < size; j++)
                hash = hash * 257 + ((const uint8_t *)arg->value)[j];
        } else if (arg->kind == ARG_BUFFER) {
            *(uint64_t *)place = launch_arg_address(arg);
        } else if (arg->kind == ARG_IMAGE) {
            *(uint64_t *)place = (uintptr_t) & ((const struct cpu_mem *)arg->mem)->descriptor;
        } else if (arg->kind == ARG_SAMPLER) {
            *(uint32_t *)place = arg->sampler;
        } else {
            local_end = local_argument_offset(local_end, arg->alignment);
            *(uint32_t *)place = (uint32_t)local_end;
            local_end += arg->size;
        }
    }
    packed->local_size = size_align(local_end, CPU_ALIGNMENT);
    return hash;
}

/* A loop's limit may be computed in floating point. */
static uint64_t count_groups(const struct cpu_launch *launch)
{
    struct float_mode own;
    float_mode_enter(&own, launch->function->header.flushes_subnormals);
    uint64_t count = launch->function->count_groups(launch->arguments);
    float_mode_leave(&own);
    return count;
}

/* The arguments must have been packed. */
static cl_int describe_range(const struct range *range, struct cpu_launch *packed)
{
    uint64_t *count = &packed->base.end;
    *count = 1;
    packed->call.dims = range->dims;
    packed->group_items = (float)range_group_items(range);
    for (unsigned d = 0; d < 3; d++) {
        packed->call.groups[d] = range->global[d] / range->group[d];
        packed->call.group_size[d] = range->group[d];
        packed->call.offset[d] = range->offset[d];
        packed->groups[d] = d == 0 && packed->function->count_groups ? count_groups(packed)
                                                                     : packed->call.groups[d];
        if (__builtin_mul_overflow(*count, packed->groups[d], count))
            return reject(CL_OUT_OF_RESOURCES, "the range has 2^64 groups or more");
    }
    return CL_SUCCESS;
}

static void predict_time(struct cpu_launch *launch, uint64_t scalars_hash)
{
    struct cpu_function *function = launch->function;
    struct work *work = &launch->base;
    float ns = READ_HINT(function->item_ns) * launch->group_items * (float)work->end;
    work->expected_ns = ns >= 0 && ns < 1e18f ? (uint64_t)ns : WORK_TIME_UNKNOWN;
    work->brief_ns = work->end == 1 ? BRIEF_GROUP_NS : BRIEF_LAUNCH_NS;
    work->is_predictable = true;
    if (READ_HINT(function->scalars_hash) == scalars_hash)
        return;
    unsigned changes = READ_HINT(function->scalars_changes);
    WRITE_HINT(function->scalars_hash, scalars_hash);
    if (changes < HARMLESS_CHANGES) {
        WRITE_HINT(function->scalars_changes, changes + 1);
        work->is_predictable = false;
    }
}

/* There must be room for them. Brief launches run at once, so they never form chains. */
static void append_spans(const struct launch *launch, struct cpu_launch *packed)
{
    struct work *work = &packed->base;
    size_t count = packed->function->header.access_count;
    if (!count || !launch->may_chain || work->expected_ns <= work->brief_ns ||
        !spans_of_launch(launch, &packed->call, packed->groups, packed->function->footprint, count,
                         work, (struct span *)((char *)packed + work->size)))
        return;
    work->span_count = (unsigned)count;
    work->size += count * sizeof(struct span);
}

cl_int cpu_launch(struct stream *stream, const struct launch *launch, struct fence *fence)
{
    struct cpu_function *function = (struct cpu_function *)launch->function;
    size_t scratch_size, size = sizeof(struct cpu_launch) +
                                size_align(size_of_arguments(launch), alignof(struct span));
    if (count_scratch(launch, &scratch_size))
        return LAUNCH_REFUSED;

    /* The device's limit on the size of the arguments keeps this small. */
    alignas(CPU_ALIGNMENT) char room[size + function->header.access_count * sizeof(struct span)];
    struct cpu_launch *packed = (struct cpu_launch *)room;
    *packed = (struct cpu_launch){
        .base = {.kind = &launch_kind,
                 .size = size,
                 .stack_bytes = function->header.stack_bytes + STACK_MARGIN,
                 .may_wait = function->header.may_wait},
        .function = function,
    };
    uint64_t scalars_hash = pack_arguments(launch, packed);
    TRY(describe_range(&launch->range, packed));
    predict_time(packed, scalars_hash);
    append_spans(launch, packed);
    if (!cpu_stream_reserve(stream, packed->local_size + scratch_size, &packed->scratch))
        return reject(LAUNCH_REFUSED, "no room for %zu bytes of private memory on each core",
                      scratch_size);
    return cpu_stream_submit(stream, &packed->base, fence);
}
