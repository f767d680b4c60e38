/* What only a mock can show: failures of the vendor's library, other cards and versions, and
 * what is left in it. The environment selects the driver and its mock. */
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tests/devices/cases.h"
#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

static bool is_hip(void)
{
    const char *drivers = getenv("TAILORCL_DEVICES");
    return drivers && strncmp(drivers, "hip", strlen("hip")) == 0;
}

static const char *driver_name(void)
{
    return is_hip() ? "hip" : "level_zero";
}

static void only_for(const char *driver)
{
    if (strcmp(driver, driver_name()) != 0)
        test_skip("this is about the other driver");
}

/* The device must have been found. */
static void *mock_symbol(const char *name)
{
    void *library =
        dlopen(is_hip() ? "libamdhip64.so.7" : "libze_mock.so", RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = library ? dlsym(library, name) : NULL;
    REQUIRE(symbol);
    return symbol;
}

const struct controls *controls(void)
{
    return mock_symbol("mock");
}

static void one_line(u32 unused)
{
    (void)unused;
    line(compile(line_source(5), ""), 3, 5);
}

/* ---- Failures ---- */

struct objects {
    cl_context context;
    cl_command_queue queues[2];
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer, pinned;
    cl_event filled, ran;
};

/* Stops at the first error. What it does report must be right. */
static cl_int use_everything(struct objects *all)
{
    static const char *source = SOURCE(kernel void k(global uint *p, local uint *l) {
        l[get_local_id(0)] = p[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        p[get_global_id(0)] = l[get_local_id(0) ^ 1] + get_global_id(0);
    });
    static u32 words[N];
    const u32 pattern[] = {100, 200};
    const size_t origin[3] = {0}, region[] = {N * sizeof(u32) / 4, 4, 1};
    cl_int err;
#define STEP(call)   \
    if ((call), err) \
    return err
    STEP(all->context = clCreateContext(NULL, 1, &device, NULL, NULL, &err));
    for (int i = 0; i < 2; i++)
        STEP(all->queues[i] =
                 clCreateCommandQueue(all->context, device, CL_QUEUE_PROFILING_ENABLE, &err));
    STEP(all->program = clCreateProgramWithSource(all->context, 1, &source, NULL, &err));
    STEP(err = clBuildProgram(all->program, 0, NULL, "", NULL, NULL));
    STEP(all->kernel = clCreateKernel(all->program, "k", &err));
    STEP(all->buffer = clCreateBuffer(all->context, 0, sizeof words, NULL, &err));
    STEP(all->pinned =
             clCreateBuffer(all->context, CL_MEM_ALLOC_HOST_PTR, 2 * sizeof words, NULL, &err));
    STEP(err = clSetKernelArg(all->kernel, 0, sizeof all->buffer, &all->buffer));
    STEP(err = clSetKernelArg(all->kernel, 1, GROUP * sizeof(u32), NULL));
    STEP(err = clEnqueueFillBuffer(all->queues[0], all->buffer, pattern, sizeof pattern, 0,
                                   sizeof words, 0, NULL, &all->filled));
    STEP(err = clEnqueueNDRangeKernel(all->queues[1], all->kernel, 1, NULL, &(size_t){N},
                                      &(size_t){GROUP}, 1, &all->filled, &all->ran));
    STEP(err = clEnqueueCopyBufferRect(all->queues[1], all->buffer, all->pinned, origin, origin,
                                       region, 0, 0, 2 * region[0], 0, 0, NULL, NULL));
    fill_untouched(words, N);
    STEP(err = clEnqueueReadBufferRect(all->queues[1], all->pinned, CL_TRUE, origin, origin, region,
                                       2 * region[0], 0, 0, 0, words, 0, NULL, NULL));
    for (u32 i = 0; i < N; i++)
        REQUIRE(words[i] == pattern[~i & 1] + i);
    const u32 *mapped;
    STEP(mapped = clEnqueueMapBuffer(all->queues[1], all->pinned, CL_TRUE, CL_MAP_READ, 0,
                                     sizeof(u32), 0, NULL, NULL, &err));
    REQUIRE(*mapped == words[0]);
    return clEnqueueUnmapMemObject(all->queues[1], all->pinned, (void *)mapped, 0, NULL, NULL);
#undef STEP
}

static void release_everything(const struct objects *all)
{
    for (int i = 0; i < 2; i++)
        if (all->queues[i])
            clFinish(all->queues[i]);
    /* NULL is refused. */
    clReleaseEvent(all->ran);
    clReleaseEvent(all->filled);
    clReleaseMemObject(all->pinned);
    clReleaseMemObject(all->buffer);
    clReleaseKernel(all->kernel);
    clReleaseProgram(all->program);
    clReleaseCommandQueue(all->queues[1]);
    clReleaseCommandQueue(all->queues[0]);
    clReleaseContext(all->context);
}

/* Not events: Level Zero's go with their pools, and the driver for HIP keeps spare ones. */
static bool nothing_is_left(void)
{
    static const char *const kinds[] = {"memory",  "stream", "module", "kernel",
                                        "context", "pool",   "log"};
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (controls()->count(kinds[i]))
            return false;
    return true;
}

static void fail_each_call(u32 unused)
{
    (void)unused;
    REQUIRE(find_device());
    unsigned nth = 0, errors = 0;
    for (const char *failed = ""; failed;) {
        struct objects all = {0};
        scenario_note_step("failing the call of this number", (int)++nth);
        controls()->arm(nth);
        cl_int err = use_everything(&all);
        release_everything(&all);
        EVENTUALLY(nothing_is_left());
        failed = controls()->disarm();
        errors += err != CL_SUCCESS;
        if (err && !failed)
            test_fail("error %d, though no call failed", err);
    }
    EXPECT(nth > 30 && errors > 15);
}

/* Two chains of launches take turns. Unless an error is reported, both must be whole. */
static void fail_each_call_of_branches(u32 unused)
{
    (void)unused;
    cl_kernel k = compile("kernel void k(global uint *p, uint x) { *p = *p * 3 + x; }", "");
    const size_t one = 1;
    const u32 zero = 0, sums[] = {(0 * 3 + 2) * 3 + 4, (1 * 3 + 3) * 3 + 5};
    for (unsigned round = 0; round < 40; round++) {
        cl_int err = CL_SUCCESS;
        upload(slot(0), &zero, 1);
        upload(slot(1), &zero, 1);
        CL(clFinish(queue));
        controls()->arm(round < 4 ? 0 : round - 3);
        for (u32 x = 0; x < 6; x++) {
            set_buffer(k, 0, slot((int)(x % 2)));
            SET(k, 1, x);
            err |= clEnqueueNDRangeKernel(queue, k, 1, NULL, &one, &one, 0, NULL, NULL);
        }
        CL(clFlush(queue));
        bool has_failed = controls()->disarm() != NULL;
        err |= clFinish(queue);
        EXPECT(has_failed || !err);
        for (int i = 0; i < 2 && !err; i++)
            expect(slot(i), &sums[i], 1);
    }
    EXPECT(controls()->count("stream") > 1);
}

TEST(any_call_for_branches_may_fail_and_costs_an_error_at_most)
{
    struct report *report = scenario_run(EAGER "TAILORCL_DISABLE=values TAILORCL_PLAN=branches",
                                         fail_each_call_of_branches, 0);
    EXPECT(report_batches(report, "planned.branches") > 0);
}

TEST(any_call_may_fail_and_costs_an_error_at_most)
{
    scenario_finish(LEVEL(1), fail_each_call, 0);
}

static void fault_in_a_kernel(u32 unused)
{
    (void)unused;
    cl_kernel k = compile(SOURCE(kernel void k(global int *p) { *p = 1; }), "");
    cl_event event;
    set_buffer(k, 0, NULL);
    CL(clEnqueueTask(queue, k, 0, NULL, &event));
    FAILS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &event));
    EXPECT(status_of(event) < 0);
    CL(clReleaseEvent(event));
    CL(clReleaseKernel(k));
    CL(clReleaseCommandQueue(queue));
    CL(clReleaseContext(context));
    EVENTUALLY(nothing_is_left());
    context = NULL;
    if (!is_hip())
        one_line(0);
}

