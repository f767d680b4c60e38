/* The copies, fills and launches that both mocks accept. */
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "tests/devices/device.h"

struct mock_work *work_create(void (*run)(struct mock_work *work), size_t arg_bytes)
{
    struct mock_work *work = calloc(1, sizeof *work + arg_bytes);
    DEMAND(work);
    work->run = run;
    return work;
}

static void check_copy(const struct copy_work *copy)
{
    DEMAND(copy->to && copy->from && copy->width && copy->rows);
    DEMAND(copy->width <= copy->to_pitch && copy->width <= copy->from_pitch);
    memory_check(copy->to, (copy->rows - 1) * copy->to_pitch + copy->width);
    memory_check(copy->from, (copy->rows - 1) * copy->from_pitch + copy->width);
    DEMAND(!ranges_overlap((size_t)copy->to, copy->width, (size_t)copy->from, copy->width));
}

static void run_copy(struct mock_work *work)
{
    const struct copy_work *copy = &work->copy;
    check_copy(copy);
    for (size_t row = 0; !card_is_lost() && row < copy->rows; row++)
        memcpy(memory_reach(copy->to) + row * copy->to_pitch,
               memory_reach(copy->from) + row * copy->from_pitch, copy->width);
}

struct mock_work *work_copy(struct copy_work copy)
{
    check_copy(&copy);
    if (memory_kind_of(copy.from, 1) == MEMORY_FOREIGN ||
        memory_kind_of(copy.to, 1) == MEMORY_FOREIGN)
        count("copies of ordinary memory");
    struct mock_work *work = work_create(run_copy, 0);
    work->copy = copy;
    return work;
}

static void run_fill(struct mock_work *work)
{
    size_t size = work->fill.size;
    char *to = memory_reach(work->fill.to);
    memory_check(work->fill.to, size);
    count("fills run");
    memcpy(to, work->fill.pattern, work->fill.period);
    for (size_t done = work->fill.period; done < size; done *= 2)
        memcpy(to + done, to, size_min(done, size - done));
}

struct mock_work *work_fill(void *to, size_t size, const void *pattern, size_t period)
{
    struct mock_work *work = work_create(run_fill, 0);
    DEMAND(period && period <= sizeof work->fill.pattern && (period & (period - 1)) == 0);
    DEMAND(size && size % period == 0 && (uintptr_t)to % period == 0);
    DEMAND(memory_kind_of(to, size) != MEMORY_FOREIGN);
    work->fill.to = to;
    work->fill.size = size;
    work->fill.period = period;
    memcpy(work->fill.pattern, pattern, period);
    return work;
}

static void check_buffers(const struct mock_work *work)
{
    const struct card_kernel *kernel = &work->launch.program->kernel;
    for (const struct card_arg *arg = kernel->args; arg < kernel->args + kernel->arg_count; arg++) {
        void *buffer = NULL;
        if (arg->kind == CARD_ARG_BUFFER)
            memcpy(&buffer, work->args + arg->offset, sizeof buffer);
        if (buffer) /* the drivers pass on a pointer of the host's, but the card cannot follow it */
            memory_check(buffer, 1);
    }
}

static void run_launch(struct mock_work *work)
{
    check_buffers(work);
    card_launch(work->launch.program, &work->launch.request, work->args);
}

bool launch_is_refused(const struct program *program)
{
    static const struct program *first;
    if (!first)
        first = program;
    bool refused = program != first && setting_number("MOCK_ONE_PROGRAM", 0);
    if (refused)
        count("refused launches");
    return refused;
}

struct mock_work *work_launch(const struct program *program, const uint32_t groups[3],
                              const uint32_t group[3], uint32_t local_bytes, void *const *values)
{
    const struct card_kernel *kernel = &program->kernel;
    struct mock_work *work = work_create(run_launch, kernel->arg_bytes);
    struct card_request *request = &work->launch.request;
    work->launch.program = program;
    *request = (struct card_request){.order = CARD_LAUNCH,
                                     .program = program->id,
                                     .local_bytes = local_bytes,
                                     .flushes_subnormals = kernel->flushes_subnormals,
                                     .size = kernel->arg_bytes};
    for (unsigned d = 0; d < 3; d++) {
        DEMAND(groups[d] && group[d] && (uint64_t)groups[d] * group[d] <= UINT32_MAX);
        DEMAND(!kernel->required_group[0] || group[d] == kernel->required_group[d]);
        request->groups[d] = groups[d];
        request->group[d] = group[d];
    }
    DEMAND((uint64_t)group[0] * group[1] * group[2] <= kernel->max_group_items);
    for (unsigned i = 0; i < kernel->arg_count; i++)
        memcpy(work->args + kernel->args[i].offset, values[i], kernel->args[i].size);
    check_buffers(work);
    return work;
}
