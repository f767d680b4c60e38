/* Random creates, releases, copies, maps and launches, checked against a model on the host.
 *
 * The test synchronizes no more than OpenCL requires, so that memory is reused, and copies are
 * enqueued, while earlier commands still run. Every object is a grid of words, be it a buffer or an
 * image. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/fixture.h"

enum {
    OBJECTS = 6,
    MAX_QUEUES = 3,
    MAX_THREADS = 3,
    MAX_LOANS = 8,
    ITEMS = 16,
    TRIPS = 20000, /* long enough for the host to get ahead */
    WORD = sizeof(u32),
};

static const char source[] = SOURCE(
    kernel void stir(global uint *p, uint stride, uint trips) {
        uint x = p[get_global_id(0) * stride];
        for (uint i = 0; i < trips; i++)
            x = x * 5 + (x >> 7);
        p[get_global_id(0) * stride] = x + 1;
    }

    kernel void first_row(global uint *p, read_only image2d_t image) {
        p[get_global_id(0)] = read_imageui(image, (int2)(get_global_id(0), 0)).x;
    });

/* Some can take each other's memory. They lie on both sides of the limits of each way to copy. */
static const size_t shapes[][2] = {{16, 4},    {64, 64},   {64, 64},   {61, 60},     {250, 250},
                                   {301, 250}, {320, 256}, {320, 256}, {1100, 1001}, {1030, 600}};

struct object {
    cl_mem mem;
    bool is_image;
    size_t width, height;
    u32 *model;
    int busy_on; /* the queue of its last command, or -1 if that is known to have ended */
};

/* Host memory that a command may use until its queue is known to have passed it. */
struct loan {
    u32 *words, *expected; /* the second is NULL unless the command writes the words */
    size_t count;
};

struct lane {
    cl_command_queue queue;
    struct loan loans[MAX_LOANS];
    size_t loan_count;
};

struct actor {
    cl_context context;
    cl_kernel stir, first_row;
    u64 random;
    int steps, queue_count;
    struct lane lanes[MAX_QUEUES];
    int current;
    struct object objects[OBJECTS];
};

/* A part of an object, in words. */
struct box {
    size_t origin[3], region[3];
};

static u32 below(struct actor *actor, size_t limit)
{
    return random_below(&actor->random, (u32)limit);
}

static cl_command_queue current_queue(const struct actor *actor)
{
    return actor->lanes[actor->current].queue;
}

static size_t words_in(const struct object *object)
{
    return object->width * object->height;
}

static u32 *new_words(size_t count)
{
    u32 *words = malloc(count * WORD);
    REQUIRE(words);
    return words;
}

static u32 *random_words(struct actor *actor, size_t count)
{
    u32 *words = new_words(count), first = below(actor, UINT32_MAX);
    for (size_t i = 0; i < count; i++)
        words[i] = first + (u32)i * 2654435761u;
    return words;
}

static void require_same(const u32 *got, const u32 *want, size_t count)
{
    if (memcmp(got, want, count * WORD) != 0) {
        expect_words(got, want, count);
        test_fail("the device and the model differ");
    }
}

/* Takes back the host memory of the current queue, all of whose commands have ended. */
static void settle(struct actor *actor)
{
    struct lane *lane = &actor->lanes[actor->current];
    while (lane->loan_count) {
        struct loan loan = lane->loans[--lane->loan_count];
        if (loan.expected)
            require_same(loan.words, loan.expected, loan.count);
        explicit_bzero(loan.words, loan.count * WORD);
        free(loan.words);
        free(loan.expected);
    }
    for (struct object *object = actor->objects; object < actor->objects + OBJECTS; object++)
        if (object->busy_on == actor->current)
            object->busy_on = -1;
}

static void finish(struct actor *actor)
{
    CL(clFinish(current_queue(actor)));
    settle(actor);
}

static void lend(struct actor *actor, struct loan loan, bool has_blocked)
{
    struct lane *lane = &actor->lanes[actor->current];
    lane->loans[lane->loan_count++] = loan;
    if (has_blocked)
        settle(actor);
    else if (lane->loan_count == MAX_LOANS)
        finish(actor);
}

