/* The CUDA driver on a mock for libcuda: several cards, old drivers and other modes. */
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/devices/controls.h"
#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

static const struct controls *mock_controls(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const struct controls *controls = library ? dlsym(library, "mock") : NULL;
    REQUIRE(controls);
    return controls;
}

static size_t mock_count(const char *name)
{
    return mock_controls()->count(name);
}

static void launch_once(u32 unused)
{
    (void)unused;
    cl_kernel k = compile(line_source(0), "");
    set_buffer(k, 0, slot(0));
    SET(k, 1, unused);
    run(k, N, GROUP);
    EXPECT_EQUAL(mock_count("launches"), 1);
}

TEST(ptx_is_no_newer_than_the_driver)
{
    scenario_finish("MOCK_CUDA=11010", launch_once, 0); /* the first for this card */
    scenario_finish("MOCK_CUDA=11040", launch_once, 0); /* driver 470 */
    scenario_finish("MOCK_CUDA=13000", launch_once, 0);
}

static const struct {
    const char *statement, *reason;
} mistakes[] = {
    {"asm volatile(\"pmevent 1;\")", "unknown instruction: pmevent"},
    {"asm(\"add.sat.s32 %0, 1, 2;\" : \"=r\"(*p))", "unknown form of an instruction: add.sat"},
    {"p[1 << 14] = 0", "out of bounds"},
    {"*(global uint *)((global char *)p + 2 * get_local_id(0)) = 0", "misaligned"},
    {"asm(\"shfl.sync.idx.b32 %0, 0, 0, 31, 1;\" : \"=r\"(*p))", "member mask"},
    {"if (get_local_id(0) % 2) barrier(CLK_GLOBAL_MEM_FENCE); *p = 0", "part of a warp"},
};

static void make_a_mistake(u32 index)
{
    redirect_output(STDERR_FILENO, "errors");
    cl_kernel k =
        compile(text("kernel void k(global uint *p) { %s; }", mistakes[index].statement), "");
    set_buffer(k, 0, buffer_with(0, N, NULL));
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    run(k, GROUP, GROUP);
    CL(clFinish(queue));
}

TEST(the_mock_stops_at_ptx_that_is_unknown_or_wrong)
{
    for (u32 i = 0; i < COUNT(mistakes); i++) {
        EXPECT(scenario_await(scenario_start("", make_a_mistake, i)));
        EXPECT_CONTAINS(read_file("errors", NULL), mistakes[i].reason);
    }
}

static void use_and_release(u32 contexts_left)
{
    for (int round = 0; round < 2; round++) {
        open_device();
        CL(clReleaseMemObject(upload(buffer_with(0, 1, NULL), &UNTOUCHED, 1)));
        CL(clReleaseCommandQueue(queue));
        CL(clReleaseContext(context));
        context = NULL;
        EVENTUALLY(mock_count("stream") == 0);
        EVENTUALLY(mock_count("context") == contexts_left);
    }
}

TEST(an_exclusive_card_is_given_back_with_the_last_context)
{
    scenario_finish("MOCK_EXCLUSIVE=1", use_and_release, 0);
    scenario_finish("", use_and_release, 1);
}

