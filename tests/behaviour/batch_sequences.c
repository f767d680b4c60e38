/* Random sequences of commands that repeat and then change, with events, callbacks, several queues,
 * sub-buffers and releases. Under each plan, and under none, they must give the bits of a model on
 * the host, and the events of a queue must end in the order of their commands. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

enum {
    SEEDS = 3,
    PHRASES = 5,
    REPEATS = 9,
    MAX_STEPS = 44,
    ITEMS = 32,
    BUFFERS = 5,
    PARTS = 3, /* a buffer itself, and sub-buffers at its start and further on */
    QUEUES = 3,
    PROFILED_QUEUE = 2,
    MAX_EVENTS = 4 * PHRASES * REPEATS * MAX_STEPS,
};

static const char source[] = SOURCE(
    kernel void mix(global uint *out, global const uint *a, global const uint *b, uint x) {
        uint i = get_global_id(0);
        out[i] = a[i] * 3 + (b[i] ^ x);
    } kernel void shift(global uint *out, global const uint *a, global const uint *b, uint x) {
        uint i = get_global_id(0);
        out[i] += a[(i + 1) % 32] + b[31 - i] + x;
    });

/* The first three are launches. */
enum action {
    MIX,
    SHIFT,
    REPLACE, /* writes a new buffer from an old one, and releases that */
    BARRIER,
    FILL,
    READ,
    FLUSH,
    FINISH,
    WAIT,
    POLL,
    CALL_BACK,
    OTHER_QUEUE,
    GATE,
    PAUSE, /* for long enough that an open batch goes out, as a rule */
    ACTIONS
};

struct step {
    enum action action;
    unsigned places[3]; /* each is a buffer and one of its parts */
    u32 value;
    bool varies, has_event, keeps_event, waits;
};

struct entry {
    cl_event event;
    unsigned queue;
    atomic_uint called_as; /* counts from 1 */
    bool has_callback;
};

static u64 seed;
static size_t stride;
static cl_kernel kernels[2];
static cl_command_queue queues[QUEUES];
static unsigned current;
static cl_mem parts[BUFFERS][PARTS];
static u32 *model[BUFFERS];
static struct entry entries[MAX_EVENTS];
static size_t entry_count;
static atomic_uint calls;

static u32 *modelled(unsigned place)
{
    return model[place / PARTS] + (place % PARTS == 2 ? stride : 0);
}

static void create_buffer(unsigned index, u32 *contents)
{
    cl_mem whole = buffer_with(contents ? CL_MEM_COPY_HOST_PTR : 0, 2 * stride, contents);
    parts[index][0] = whole;
    parts[index][1] = sub_buffer(whole, 0, 0, ITEMS);
    parts[index][2] = sub_buffer(whole, 0, stride, ITEMS);
}

static void release_parts(cl_mem each[PARTS])
{
    for (unsigned i = 0; i < PARTS; i++)
        CL(clReleaseMemObject(each[i]));
}

static void keep(cl_event event)
{
    REQUIRE(entry_count < MAX_EVENTS);
    entries[entry_count].event = event;
    entries[entry_count++].queue = current;
}

/* The latest event, or one shortly before it. NULL if there is none. */
static struct entry *recent(u32 value)
{
    return entry_count > value % 3 ? &entries[entry_count - 1 - value % 3] : NULL;
}

static void launch(const struct step *step, cl_kernel kernel, const cl_mem mems[3], u32 x)
{
    const size_t items = ITEMS;
    cl_event event;
    struct entry *awaited = step->waits ? recent(step->value) : NULL;
    for (unsigned i = 0; i < 3; i++)
        set_buffer(kernel, i, mems[i]);
    SET(kernel, 3, x);
    CL(clEnqueueNDRangeKernel(queues[current], kernel, 1, NULL, &items, &items, awaited != NULL,
                              awaited ? &awaited->event : NULL, step->has_event ? &event : NULL));
    if (step->has_event && step->keeps_event)
        keep(event);
    else if (step->has_event)
        CL(clReleaseEvent(event));
}

static void compute(const struct step *step, u32 x)
{
    cl_mem mems[3];
    for (unsigned i = 0; i < 3; i++)
        mems[i] = parts[step->places[i] / PARTS][step->places[i] % PARTS];
    launch(step, kernels[step->action], mems, x);
    u32 *out = modelled(step->places[0]);
    const u32 *a = modelled(step->places[1]), *b = modelled(step->places[2]);
    for (unsigned i = 0; i < ITEMS; i++)
        out[i] = step->action == MIX ? a[i] * 3 + (b[i] ^ x)
                                     : out[i] + a[(i + 1) % ITEMS] + b[ITEMS - 1 - i] + x;
}

static void replace(const struct step *step, u32 x)
{
    unsigned index = step->places[0] / PARTS;
    cl_mem old[PARTS];
    memcpy(old, parts[index], sizeof old);
    create_buffer(index, NULL);
    for (unsigned part = 0; part < PARTS; part += 2) {
        launch(step, kernels[MIX], (cl_mem[]){parts[index][part], old[part], old[part]}, x);
        u32 *words = modelled(index * PARTS + part);
        for (unsigned i = 0; i < ITEMS; i++)
            words[i] = words[i] * 3 + (words[i] ^ x);
    }
    release_parts(old);
}

