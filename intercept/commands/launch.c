#include "intercept/commands/launch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "devices/image.h"
#include "intercept/commands/printf_buffer.h"
#include "intercept/memory/svm.h"
#include "specialize/report/trace.h"

/* Only launches that are timed or that print have an epilogue. */
struct launch_epilogue {
    struct epilogue base;
    cl_command_queue queue;
    struct variant_set *timed_for;
    struct sample sample;
    size_t printf_arg;          /* the index of the argument that takes `printed` */
    struct device_mem *printed; /* NULL until the launch is submitted */
    bool is_drained;            /* `printed` is empty again */
    struct build *build;        /* retained: has the format strings */
};

static cl_int take_printf_buffer(struct epilogue *base, struct launch_arg *args)
{
    struct launch_epilogue *epilogue = (struct launch_epilogue *)base;
    TRY(printf_pool_take(epilogue->queue, &epilogue->printed));
    args[epilogue->printf_arg].mem = epilogue->printed;
    return CL_SUCCESS;
}

static void print_output(struct epilogue *base)
{
    struct launch_epilogue *epilogue = (struct launch_epilogue *)base;
    epilogue->is_drained = printf_buffer_drain(epilogue->printed, epilogue->build);
}

static void finish_launch(struct epilogue *base, cl_int status, const uint64_t *times)
{
    struct launch_epilogue *epilogue = (struct launch_epilogue *)base;
    cl_command_queue queue = epilogue->queue;
    /* In a batch it has not been timed, and may still be running. */
    bool was_batched = epilogue->sample.is_for_trace && !status && !times;
    if (epilogue->timed_for && times)
        trace_launch(queue, epilogue->sample.variant, times);
    if (epilogue->timed_for && !was_batched)
        variant_set_timed(epilogue->timed_for, &epilogue->sample,
                          times ? size_max(times[1] - times[0], 1) : 0);
    if (base->take_buffer)
        printf_pool_leave(queue, epilogue->printed, epilogue->is_drained);
    build_release(epilogue->build);
    free(epilogue);
}

static cl_int add_epilogue(cl_command_queue queue, const struct kernel_part *part,
                           const struct sample *sample, struct command *command)
{
    struct launch_epilogue *epilogue = calloc(1, sizeof *epilogue);
    if (!epilogue)
        return CL_OUT_OF_HOST_MEMORY;
    if (part->signature->prints) {
        cl_int err = printf_pool_join(queue);
        if (err) {
            free(epilogue);
            return err;
        }
        epilogue->base.publish = print_output;
        epilogue->base.take_buffer = take_printf_buffer;
        epilogue->printf_arg = command->launch.arg_count++;
        command->launch.args[epilogue->printf_arg] = (struct launch_arg){.kind = ARG_BUFFER};
    }
    epilogue->base.run = finish_launch;
    epilogue->queue = queue;
    epilogue->timed_for = sample->wanted ? part->variants : NULL;
    epilogue->sample = *sample;
    command->timed = sample->wanted;
    epilogue->build = build_retain(part->build);
    command->epilogue = &epilogue->base;
    return CL_SUCCESS;
}

static cl_int use_memory(struct place place, const struct arg_signature *declared, unsigned slot,
                         struct launch_arg *arg, struct command *command)
{
    arg->offset = place.offset;
    if (declared->kind == ARG_IMAGE && place.mem->image.extent[0] > 1)
        arg->image_format = image_format_code(place.mem->image.format);
    TRY(mem_handle(place.mem, slot, &arg->mem));
    /* Shared memory may also be written through any other pointer. */
    bool written = declared->written || place.mem->root->shared;
    if (written)
        contents_give_up(place.mem);
    command->uses[command->use_count++] =
        (struct mem_use){place.mem, place.mem->origin, place.mem->size, true, written};
    return CL_SUCCESS;
}

/* For a pointer that may hold any address, such as one that a kernel has taken of a buffer, or one
 * that is never used. If it is in no allocation, it counts as a place in one that overlaps all
 * memory. */