/* Picks an object, and makes the current queue wait for its last command. */
static struct object *use_object(struct actor *actor)
{
    struct object *object = &actor->objects[below(actor, OBJECTS)];
    if (object->busy_on >= 0 && object->busy_on != actor->current) {
        cl_event event;
        CL(clEnqueueMarkerWithWaitList(actor->lanes[object->busy_on].queue, 0, NULL, &event));
        CL(clFlush(actor->lanes[object->busy_on].queue));
        CL(clEnqueueBarrierWithWaitList(current_queue(actor), 1, &event, NULL));
        CL(clReleaseEvent(event));
    }
    object->busy_on = actor->current;
    return object;
}

static struct box whole(const struct object *object)
{
    return (struct box){.region = {object->width, object->height, 1}};
}

static struct box random_box(struct actor *actor, const struct object *object)
{
    struct box box = whole(object);
    for (int d = 0; d < 2; d++) {
        if (below(actor, 2))
            continue;
        box.origin[d] = below(actor, box.region[d] / 2);
        box.region[d] -= box.origin[d] + below(actor, box.region[d] / 2);
    }
    return box;
}

static u32 *model_row(const struct object *object, const struct box *box, size_t y)
{
    return object->model + (box->origin[1] + y) * object->width + box->origin[0];
}

/* Enqueues a copy between the box and host memory with rows of `pitch` words. */
static void exchange(struct actor *actor, const struct object *object, const struct box *box,
                     u32 *words, size_t pitch, bool writes, bool blocking)
{
    cl_command_queue on = current_queue(actor);
    const size_t origin[3] = {box->origin[0] * WORD, box->origin[1]}, zero[3] = {0};
    const size_t region[3] = {box->region[0] * WORD, box->region[1], 1};
    const size_t row = object->width * WORD;
    if (object->is_image && writes)
        CL(clEnqueueWriteImage(on, object->mem, blocking, box->origin, box->region, pitch * WORD, 0,
                               words, 0, NULL, NULL));
    else if (object->is_image)
        CL(clEnqueueReadImage(on, object->mem, blocking, box->origin, box->region, pitch * WORD, 0,
                              words, 0, NULL, NULL));
    else if (region[0] == row && pitch == object->width && writes)
        CL(clEnqueueWriteBuffer(on, object->mem, blocking, origin[1] * row, region[1] * row, words,
                                0, NULL, NULL));
    else if (region[0] == row && pitch == object->width)
        CL(clEnqueueReadBuffer(on, object->mem, blocking, origin[1] * row, region[1] * row, words,
                               0, NULL, NULL));
    else if (writes)
        CL(clEnqueueWriteBufferRect(on, object->mem, blocking, origin, zero, region, row, 0,
                                    pitch * WORD, 0, words, 0, NULL, NULL));
    else
        CL(clEnqueueReadBufferRect(on, object->mem, blocking, origin, zero, region, row, 0,
                                   pitch * WORD, 0, words, 0, NULL, NULL));
}

static void transfer_box(struct actor *actor, struct object *object, struct box box, bool writes)
{
    size_t pitch = box.region[0] + below(actor, 2) * (size_t)3, count = pitch * box.region[1];
    struct loan loan = {random_words(actor, count), NULL, count};
    if (!writes)
        loan.expected = memcpy(new_words(count), loan.words, count * WORD);
    for (size_t y = 0; y < box.region[1]; y++) {
        if (writes)
            memcpy(model_row(object, &box, y), loan.words + y * pitch, box.region[0] * WORD);
        else
            memcpy(loan.expected + y * pitch, model_row(object, &box, y), box.region[0] * WORD);
    }
    bool blocking = below(actor, 3);
    exchange(actor, object, &box, loan.words, pitch, writes, blocking);
    lend(actor, loan, blocking);
}

static void write_some(struct actor *actor)
{
    struct object *object = use_object(actor);
    transfer_box(actor, object, random_box(actor, object), true);
}

static void read_some(struct actor *actor)
{
    struct object *object = use_object(actor);
    transfer_box(actor, object, random_box(actor, object), false);
}