TEST(a_fault_fails_its_event_and_level_zero_recovers)
{
    scenario_finish(EAGER, fault_in_a_kernel, 0);
}

static void find_nothing(u32 unused)
{
    (void)unused;
    int saved = redirect_output(STDERR_FILENO, "said");
    bool found = find_device();
    restore_output(STDERR_FILENO, saved);
    EXPECT(!found);
    EXPECT(!*(const char *)read_file("said", NULL));
}

TEST(no_card_means_no_device_and_no_word)
{
    scenario_finish("MOCK_CARDS=0 TAILORCL_LOG", find_nothing, 0);
}

static void run_beside_real_libraries(u32 unused)
{
    (void)unused;
    int saved = redirect_output(STDERR_FILENO, "log");
    bool found = find_device();
    restore_output(STDERR_FILENO, saved);
    REQUIRE(found);
    if (!device_is_cpu())
        test_skip("this machine has such a card");
    /* The driver gets as far as initializing the library only if it has found all its symbols. */
    EXPECT_CONTAINS(read_file("log", NULL), is_hip() ? "hipInit gave" : "zeInit gave");
    one_line(0);
}

TEST(the_real_library_without_a_card_leaves_the_cpu)
{
    scenario_finish(
        text("TAILORCL_DEVICES=%s,pocl TAILORCL_LOG=info ROCM_PATH=/usr ZE_ENABLE_ALT_DRIVERS",
             driver_name()),
        run_beside_real_libraries, 0);
}

