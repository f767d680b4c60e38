#include "specialize/fusion/repeat.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "specialize/variants/table.h"

/* A set's build does not change while it has users, so no lock is needed. */
void repeated_launch_init(struct repeated_launch *entry, struct variant_set *set,
                          const struct launch *launch, const struct range *enqueued)
{
    entry->set = set;
    entry->build = set->build;
    entry->signature = set->kernel;
    entry->args = launch->args;
    entry->range = *enqueued;
    for (unsigned d = 0; launch->padded_group[0] && d < 3; d++)
        entry->range.group[d] = launch->padded_group[d];
    memset(entry->last_reader, STAYS_ALIVE, sizeof entry->last_reader);
}

/* What an argument points to: its value, or the description of its buffer. */
static size_t pointee_size(const struct launch_arg *arg)
{
    return arg->kind == ARG_VALUE                ? arg->size
           : arg->kind == ARG_BUFFER && arg->mem ? sizeof *arg->mem
                                                 : 0;
}

static struct launch_arg *copy_arguments(const struct launch_arg *args, size_t count)
{
    size_t size = count * sizeof *args;
    for (size_t i = 0; i < count; i++)
        size += size_align(pointee_size(&args[i]), _Alignof(struct device_mem));
    struct launch_arg *copy = malloc(size + 1);
    if (!copy)
        return NULL;
    char *room = (char *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        size_t bytes = pointee_size(&args[i]);
        copy[i] = args[i];
        if (bytes)
            copy[i].value = memcpy(room, args[i].value, bytes);
        room += size_align(bytes, _Alignof(struct device_mem));
    }
    return copy;
}

struct repeat *repeat_copy(const struct repeat *repeat)
{
    struct repeat *copy = calloc(1, sizeof *copy);
    for (size_t i = 0; copy && i < repeat->count; i++) {
        struct repeated_launch *each = &copy->at[copy->count++];
        *each = repeat->at[i];
        build_retain(each->build);
        each->args = copy_arguments(each->args, each->signature->arg_count);
        if (!each->args) {
            repeat_destroy(copy);
            return NULL;
        }
    }
    return copy;
}

void repeat_destroy(struct repeat *copy)
{
    for (size_t i = 0; copy && i < copy->count; i++) {
        free(copy->at[i].args);
        build_release(copy->at[i].build);
    }
    free(copy);
}

static uint64_t differing_arguments(const struct repeated_launch *a,
                                    const struct repeated_launch *b)
{
    uint64_t differing = 0;
    for (unsigned i = 0; i < size_min(a->signature->arg_count, MAX_MEMBER_ARGS); i++) {
        const struct arg_signature *arg = &a->signature->args[i];
        const uint8_t *first = a->args[i].value, *second = b->args[i].value;
        for (size_t j = 0; arg->kind == ARG_VALUE && j < arg->size; j++)
            if ((first[j] ^ second[j]) & arg->control[j])
                differing |= UINT64_C(1) << i;
    }
    return differing;
}

bool repeat_compare(const struct repeat *a, const struct repeat *b,
                    uint64_t varying[LONGEST_REPEAT])
{
    size_t count = size_min(a->count, b->count);
    for (size_t i = 0; i < count; i++)
        if (a->at[i].set != b->at[i].set ||
            memcmp(a->at[i].range.global, b->at[i].range.global, sizeof a->at->range.global) != 0)
            return false;
    for (size_t i = 0; i < count; i++)
        varying[i] |= differing_arguments(&a->at[i], &b->at[i]);
    return true;
}
