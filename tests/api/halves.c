/* cl_khr_fp16, against the same arithmetic in floats. */
#include "tests/support/fixture.h"

#include <CL/cl_ext.h>

/* Each work-item takes one of the 65,536 halves, and sets a bit for each check that fails. */
static const char checks[] = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                             "#define CHECK(ok) failed |= (uint)!(ok) << bit++;\n" SOURCE(
    bool same(half a, half b) { return as_ushort(a) == as_ushort(b) || (a != a && b != b); }
    bool near(half a, float exact) {
        half b = exact;
        return same(a, b) || (a == a && abs(as_short(a) - as_short(b)) <= 1);
    }

    kernel void k(global uint *out, half y) {
        uint failed = 0, bit = 0, code = get_global_id(0);
        half x = as_half((ushort)code), whole;
        float f = x, g = y, other;
        int exponent, expected;
        CHECK(g == 1.5f)
        CHECK(same(x + y, f + g) && same(x * y, f * g) && near(y / x, g / f))
        CHECK(same(fma(x, y, -x), fma(f, g, -f)) && near(sqrt(x), sqrt(f)))
        CHECK(near(exp(x), exp(f)) && near(sin((half3)x).z, sin(f)) && near(pow(x, y), pow(f, g)))
        CHECK(same(floor(x), floor(f)) && same(rint(x), rint(f)) && same(fabs(x), fabs(f)))
        CHECK(same(modf(x, &whole), modf(f, &other)) && same(whole, other))
        CHECK(same(frexp(x, &exponent), frexp(f, &expected)) && exponent == expected)
        CHECK(!(fract(x, &whole) >= 1))
        CHECK(isnormal(x) == (fabs(f) >= 0x1p-14f && isfinite(f)))
        CHECK(isnan((half2)x).y == -isnan(f) && isless((half4)x, (half4)y).w == -(f < g))
        CHECK(signbit(x) == code >> 15 && isnan(nan((ushort)code)))
        CHECK(!(x > 0 && isfinite(x)) || as_ushort(nextafter(x, (half)0)) == code - 1)
        CHECK(convert_int_sat_rte(x) == convert_int_sat_rte(f))
        CHECK(convert_half_rtn(code) <= (float)code && convert_half_rtp(code) >= (float)code)
        CHECK(isfinite(convert_half2_rtz((long2)code << 20).y))
        CHECK(same(shuffle((half2)(x, y), (ushort2)code).x, code & 1 ? y : x))
        CHECK(same(clamp((half2)x, -y, y).y, clamp(f, -g, g)) || x != x)
        CHECK(!(x > 0 && x < 60000) ||
              as_ushort((half)(((double)x + as_half((ushort)(code + 1))) / 2 * (1 + 0x1p-40))) == code + 1)
        CHECK(same(fma(x, y, (half)0x1p-24f), (double)x * y + 0x1p-24))
        CHECK(as_ushort(copysign(x, -y)) == (code | 0x8000) || x != x)
        if (failed)
            atomic_or(out, failed);
    });

static void need_halves(void)
{
    if (!device_has_extension("cl_khr_fp16"))
        test_skip("the device has no halves");
}

DEVICE_TEST(every_half_behaves_like_its_float)
{
    need_halves();
    u32 none = 0;
    cl_half one_and_a_half = 0x3e00;
    EXPECT(device_number(CL_DEVICE_HALF_FP_CONFIG) & CL_FP_ROUND_TO_NEAREST);
    cl_kernel k = compile(checks, NULL);
    set_buffer(k, 0, upload(slot(0), &none, 1));
    SET(k, 1, one_and_a_half);
    run(k, 1 << 16, GROUP);
    expect(slot(0), &none, 1);
}

DEVICE_TEST(sub_groups_exchange_halves)
{
    need_halves();
    u32 right[GROUP];
    for (u32 i = 0; i < GROUP; i++)
        right[i] = 3;
    cl_kernel k = compile("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" SOURCE(
        kernel void k(global uint *out) {
            uint lane = get_sub_group_local_id(), last = get_sub_group_size() - 1;
            half x = (half)lane * (half)0x1p-24f;
            uint sum = as_ushort(sub_group_scan_inclusive_add(x));
            out[get_global_id(0)] =
                (sum == lane * (lane + 1) / 2) + 2 * (as_ushort(sub_group_broadcast(x, last)) == last);
        }), "-cl-std=CL3.0");
    set_buffer(k, 0, wiped(0));
    run(k, GROUP, GROUP);
    expect(slot(0), right, GROUP);
}