/* Each launch but the first follows one that is still running, unless the card keeps up. */
static void profile_launches(u32 card_lags)
{
    enum {
        COUNT = 10
    };
    cl_kernel k = compile(line_source(0), "");
    set_buffer(k, 0, slot(0));
    SET(k, 1, card_lags);
    run(k, N, GROUP);
    cl_command_queue profiled =
        CREATE(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
    cl_event events[COUNT];
    size_t before = mock_count("events recorded"), items = N, group = GROUP;
    for (int i = 0; i < COUNT; i++)
        CL(clEnqueueNDRangeKernel(profiled, k, 1, NULL, &items, &group, 0, NULL, &events[i]));
    size_t recorded = mock_count("events recorded") - before;
    /* The anchor of the times may have been recorded too. */
    EXPECT(card_lags ? recorded < 2 * COUNT - 4 : recorded >= (size_t)2 * COUNT);
    CL(clWaitForEvents(COUNT, events));
    for (cl_ulong i = 0, end = 0; i < COUNT; i++) {
        cl_ulong start =
            INFO(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_START);
        EXPECT(start >= end);
        end = INFO(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_END);
        EXPECT(end > start);
        CL(clReleaseEvent(events[i]));
    }
    CL(clReleaseCommandQueue(profiled));
}

TEST(a_profiled_launch_starts_where_a_running_one_ends)
{
    scenario_finish(LEVEL(0) "MOCK_LAG_MS=1000", profile_launches, true);
    scenario_finish(LEVEL(0), profile_launches, false);
}

/* A program of so many kernels gets no generic kernel before its first launch. */
static void launch_one_of_many(u32 unused)
{
    cl_kernel k = compile(text("%s kernel void a(void) {} kernel void b(void) {} kernel void "
                               "c(void) {} kernel void d(void) {}",
                               line_source(0)),
                          "");
    set_buffer(k, 0, slot(0));
    SET(k, 1, unused);
    run(k, N, GROUP);
}

TEST(a_slow_first_compile_has_the_generic_kernel_compiled_beside_it)
{
    struct report *report = scenario_run(BACKGROUND "TAILORCL_BACKGROUND=idle MOCK_ASSEMBLE_MS=600",
                                         launch_one_of_many, 0);
    EXPECT_VARIANTS(report, "k", "@level=0", 1, 1);
    EXPECT_VARIANTS(report, "k", "@level=1", 1, 1);
}

static void ask_for_identity(u32 unused)
{
    (void)unused;
    cl_device_id cards[2];
    REQUIRE(find_device());
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 2, cards, NULL));
    EXPECT(device_has_extension("cl_khr_device_uuid") &&
           device_has_extension("cl_khr_pci_bus_info"));
    for (cl_uint i = 0; i < 2; i++) {
        cl_uchar uuid[CL_UUID_SIZE_KHR];
        CL(clGetDeviceInfo(cards[i], CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL));
        EXPECT(uuid[0] == 0x40 + i && uuid[15] == 0x40 + i);
        cl_device_pci_bus_info_khr pci =
            INFO(cl_device_pci_bus_info_khr, clGetDeviceInfo, cards[i], CL_DEVICE_PCI_BUS_INFO_KHR);
        EXPECT(pci.pci_domain == 1 && pci.pci_bus == 0x65 + i && pci.pci_device == 2);
    }
    EXPECT_TEXT(INFO_TEXT(clGetDeviceInfo, device, CL_DRIVER_VERSION),
                "550.54.15 (TailorCL " TAILORCL_VERSION ")");
}

TEST(cards_and_their_driver_say_who_they_are)
{
    scenario_finish("MOCK_CARDS=2", ask_for_identity, 0);
}

static void allocate_for_both(u32 managed)
{
    open_device();
    for (int round = 0; round < 2; round++) {
        u32 *shared = CREATE(EXTENSION(clSharedMemAllocINTEL), context, device, NULL, 4, 0);
        *shared = 1;
        CL(EXTENSION(clMemBlockingFreeINTEL)(context, shared));
    }
    EXPECT(managed ? mock_count("managed allocations") : !mock_count("managed allocations"));
}

TEST(shared_allocations_are_managed_only_where_the_host_can_always_use_them)
{
    scenario_finish("", allocate_for_both, 1);
    scenario_finish("MOCK_CONCURRENT=0", allocate_for_both, 0);
}

static void fill_the_card(u32 unused)
{
    (void)unused;
    u32 last = 0;
    size_t size = device_number(CL_DEVICE_GLOBAL_MEM_SIZE) / 10 * 9;
    EXPECT_EQUAL(device_number(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                 device_number(CL_DEVICE_GLOBAL_MEM_SIZE) / 4);
    cl_mem buffer = CREATE(clCreateBuffer, context, 0, size, NULL);
    CL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, size - 4, 4, &(u32){42}, 0, NULL, NULL));
    CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, size - 4, 4, &last, 0, NULL, NULL));
    EXPECT_EQUAL(last, 42);
    CREATE_FAILS(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, context, 0, size, NULL);
}

TEST(a_buffer_may_take_all_free_memory)
{
    scenario_finish("", fill_the_card, 0);
}

/* Each device in turn sees what the one before has written, and writes a word of its own. */
static void share_memory(u32 device_count)
{
    cl_device_id devices[3];
    u32 want[N] = {0}, got[N];
    REQUIRE(find_device());
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, device_count, devices, NULL));
    context = CREATE(clCreateContext, NULL, device_count, devices, NULL, NULL);
    cl_program program = program_from("kernel void k(global uint *p) { p[100] = 0; }");
    CL(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel k = kernel_in(program, "k");
    u32 *words = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof want, 0);
    REQUIRE(words);
    CL(clSetKernelArgSVMPointer(k, 0, words));
    for (u32 turn = 0; turn < 2 * device_count; turn++) {
        queue = CREATE(clCreateCommandQueue, context, devices[turn % device_count], 0);
        if (turn == 0)
            CL(clEnqueueSVMMemcpy(queue, CL_TRUE, words, want, sizeof want, 0, NULL, NULL));
        want[turn] = turn + 1;
        CL(clEnqueueSVMMemFill(queue, words + turn, want + turn, 4, 4, 0, NULL, NULL));
        run(k, 1, 1);
        CL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, words, sizeof want, 0, NULL,
                           NULL));
        expect_words(words, want, N);
        words[N - 1] = ++want[N - 1];
        CL(clEnqueueSVMUnmap(queue, words, 0, NULL, NULL));
        CL(clEnqueueSVMMemcpy(queue, CL_TRUE, got, words, sizeof got, 0, NULL, NULL));
        expect_words(got, want, N);
    }
    clSVMFree(context, words);
    EVENTUALLY(mock_count("memory") == 0);
}

