/* Arithmetic where the devices' own libraries need help: wide vectors, zeros, subnormal numbers. */
#include "tests/support/rig.h"

enum {
    CHECKS = 9
};

/* out[c] counts the lanes that pass check c. T is a vector of LANES of type S. */
static const char source[] =
    "#define JOIN_(a, b) a##b\n"
    "#define JOIN(a, b) JOIN_(a, b)\n"
    "#define WIDE(name) JOIN(name, LANES)\n"
    "#define T WIDE(S)\n" SOURCE(
        bool near(S got, S want) { return fabs(got - want) <= (S)1e-5f * fabs(want); }

        kernel void k(global uint *out, global half *halves) {
            union { T v; S s[16]; } x, y, power, sine, cosine, rest, rounded;
            union { WIDE(int) v; int s[16]; } n, quotient;
            union { WIDE(long) v; long s[16]; } big;
            for (int i = 0; i < 16; i++) {
                x.s[i] = out[0] + 3 + i;
                y.s[i] = (S)0.75f + i * (S)0.125f;
                n.s[i] = 2 + i % 3;
                big.s[i] = ((long)x.s[i] << 55) + 1;
            }
            power.v = pow(x.v, y.v) + rootn(x.v, n.v) + fmax(x.v, (S)7);
            sine.v = sincos(x.v, &cosine.v);
            rest.v = remquo(x.v, y.v, &quotient.v);
            rounded.v = JOIN(JOIN(convert_, T), _rtz)(big.v);
            WIDE(vstore_half)(x.v, 1, halves);
            JOIN(WIDE(vstorea_half), _rtp)(y.v, 1, halves + 32);

            for (int i = 0; i < LANES; i++) {
                S a = x.s[i], b = y.s[i];
                int q;
                out[1] += near(power.s[i], pow(a, b) + rootn(a, n.s[i]) + fmax(a, (S)7));
                out[2] += near(sine.s[i], sin(a));
                out[3] += near(cosine.s[i], cos(a));
                out[4] += rest.s[i] == remquo(a, b, &q);
                out[5] += (quotient.s[i] & 7) == (q & 7);
                out[6] += (long)rounded.s[i] == big.s[i] - 1;
                out[7] += vload_half(LANES + i, halves) == a;
                out[8] += vload_half(32 + (LANES == 3 ? 4 : LANES) + i, halves) == b;
            }
        });

static void check_lanes(const char *options, u32 lanes)
{
    u32 counts[CHECKS] = {0};
    cl_kernel k = compile(source, options);
    set_buffer(k, 0, upload(slot(0), counts, CHECKS));
    set_buffer(k, 1, wiped(1));
    run(k, 1, 1);
    for (int i = 1; i < CHECKS; i++)
        counts[i] = lanes;
    expect(slot(0), counts, CHECKS);
    CL(clReleaseKernel(k));
}

DEVICE_TEST(wide_vectors_give_each_lane_its_result)
{
    check_lanes("-DS=float -DLANES=16", 16);
    if (!device_has_extension("cl_khr_fp64"))
        test_skip("the device has no doubles");
    check_lanes("-DS=double -DLANES=16", 16);
    check_lanes("-DS=double -DLANES=3", 3);
}

DEVICE_TEST(wide_shuffles_use_the_low_bits_of_their_mask)
{
    u32 words[48], want[48];
    fill(words, COUNT(words), 7);
    cl_kernel k = compile(SOURCE(kernel void k(global ulong16 * out, global uint16 * in) {
                              ulong16 x = convert_ulong16(in[0]), y = convert_ulong16(in[1]);
                              ulong16 mask = convert_ulong16(in[2]);
                              ulong16 one = shuffle(x, mask), two = shuffle2(x, y, mask);
                              out[0] = one | two << 32;
                          }),
                          "");
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), words, COUNT(words)));
    run(k, 1, 1);
    for (size_t i = 0; i < 16; i++) {
        want[2 * i] = words[words[32 + i] % 16];
        want[2 * i + 1] = words[words[32 + i] % 32];
    }
    expect(slot(0), want, 32);
    CL(clReleaseKernel(k));
}

DEVICE_TEST(subnormals_are_flushed_only_on_request)
{
    static const char sum[] = "kernel void k(global float *x) { x[0] = x[1] + x[2]; }";
    if (!(device_number(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM))
        test_skip("the device has no subnormal numbers");
    for (int flush = 1; flush >= 0; flush--) {
        cl_kernel k = compile(sum, flush ? "-cl-denorms-are-zero" : "");
        set_buffer(k, 0, upload(slot(0), (u32[]){UNTOUCHED, 40, 2}, 3));
        run(k, 1, 1);
        expect(slot(0), (u32[]){flush ? 0 : 42}, 1);
        CL(clReleaseKernel(k));
    }
}

DEVICE_TEST(extreme_doubles_in_wide_vectors_give_the_scalar_results)
{
    static const char extremes[] = SOURCE(
        kernel void k(global uint *out) {
            double tiny = as_double((ulong)out[0]), huge = DBL_MAX / out[0];
            double8 x = (double8)(tiny, huge, 0, INFINITY, NAN, 1, -tiny, 5);
            int8 quotient;
            out[0] = isinf(pow(x, (double8)-huge).s0) && isinf(powr(x, (double8)-huge).s0);
            out[1] = pown(x, (int8)1).s0 < DBL_MIN && rootn(x, (int8)1).s0 < DBL_MIN;
            out[2] = fmod(x, x.s67012345).s1 == fmod(huge, 5);
            out[3] = remainder(x, x.s67012345).s1 == remainder(huge, 5);
            out[4] = remquo(x, x.s67012345, &quotient).s1 == remainder(huge, 5);
            out[5] = frexp(x, &quotient).s0 == 0.75 && quotient.s0 == -1072;
        });
    if (!device_has_extension("cl_khr_fp64"))
        test_skip("the device has no doubles");
    cl_kernel k = kernel_of(extremes, "k");
    set_buffer(k, 0, upload(slot(0), (u32[]){3, 0, 0, 0, 0, 0}, 6));
    run(k, 1, 1);
    expect(slot(0), (u32[]){1, 1, 1, 1, 1, 1}, 6);
}

DEVICE_TEST(zeros_of_the_pi_functions_have_the_prescribed_signs)
{
    static const char zeros[] = SOURCE(
        kernel void k(global float4 *v) {
            float4 x = v[0];
            v[0] = sinpi(x), v[1] = cospi(x + 0.5f), v[2] = tanpi(x), v[3] = atanpi(x * 0);
        });
    const float whole[] = {1, 2, -1, -2};
    const u32 minus = bits_of(-0.0f);
    cl_kernel k = kernel_of(zeros, "k");
    set_buffer(k, 0, upload(wiped(0), whole, COUNT(whole)));
    run(k, 1, 1);
    expect(slot(0), (u32[]){0, 0, minus, minus, 0, 0, 0, 0, minus, 0, 0, minus, 0, 0, minus, minus},
           16);
}
