#include "intercept/queue/command.h"

#include <stdlib.h>
#include <string.h>

enum {
    PART_ALIGNMENT = 16
};

bool command_may_use(const struct command *command, cl_mem root)
{
    for (size_t i = 0; i < command->use_count; i++)
        if (command->uses[i].mem->root == root)
            return true;
    if (command->work != WORK_COPY)
        return command->work == WORK_LAUNCH && command->launch.is_indirect;
    const struct copy *copy = &command->copy;
    const void *host = copy->from.mem ? copy->to.host : copy->from.host;
    return (uintptr_t)host - (uintptr_t)root->host_ptr < root->size;
}

/* Copies the data to `*room`, advances `*room`, and returns the copy. */
static void *append_copy(char **room, const void *data, size_t size)
{
    void *kept = *room;
    if (size)
        memcpy(kept, data, size);
    *room += size_align(size, PART_ALIGNMENT);
    return kept;
}

size_t launch_copy_size(const struct launch *launch)
{
    size_t size = size_align(launch->arg_count * sizeof *launch->args, PART_ALIGNMENT);
    for (size_t i = 0; i < launch->arg_count; i++)
        if (launch->args[i].kind == ARG_VALUE)
            size += size_align(launch->args[i].size, PART_ALIGNMENT);
    return size;
}

void launch_copy_arguments(char **room, struct launch *launch)
{
    launch->args = append_copy(room, launch->args, launch->arg_count * sizeof *launch->args);
    for (size_t i = 0; i < launch->arg_count; i++)
        if (launch->args[i].kind == ARG_VALUE)
            launch->args[i].value = append_copy(room, launch->args[i].value, launch->args[i].size);
}

struct held_command *held_create(const struct command *command, struct wait_list waits,
                                 cl_event event)
{
    size_t head = size_align(sizeof(struct held_command) + waits.count * sizeof(struct listener),
                             PART_ALIGNMENT);
    size_t events = waits.count * sizeof *waits.events,
           uses = command->use_count * sizeof *command->uses;
    struct held_command *held =
        malloc(head + size_align(events, PART_ALIGNMENT) + size_align(uses, PART_ALIGNMENT) +
               (command->work == WORK_LAUNCH ? launch_copy_size(&command->launch) : 0));
    if (!held)
        return NULL;

    char *room = (char *)held + head;
    held->command = *command;
    held->command.selection = NULL;
    held->event = object_retain(event);
    held->waits = (struct wait_list){waits.count, append_copy(&room, waits.events, events)};
    held->command.uses = append_copy(&room, command->uses, uses);
    if (command->work == WORK_LAUNCH)
        launch_copy_arguments(&room, &held->command.launch);

    object_retain(command->kernel);
    for (size_t i = 0; i < command->use_count; i++)
        object_retain(command->uses[i].mem);
    for (cl_uint i = 0; i < waits.count; i++)
        listener_attach(&held->listeners[i], waits.events[i], event->queue);
    return held;
}

void held_destroy(struct held_command *held)
{
    for (cl_uint i = 0; i < held->waits.count; i++)
        listener_detach(&held->listeners[i]);
    for (size_t i = 0; i < held->command.use_count; i++)
        object_release(held->command.uses[i].mem);
    object_release(held->command.kernel);
    object_release(held->event);
    free(held);
}