/* ---- What both drivers do ---- */

static void pass_a_buffer_around(u32 expected)
{
    cl_device_id devices[4];
    cl_uint count = 0;
    REQUIRE(find_device());
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT(devices), devices, &count));
    REQUIRE(count == expected);
    context = CREATE(clCreateContext, NULL, count, devices, NULL, NULL);
    cl_program program = program_from(SOURCE(kernel void k(global uint *p) { p[get_global_id(0)] = 3 * p[get_global_id(0)] + 1; }));
    CL(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel k = kernel_in(program, "k");
    u32 words[N];
    fill(words, N, 1);
    cl_mem buffer = buffer_with(CL_MEM_COPY_HOST_PTR, N, words);
    set_buffer(k, 0, buffer);

    cl_event last = NULL;
    for (cl_uint turn = 0; turn < 2 * count; turn++) {
        queue = CREATE(clCreateCommandQueue, context, devices[turn % count], 0);
        cl_event before = last;
        CL(clEnqueueNDRangeKernel(queue, k, 1, NULL, &(size_t){N}, NULL, !!before,
                                  before ? &before : NULL, &last));
        for (int i = 0; i < N; i++)
            words[i] = 3 * words[i] + 1;
    }
    expect(buffer, words, N);
}

TEST(two_cards_and_the_cpu_share_a_context)
{
    scenario_finish(text("MOCK_CARDS=2 TAILORCL_DEVICES=%s,pocl", driver_name()),
                    pass_a_buffer_around, 3);
}

static void reach_beyond_4_gib(u32 unused)
{
    (void)unused;
    const u64 far = (UINT64_C(9) << 27) + 5, size = (far + 1) * sizeof(u32);
    cl_kernel k = compile(SOURCE(kernel void k(global uint *p, ulong i) { p[i] = p[0] + 1; }), "");
    REQUIRE(device_number(CL_DEVICE_MAX_MEM_ALLOC_SIZE) >= size);
    cl_mem buffer = upload(CREATE(clCreateBuffer, context, 0, size, NULL), (u32[]){41}, 1);
    set_buffer(k, 0, buffer);
    SET(k, 1, far);
    run(k, 1, 1);
    /* Two rows, further apart than 32 bits can say. */
    u32 ends[2] = {0};
    CL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, (size_t[3]){0}, (size_t[3]){0},
                               (size_t[]){sizeof(u32), 2, 1}, far * sizeof(u32), 0, 0, 0, ends, 0,
                               NULL, NULL));
    expect_words(ends, (u32[]){41, 42}, 2);
}

TEST(a_buffer_may_be_larger_than_4_gib)
{
    scenario_finish(EAGER, reach_beyond_4_gib, 0);
}

static u64 now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

