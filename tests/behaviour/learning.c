/* What is compiled when, within a run and from one run to the next. */
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "include/CL/cl_ext_tailorcl.h"
#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

enum {
    LAUNCHES = 50,
    MOST_WITH_VALUES = 6,
    MOST_WITHOUT = 8,
    TRIPS = 1,  /* the argument that steers the kernel */
    ADDEND = 2, /* one that does not */
};

/* Division by a constant is far faster, so folding `trips` pays. */
static const char source[] = SOURCE(
    kernel void k(global uint *out, uint trips, uint addend) {
        uint i = get_global_id(0), v = i;
        for (uint j = 0; j < trips; j++)
            v = v * 5 + v / trips;
        out[i] = v + addend;
    });

static void step(cl_kernel k, u32 trips, size_t global, size_t local)
{
    const u32 addend = 9;
    u32 want[GROUP];
    fill_untouched(want, GROUP);
    upload(slot(0), want, GROUP);
    set_buffer(k, 0, slot(0));
    SET(k, TRIPS, trips);
    SET(k, ADDEND, addend);
    run(k, global, local);
    for (u32 i = 0; i < GROUP; i++) {
        want[i] = i;
        for (u32 j = 0; j < trips; j++)
            want[i] = want[i] * 5 + want[i] / trips;
        want[i] += addend;
    }
    expect(slot(0), want, GROUP);
}

static void repeat(cl_kernel k, u32 trips, int launches)
{
    for (int i = 0; i < launches; i++)
        step(k, trips, N, GROUP);
}

static void steady(u32 trips)
{
    repeat(kernel_of(source, "k"), trips, LAUNCHES);
}

static void once(u32 trips)
{
    step(kernel_of(source, "k"), trips, N, GROUP);
}

TEST(first_launch_compiles_its_variant_and_no_generic_kernel)
{
    struct report *report = scenario_run(BACKGROUND, once, 7);
    EXPECT_LAUNCHES(report, "k", "@level=1 @origin=compiled", 1, 1);
    EXPECT_VARIANTS(report, "k", "@level=0 @origin=compiled", 0, 0);
    EXPECT_COUNTER(report, "compiles", 2, 2); /* the front end, and the variant */
    EXPECT_COUNTER(report, "cache_hits", 0, 0);
}

static void create_many_launch_one(u32 unused)
{
    cl_kernel all[5];
    (void)unused;
    cl_program program = build(program_from(text("%s kernel void a(void) {} kernel void b(void) {} "
                                                 "kernel void c(void) {} kernel void d(void) {}",
                                                 source)),
                               NULL);
    CL(clCreateKernelsInProgram(program, COUNT(all), all, NULL));
    step(kernel_in(program, "k"), 7, N, GROUP);
}

TEST(kernels_that_are_not_launched_are_not_compiled)
{
    EXPECT_COUNTER(scenario_run(BACKGROUND, create_many_launch_one, 0), "compiles", 2, 2);
}

enum {
    IN_TURN = 6,
};

/* Launches all but the last. From the fourth on, the groups are smaller. */
static void launch_in_turn(u32 count)
{
    const char *all = "";
    cl_kernel kernels[IN_TURN];
    if (device_number(CL_DEVICE_HOST_UNIFIED_MEMORY))
        test_skip("compiles would take this device's cores");
    for (u32 i = 0; i < count; i++)
        all = text("%s kernel void k%u(global uint *out) { out[get_global_id(0)] = "
                   "get_local_size(0) + %u; }",
                   all, i, i);
    cl_program program = build(program_from(all), NULL);
    for (u32 i = 0; i < count; i++)
        kernels[i] = kernel_in(program, text("k%u", i));
    for (u32 i = 0; i + 1 < count; i++) {
        u32 group = i < 3 ? GROUP : GROUP / 2, want[GROUP];
        for (u32 j = 0; j < GROUP; j++)
            want[j] = group + i;
        set_buffer(kernels[i], 0, slot(0));
        run(kernels[i], N, group);
        expect(slot(0), want, GROUP);
    }
}

