/* cl_tailorcl_steering. */
#include <string.h>

#include "include/CL/cl_ext_tailorcl.h"
#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

enum {
    DIVISOR = 1,
    PAIR = 2, /* steers nothing, so it is never folded unasked */
    MOST_WITH_VALUES = 6,
};

struct pair {
    uint8_t small;
    u32 large;
};

static const char source[] = SOURCE(
    typedef struct {
        uchar small;
        uint large;
    } pair;
    kernel void k(global uint *out, uint divisor, pair p) {
        uint i = get_global_id(0);
        out[i] = i / divisor + p.small + p.large;
    });

static clSetKernelArgConstantTAILORCL_fn mark;
static clGetKernelVariantInfoTAILORCL_fn ask;

static cl_kernel start(void)
{
    cl_kernel k = kernel_of(source, "k");
    mark = (clSetKernelArgConstantTAILORCL_fn)clGetExtensionFunctionAddressForPlatform(
        platform, "clSetKernelArgConstantTAILORCL");
    ask = (clGetKernelVariantInfoTAILORCL_fn)clGetExtensionFunctionAddressForPlatform(
        platform, "clGetKernelVariantInfoTAILORCL");
    REQUIRE(mark && ask);
    return k;
}

/* Returns a bit for each argument that the launch had compiled in. */
static u32 step(cl_kernel k, u32 divisor, u32 large)
{
    static uint8_t padding;
    struct pair pair;
    memset(&pair, padding++, sizeof pair);
    pair.small = 3;
    pair.large = large;
    u32 want[N], constants[3], set = 0;
    for (u32 i = 0; i < N; i++)
        want[i] = i / divisor + pair.small + large;
    set_buffer(k, 0, wiped(0));
    SET(k, DIVISOR, divisor);
    SET(k, PAIR, pair);
    run(k, N, GROUP);
    expect(slot(0), want, N);

    size_t bytes;
    CL(ask(k, CL_VARIANT_CONSTANT_ARGS_TAILORCL, sizeof constants, constants, &bytes));
    for (size_t i = 0; i < bytes / sizeof *constants; i++)
        set |= 1u << constants[i];
    return set;
}

static void marked_then_changed(u32 unused)
{
    (void)unused;
    cl_kernel k = start();
    CL(mark(k, DIVISOR, CL_TRUE));
    EXPECT_EQUAL(step(k, 7, 100), 1 << DIVISOR);
    EXPECT_EQUAL(INFO(cl_uint, ask, k, CL_VARIANT_LEVEL_TAILORCL), 2);
    EXPECT_CONTAINS(INFO_TEXT(ask, k, CL_VARIANT_ASSUMED_TAILORCL), "group_size ");
    EXPECT_CONTAINS(INFO_TEXT(ask, k, CL_VARIANT_ASSUMED_TAILORCL), " values");
    const char *first = INFO_TEXT(ask, k, CL_VARIANT_ID_TAILORCL);
    EXPECT_EQUAL(step(k, 9, 100), 1 << DIVISOR);
    EXPECT(strcmp(INFO_TEXT(ask, k, CL_VARIANT_ID_TAILORCL), first) != 0);
    EXPECT_EQUAL(step(k, 7, 200), 1 << DIVISOR);
    EXPECT_TEXT(INFO_TEXT(ask, k, CL_VARIANT_ID_TAILORCL), first);
}

TEST(a_marked_argument_is_compiled_in_from_the_first_launch_and_may_change)
{
    /* On a busy device the launches would seem long enough for rivals. */
    const char *settings = BACKGROUND "TAILORCL_SEARCH=off";
    struct report *report = scenario_run(settings, marked_then_changed, 0);
    EXPECT_LAUNCHES(report, "k", folded(DIVISOR, 7), 2, 2);
    EXPECT_LAUNCHES(report, "k", folded(DIVISOR, 9), 1, 1);
    EXPECT_COUNTER(report, "compiles", 3, 3); /* the front end, and a variant for each value */
    EXPECT_CONTAINS(report_variant_text(report, "k", "reason"), "marked");
    EXPECT_COUNTER(scenario_run(settings, marked_then_changed, 0), "cache_hits", 3, NO_LIMIT);
}