static cl_int use_pointer(cl_kernel kernel, const void *pointer,
                          const struct arg_signature *declared, unsigned slot,
                          struct launch_arg *arg, struct command *command)
{
    static struct device_mem everywhere = {.size = UINT64_C(1) << 62};
    struct place place = svm_place_or_end(kernel->program->context, pointer);
    if (place.mem && mem_is_accessible(place.mem, slot))
        return use_memory(place, declared, slot, arg, command);
    arg->mem = pointer ? &everywhere : NULL;
    arg->offset = (uintptr_t)pointer;
    command->has_unlisted_uses |= pointer != NULL;
    return CL_SUCCESS;
}

static cl_int resolve_field(cl_kernel kernel, const struct arg_signature *declared, unsigned slot,
                            struct launch_arg *arg, struct command *command)
{
    void *pointer;
    memcpy(&pointer,
           kernel->values + kernel->args[declared->holder].value_offset + declared->field_offset,
           sizeof pointer);
    return use_pointer(kernel, pointer, declared, slot, arg, command);
}

static cl_int resolve_argument(cl_kernel kernel, size_t index, unsigned slot,
                               struct launch_arg *arg, struct command *command)
{
    const struct kernel_signature *signature = kernel->parts[slot].signature;
    const struct arg_signature *declared = &signature->args[index];
    const struct kernel_arg *set = &kernel->args[index];
    if (declared->kind == ARG_VALUE) {
        arg->value = kernel->values + set->value_offset;
        arg->is_constant = set->is_constant;
        command->launch.has_constants |= set->is_constant;
    } else if (declared->kind == ARG_LOCAL) {
        arg->size = set->local_size;
    } else if (declared->kind == ARG_SAMPLER) {
        arg->sampler = set->sampler;
    } else if (set->shared && set->may_stray) {
        return use_pointer(kernel, set->shared, declared, slot, arg, command);
    } else if (set->mem || set->shared) {
        struct place place = set->shared ? svm_place_or_end(kernel->program->context, set->shared)
                                         : (struct place){.mem = set->mem};
        if (!place.mem || !mem_is_accessible(place.mem, slot))
            return reject(CL_INVALID_KERNEL_ARGS, "argument %zu of %s %s", index, signature->name,
                          place.mem ? "is in the memory of another device" : "has been freed");
        return use_memory(place, declared, slot, arg, command);
    }
    return CL_SUCCESS;
}

/* This comes after all arguments are resolved, since another may write the same buffer. */
static void find_tables(cl_kernel kernel, const struct command *command)
{
    cl_context context = kernel->program->context;
    struct launch_arg *args = command->launch.args;
    if (command->has_unlisted_uses && !context->has_unseen_writes)
        context->has_unseen_writes = true;
    for (size_t i = 0; i < kernel->declared_args; i++)
        if (args[i].kind == ARG_BUFFER && kernel->args[i].mem)
            args[i].table = contents_of(kernel->args[i].mem);
}

static cl_int resolve_arguments(cl_kernel kernel, unsigned slot, struct command *command)
{
    const struct kernel_signature *signature = kernel->parts[slot].signature;
    for (size_t i = 0; i < signature->arg_count; i++) {
        const struct arg_signature *declared = &signature->args[i];
        struct launch_arg *arg = &command->launch.args[i];
        *arg = (struct launch_arg){
            .kind = declared->kind, .alignment = declared->alignment, .size = declared->size};
        TRY(i < kernel->declared_args ? resolve_argument(kernel, i, slot, arg, command)
                                      : resolve_field(kernel, declared, slot, arg, command));
    }
    command->has_unlisted_uses |= *signature->hidden_pointers != '\0';
    find_tables(kernel, command);
    command->launch.arg_count = signature->arg_count;
    command->launch.is_indirect = *signature->hidden_pointers && kernel->program->context->shares;
    return CL_SUCCESS;
}