/* The mock does the work only when it is waited for. Level Zero's timer wraps on the way. */
static void time_late_work(u32 unused)
{
    (void)unused;
    const u64 slack = 5000000;
    u64 doubt = 0;
    open_device();
    queue = CREATE(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
    for (int round = 0; round < 3; round++) {
        cl_event event;
        CL(clEnqueueFillBuffer(queue, slot(0), &round, sizeof round, 0, 4096, 0, NULL, &event));
        sleep_ms(60);
        u64 before = now();
        CL(clWaitForEvents(1, &event));
        u64 start = INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
        u64 end = INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
        u64 after = now();
        /* The clocks may have been compared during this wait, or during an earlier one. */
        if (doubt < slack + after - before)
            doubt = slack + after - before;
        EXPECT(before <= start + doubt && start <= end && end <= after + doubt);
    }
}

TEST(times_are_by_the_clock_of_the_host)
{
    scenario_finish("", time_late_work, 0);
}

/* A kernel's first launch is always timed. */
static void count_streams_around_a_launch(u32 unused)
{
    (void)unused;
    cl_kernel k = compile(line_source(0), "");
    wiped(0);
    size_t before = controls()->count("stream");
    line(k, 3, 0);
    EXPECT_EQUAL(controls()->count("stream"), before);
}

TEST(timing_for_the_search_creates_no_stream)
{
    scenario_finish("", count_streams_around_a_launch, 0);
}

static void use_the_largest_group(u32 unused)
{
    (void)unused;
    cl_kernel k = compile(line_source(0), "");
    size_t largest = device_number(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    u32 x = 7, *want = allocate(largest * sizeof(u32));
    for (u32 i = 0; i < largest; i++)
        want[i] = i * x;
    SET(k, 1, x);
    for (size_t group = GROUP; group <= largest; group *= largest / GROUP) {
        set_buffer(k, 0, wiped(0));
        run(k, largest, group);
        expect(slot(0), want, largest);
    }
}

TEST(generic_code_is_made_again_for_a_group_that_it_does_not_fit)
{
    EXPECT_VARIANTS(scenario_run(LEVEL(0), use_the_largest_group, 0), "k", "", 2, 2);
}

/* Every other launch is held on the host, where no error could be returned to the application. */
static void launch_until_a_rival_is_refused(u32 unused)
{
    (void)unused;
    enum {
        ITEMS = SLOT_WORDS
    };
    static u32 want[ITEMS];
    cl_kernel k = compile(
        SOURCE(kernel void k(global uint *p) { p[get_global_id(0)] += get_global_id(0); }), "");
    set_buffer(k, 0, upload(slot(0), want, ITEMS));
    for (int launches = 0; controls()->count("refused launches") < 2; launches++) {
        REQUIRE(launches < 2000);
        cl_event gate = closed_gate();
        enqueue(k, ITEMS, 0, launches % 2 ? &gate : NULL);
        CL(clSetUserEventStatus(gate, CL_COMPLETE));
        CL(clReleaseEvent(gate));
        for (u32 i = 0; i < ITEMS; i++)
            want[i] += i;
        expect(slot(0), want, ITEMS);
    }
}

TEST(the_baseline_runs_in_place_of_a_rival_that_the_driver_refuses)
{
    scenario_finish(EAGER "TAILORCL_SEARCH MOCK_ONE_PROGRAM=1", launch_until_a_rival_is_refused, 0);
}

/* ---- HIP ---- */

static void answer_as_amd(u32 wave)
{
    REQUIRE(device_has_extension("cl_amd_device_attribute_query"));
    EXPECT_EQUAL(device_number(CL_DEVICE_VENDOR_ID), 0x1002);
    EXPECT_EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_WAVEFRONT_WIDTH_AMD), wave);
    EXPECT_EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_GFXIP_MAJOR_AMD),
                 wave == 64 ? 9 : 10);
    EXPECT_EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD), 128);
    EXPECT_EQUAL(INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD), 1024);
    EXPECT_CONTAINS(INFO_TEXT(clGetDeviceInfo, device, CL_DEVICE_BOARD_NAME_AMD), "Mock");
    EXPECT_CONTAINS(INFO_TEXT(clGetDeviceInfo, device, CL_DEVICE_NAME), "gfx");

    unsigned char topology[24];
    CL(clGetDeviceInfo(device, CL_DEVICE_TOPOLOGY_AMD, sizeof topology, topology, NULL));
    EXPECT(topology[0] == 1 && topology[21] == 0xc1 && topology[22] == 3);
    cl_device_pci_bus_info_khr pci =
        INFO(cl_device_pci_bus_info_khr, clGetDeviceInfo, device, CL_DEVICE_PCI_BUS_INFO_KHR);
    EXPECT(pci.pci_bus == 0xc1 && pci.pci_device == 3);
    size_t before[2], after[2];
    CL(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, sizeof before, before, NULL));
    wiped(0);
    CL(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, sizeof after, after, NULL));
    EXPECT_EQUAL(before[0] - after[0], SLOT_WORDS * sizeof(u32) / 1024);
    one_line(0);
}