TEST(kernels_that_are_launched_in_turn_are_compiled_ahead)
{
    struct report *report = scenario_run(BACKGROUND, launch_in_turn, IN_TURN);
    const char *reason = report_variant_text(report, "k1", "reason");
    EXPECT(reason && !strstr(reason, "kernels before"));
    EXPECT_CONTAINS(report_variant_text(report, "k2", "reason"), "kernels before");
    EXPECT_VARIANTS(report, "k2", "@level=1", 1, 1);
    EXPECT_VARIANTS(report, "k3", text("group_size=[%d,1,1]", GROUP), 1, 1);
    EXPECT_LAUNCHES(report, "k3", text("group_size=[%d,1,1]", GROUP / 2), 1, 1);
}

TEST(a_small_program_is_compiled_ahead_from_its_first_launch)
{
    struct report *report = scenario_run(BACKGROUND, launch_in_turn, 3);
    EXPECT_CONTAINS(report_variant_text(report, "k1", "reason"), "kernels before");
    EXPECT_LAUNCHES(report, "k1", "@level=1", 1, 1);
}

static void once_on_a_gpu(u32 trips)
{
    if (device_is_cpu())
        test_skip("a CPU's first launch waits for its own variant");
    once(trips);
}

TEST(pause_before_the_first_launch_is_used_for_the_generic_kernel)
{
    mock_idle_processors(1);
    struct report *report = scenario_run(
        on_mock_machine(BACKGROUND "TAILORCL_BACKGROUND MOCK_COMPILE_MS=100 MOCK_AWAIT=compiles"),
        once_on_a_gpu, 7);
    EXPECT_LAUNCHES(report, "k", "@level=0", 1, 1);
    EXPECT_VARIANTS(report, "k", "@level=1", 1, 1);
}

static void create_many_and_launch(u32 launches_each)
{
    if (device_is_cpu())
        test_skip("a CPU's first launch waits for its own variant");
    for (u32 i = 0; i < 20; i++) {
        cl_kernel k = kernel_in(
            build(program_from(text("kernel void early(global uint *p) { *p = %u; }", i)), NULL),
            "early");
        set_buffer(k, 0, slot(0));
        if (launches_each)
            run(k, 1, 1);
    }
    once(7);
}

TEST(kernels_are_compiled_before_their_launch_only_while_launches_follow)
{
    mock_idle_processors(1);
    const char *settings =
        on_mock_machine(BACKGROUND "TAILORCL_BACKGROUND MOCK_COMPILE_MS=100 MOCK_AWAIT=compiles");
    EXPECT_LAUNCHES(scenario_run(settings, create_many_and_launch, 1), "k", "@level=0", 1, 1);
    EXPECT_LAUNCHES(
        scenario_run(text("%s TAILORCL_CACHE_DIR=other", settings), create_many_and_launch, 0), "k",
        "@level=1", 1, 1);
}

TEST(level_1_compiles_nothing_in_the_second_run)
{
    scenario_finish(LEVEL(1), steady, 7);
    struct report *report = scenario_run(LEVEL(1), steady, 7);
    EXPECT_COUNTER(report, "compiles", 0, 0);
    EXPECT_COUNTER(report, "cache_hits", 2, NO_LIMIT);
    EXPECT_LAUNCHES(report, "k", "@level=1 @origin=cache", LAUNCHES, LAUNCHES);
}

static void steady_on_nvidia(u32 trips)
{
    if (!device_has_extension("cl_nv_compiler_options"))
        test_skip("only NVIDIA's toolkit has an assembler");
    steady(trips);
}

TEST(machine_code_that_the_driver_refuses_is_assembled_again)
{
    folder_make("bin");
    write_text("bin/ptxas", "#!/bin/sh\n: >\"$0.ran\"\necho no machine code\n");
    REQUIRE(chmod("bin/ptxas", 0700) == 0);

    const char *settings = text(LEVEL(2) "CUDA_HOME=%s", current_directory());
    for (int i = 0; i < 2; i++)
        scenario_finish(settings, steady_on_nvidia, 7);
    EXPECT(access("bin/ptxas.ran", F_OK) == 0);
    EXPECT_LAUNCHES(scenario_run(settings, steady, 7), "k", folded(TRIPS, 7), LAUNCHES, LAUNCHES);
}