/* The write must take the bytes that the read has yet to bring. */
static void copy_through_host(struct actor *actor)
{
    struct object *from = use_object(actor), *to = use_object(actor);
    struct box box = whole(from->width < to->width ? from : to);
    box.region[1] = from->height < to->height ? from->height : to->height;
    size_t count = box.region[0] * box.region[1];
    u32 *words = random_words(actor, count);
    exchange(actor, from, &box, words, box.region[0], false, false);
    bool blocking = below(actor, 2);
    exchange(actor, to, &box, words, box.region[0], true, blocking);
    for (size_t y = 0; y < box.region[1]; y++)
        memmove(model_row(to, &box, y), model_row(from, &box, y), box.region[0] * WORD);
    lend(actor, (struct loan){words, NULL, count}, blocking);
}

static void fill_box(struct actor *actor, struct object *object, struct box box)
{
    const u32 colour[4] = {below(actor, UINT32_MAX)};
    if (object->is_image) {
        CL(clEnqueueFillImage(current_queue(actor), object->mem, colour, box.origin, box.region, 0,
                              NULL, NULL));
    } else {
        box.origin[0] = 0;
        box.region[0] = object->width;
        CL(clEnqueueFillBuffer(current_queue(actor), object->mem, colour, WORD,
                               box.origin[1] * object->width * WORD,
                               box.region[1] * object->width * WORD, 0, NULL, NULL));
    }
    for (size_t y = 0; y < box.region[1]; y++)
        for (size_t x = 0; x < box.region[0]; x++)
            model_row(object, &box, y)[x] = colour[0];
}

static void fill_some(struct actor *actor)
{
    struct object *object = use_object(actor);
    fill_box(actor, object, random_box(actor, object));
}

static void copy_on_device(struct actor *actor)
{
    struct object *from = use_object(actor), *to = use_object(actor);
    if (from == to || to->is_image)
        return;
    size_t count = from->is_image                  ? ITEMS
                   : words_in(from) < words_in(to) ? words_in(from)
                                                   : words_in(to);
    if (from->is_image) {
        set_buffer(actor->first_row, 0, to->mem);
        set_buffer(actor->first_row, 1, from->mem);
        CL(clEnqueueNDRangeKernel(current_queue(actor), actor->first_row, 1, NULL, &count, NULL, 0,
                                  NULL, NULL));
    } else {
        CL(clEnqueueCopyBuffer(current_queue(actor), from->mem, to->mem, 0, 0, count * WORD, 0,
                               NULL, NULL));
    }
    memcpy(to->model, from->model, count * WORD);
}

/* Sometimes through a sub-buffer, which is released at once. */
static void launch_stir(struct actor *actor)
{
    struct object *object = use_object(actor);
    if (object->is_image)
        return;
    const u32 stride = words_in(object) / ITEMS, trips = TRIPS;
    const cl_buffer_region all = {0, words_in(object) * WORD};
    cl_mem view = below(actor, 4) ? NULL
                                  : CREATE(clCreateSubBuffer, object->mem, 0,
                                           CL_BUFFER_CREATE_TYPE_REGION, &all);
    set_buffer(actor->stir, 0, view ? view : object->mem);
    SET(actor->stir, 1, stride);
    SET(actor->stir, 2, trips);
    CL(clEnqueueNDRangeKernel(current_queue(actor), actor->stir, 1, NULL, &(size_t){ITEMS}, NULL, 0,
                              NULL, NULL));
    if (view)
        CL(clReleaseMemObject(view));
    for (u32 trip = 0; trip < trips; trip++)
        for (size_t i = 0; i < (size_t)ITEMS * stride; i += stride)
            object->model[i] = object->model[i] * 5 + (object->model[i] >> 7) + (trip == trips - 1);
}

