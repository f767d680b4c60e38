/* Small buffers that are compiled into a kernel: every way of changing one is noticed, and their
 * contents reach no file. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

static const char source[] = SOURCE(
    kernel void weigh(global uint *out, global const uint *weights) {
        uint i = get_global_id(0), sum = 0;
        for (uint j = 0; j < 4; j++)
            sum += weights[j] * (i ^ j);
        out[i] = sum + weights[i % 5];
    }

    kernel void bump(global uint *weights) { weights[1]++; });

enum {
    WORDS = 5,
    STEADY_LAUNCHES = 400,
};

static const u32 secret = 0x9f3c71a5;
static u32 weights[WORDS];

static void expect_weighed(void)
{
    u32 want[N];
    for (u32 i = 0; i < N; i++) {
        want[i] = weights[i % WORDS];
        for (u32 j = 0; j < 4; j++)
            want[i] += weights[j] * (i ^ j);
    }
    expect(slot(0), want, N);
}

static void weigh(cl_kernel k, cl_mem table)
{
    set_buffer(k, 1, table);
    run(k, N, GROUP);
    expect_weighed();
}

static cl_kernel prepare(void)
{
    cl_kernel k = kernel_of(source, "weigh");
    set_buffer(k, 0, wiped(0));
    return k;
}

static cl_mem new_table(void)
{
    memcpy(weights, (u32[WORDS]){3, 5, secret, 7, 11}, sizeof weights);
    return buffer_with(CL_MEM_COPY_HOST_PTR, WORDS, weights);
}

static void write_in_part(cl_mem table)
{
    CL(clEnqueueWriteBuffer(queue, table, CL_TRUE, sizeof(u32), sizeof(u32), &weights[1], 0, NULL,
                            NULL));
}

static void write_without_blocking(cl_mem table)
{
    CL(clEnqueueWriteBuffer(queue, table, CL_FALSE, 0, sizeof weights, weights, 0, NULL, NULL));
}

static void write_by_fill(cl_mem table)
{
    CL(clEnqueueFillBuffer(queue, table, &weights[1], sizeof(u32), sizeof(u32), sizeof(u32), 0,
                           NULL, NULL));
}

static void write_by_copy(cl_mem table)
{
    CL(clEnqueueCopyBuffer(queue, upload(slot(1), weights, WORDS), table, 0, 0, sizeof weights, 0,
                           NULL, NULL));
}

static void write_by_map(cl_mem table)
{
    u32 *mapped = CREATE(clEnqueueMapBuffer, queue, table, CL_TRUE, CL_MAP_WRITE, 0, sizeof weights,
                         0, NULL, NULL);
    mapped[1] = weights[1];
    CL(clEnqueueUnmapMemObject(queue, table, mapped, 0, NULL, NULL));
}

static void write_through_sub_buffer(cl_mem table)
{
    upload(sub_buffer(table, 0, 0, WORDS), weights, WORDS);
}

static void write_by_kernel(cl_mem table)
{
    cl_kernel k = kernel_of(source, "bump");
    set_buffer(k, 0, table);
    run(k, 1, 1);
}

static void (*const writes[])(cl_mem) = {
    write_in_part, write_without_blocking,   write_by_fill,  write_by_copy,
    write_by_map,  write_through_sub_buffer, write_by_kernel};

/* The launch is enqueued before the write, and runs after it. */
static void overtake(cl_kernel k)
{
    cl_mem table = new_table();
    cl_command_queue other = CREATE(clCreateCommandQueue, context, device, 0);
    cl_event gate = closed_gate();
    set_buffer(k, 1, table);
    enqueue(k, N, GROUP, &gate);
    weights[1]++;
    CL(clEnqueueWriteBuffer(other, table, CL_TRUE, 0, sizeof weights, weights, 0, NULL, NULL));
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    expect_weighed();
}

static void change_in_every_way(u32 unused)
{
    (void)unused;
    cl_kernel k = prepare();
    if (!device_is_cpu() && system("test -x \"${CUDA_HOME:-/usr/local/cuda}/bin/ptxas\"") != 0)
        test_skip("the device's driver would store the code");
    for (size_t i = 0; i < COUNT(writes); i++) {
        cl_mem table = new_table();
        weigh(k, table);
        weights[1]++;
        writes[i](table);
        weigh(k, table);
    }
    cl_mem table = new_table();
    weights[0]++;
    weigh(k, upload(table, weights, WORDS));
    weights[0]++;
    weigh(k, upload(table, weights, 2));
    overtake(k);
}

static void expect_no_secret(const char *path)
{
    size_t size;
    const char *contents = read_file(path, &size), *decimal = text("%d", (int)secret);
    if (memmem(contents, size, &secret, sizeof secret) ||
        memmem(contents, size, decimal, strlen(decimal)))
        test_complain("%s holds a word of the table", path);
}

TEST(table_is_folded_until_it_changes_and_reaches_no_file)
{
    struct report *report =
        scenario_run("TAILORCL_TUNING=tables TAILORCL_DUMP_DIR=dumps", change_in_every_way, 0);
    EXPECT_LAUNCHES(report, "weigh", "@tuning=tables", COUNT(writes) + 2, COUNT(writes) + 2);
    EXPECT_VARIANTS(report, "weigh", "@tuning=tables", 3, 3);
    EXPECT(folder_walk(test_folder(), expect_no_secret).files > 2);
}

static void stay_steady(u32 unused)
{
    (void)unused;
    if (!device_is_cpu())
        test_skip("only a CPU's times are mocked");
    cl_kernel k = prepare();
    cl_mem table = new_table();
    for (int i = 0; i < STEADY_LAUNCHES; i++)
        weigh(k, table);
    weights[1]++;
    weigh(k, upload(table, weights, WORDS));
}

static const struct report *run_steadily(unsigned folded_us)
{
    static const char settings[] =
        "TAILORCL_SEARCH=pruned TAILORCL_DISABLE=values,global_size,patterns MOCK_AWAIT=compiles "
        "MOCK_COMPILE_MS=100 MOCK_LAUNCH_US=5000 MOCK_FOLDED_US=%u";
    return scenario_run(on_mock_machine(text(settings, folded_us)), stay_steady, 0);
}

TEST(steady_table_is_folded_if_that_is_faster)
{
    EXPECT_LAUNCHES(run_steadily(4000), "weigh", "@tuning=tables", 50, STEADY_LAUNCHES - 50);
}

TEST(table_that_gains_nothing_is_only_tried)
{
    EXPECT_LAUNCHES(run_steadily(5000), "weigh", "@tuning=tables", 8, 8);
}