TEST(level_2_compiles_nothing_in_the_third_run_and_starts_with_values)
{
    struct report *first = scenario_run(LEVEL(2), steady, 7);
    EXPECT_LAUNCHES(first, "k", "@level=1", 1, LAUNCHES);
    scenario_finish(LEVEL(2), steady, 7);
    struct report *third = scenario_run(LEVEL(2), steady, 7);
    EXPECT_COUNTER(third, "compiles", 0, 0);
    EXPECT_LAUNCHES(third, "k", text("%s @origin=cache", folded(TRIPS, 7)), LAUNCHES, LAUNCHES);
    EXPECT_VARIANTS(third, "k", text("values.%d", ADDEND), 0, 0);

    struct report *changed = scenario_run(LEVEL(2), once, 8);
    EXPECT_LAUNCHES(changed, "k", "values", 0, 0);
    EXPECT_LAUNCHES(changed, "k", "@origin=cache", 1, 1);
}

static void steady_without_children(u32 trips)
{
    struct rusage children;
    REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    steady(trips);
    EXPECT(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    REQUIRE(getrusage(RUSAGE_CHILDREN, &children) == 0);
    EXPECT_EQUAL(children.ru_minflt, 0);
}

TEST(warm_run_starts_no_process)
{
    scenario_finish(EAGER, steady, 7);
    EXPECT_COUNTER(scenario_run(EAGER, steady_without_children, 7), "compiles", 0, 0);
}

/* Too short for any timing, however noisy, to make a compile pay within the run. */
static void briefly(u32 trips)
{
    repeat(kernel_of(source, "k"), trips, 3);
}

TEST(value_that_changes_between_runs_is_not_folded)
{
    for (u32 trips = 3; trips <= 8; trips++)
        EXPECT_VARIANTS(scenario_run(BACKGROUND, briefly, trips), "k", "values", 0, 0);
}

/* Of every ten launches, `usual` have the usual value. */
static void mostly(u32 usual)
{
    cl_kernel k = kernel_of(source, "k");
    for (u32 i = 0; i < 10 * LAUNCHES; i++)
        step(k, i % 10 < usual ? 7 : 10 + i % 47, N, GROUP);
}

/* No launch seems long enough for the first few of a run to earn a variant by themselves. */
static struct report *third_run(void (*body)(u32), u32 value)
{
    const char *settings = on_mock_machine(BACKGROUND "MOCK_LAUNCH_US=1");
    scenario_finish(settings, body, value);
    scenario_finish(settings, body, value);
    return scenario_run(settings, body, value);
}

TEST(value_of_nine_launches_in_ten_is_folded)
{
    struct report *report = third_run(mostly, 9);
    EXPECT_LAUNCHES(report, "k", folded(TRIPS, 7), 9 * LAUNCHES, 9 * LAUNCHES);
    EXPECT_VARIANTS(report, "k", "values", 1, 1);
}

TEST(value_of_six_launches_in_ten_is_not_folded)
{
    EXPECT_VARIANTS(third_run(mostly, 6), "k", "values", 0, 0);
}

/* Launches wait for a kernel's first shape, and on a CPU for its first four. */
static void use_awaited_shapes(cl_kernel k)
{
    for (size_t i = 0; i < (device_is_cpu() ? 4 : 1); i++)
        step(k, 7, N, GROUP << i);
}

/* Asks about the variant of the kernel's latest launch. Returns the size of the answer. */
static size_t ask(cl_kernel k, cl_uint what, size_t room, void *answer)
{
    size_t size;
    clGetKernelVariantInfoTAILORCL_fn get =
        (clGetKernelVariantInfoTAILORCL_fn)clGetExtensionFunctionAddressForPlatform(
            platform, "clGetKernelVariantInfoTAILORCL");
    if (!get)
        test_skip("the platform has no variants to wait for");
    CL(get(k, what, room, answer, &size));
    return size;
}

static bool step_is_specialized(cl_kernel k, size_t local)
{
    cl_uint level;
    step(k, 7, N, local);
    ask(k, CL_VARIANT_LEVEL_TAILORCL, sizeof level, &level);
    return level > 0;
}

static void change_group_size(u32 unused)
{
    (void)unused;
    cl_kernel k = kernel_of(source, "k");
    use_awaited_shapes(k);
    EVENTUALLY(step_is_specialized(k, GROUP / 2));
    for (int i = 1; i < LAUNCHES; i++)
        step(k, 7, N, GROUP / 2);
}

TEST(generic_kernel_stands_in_until_the_new_variant_is_ready)
{
    struct report *report = scenario_run(BACKGROUND LEVEL(1), change_group_size, 0);
    EXPECT_LAUNCHES(report, "k", "group_size=[32,1,1]", 1, 1);
    EXPECT_LAUNCHES(report, "k", "@level=0", 1, NO_LIMIT);
    EXPECT_LAUNCHES(report, "k", "group_size=[16,1,1]", LAUNCHES, LAUNCHES);
    report = scenario_run(BACKGROUND LEVEL(1), change_group_size, 0);
    EXPECT_LAUNCHES(report, "k", "group_size=[16,1,1]", LAUNCHES, LAUNCHES);
    EXPECT_COUNTER(report, "compiles", 0, 0);
}

static void many_values(u32 count)
{
    cl_kernel k = kernel_of(source, "k");
    for (u32 i = 0; i < 2 * count; i++)
        step(k, 1 + i % count, N, GROUP);
}

TEST(variants_with_values_are_capped)
{
    struct report *report = scenario_run(EAGER, many_values, 20);
    EXPECT_VARIANTS(report, "k", "@level=2", MOST_WITH_VALUES, MOST_WITH_VALUES);
    EXPECT_LAUNCHES(report, "k", "values", 2 * MOST_WITH_VALUES, 2 * MOST_WITH_VALUES);
    EXPECT_COUNTER(report, "specialized_launches", 40, 40);
    EXPECT_COUNTER(report, "compiles", 0, 2 + MOST_WITH_VALUES);
}

static void many_group_sizes(u32 count)
{
    cl_kernel k = kernel_of(source, "k");
    for (size_t local = 1; local <= count; local++)
        step(k, 7, GROUP * local, local);
}

TEST(variants_without_values_are_capped)
{
    struct report *report = scenario_run(EAGER LEVEL(1), many_group_sizes, MOST_WITHOUT + 3);
    EXPECT_VARIANTS(report, "k", "group_size", 1, MOST_WITHOUT);
    EXPECT_LAUNCHES(report, "k", "!group_size", 3, NO_LIMIT);
}

static bool heavy_step_is_folded(cl_kernel k, u32 trips)
{
    step(k, trips, SLOT_WORDS, GROUP);
    return ask(k, CL_VARIANT_CONSTANT_ARGS_TAILORCL, 0, NULL) > 0;
}

/* Gives launches of some milliseconds. */
static u32 heavy_trips(void)
{
    return device_is_cpu() ? 300 : 50000;
}

static void two_phases(u32 unused)
{
    (void)unused;
    cl_kernel k = kernel_of(source, "k");
    u32 trips = heavy_trips();
    EVENTUALLY(heavy_step_is_folded(k, trips));
    EVENTUALLY(heavy_step_is_folded(k, trips + 1));
    write_file("trips", &trips, sizeof trips);
}

TEST(each_phase_of_a_long_run_gets_its_variant)
{
    struct report *report = scenario_run(BACKGROUND, two_phases, 0);
    const u32 *trips = read_file("trips", NULL);
    EXPECT_LAUNCHES(report, "k", folded(TRIPS, *trips), 1, NO_LIMIT);
    EXPECT_LAUNCHES(report, "k", folded(TRIPS, *trips + 1), 1, NO_LIMIT);
}

static void save_binary(u32 unused)
{
    size_t bytes;
    (void)unused;
    const unsigned char *binary = binary_of(build(program_from(source), NULL), &bytes);
    write_file("program.bin", binary, bytes);
}

static void steady_from_binary(u32 trips)
{
    size_t bytes;
    const unsigned char *binary = read_file("program.bin", &bytes);
    repeat(kernel_in(build(program_from_binary(binary, bytes), NULL), "k"), trips, LAUNCHES);
}

TEST(application_that_loads_only_its_binary_learns_too)
{
    scenario_finish(BACKGROUND, save_binary, 0);
    folder_delete(scenario_cache());
    EXPECT_LAUNCHES(third_run(steady_from_binary, 7), "k", folded(TRIPS, 7), LAUNCHES, LAUNCHES);
}