static void map_some(struct actor *actor)
{
    static const cl_map_flags choices[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                           CL_MAP_WRITE_INVALIDATE_REGION};
    struct object *object = use_object(actor);
    cl_map_flags flags = choices[below(actor, COUNT(choices))];
    struct box box = random_box(actor, object);
    size_t pitch = object->width * WORD;
    char *mapped;
    if (object->is_image) {
        mapped = CREATE(clEnqueueMapImage, current_queue(actor), object->mem, CL_TRUE, flags,
                        box.origin, box.region, &pitch, NULL, 0, NULL, NULL);
    } else {
        box.origin[0] = 0;
        box.region[0] = object->width;
        mapped = CREATE(clEnqueueMapBuffer, current_queue(actor), object->mem, CL_TRUE, flags,
                        box.origin[1] * pitch, box.region[1] * pitch, 0, NULL, NULL);
    }
    settle(actor);
    for (size_t y = 0; y < box.region[1]; y++) {
        u32 *row = (u32 *)(mapped + y * pitch), *model = model_row(object, &box, y);
        if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
            require_same(row, model, box.region[0]);
        if (flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags != CL_MAP_READ && y % 2))
            for (size_t x = 0; x < box.region[0]; x++)
                row[x] = ++model[x];
    }
    CL(clEnqueueUnmapMemObject(current_queue(actor), object->mem, mapped, 0, NULL, NULL));
    object->busy_on = actor->current;
}

static void CL_CALLBACK free_host_memory(cl_mem mem, void *words)
{
    (void)mem;
    free(words);
}

static void create_object(struct actor *actor, struct object *object)
{
    static const cl_mem_flags choices[] = {0,
                                           0,
                                           CL_MEM_ALLOC_HOST_PTR,
                                           CL_MEM_COPY_HOST_PTR,
                                           CL_MEM_COPY_HOST_PTR,
                                           CL_MEM_USE_HOST_PTR};
    static const cl_image_format format = {CL_R, CL_UNSIGNED_INT32};
    const size_t *shape = shapes[below(actor, COUNT(shapes))];
    const cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, shape[0], shape[1], .image_depth = 1};
    cl_mem_flags flags = choices[below(actor, COUNT(choices))];
    *object = (struct object){
        .is_image = !below(actor, 4), .width = shape[0], .height = shape[1], .busy_on = -1};
    size_t bytes = words_in(object) * WORD;
    object->model = random_words(actor, words_in(object));
    u32 *host = flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)
                    ? memcpy(new_words(words_in(object)), object->model, bytes)
                    : NULL;
    object->mem = object->is_image
                      ? CREATE(clCreateImage, actor->context, flags, &format, &desc, host)
                      : CREATE(clCreateBuffer, actor->context, flags, bytes, host);
    if (flags == CL_MEM_USE_HOST_PTR) {
        CL(clSetMemObjectDestructorCallback(object->mem, free_host_memory, host));
    } else if (host) {
        explicit_bzero(host, bytes);
        free(host);
    } else {
        object->busy_on = actor->current;
        if (below(actor, 2))
            fill_box(actor, object, whole(object));
        else
            transfer_box(actor, object, whole(object), true);
    }
}

static void release_object(struct object *object)
{
    CL(clReleaseMemObject(object->mem));
    free(object->model);
}

static void replace_object(struct actor *actor)
{
    struct object *object = &actor->objects[below(actor, OBJECTS)];
    release_object(object);
    create_object(actor, object);
}

static void switch_queue(struct actor *actor)
{
    actor->current = (int)below(actor, actor->queue_count);
}

static void *act(void *data)
{
    static void (*const steps[])(struct actor *) = {
        replace_object,    replace_object, replace_object, write_some,   write_some,  read_some,
        read_some,         fill_some,      launch_stir,    launch_stir,  launch_stir, map_some,
        copy_through_host, copy_on_device, copy_on_device, switch_queue, switch_queue};
    struct actor *actor = data;
    for (int i = 0; i < actor->queue_count; i++)
        actor->lanes[i].queue = CREATE(clCreateCommandQueue, actor->context, device, 0);
    for (int i = 0; i < OBJECTS; i++)
        create_object(actor, &actor->objects[i]);
    for (int i = 0; i < actor->steps; i++)
        steps[below(actor, COUNT(steps))](actor);

    for (actor->current = 0; actor->current < actor->queue_count; actor->current++)
        finish(actor);
    actor->current = 0;
    for (int i = 0; i < OBJECTS; i++) {
        transfer_box(actor, &actor->objects[i], whole(&actor->objects[i]), false);
        release_object(&actor->objects[i]);
    }
    finish(actor);
    for (int i = 0; i < actor->queue_count; i++)
        CL(clReleaseCommandQueue(actor->lanes[i].queue));
    return NULL;
}

