/* That memory is pooled and copies are staged, as the counts of a mock show. The results are
 * checked by tests/api/data_path.c. */
#include <string.h>

#include "tests/devices/cases.h"
#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

enum {
    LARGE_WORDS = 2 << 20
};

static size_t counted(const char *name)
{
    return controls()->count(name);
}

static void enqueue_fill(cl_mem buffer)
{
    CL(clEnqueueFillBuffer(queue, buffer, &UNTOUCHED, sizeof UNTOUCHED, 0, sizeof UNTOUCHED, 0,
                           NULL, NULL));
}

static void make_temporaries(u32 rounds)
{
    static const cl_image_format format = {CL_RGBA, CL_FLOAT};
    static const cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, N, N, .image_depth = 1};
    static u32 words[N];
    for (u32 i = 0; i < rounds; i++) {
        cl_mem buffer = buffer_with(CL_MEM_COPY_HOST_PTR, N - i % 2, words);
        enqueue_fill(buffer);
        CL(clReleaseMemObject(buffer));
        CL(clReleaseMemObject(CREATE(clCreateImage, context, 0, &format, &desc, NULL)));
    }
}

static void reuse_temporaries(u32 unused)
{
    (void)unused;
    open_device();
    make_temporaries(20);
    CL(clFinish(queue));
    size_t allocations = counted("allocations"), fills = counted("fills run");
    make_temporaries(20);
    EXPECT_EQUAL(counted("allocations"), allocations);
    EXPECT_EQUAL(counted("fills run"), fills);
    EVENTUALLY(counted("memory") == 1); /* the queue's ring */
}

TEST(temporaries_cost_no_allocation_and_no_wait_and_are_freed_in_time)
{
    scenario_finish("", reuse_temporaries, 0);
}

/* The mock leaves the first fill undone until something waits for it. */
static void reuse_on_another_queue(u32 unused)
{
    (void)unused;
    cl_mem old = buffer_with(0, N, NULL);
    cl_command_queue first = queue;
    size_t allocations = counted("allocations");
    enqueue_fill(old);
    CL(clReleaseMemObject(old));
    cl_mem buffer = buffer_with(0, N, NULL);
    open_queue();
    upload(buffer, &(u32){7}, 1);
    EXPECT_EQUAL(counted("allocations"), allocations);
    CL(clFinish(first));
    expect(buffer, &(u32){7}, 1);
}

TEST(another_queue_waits_for_the_earlier_owner_of_its_memory)
{
    scenario_finish("", reuse_on_another_queue, 0);
}

static void release_too_much(u32 unused)
{
    (void)unused;
    cl_mem held[32];
    open_device();
    size_t card = device_number(CL_DEVICE_GLOBAL_MEM_SIZE);
    for (size_t i = 0; i < COUNT(held); i++)
        held[i] = CREATE(clCreateBuffer, context, 0, card / 48, NULL);
    for (size_t i = 0; i < COUNT(held); i++)
        CL(clReleaseMemObject(held[i]));
    EXPECT(counted("memory") <= 3);
    /* Another context's allocation fails once. */
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    controls()->arm(1);
    buffer_with(0, N, NULL);
    EXPECT(controls()->disarm());
    EXPECT_EQUAL(counted("memory"), 1);
}

TEST(idle_memory_is_bounded_and_yields_to_any_context)
{
    scenario_finish("", release_too_much, 0);
}