TEST(each_card_and_version_of_hip_gets_its_own_code)
{
    only_for("hip");
    scenario_finish("MOCK_PROCESSOR=gfx906:sramecc-:xnack- MOCK_HIP=5", answer_as_amd, 64);
    scenario_finish("MOCK_PROCESSOR=gfx906:sramecc-:xnack- MOCK_HIP=7", answer_as_amd, 64);
    scenario_finish("MOCK_PROCESSOR=gfx1030", answer_as_amd, 32);
}

static void fall_back_to_the_cpu(u32 unknown_card)
{
    int saved = redirect_output(STDERR_FILENO, "log");
    bool found = find_device();
    restore_output(STDERR_FILENO, saved);
    REQUIRE(found && device_is_cpu());
    EXPECT_CONTAINS(read_file("log", NULL), unknown_card ? "does not know the processor gfx9900"
                                                         : "install rocm-device-libs");
}

#define BESIDE_THE_CPU " TAILORCL_DEVICES=hip,pocl TAILORCL_LOG=warn "

TEST(a_card_that_we_cannot_compile_for_is_left_out_and_the_log_says_why)
{
    only_for("hip");
    scenario_finish(BESIDE_THE_CPU "HIP_DEVICE_LIB_PATH=/nowhere", fall_back_to_the_cpu, false);
    scenario_finish(BESIDE_THE_CPU "MOCK_PROCESSOR=gfx9900", fall_back_to_the_cpu, true);
}

/* The card works if our LLVM has a linker of its own, and is left out if not. */
static void do_without_the_old_linker(u32 unused)
{
    int saved = redirect_output(STDERR_FILENO, "log");
    bool found = find_device();
    restore_output(STDERR_FILENO, saved);
    if (found)
        one_line(unused);
    else
        EXPECT_CONTAINS(read_file("log", NULL), "install lld-");
}

TEST(an_old_linker_on_the_path_is_not_used)
{
    only_for("hip");
    write_text("ld.lld", "#!/bin/sh\n[ \"$1\" = --version ] && echo LLD 9.0.1\n");
    REQUIRE(chmod("ld.lld", 0700) == 0);
    scenario_finish(text("TAILORCL_LOG=warn PATH=%s", current_directory()),
                    do_without_the_old_linker, 0);
}

static void use_hip_too(u32 unused)
{
    (void)unused;
    open_device();
    int (*get_device)(int *) = mock_symbol("hipGetDevice"), current = 0;
    int (*last_error)(void) = mock_symbol("hipGetLastError");
    ((int (*)(int))mock_symbol("hipSetDevice"))(1);
    one_line(0);
    controls()->arm(1);
    clCreateCommandQueue(context, device, 0, NULL);
    EXPECT(controls()->disarm());
    get_device(&current);
    EXPECT_EQUAL(current, 1);
    EXPECT_EQUAL(last_error(), 0);

    cl_event event;
    CL(clEnqueueMarker(queue, &event));
    EXPECT_EQUAL(status_of(event), CL_SUBMITTED);
    EXPECT_EQUAL(last_error(), 0);

    int own_error = ((int (*)(int))mock_symbol("hipSetDevice"))(9);
    struct objects all = {0};
    CL(use_everything(&all));
    release_everything(&all);
    EXPECT(own_error && last_error() == own_error);
}

TEST(an_application_keeps_its_own_state_of_hip)
{
    only_for("hip");
    scenario_finish("MOCK_CARDS=2", use_hip_too, 0);
    scenario_finish("MOCK_CARDS=2 MOCK_HIP=7", use_hip_too, 0);
}

/* ---- Level Zero ---- */

static void count_compiles(u32 expected)
{
    one_line(0);
    EXPECT_EQUAL(controls()->count("compiles"), expected);
}

TEST(native_code_is_cached_until_the_driver_changes)
{
    only_for("level_zero");
    scenario_finish(EAGER, count_compiles, 1);
    scenario_finish(EAGER, count_compiles, 0);
    scenario_finish(EAGER "MOCK_VERSION=2", count_compiles, 1);
}