TEST(several_cards_share_virtual_memory)
{
    scenario_finish("MOCK_CARDS=2", share_memory, 2);
    scenario_finish("MOCK_CARDS=2 TAILORCL_DEVICES=cuda,pocl", share_memory, 3);
}

static void write_through_a_stored_pointer(u32 unused)
{
    cl_device_id devices[2];
    REQUIRE(find_device());
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    context = CREATE(clCreateContext, NULL, 2, devices, NULL, NULL);
    cl_program program = program_from(
        "kernel void k(ulong address, global uint *named) { *(global uint *)address = 7; }");
    CL(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel k = kernel_in(program, "k");
    cl_command_queue on_card = CREATE(clCreateCommandQueue, context, devices[0], 0);
    queue = CREATE(clCreateCommandQueue, context, devices[1], 0);
    u32 *word = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof *word, 0), got = unused;
    CL(clEnqueueSVMMemcpy(on_card, CL_TRUE, word, &got, sizeof got, 0, NULL, NULL));
    CL(clSetKernelArg(k, 0, sizeof(u64), &(u64){(uintptr_t)word}));
    CL(clSetKernelArgSVMPointer(k, 1, word));
    run(k, 1, 1);
    CL(clFinish(queue));
    CL(clEnqueueSVMMemcpy(on_card, CL_TRUE, &got, word, sizeof got, 0, NULL, NULL));
    EXPECT_EQUAL(got, 7);
}

TEST(shared_memory_moves_back_however_a_kernel_has_written_it)
{
    scenario_finish("TAILORCL_DEVICES=cuda,pocl", write_through_a_stored_pointer, 0);
}

TEST(shared_memory_replaces_no_mapping_that_is_in_use)
{
    scenario_finish("", share_memory, 1);
    scenario_finish("MOCK_COHERENT=1", share_memory, 1);
}

enum allocation_kind {
    USM_DEVICE,
    USM_HOST,
    SVM,
};

static u32 *allocate_shared(enum allocation_kind kind, size_t size)
{
    if (kind == USM_DEVICE)
        return CREATE(EXTENSION(clDeviceMemAllocINTEL), context, device, NULL, size, 0);
    if (kind == USM_HOST)
        return CREATE(EXTENSION(clHostMemAllocINTEL), context, NULL, size, 0);
    return clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
}

static void pass_both_ends(u32 kind)
{
    const u32 count = 16 << 10;
    cl_device_id cards[2];
    cl_uint card_count;
    REQUIRE(find_device());
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, COUNT(cards), cards, &card_count));
    context = CREATE(clCreateContext, NULL, card_count, cards, NULL, NULL);
    queue = CREATE(clCreateCommandQueue, context, device, 0);
    cl_kernel k = compile("kernel void k(global uint *begin, global uint *end, uint n) "
                          "{ begin[n - 1] = 1; end[-1] = 2; begin[0] = begin[n - 1]; }",
                          "");
    u32 *first = allocate_shared(kind, count * sizeof *first);
    u32 *second = allocate_shared(kind, count * sizeof *second);
    REQUIRE(first && second);
    SET(k, 2, count);
    for (u32 overlaps = 0; overlaps < 2; overlaps++) {
        u32 *end = (overlaps ? first : second) + count, got = 0;
        CL(clSetKernelArgSVMPointer(k, 0, first));
        CL(clSetKernelArgSVMPointer(k, 1, end));
        run(k, 1, 1);
        CL(clEnqueueSVMMemcpy(queue, CL_TRUE, &got, first, sizeof got, 0, NULL, NULL));
        EXPECT_EQUAL(got, overlaps ? 2 : 1);
    }
}