static cl_context new_context(void)
{
    return CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
}

/* DATA_PATH_SEEDS asks for a longer search. */
static void agree_with_model(int thread_count, int queue_count, int steps)
{
    const char *text = source, *seeds = getenv("DATA_PATH_SEEDS");
    cl_context own = new_context();
    cl_program program = build(CREATE(clCreateProgramWithSource, own, 1, &text, NULL), "");
    for (u64 seed = seeds ? strtoul(seeds, NULL, 10) : 1; seed > 0; seed--) {
        struct actor actors[MAX_THREADS];
        pthread_t threads[MAX_THREADS];
        for (int i = 0; i < thread_count; i++) {
            actors[i] =
                (struct actor){.context = own,
                               .stir = kernel_in(program, "stir"),
                               .first_row = kernel_in(program, "first_row"),
                               .random = (seed * MAX_THREADS + i) * MAX_QUEUES + queue_count,
                               .steps = steps,
                               .queue_count = queue_count};
            REQUIRE(pthread_create(&threads[i], NULL, act, &actors[i]) == 0);
        }
        for (int i = 0; i < thread_count; i++) {
            pthread_join(threads[i], NULL);
            CL(clReleaseKernel(actors[i].stir));
            CL(clReleaseKernel(actors[i].first_row));
        }
    }
    CL(clReleaseProgram(program));
    CL(clReleaseContext(own));
}

DEVICE_TEST(one_queue_agrees_with_the_model)
{
    agree_with_model(1, 1, 800);
}

DEVICE_TEST(several_queues_agree_with_the_model)
{
    agree_with_model(1, MAX_QUEUES, 800);
}

DEVICE_TEST(several_threads_agree_with_the_model)
{
    agree_with_model(MAX_THREADS, 2, 250);
}

/* The writes of a context's one queue may return before their end. */
DEVICE_TEST(a_later_queue_sees_blocking_writes_and_initial_contents)
{
    cl_context own = new_context();
    cl_command_queue first = CREATE(clCreateCommandQueue, own, device, 0);
    cl_mem written = CREATE(clCreateBuffer, own, 0, WORD, NULL);
    for (u32 round = 0; round < 3; round++) {
        u32 word = 0, got = 0;
        for (; word < 50 + round; word++)
            CL(clEnqueueWriteBuffer(first, written, CL_TRUE, 0, WORD, &word, 0, NULL, NULL));
        cl_mem mem =
            round % 2 ? CREATE(clCreateBuffer, own, CL_MEM_COPY_HOST_PTR, WORD, &word) : written;
        cl_command_queue second = CREATE(clCreateCommandQueue, own, device, 0);
        CL(clEnqueueReadBuffer(second, mem, CL_TRUE, 0, WORD, &got, 0, NULL, NULL));
        EXPECT_EQUAL(got, mem == written ? word - 1 : word);
        CL(clReleaseCommandQueue(second));
    }
}