static void copy_beside_other_work(u32 unused)
{
    (void)unused;
    u32 *words = allocate(LARGE_WORDS * sizeof(u32));
    cl_mem buffers[] = {buffer_with(0, LARGE_WORDS, NULL), buffer_with(0, LARGE_WORDS, NULL)};
    for (size_t turn = 0; turn < 6; turn++) {
        CL(clEnqueueWriteBuffer(queue, buffers[turn % 2], CL_FALSE, 0, LARGE_WORDS * sizeof(u32),
                                words, 0, NULL, NULL));
        EXPECT_EQUAL(counted("fills run"), turn ? turn - 1 : 0);
        enqueue_fill(buffers[turn % 2]);
    }
    download(buffers[1], words, LARGE_WORDS);
    EXPECT_EQUAL(words[0], UNTOUCHED);
    download(buffers[0], words, 1);
    cl_mem mapped = buffer_with(0, LARGE_WORDS, NULL);
    CREATE(clEnqueueMapBuffer, queue, mapped, CL_TRUE, CL_MAP_READ, 0, LARGE_WORDS * sizeof(u32), 0,
           NULL, NULL);
    EXPECT_EQUAL(counted("copies of ordinary memory"), 0);
}

TEST(large_copies_are_staged_beside_work_on_other_buffers)
{
    scenario_finish("", copy_beside_other_work, 0);
}

static void write_ahead(u32 unused)
{
    (void)unused;
    u32 got = 0;
    for (int i = 0; i < 20; i++)
        upload(slot(0), &got, 1);
    enqueue_fill(slot(1));
    upload(slot(0), &(u32){7}, 1);
    EXPECT_EQUAL(counted("fills run"), 0);
    CL(clEnqueueReadBuffer(queue, slot(0), CL_FALSE, 0, sizeof got, &got, 0, NULL, NULL));
    upload(slot(0), &(u32){8}, 1);
    EXPECT_EQUAL(got, 7);
}

TEST(a_small_blocking_write_waits_only_if_the_application_could_tell)
{
    scenario_finish("", write_ahead, 0);
}

/* Each buffer's contents take a place in the queue too, so the fills have all odd or all even ones.
 */
static void never_wait(u32 commands_before)
{
    const size_t rounds = 1000;
    for (u32 i = 0; i < commands_before; i++)
        enqueue_fill(slot(0));
    for (size_t i = 0; i < rounds; i++) {
        cl_mem buffer = buffer_with(CL_MEM_COPY_HOST_PTR, 1, &(u32){7});
        cl_event event;
        CL(clEnqueueFillBuffer(queue, buffer, &UNTOUCHED, sizeof UNTOUCHED, 0, sizeof UNTOUCHED, 0,
                               NULL, &event));
        CL(clReleaseEvent(event));
        CL(clReleaseMemObject(buffer));
    }
    EXPECT(counted("event") < rounds / 2);
}

TEST(events_end_although_the_application_never_waits)
{
    scenario_finish("", never_wait, 0);
    scenario_finish("", never_wait, 1);
}

static void copy_with_failures(u32 unused)
{
    (void)unused;
    enum {
        WORDS = 150000
    };
    u32 *words = allocate(WORDS * sizeof(u32)), *got = allocate(WORDS * sizeof(u32));
    REQUIRE(find_device());
    unsigned nth = 0, survived = 0;
    for (const char *failed = ""; failed;) {
        context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
        queue = CREATE(clCreateCommandQueue, context, device, 0);
        cl_mem buffer = CREATE(clCreateBuffer, context, 0, WORDS * sizeof(u32), NULL);
        fill(words, WORDS, ++nth);
        controls()->arm(nth);
        cl_int err = clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, WORDS * sizeof(u32), words, 0,
                                          NULL, NULL);
        if (!err)
            err = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, WORDS * sizeof(u32), got, 0, NULL,
                                      NULL);
        failed = controls()->disarm();
        REQUIRE(err ? failed != NULL : memcmp(got, words, WORDS * sizeof(u32)) == 0);
        survived += failed && !err;
        CL(clReleaseMemObject(buffer));
        CL(clReleaseCommandQueue(queue));
        CL(clReleaseContext(context));
        EVENTUALLY(counted("memory") == 0 && counted("stream") == 0);
    }
    EXPECT(nth > 10 && survived > 0); /* it does without pinned memory */
}

TEST(any_call_of_a_staged_copy_may_fail)
{
    scenario_finish("", copy_with_failures, 0);
}