static void check_place(unsigned place)
{
    u32 words[ITEMS];
    CL(clEnqueueReadBuffer(queues[current], parts[place / PARTS][place % PARTS], CL_TRUE, 0,
                           sizeof words, words, 0, NULL, NULL));
    expect_words(words, modelled(place), ITEMS);
}

static void expect_earlier_ones_ended(const struct entry *ended)
{
    for (const struct entry *each = ended; each > entries && ended - each < 40;)
        if ((--each)->queue == ended->queue)
            EXPECT_EQUAL(status_of(each->event), CL_COMPLETE);
}

static void CL_CALLBACK note_call(cl_event event, cl_int status, void *entry)
{
    (void)event;
    EXPECT_EQUAL(status, CL_COMPLETE);
    ((struct entry *)entry)->called_as = ++calls;
}

/* The next queue waits for an event of this one, which is a launch's if it can be. */
static void change_queue(const struct step *step)
{
    struct step last = *step;
    last.action = MIX;
    last.has_event = last.keeps_event = true;
    compute(&last, step->value);
    current = (current + 1 + step->value % 2) % QUEUES;
    CL(clEnqueueBarrierWithWaitList(queues[current], 1, &recent(0)->event, NULL));
}

static void pass_gate(const struct step *step)
{
    cl_event gate = closed_gate();
    struct step held = *step;
    held.action = MIX;
    CL(clEnqueueBarrierWithWaitList(queues[current], 1, &gate, NULL));
    compute(&held, step->value);
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CL(clReleaseEvent(gate));
    CL(clFinish(queues[current]));
}

static void use_event(enum action action, struct entry *entry)
{
    if (action == CALL_BACK) {
        if (!entry->has_callback && entry == recent(0)) {
            entry->has_callback = true;
            CL(clSetEventCallback(entry->event, CL_COMPLETE, note_call, entry));
        }
        return;
    }
    if (action == WAIT)
        CL(clWaitForEvents(1, &entry->event));
    else
        EVENTUALLY(status_of(entry->event) == CL_COMPLETE);
    expect_earlier_ones_ended(entry);
}

static void take(const struct step *step, u32 repeat)
{
    u32 x = step->value + (step->varies ? repeat : 0);
    unsigned place = step->places[0];
    cl_event event;
    switch (step->action) {
    case MIX:
    case SHIFT:
        compute(step, x);
        break;
    case REPLACE:
        replace(step, x);
        break;
    case BARRIER:
        CL(clEnqueueBarrierWithWaitList(queues[current], 0, NULL, step->has_event ? &event : NULL));
        if (step->has_event)
            keep(event);
        break;
    case FILL:
        CL(clEnqueueFillBuffer(queues[current], parts[place / PARTS][place % PARTS], &x, sizeof x,
                               0, sizeof x, 0, NULL, NULL));
        *modelled(place) = x;
        break;
    case READ:
        check_place(place);
        break;
    case FLUSH:
        CL(clFlush(queues[current]));
        break;
    case FINISH:
        CL(clFinish(queues[current]));
        break;
    case PAUSE:
        sleep_ms(2);
        break;
    case OTHER_QUEUE:
        change_queue(step);
        break;
    case GATE:
        pass_gate(step);
        break;
    default:
        if (recent(step->value))
            use_event(step->action, recent(step->value));
    }
}

/* One step in `calm` may be other than a launch. */
static struct step random_step(u32 calm)
{
    struct step step = {.action = random_below(&seed, 5) / 2};
    if (!random_below(&seed, calm))
        step.action = random_below(&seed, 4) ? random_below(&seed, ACTIONS) : BARRIER;
    step.value = random_below(&seed, 1000);
    step.varies = !random_below(&seed, 3);
    step.has_event = random_below(&seed, 2);
    step.keeps_event = !random_below(&seed, 3);
    step.waits = !random_below(&seed, 6);
    for (unsigned i = 0; i < 3; i++) {
        /* A work-item of `shift` reads what its neighbour would write. */
        do
            step.places[i] = random_below(&seed, BUFFERS * PARTS);
        while (i && step.action == SHIFT && modelled(step.places[i]) == modelled(step.places[0]));
    }
    return step;
}

static void repeat_phrase(void)
{
    struct step steps[MAX_STEPS];
    u32 count = 3 + random_below(&seed, random_below(&seed, 3) ? 12 : MAX_STEPS - 3);
    u32 calm = 3 + random_below(&seed, 12);
    for (u32 i = 0; i < count; i++)
        steps[i] = random_step(calm);
    steps[count - 1].action = random_below(&seed, 2) ? FLUSH : BARRIER;
    for (u32 repeat = 0; repeat < REPEATS; repeat++) {
        scenario_note_step("repeating a phrase", (int)repeat);
        if (repeat == REPEATS - 3)
            steps[random_below(&seed, count)] = random_step(2);
        for (u32 i = 0; i < count; i++)
            take(&steps[i], repeat);
    }
}

