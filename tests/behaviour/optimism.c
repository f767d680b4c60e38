/* The tuning `optimistic`: rare operands get the answers that they would get without it. */
#include <math.h>

#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

static const char source[] = SOURCE(
    kernel void k(global float4 *out, global const float4 *in) {
        float4 x = in[get_global_id(0)];
        out[get_global_id(0)] = (float4)(x.y / x.x, 1 / x.y, sqrt(x.z), log(x.w));
    });

/* A finite result must be within 3 ulp. */
static bool is_close(float got, double want)
{
    float rounded = (float)want;
    if (isnan(want) || isinf(rounded) || want == 0)
        return isnan(want) ? isnan(got) : bits_of(got) == bits_of(rounded);
    return fabs(got - want) <= 3 * fmax(ldexp(1, ilogb(want) - 23), 0x1p-149);
}

/* Each work-item has one operand that may be rare, and every other work-item has none. */
static void compute(u32 unused)
{
    (void)unused;
    static const float edges[] = {0,         -0.0f,    0x1p-149f,      0x1.8p-127f, -0x1p-130f,
                                  0x1p-126f, 0x1p126f, 0x1.00001p126f, -0x1.8p127f, 0x1.fffffep127f,
                                  -1,        1,        INFINITY,       -INFINITY,   NAN};
    if (!device_has_extension("cl_nv_compiler_options"))
        test_skip("the tuning is for NVIDIA's cards");
    float in[N][4], out[N][4];
    for (u32 i = 0; i < N; i++) {
        for (u32 j = 0; j < 4; j++)
            in[i][j] =
                i % 2 && i / 2 % 4 == j ? edges[i / 8 % COUNT(edges)] : (float)(i + j + 1) / 77;
    }
    cl_kernel k = compile(source, NULL);
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), in, (size_t)4 * N));
    run(k, N, GROUP);
    download(slot(0), out, (size_t)4 * N);
    for (u32 i = 0; i < N; i++) {
        const double x[] = {in[i][0], in[i][1], in[i][2], in[i][3]};
        const double want[] = {x[1] / x[0], 1 / x[1], sqrt(x[2]), log(x[3])};
        for (u32 j = 0; j < 4; j++)
            if (!is_close(out[i][j], want[j]))
                test_fail("result %u of work-item %u is %a, want %a", j, i, out[i][j], want[j]);
    }
}

TEST(rare_operands_are_right_with_the_tuning_and_without)
{
    scenario_finish(LEVEL(0), compute, 0);
    EXPECT_LAUNCHES(scenario_run(EAGER "TAILORCL_TUNING=optimistic", compute, 0), "k",
                    "@tuning=optimistic", 1, 1);
}