/* Counts the pointers of CL_KERNEL_EXEC_INFO_SVM_PTRS. They matter only in a context of several
 * back ends, where memory may have to move. */
static size_t reachable_count(cl_kernel kernel)
{
    return kernel->program->context->backend_count > 1 ? kernel->reachable.size / sizeof(void *)
                                                       : 0;
}

/* Shared virtual memory that the kernel reaches through pointers in memory. */
static cl_int use_reachable(cl_kernel kernel, unsigned slot, struct command *command)
{
    const void *const *pointers = (const void *const *)kernel->reachable.data;
    for (size_t i = 0; i < reachable_count(kernel); i++) {
        cl_mem mem = svm_place_or_end(kernel->program->context, pointers[i]).mem;
        if (!mem || !mem_is_accessible(mem, slot))
            continue;
        TRY(mem_allocate(mem, slot));
        command->uses[command->use_count++] = (struct mem_use){mem, 0, mem->size, true, true};
    }
    return CL_SUCCESS;
}

/* `uses` has room for the arguments and for what they reach. */
static cl_int enqueue_using(const struct enqueue *enqueue, cl_kernel kernel,
                            const struct kernel_part *part, const struct range *range,
                            const struct whole_range *whole, struct mem_use *uses)
{
    cl_command_queue queue = enqueue->queue;
    /* The device's limit on the size of the arguments keeps these small. */
    struct launch_arg args[part->signature->arg_count + 2];
    struct command command = {.work = WORK_LAUNCH,
                              .launch = {.range = *range, .args = args},
                              .uses = uses,
                              .kernel = kernel};

    TRY(resolve_arguments(kernel, queue->slot, &command));
    TRY(use_reachable(kernel, queue->slot, &command));
    if (whole)
        args[command.launch.arg_count++] =
            (struct launch_arg){.kind = ARG_VALUE, .size = sizeof *whole, .value = whole};
    command.launch.compute_units = queue->device->compute_units;
    if (range->group_is_ours && part->signature->blind_to_groups)
        range_choose_padded_group(range, queue->device->backend, queue->device->compute_units,
                                  command.launch.padded_group);
    struct sample sample;
    const struct selection selection = {part->variants, part->signature, range, &sample};
    command.selection = &selection;
    TRY(variant_set_select(part->variants, &command.launch, &sample));
    cl_int err = sample.wanted || part->signature->prints
                     ? add_epilogue(queue, part, &sample, &command)
                     : CL_SUCCESS;
    if (err && sample.wanted)
        variant_set_timed(part->variants, &sample, 0);
    TRY(err);
    if (part->signature->uses_variables)
        args[command.launch.arg_count++] =
            (struct launch_arg){.kind = ARG_BUFFER, .mem = part->variables};
    bool prints = part->signature->prints;
    cl_event own = NULL;
    struct enqueue watched = *enqueue;
    if (prints && !watched.event)
        watched.event = &own;
    TRY(enqueue_command(&watched, &command));
    atomic_store_explicit(&kernel->latest_variant, sample.variant, memory_order_release);
    /* Output appears, and its buffer is free again, without the application waiting for it. */
    if (prints)
        queue_watch(*watched.event);
    object_release(own);
    return CL_SUCCESS;
}

cl_int launch_enqueue_part(const struct enqueue *enqueue, cl_kernel kernel,
                           const struct kernel_part *part, const struct range *range,
                           const struct whole_range *whole)
{
    size_t own = part->signature->arg_count + 1, reachable = reachable_count(kernel);
    struct mem_use few[own], *uses = reachable ? calloc(own + reachable, sizeof *uses) : few;
    cl_int err =
        uses ? enqueue_using(enqueue, kernel, part, range, whole, uses) : CL_OUT_OF_HOST_MEMORY;
    if (reachable)
        free(uses);
    return err;
}

cl_int launch_enqueue(const struct enqueue *enqueue, cl_kernel kernel, const struct range *range)
{
    return launch_enqueue_part(enqueue, kernel, &kernel->parts[enqueue->queue->slot], range, NULL);
}
