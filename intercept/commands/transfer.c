#include "intercept/commands/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "intercept/memory/svm.h"
#include "intercept/queue/host_copy.h"

static cl_int enqueue_copy(const struct enqueue *enqueue, const struct place *from,
                           const struct place *to, const size_t region[3],
                           struct epilogue *epilogue)
{
    struct mem_use uses[2];
    struct command command = {.work = WORK_COPY, .uses = uses, .epilogue = epilogue};
    memcpy(command.copy.region, region, sizeof command.copy.region);
    if (from->mem)
        uses[command.use_count++] = place_use(from, region, false);
    if (to->mem)
        uses[command.use_count++] = place_use(to, region, true);

    cl_int err = place_resolve(from, enqueue->queue->slot, &command.copy.from);
    if (!err)
        err = place_resolve(to, enqueue->queue->slot, &command.copy.to);
    if (err && epilogue)
        epilogue->run(epilogue, err, NULL);
    TRY(err);
    return epilogue ? enqueue_command(enqueue, &command) : host_copy_enqueue(enqueue, &command);
}

/* SYCL copies between a buffer and a device allocation by passing that as the host pointer of a
 * read or a write. The host may not reach it, so the place becomes one in the allocation's buffer.
 */
static cl_int find_device_allocation(cl_context context, struct place *place,
                                     const size_t region[3])
{
    if (place->mem || !context->shares)
        return CL_SUCCESS;
    struct place found = svm_place(context, (char *)place->host + place->offset);
    if (!found.mem || found.mem->shared != SHARING_DEVICE)
        return CL_SUCCESS;
    *place = (struct place){found.mem, NULL, found.offset, place->row_pitch, place->slice_pitch};
    if (!range_fits(found.offset, place_use(place, region, false).size, found.mem->size))
        return reject(CL_INVALID_VALUE, "the copy overruns a device allocation of %zu bytes",
                      found.mem->size);
    return CL_SUCCESS;
}

cl_int transfer_copy(const struct enqueue *enqueue, struct place from, struct place to,
                     const size_t region[3])
{
    if (region[0] == 0)
        return enqueue_command(enqueue, &(struct command){0});
    TRY(find_device_allocation(enqueue->queue->context, &from, region));
    TRY(find_device_allocation(enqueue->queue->context, &to, region));
    if (to.mem && (from.mem || !enqueue->blocking || region[1] * region[2] > 1))
        contents_give_up(to.mem);
    bool is_followed = to.mem && contents_begin_write(to.mem, to.offset, region[0]);
    cl_int err = enqueue_copy(enqueue, &from, &to, region, NULL);
    if (is_followed)
        contents_end_write(to.mem, err ? NULL : (char *)from.host + from.offset, region[0]);
    return err;
}

cl_int transfer_fill(const struct enqueue *enqueue, cl_mem buffer, size_t offset, size_t size,
                     struct bytes pattern)
{
    struct mem_use use = {buffer, buffer->origin + offset, size, false, true};
    struct command command = {
        .work = size ? WORK_FILL : WORK_NONE,
        .fill = {.offset = use.offset, .size = size, .pattern_size = pattern.size},
        .uses = &use,
        .use_count = size > 0,
    };
    contents_give_up(buffer);
    memcpy(command.fill.pattern, pattern.data, pattern.size);
    TRY(mem_handle(buffer->root, enqueue->queue->slot, &command.fill.mem));
    return enqueue_command(enqueue, &command);
}

static void free_pixels(struct epilogue *epilogue, cl_int status, const uint64_t *times)
{
    (void)status, (void)times;
    free(epilogue);
}

cl_int transfer_copy_after(const struct enqueue *enqueue, cl_event first_step, struct place from,
                           struct place to, const size_t region[3])
{
    struct enqueue second = *enqueue;
    second.waits = (struct wait_list){1, &first_step};
    TRY(transfer_copy(&second, from, to, region));
    if (enqueue->event)
        event_began_with(*enqueue->event, first_step);
    return CL_SUCCESS;
}

static cl_int fill_through_buffer(const struct enqueue *enqueue, struct place between,
                                  struct place to, const size_t region[3], struct bytes pixel)
{
    cl_event filled = NULL;
    struct enqueue first = *enqueue;
    first.event = &filled;
    cl_int err = transfer_fill(&first, between.mem, 0, between.mem->size, pixel);
    if (!err)
        err = transfer_copy_after(enqueue, filled, between, to, region);
    object_release(filled);
    object_release(between.mem);
    return err;
}

/* GPUs keep images in layouts of their own, which only a copy can write. Its source is a buffer if
 * those are cheap and there is room, and else host memory. */
cl_int transfer_fill_image(const struct enqueue *enqueue, struct place to, const size_t region[3],
                           struct bytes pixel)
{
    contents_give_up(to.mem);
    cl_context context = enqueue->queue->context;
    size_t size = region[0] * region[1] * region[2];
    struct place from = {.row_pitch = region[0], .slice_pitch = region[0] * region[1]};
    const struct mem_spec spec = {.flags = CL_MEM_READ_WRITE, .size = size};
    struct place between = from;
    if (context->pool && !mem_create(context, &spec, &between.mem))
        return fill_through_buffer(enqueue, between, to, region, pixel);

    struct epilogue *epilogue = malloc(sizeof *epilogue + size);
    if (!epilogue)
        return CL_OUT_OF_HOST_MEMORY;
    *epilogue = (struct epilogue){.run = free_pixels};
    uint8_t *pixels = memcpy(epilogue + 1, pixel.data, pixel.size);
    for (size_t done = pixel.size; done < size; done *= 2)
        memcpy(pixels + done, pixels, size_min(done, size - done));
    from.host = pixels;
    return enqueue_copy(enqueue, &from, &to, region, epilogue);
}

cl_int transfer_migrate(const struct enqueue *enqueue, const cl_mem *mems, size_t count,
                        cl_mem_migration_flags flags)
{
    /* The host reads memory where it is, so there is nothing to move to it. */
    if (flags & CL_MIGRATE_MEM_OBJECT_HOST)
        return enqueue_command(enqueue, &(struct command){0});
    struct command command = {.uses = calloc(count, sizeof *command.uses), .use_count = count};
    cl_int err = command.uses ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    bool keeps = !(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    for (size_t i = 0; !err && i < count; i++) {
        command.uses[i] = (struct mem_use){mems[i], mems[i]->origin, mems[i]->size, keeps, !keeps};
        err = mem_allocate(mems[i]->root, enqueue->queue->slot);
    }
    if (!err)
        err = enqueue_command(enqueue, &command);
    free(command.uses);
    return err;
}