/* The first owner's kernel is still running when its memory goes to the second, for a new queue. */
DEVICE_TEST(a_cpu_reuses_a_released_buffer_only_after_its_commands)
{
    if (!device_is_cpu())
        test_skip("a GPU's buffers have no host address");
    context = new_context();
    open_queue();
    cl_kernel slow = compile("kernel void k(global uint *p) { uint x = 1; "
                             "for (uint i = 0; i < 1 << 24; i++) x = x * x + 1; p[0] = x | 1; }",
                             NULL);
    void *addresses[2];
    cl_command_queue queues[] = {queue, NULL};
    for (size_t owner = 0; owner < COUNT(queues); owner++) {
        cl_mem buffer = buffer_with(0, 7 * N + 3, NULL);
        if (owner)
            queues[owner] = queue_with(0);
        u32 *word = CREATE(clEnqueueMapBuffer, queues[owner], buffer, CL_TRUE, CL_MAP_WRITE, 0,
                           sizeof *word, 0, NULL, NULL);
        addresses[owner] = word;
        *word = 0;
        if (owner)
            CL(clFinish(queue));
        EXPECT_EQUAL(*word, 0);
        CL(clEnqueueUnmapMemObject(queues[owner], buffer, word, 0, NULL, NULL));
        set_buffer(slow, 0, buffer);
        if (!owner)
            enqueue(slow, 1, 1, NULL);
        set_buffer(slow, 0, slot(0));
        CL(clReleaseMemObject(buffer));
    }
    EXPECT(addresses[0] == addresses[1]);
    CL(clReleaseCommandQueue(queues[1]));
}

DEVICE_TEST(a_new_buffer_does_not_make_its_queue_wait_for_another)
{
    static _Alignas(128) volatile u32 is_open;
    if (!device_is_cpu())
        test_skip("a GPU does not see the host's writes");
    cl_kernel k = compile("kernel void k(volatile global uint *p) { while (!*p) continue; }", NULL);
    cl_command_queue other = queue_with(0);
    cl_mem temporary = upload(buffer_with(0, 5 * N, NULL), &(u32){1}, 1);
    set_buffer(k, 0, temporary);
    enqueue(k, 1, 1, NULL);
    set_buffer(k, 0, buffer_with(CL_MEM_USE_HOST_PTR, 1, (void *)&is_open));
    CL(clReleaseMemObject(temporary));
    enqueue(k, 1, 1, NULL);
    cl_mem fresh = buffer_with(0, 5 * N, NULL);
    CL(clEnqueueWriteBuffer(other, fresh, CL_TRUE, 0, sizeof(u32), &(u32){7}, 0, NULL, NULL));
    is_open = 1;
    CL(clFinish(queue));
    expect(fresh, &(u32){7}, 1);
    CL(clReleaseCommandQueue(other));
}

/* Counts the words of a new object that hold the secret, and then leaves it in all of them. */
static size_t secrets_seen(cl_context own, bool is_image)
{
    static const cl_image_format format = {CL_R, CL_UNSIGNED_INT32};
    static const cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, N, N, .image_depth = 1};
    const size_t count = (size_t)N * N;
    const u32 secret = 0x5ec2e7;
    struct actor actor = {.lanes = {{.queue = CREATE(clCreateCommandQueue, own, device, 0)}}};
    struct object object = {.is_image = is_image, .width = N, .height = N};
    object.mem = is_image ? CREATE(clCreateImage, own, 0, &format, &desc, NULL)
                          : CREATE(clCreateBuffer, own, 0, count * WORD, NULL);
    struct box box = whole(&object);
    u32 *words = allocate(count * WORD);
    size_t seen = 0;
    exchange(&actor, &object, &box, words, N, false, true);
    for (size_t i = 0; i < count; i++) {
        seen += words[i] == secret;
        words[i] = secret;
    }
    exchange(&actor, &object, &box, words, N, true, true);
    CL(clReleaseMemObject(object.mem));
    CL(clReleaseCommandQueue(current_queue(&actor)));
    return seen;
}

/* Neither while that context keeps the memory, nor when the driver has it back. */
DEVICE_TEST(no_object_shows_the_data_of_another_context)
{
    if (device_is_cpu())
        test_skip("a CPU's buffers are the application's own memory");
    slot(0); /* keeps the driver from handing its pages back to the system, which clears them */
    for (int is_image = 0; is_image < 2; is_image++) {
        cl_context kept = new_context();
        EXPECT_EQUAL(secrets_seen(kept, is_image), 0);
        for (int round = 0; round < 3; round++) {
            cl_context own = new_context();
            EXPECT_EQUAL(secrets_seen(own, is_image), 0);
            CL(clReleaseContext(own));
        }
        CL(clReleaseContext(kept));
    }
}