static void do_without_doubles(u32 unused)
{
    (void)unused;
    EXPECT(!device_has_extension("cl_khr_fp64"));
    EXPECT_EQUAL(device_number(CL_DEVICE_DOUBLE_FP_CONFIG), 0);
    EXPECT_EQUAL(device_number(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE), 0);
    FAILS(CL_BUILD_PROGRAM_FAILURE,
          clBuildProgram(program_from("kernel void k(global double *p) { *p = 1; }"), 0, NULL, "",
                         NULL, NULL));
    cl_kernel k =
        compile(SOURCE(kernel void k(global float *p) { printf("", p[0] = p[0] * 0.5); }), "");
    set_buffer(k, 0, upload(slot(0), &(float){3}, 1));
    run(k, 1, 1);
    expect(slot(0), (u32[]){bits_of(1.5f)}, 1);
}

TEST(a_card_may_lack_doubles)
{
    only_for("level_zero");
    scenario_finish("MOCK_DOUBLES=0", do_without_doubles, 0);
}

static void do_without_halves(u32 unused)
{
    (void)unused;
    EXPECT(!device_has_extension("cl_khr_fp16"));
    cl_kernel k = compile(
        SOURCE(kernel void k(global half *p) { vstore_half(vload_half(0, p) * 2, 1, p); }), "");
    set_buffer(k, 0, upload(slot(0), &(u32){0x3c00}, 1));
    run(k, 1, 1);
    expect(slot(0), (u32[]){0x40003c00}, 1);
}

TEST(a_card_may_lack_halves)
{
    only_for("level_zero");
    scenario_finish("MOCK_HALVES=0", do_without_halves, 0);
}

/* `expected` is the size, plus INDEPENDENT if the sub-groups are to be that. */
enum {
    INDEPENDENT = 128
};

static void count_lanes(u32 expected)
{
    u32 lanes = expected % INDEPENDENT;
    EXPECT_EQUAL(device_has_extension("cl_khr_subgroups"), expected >= INDEPENDENT);
    EXPECT_EQUAL(device_has_extension("cl_khr_subgroup_ballot"), lanes > 1);
    cl_kernel k = compile(SOURCE(kernel void k(global uint *p) { *p = sub_group_reduce_add(1u); }),
                                               "-cl-std=CL3.0");
    size_t largest = device_number(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    set_buffer(k, 0, wiped(0));
    for (size_t group = 64; group <= largest; group *= 4) {
        run(k, group, group);
        expect(slot(0), &lanes, 1);
    }
}

TEST(sub_groups_are_the_waves_of_an_amd_card)
{
    only_for("hip");
    scenario_finish("MOCK_PROCESSOR=gfx906:sramecc-:xnack-", count_lanes, 64 + INDEPENDENT);
    scenario_finish("MOCK_PROCESSOR=gfx1030", count_lanes, 32 + INDEPENDENT);
}

TEST(sub_groups_depend_on_the_level_zero_card_and_its_driver)
{
    only_for("level_zero");
    scenario_finish("MOCK_WAVES_OF_8=1", count_lanes, 16);
    scenario_finish("TAILORCL_LEVEL=0 MOCK_WAVES_OF_8=0", count_lanes, 16 + INDEPENDENT);
    scenario_finish("MOCK_INTEL=0", count_lanes, 1);
}

#define INTELS(type, name) INFO(type, clGetDeviceInfo, device, CL_DEVICE_##name##_INTEL)

static void answer_as_intel(u32 ip_version)
{
    REQUIRE(device_has_extension("cl_intel_device_attribute_query"));
    EXPECT_EQUAL(INTELS(cl_uint, IP_VERSION), ip_version);
    EXPECT_EQUAL(INTELS(cl_uint, ID), 0x0bd5);
    EXPECT_EQUAL(INTELS(cl_uint, NUM_SLICES), 1);
    EXPECT_EQUAL(INTELS(cl_uint, NUM_SUB_SLICES_PER_SLICE), 2);
    EXPECT_EQUAL(INTELS(cl_uint, NUM_EUS_PER_SUB_SLICE), 8);
    EXPECT_EQUAL(INTELS(cl_uint, NUM_THREADS_PER_EU), 8);
    EXPECT_EQUAL(INTELS(cl_bitfield, FEATURE_CAPABILITIES), 0);
    CL(clReleaseKernel(compile(
        "kernel void k() {}", "-ze-intel-enable-auto-large-GRF-mode -ze-opt-large-register-file")));
}

TEST(a_level_zero_card_has_intels_attributes)
{
    only_for("level_zero");
    scenario_finish("MOCK_IP_VERSION=0", answer_as_intel, 0);
    scenario_finish("MOCK_IP_VERSION=51314695", answer_as_intel, 51314695);
}