/* A context of one card takes memory from its pool, and one of two cards pins its SVM. */
TEST(a_pointer_just_past_an_allocation_is_not_one_into_the_next)
{
    for (u32 cards = 1; cards <= 2; cards++) {
        for (u32 kind = USM_DEVICE; kind <= SVM; kind++) {
            struct report *report = scenario_run(text(EAGER "MOCK_PACKED=1 MOCK_CARDS=%u", cards),
                                                 pass_both_ends, kind);
            EXPECT_LAUNCHES(report, "k", "no_alias.0", 1, 1);
            folder_delete(scenario_cache());
        }
    }
}

/* ---- Graphs ---- */

#define AS_GRAPHS EAGER "TAILORCL_DISABLE=values TAILORCL_PLAN=graph,dependent_launch MOCK_SM=90"

enum {
    CHAINED = 4
};

static const char adder[] = "kernel void k(global uint *sum, uint x) { *sum = *sum * 3 + x; }";

/* Each launch has an event, and every other one waits for the one before. The last adds `x`, and
 * from there on the call of number `failing` fails. If the thread has been held up for so long that
 * the batch has gone out, that may fail the enqueue itself. Returns the first error. */
static cl_int add_in_turn(cl_kernel k, u32 x, unsigned failing, cl_event events[CHAINED])
{
    const size_t one = 1;
    cl_int err = CL_SUCCESS;
    for (u32 i = 0; i < CHAINED; i++) {
        u32 addend = i == CHAINED - 1 ? x : i;
        bool waits = i % 2;
        SET(k, 1, addend);
        CL(err);
        mock_controls()->arm(i == CHAINED - 1 ? failing : 0);
        err = clEnqueueNDRangeKernel(queue, k, 1, NULL, &one, &one, waits,
                                     waits ? &events[i - 1] : NULL, &events[i]);
    }
    if (err)
        CL(clSetUserEventStatus(events[CHAINED - 1] = closed_gate(), err));
    return err ? err : clFinish(queue);
}

/* Returns the sum after those launches whose events have succeeded. */
static u32 sum_after(u32 sum, u32 x, cl_event events[CHAINED])
{
    for (u32 i = 0; i < CHAINED; i++) {
        if (status_of(events[i]) == CL_COMPLETE)
            sum = sum * 3 + (i == CHAINED - 1 ? x : i);
        if (i % 2 && status_of(events[i - 1]) < 0)
            EXPECT_EQUAL(status_of(events[i]), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    }
    for (u32 i = 0; i < CHAINED; i++)
        CL(clReleaseEvent(events[i]));
    return sum;
}

static cl_kernel start_adding(u32 *sum)
{
    cl_kernel k = compile(adder, "");
    set_buffer(k, 0, upload(slot(0), sum, 1));
    return k;
}

static void replay_and_release(u32 unused)
{
    (void)unused;
    cl_event events[CHAINED];
    u32 sum = 0;
    cl_kernel k = start_adding(&sum);
    for (u32 x = 0; x < 20; x++) {
        CL(add_in_turn(k, x, 0, events));
        sum = sum_after(sum, x, events);
    }
    expect(slot(0), &sum, 1);
    EXPECT_EQUAL(mock_count("graphs built"), 1);
    EXPECT_EQUAL(mock_count("early edges"), CHAINED - 1);
    EXPECT(mock_count("graph launches") > 1);
    EXPECT_EQUAL(mock_count("nodes updated"), mock_count("graph launches") - 1);
    CL(clReleaseKernel(k));
    EVENTUALLY(!mock_count("graph") && !mock_count("executable graph"));
}

TEST(a_graph_is_built_once_updated_where_it_differs_and_goes_with_its_code)
{
    scenario_finish(AS_GRAPHS, replay_and_release, 0);
}

/* A failure in a graph only costs time, since the launches then go out one by one. */
static void fail_each_call(u32 has_graphs)
{
    cl_event events[CHAINED];
    u32 sum = 0, failures = 0;
    cl_kernel k = start_adding(&sum);
    for (u32 x = 0; x < 40; x++) {
        cl_int err = add_in_turn(k, x, x % 13, events);
        bool has_failed = mock_controls()->disarm() != NULL;
        EXPECT(err ? has_failed && err == CL_OUT_OF_RESOURCES : !has_failed || has_graphs);
        sum = sum_after(sum, x, events);
        expect(slot(0), &sum, 1);
        failures += has_failed && (has_graphs ? !err : err);
    }
    EXPECT(failures > 0);
}

TEST(a_launch_that_fails_in_a_batch_fails_only_those_that_wait_for_it)
{
    scenario_finish(AS_GRAPHS, fail_each_call, true);
    scenario_finish(AS_GRAPHS " TAILORCL_PLAN=batches", fail_each_call, false);
}