static void marked_struct(u32 unused)
{
    (void)unused;
    cl_kernel k = start();
    CL(mark(k, PAIR, CL_TRUE));
    EXPECT_EQUAL(step(k, 7, 100), 1 << PAIR);
    EXPECT_EQUAL(step(k, 8, 100), 1 << PAIR);
    cl_kernel clone = CREATE(clCloneKernel, k);
    FAILS(CL_INVALID_OPERATION, ask(clone, CL_VARIANT_LEVEL_TAILORCL, 0, NULL, NULL));
    EXPECT_EQUAL(step(clone, 7, 200), 1 << PAIR);
    EXPECT_EQUAL(step(kernel_of(source, "k"), 7, 300), 0);
    CL(mark(k, PAIR, CL_FALSE));
    EXPECT_EQUAL(step(k, 7, 400), 0);
}

TEST(marks_belong_to_a_kernel_object_and_its_clones_and_ignore_padding)
{
    EXPECT_VARIANTS(scenario_run(BACKGROUND, marked_struct, 0), "k", "@level=2", 2, 2);
}

static void many_values(u32 unused)
{
    (void)unused;
    cl_kernel k = start();
    CL(mark(k, PAIR, CL_TRUE));
    for (u32 i = 0; i < 2 * MOST_WITH_VALUES; i++)
        EXPECT_EQUAL(step(k, 2 * i + 1, i), i < MOST_WITH_VALUES ? 1 << PAIR : 0);
}

TEST(a_marked_argument_that_keeps_changing_meets_the_limit_of_variants)
{
    struct report *report = scenario_run(BACKGROUND LEVEL(2), many_values, 0);
    EXPECT_VARIANTS(report, "k", "@level=2", MOST_WITH_VALUES, MOST_WITH_VALUES);
    EXPECT_CONTAINS(report_why_not(report, "k", "values"), "limit");
}

static void marked_once(u32 level)
{
    cl_kernel k = start();
    CL(mark(k, PAIR, CL_TRUE));
    EXPECT_EQUAL(step(k, 7, 100) >> PAIR, level >= 2);
    EXPECT_EQUAL(INFO(cl_uint, ask, k, CL_VARIANT_LEVEL_TAILORCL), level);
    EXPECT_EQUAL(*INFO_TEXT(ask, k, CL_VARIANT_ASSUMED_TAILORCL) != '\0', level > 0);
    EXPECT(!*INFO_TEXT(ask, k, CL_VARIANT_TUNING_TAILORCL));
}

TEST(the_users_settings_outrank_a_mark)
{
    scenario_finish(LEVEL(0), marked_once, 0);
    scenario_finish(LEVEL(1), marked_once, 1);
    scenario_finish(LEVEL(2) "TAILORCL_DISABLE=values", marked_once, 1);
}

TEST(learned_values_join_a_marked_one)
{
    for (int i = 0; i < 2; i++)
        scenario_finish(BACKGROUND LEVEL(2), marked_once, 2);
    EXPECT_LAUNCHES(scenario_run(BACKGROUND LEVEL(2), marked_once, 2), "k",
                    text("%s values.%d", folded(DIVISOR, 7), PAIR), 1, 1);
}

static void ask_for_tuning(u32 unused)
{
    (void)unused;
    cl_kernel k = start();
    step(k, 7, 100);
    EXPECT_EQUAL(INFO(cl_uint, ask, k, CL_VARIANT_LEVEL_TAILORCL), 3);
    EXPECT_CONTAINS(INFO_TEXT(ask, k, CL_VARIANT_TUNING_TAILORCL), "block=64");
}

TEST(a_tuned_variant_names_its_tuning)
{
    scenario_finish(EAGER "TAILORCL_TUNING=block=64", ask_for_tuning, 0);
}

static void misuse(u32 unused)
{
    (void)unused;
    cl_kernel k = start();
    EXPECT(device_has_extension(CL_TAILORCL_STEERING_EXTENSION_NAME));
    EXPECT_CONTAINS(INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS),
                    CL_TAILORCL_STEERING_EXTENSION_NAME);
    FAILS(CL_INVALID_KERNEL, mark(NULL, DIVISOR, CL_TRUE));
    FAILS(CL_INVALID_ARG_INDEX, mark(k, PAIR + 1, CL_TRUE));
    FAILS(CL_INVALID_ARG_VALUE, mark(k, 0, CL_TRUE));
    FAILS(CL_INVALID_KERNEL, ask((cl_kernel)context, CL_VARIANT_ID_TAILORCL, 0, NULL, NULL));
    FAILS(CL_INVALID_OPERATION, ask(k, CL_VARIANT_ID_TAILORCL, 0, NULL, NULL));
    EXPECT_EQUAL(step(k, 7, 100), 0);
    FAILS(CL_INVALID_VALUE, ask(k, UNKNOWN_QUERY, 0, NULL, NULL));
}

TEST(the_extension_is_advertised_and_refuses_bad_arguments)
{
    scenario_finish(BACKGROUND, misuse, 0);
}