static cl_ulong time_of(cl_event event, cl_profiling_info which)
{
    return INFO(cl_ulong, clGetEventProfilingInfo, event, which);
}

static void check_events(void)
{
    unsigned last_call[QUEUES] = {0};
    cl_ulong last_end = 0;
    for (struct entry *entry = entries; entry < entries + entry_count; entry++) {
        EXPECT_EQUAL(status_of(entry->event), CL_COMPLETE);
        if (entry->has_callback) {
            EVENTUALLY(entry->called_as);
            EXPECT(entry->called_as > last_call[entry->queue]);
            last_call[entry->queue] = entry->called_as;
        }
        if (entry->queue == PROFILED_QUEUE && queues[PROFILED_QUEUE] != queue) {
            cl_ulong start = time_of(entry->event, CL_PROFILING_COMMAND_START);
            EXPECT(time_of(entry->event, CL_PROFILING_COMMAND_QUEUED) <=
                   time_of(entry->event, CL_PROFILING_COMMAND_SUBMIT));
            EXPECT(start >= last_end &&
                   start >= time_of(entry->event, CL_PROFILING_COMMAND_SUBMIT));
            last_end = time_of(entry->event, CL_PROFILING_COMMAND_END);
            EXPECT(last_end >= start);
        }
        CL(clReleaseEvent(entry->event));
    }
}

/* With one queue, the pool hands on blocks that collected launches have yet to use. */
static void run_sequences(u32 number)
{
    seed = number;
    kernels[MIX] = kernel_of(source, "mix");
    kernels[SHIFT] = kernel_of(source, "shift");
    stride = sub_buffer_stride(ITEMS);
    bool has_one_queue = number % SEEDS == 0;
    for (unsigned i = 0; i < QUEUES; i++)
        queues[i] = !i || has_one_queue ? queue : queue_with(0);
    if (!has_one_queue)
        queues[PROFILED_QUEUE] = queue_with(CL_QUEUE_PROFILING_ENABLE);
    current = number % SEEDS;
    for (unsigned i = 0; i < BUFFERS; i++) {
        model[i] = allocate(2 * stride * sizeof(u32));
        fill(model[i], 2 * stride, i);
        create_buffer(i, model[i]);
    }
    for (unsigned i = 0; i < PHRASES; i++)
        repeat_phrase();
    for (unsigned place = 0; place < BUFFERS * PARTS; place++)
        check_place(place);
    check_events();
    memset(entries, 0, entry_count * sizeof *entries);
    entry_count = 0;
    for (unsigned i = 0; i < BUFFERS; i++)
        release_parts(parts[i]);
    for (unsigned i = 1; i < QUEUES && !has_one_queue; i++)
        CL(clReleaseCommandQueue(queues[i]));
}

/* BATCH_SEEDS asks for more. */
static void run_all_seeds(u32 unused)
{
    (void)unused;
    const char *asked = getenv("BATCH_SEEDS");
    for (u32 number = 0; number < (asked ? strtoul(asked, NULL, 10) : SEEDS); number++)
        run_sequences(number);
}

static u64 run_seeds(const char *settings, const char *counted)
{
    return report_batches(scenario_run(settings, run_all_seeds, 0), counted);
}

static void expect_plan(const char *plan, bool is_offered)
{
    u64 batches = run_seeds(text("TAILORCL_PLAN=%s", plan), text("planned.%s", plan));
    EXPECT(test_on_reference() || (batches > 0) == is_offered);
}

TEST(without_a_plan)
{
    EXPECT_EQUAL(run_seeds("", "repeats"), 0);
}

TEST(only_collected)
{
    expect_plan("batches", true);
}

TEST(as_graphs)
{
    expect_plan("graph", driver_has_graphs());
}

TEST(as_branches)
{
    expect_plan("branches", driver_is_for_gpus());
}

TEST(fused)
{
    expect_plan("fusion", true);
}

TEST(fused_and_as_branches_that_start_early)
{
    EXPECT(run_seeds("TAILORCL_PLAN=fusion,branches,dependent_launch", "planned.fusion") ||
           test_on_reference());
}

static atomic_bool is_done;

/* Each of these flushes or marks the queue from outside. */
static void *meddle(void *shared)
{
    for (queue = shared; !is_done; sleep_ms(1)) {
        cl_event marker;
        CL(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
        CL(clWaitForEvents(1, &marker));
        CL(clReleaseEvent(marker));
        CL(clFlush(queue));
    }
    return NULL;
}

static void run_beside_a_thread(u32 unused)
{
    pthread_t thread;
    open_device();
    REQUIRE(pthread_create(&thread, NULL, meddle, queue) == 0);
    run_all_seeds(unused);
    is_done = true;
    pthread_join(thread, NULL);
}

TEST(while_another_thread_uses_the_queue)
{
    scenario_finish("TAILORCL_PLAN=fusion,branches", run_beside_a_thread, 0);
}

TEST(while_plans_are_timed)
{
    run_seeds("TAILORCL_SEARCH=pruned", "repeats");
}
