/* Arguments passed by value: integers, floats, vectors and structs. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "tests/hazards/hazard.h"

static const char value_kernels[] = "#pragma OPENCL FP_CONTRACT OFF\n" SOURCE(
    kernel void scalar_changes(global uint *out, uint trips, uint factor, ulong wide) {
        uint i = get_global_id(0), v = i + (uint)wide + (uint)(wide >> 32) * 9;
        while (trips--)
            v = v * factor + trips;
        out[i] = v;
    }

    kernel void scalar_zeros_and_nans(global uint *out, float x) {
        out[0] = as_uint(x);
        out[1] = as_uint(copysign(1.0f, x));
        out[2] = x != x;
    }

    kernel void scalar_integer_edges(global uint *out, const global int *divide, int x, int divisor, uint shift) {
        out[0] = *divide ? x / divisor : 77;
        out[1] = 0x12345u << shift;
        out[2] = x < 0 ? 0 - (uint)x : (uint)x;
        out[3] = (long)x >> 40 != 0;
    }

    kernel void scalar_division_by_zero(global uint *out, uint x) {
        uint i = get_global_id(0);
        if ((i + 1) / x > 3)
            out[get_global_size(0) + i] = 1;
        out[i] = i * x + 9;
    }

    kernel void scalar_narrow_and_vector(global int *out, char c, uchar uc, float3 v, short s, ushort us) {
        out[0] = c; out[1] = uc; out[2] = s; out[3] = us;
        out[4] = as_int(v.x); out[5] = as_int(v.y); out[6] = as_int(v.z);
    }

    typedef struct { char tag; ulong wide; uint table[4]; short last; } record;
    kernel void struct_with_padding(global uint *out, record r) {
        uint i = get_global_id(0);
        out[i] = r.table[i / 4 % 4] + r.tag + (uint)(r.wide >> 32) + r.last * 256;
    }

    kernel void struct_is_private(global uint *out, record r) {
        uint i = get_global_id(0);
        r.table[i % 4] += i;
        out[i] = r.table[i / 4 % 4] + r.tag + (uint)(r.wide >> 32) + r.last * 256;
    }

    kernel void float_exact(global float *out, const global float *x, float a, float b, uint n) {
        size_t i = get_global_id(0);
        float sum = 0;
        for (uint j = 0; j < n; j++)
            sum += x[i] * x[j];
        out[3 * i] = x[i] * a * b;
        out[3 * i + 1] = fma(a, b, x[i]);
        out[3 * i + 2] = sum;
    });

static void scalars(cl_kernel k, cl_uint trips, cl_uint factor, cl_ulong wide)
{
    u32 want[N];
    set_buffer(k, 0, wiped(0));
    SET(k, 1, trips);
    SET(k, 2, factor);
    SET(k, 3, wide);
    run(k, N, GROUP);
    for (u32 i = 0; i < N; i++) {
        want[i] = i + (u32)wide + (u32)(wide >> 32) * 9;
        for (u32 j = trips; j--;)
            want[i] = want[i] * factor + j;
    }
    expect(slot(0), want, N);
}

HAZARD(scalar_changes)
{
    cl_kernel k = kernel_of(value_kernels, __func__);
    TRAIN(scalars(k, 7, 5, 1));
    ONCE(scalars(k, 7, 5, 0x100000001));        /* only the high word differs */
    ONCE(scalars(k, 5, 7, 1));                  /* the arguments' sum and xor are unchanged */
    ONCE(scalars(k, 7, 5, (uintptr_t)slot(1))); /* a number that looks like a handle */
    TRAIN(scalars(k, 0, 5, 1));
    ONCE(scalars(k, 7, 5, 1));
    ASSUMED(__func__, "values.1=07000000 values.2=05000000 values.3=0100000000000000", TRAINED + 1);
    ASSUMED(__func__, folded(1, 0), TRAINED);
    hazard_compiles_every_run(); /* the handle is a new number */
}

static void float_bits(cl_kernel k, u32 bits)
{
    u32 magnitude = bits & 0x7fffffff;
    u32 want[] = {bits, (bits & 0x80000000) | bits_of(1), magnitude > 0x7f800000};
    set_buffer(k, 0, wiped(0));
    SET(k, 1, bits);
    run(k, 1, 1);
    expect(slot(0), want, COUNT(want));
}

HAZARD(scalar_zeros_and_nans)
{
    cl_kernel k = kernel_of(value_kernels, __func__);
    TRAIN(float_bits(k, 0x00000000));
    ONCE(float_bits(k, 0x80000000));
    TRAIN(float_bits(k, 0x7fc00001));
    ONCE(float_bits(k, 0x7fc00002));
    TRAIN(float_bits(k, 0x3f800001)); /* prints as 1.000000 */
    ONCE(float_bits(k, 0x3f800000));
    ASSUMED(__func__, folded(1, 0x00000000), TRAINED);
    ASSUMED(__func__, folded(1, 0x7fc00001), TRAINED);
    ASSUMED(__func__, folded(1, 0x3f800001), TRAINED);
}

static void integer_edges(cl_kernel k, cl_int x, cl_int divisor, cl_uint shift)
{
    int divide = divisor != 0 && !(x == INT_MIN && divisor == -1);
    u32 want[] = {divide ? x / divisor : 77, 0x12345u << (shift & 31), x < 0 ? 0 - (u32)x : (u32)x,
                  x < 0};
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), &divide, 1));
    SET(k, 2, x);
    SET(k, 3, divisor);
    SET(k, 4, shift);
    run(k, 1, 1);
    expect(slot(0), want, COUNT(want));
}

/* Whether to divide comes from memory, so the bad division stays in the code. */
HAZARD(scalar_integer_edges)
{
    cl_kernel k = kernel_of(value_kernels, __func__);
    TRAIN(integer_edges(k, 100, 0, 33));
    ONCE(integer_edges(k, 100, 7, 33));
    TRAIN(integer_edges(k, INT_MIN, -1, 32));
    ONCE(integer_edges(k, INT_MIN, 2, 0));
    ASSUMED(__func__, folded(3, 0), TRAINED);
    ASSUMED(__func__, "values.2=00000080 values.3=ffffffff", TRAINED);
}

/* In OpenCL C, x / 0 is an unspecified value; in LLVM it is undefined behaviour. */
HAZARD(scalar_division_by_zero)
{
    cl_kernel k = kernel_of(value_kernels, __func__);
    TRAIN(line(k, 0, 9));
    ONCE(line(k, 2, 9));
    ASSUMED(__func__, folded(1, 0), TRAINED);
}

static void narrow(cl_kernel k, cl_char c, cl_uchar uc, cl_short s, cl_ushort us, float z)
{
    static float unused_lane;
    cl_float3 v = {{1.5f, -2.5f, z, unused_lane++}};
    u32 want[] = {c, uc, s, us, bits_of(1.5f), bits_of(-2.5f), bits_of(z)};
    set_buffer(k, 0, wiped(0));
    SET(k, 1, c);
    SET(k, 2, uc);
    SET(k, 3, v);
    SET(k, 4, s);
    SET(k, 5, us);
    run(k, 1, 1);
    expect(slot(0), want, COUNT(want));
}

HAZARD(scalar_narrow_and_vector)
{
    cl_kernel k = kernel_of(value_kernels, __func__);
    TRAIN(narrow(k, -3, 253, -300, 65000, 8));
    ONCE(narrow(k, -3, 253, -300, 65000, 9));
    ONCE(narrow(k, 3, 253, -300, 65000, 8));
    ONCE(narrow(k, -3, 253, -300 + 256, 65000, 8));
    /* One variant serves the training, though the fourth lane keeps changing. */
    ASSUMED_BETWEEN(__func__, "values.1=fd values.2=fd values.3 values.4=d4fe values.5=e8fd",
                    TRAINED, TRAINED + 1);
    ASSUMED(__func__, "values.1=03", 1);
}

static void record(cl_kernel k, cl_char tag, cl_short last, int padding, bool kernel_adds_id)
{
    struct {
        cl_char tag;
        cl_ulong wide;
        cl_uint table[4];
        cl_short last;
    } r;
    u32 want[N];
    memset(&r, padding, sizeof r);
    r.tag = tag;
    r.wide = 0x500000000;
    fill(r.table, 4, 1);
    r.last = last;
    set_buffer(k, 0, wiped(0));
    SET(k, 1, r);
    run(k, N, GROUP);
    for (u32 i = 0; i < N; i++)
        want[i] = r.table[i / 4 % 4] + tag + 5 + last * 256 +
                  (kernel_adds_id && i % 4 == i / 4 % 4 ? i : 0);
    expect(slot(0), want, N);
}

HAZARD(struct_with_padding)
{
    cl_kernel k = kernel_of(value_kernels, __func__);
    TRAIN(record(k, -1, 2, 0x00, false));
    ONCE(record(k, -1, 2, 0xff, false));
    ONCE(record(k, -1, 3, 0x00, false));
    ONCE(record(k, 1, 2, 0x00, false));
    ASSUMED(__func__, "values.1", TRAINED + 3);
}

/* An argument is private memory: each work-item changes its own copy. */
HAZARD(struct_is_private)
{
    cl_kernel k = kernel_of(value_kernels, __func__);
    TRAIN(record(k, -1, 2, 0x00, true));
    ONCE(record(k, -1, 3, 0x00, true));
    ASSUMED(__func__, "values.1", TRAINED + 1);
}

static void churn(cl_kernel k, u32 launches_per_value)
{
    for (u32 i = 0; i < 2000; i++)
        line(k, salt + i / launches_per_value, 1);
}

/* Values that keep changing must not cost a compile each. */
HAZARD(scalar_churn)
{
    cl_kernel k = compile(line_source(1), NULL);
    TRAIN(line(k, 3, 1));
    ONCE(churn(k, 1));
    ONCE(churn(k, 20));
    ASSUMED("k", folded(1, 3), TRAINED);
    /* Six variants with values: the trained one, and five that the second churn uses too. */
    ASSUMED_BETWEEN("k", "values", TRAINED, TRAINED + 5 * 21);
}

static void run_floats(cl_kernel k, float x[N], float a, float b, cl_uint n)
{
    for (int i = 0; i < N; i++)
        x[i] = (i % 2 ? -1 : 1) * (0.37f + i * 0.0131f);
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), x, N));
    SET(k, 2, a);
    SET(k, 3, b);
    SET(k, 4, n);
    run(k, N, GROUP);
}

static float rounded(float x)
{
    volatile float stored = x; /* keeps the host compiler from fusing */
    return stored;
}

static void exact_floats(cl_kernel k, float a, float b, cl_uint n)
{
    float x[N];
    u32 want[3 * N];
    run_floats(k, x, a, b, n);
    for (int i = 0; i < N; i++) {
        float sum = 0;
        for (cl_uint j = 0; j < n; j++)
            sum = rounded(sum + rounded(x[i] * x[j]));
        want[3 * i] = bits_of(rounded(rounded(x[i] * a) * b));
        want[3 * i + 1] = bits_of(fmaf(a, b, x[i]));
        want[3 * i + 2] = bits_of(sum);
    }
    expect(slot(0), want, 3 * N);
}

/* With contraction off, the standard fixes every bit. */
HAZARD(float_exact)
{
    cl_kernel k = kernel_of(value_kernels, __func__);
    TRAIN(exact_floats(k, 1.1f, 0.7f, 16));
    TRAIN(exact_floats(k, 0.0f, 0.7f, 16)); /* x * 0 keeps the sign of x */
    ONCE(exact_floats(k, 1.1f, 0.7f, 17));
    ASSUMED(__func__, "values.2=cdcc8c3f values.4=10000000", TRAINED);
    ASSUMED(__func__, folded(2, 0), TRAINED);
}

static void repeatable_floats(cl_kernel k, float a, float b, cl_uint n, u32 first[4 * N])
{
    float x[N], got[4 * N];
    run_floats(k, x, a, b, n);
    download(slot(0), got, 4 * N);
    for (int i = 0; i < N; i++) {
        double v = x[i], sum = 0;
        for (cl_uint j = 0; j < n; j++)
            sum += v * x[j];
        double near[] = {(double)a * b + v, v * a + v * v, v / b * sin((double)a), sum};
        for (int j = 0; j < 4; j++)
            REQUIRE(fabs(got[4 * i + j] - near[j]) < 1e-4);
    }
    if (first[0] == UNTOUCHED)
        memcpy(first, got, sizeof got);
    expect(slot(0), first, 4 * N);
}

/* Goes beyond the standard, which lets each compile contract as it likes: users count on equal
 * launches giving equal bits. */
HAZARD(float_repeatable)
{
    u32 first[4 * N] = {UNTOUCHED}, second[4 * N] = {UNTOUCHED};
    cl_kernel k = compile(text("constant uint salt = %uu; %s", salt, SOURCE(
        kernel void k(global float *out, const global float *x, float a, float b, uint n) {
            size_t i = get_global_id(0);
            float v = x[i], sum = 0;
            for (uint j = 0; j < n; j++)
                sum += v * x[j];
            out[4 * i] = a * b + v;
            out[4 * i + 1] = v * a + v * v;
            out[4 * i + 2] = v / b * sin(a);
            out[4 * i + 3] = sum;
            out[4 * get_global_size(0) + i] = salt;
        })), NULL);
    TRAIN(repeatable_floats(k, 1.1f, 0.7f, 16, first));
    TRAIN(repeatable_floats(k, 1.0f, 3.0f, 16, second));
    ONCE(repeatable_floats(k, 1.1f, 0.7f, 16, first));
    ASSUMED("k", folded(2, bits_of(1.1f)), TRAINED + 1);
    ASSUMED("k", folded(2, bits_of(1.0f)), TRAINED);
}

/* A signed product of an id and a large constant overflows, and programs count on its wrapping. */
static void signed_noise(cl_kernel k)
{
    u32 want[N];
    for (u32 i = 0; i < N; i++) {
        u32 h = i * 1103515245 + 12345;
        want[i] = (h & INT32_MAX) / 3 + (u32)((int32_t)h % 1000);
    }
    set_buffer(k, 0, wiped(0));
    run(k, N, GROUP);
    expect(slot(0), want, N);
}

HAZARD(signed_hash_wraps)
{
    static const char source[] = SOURCE(kernel void signed_hash_wraps(global int *out) {
        int i = get_global_id(0), h = i * 1103515245 + 12345;
        out[i] = (uint)(h & INT_MAX) / 3 + h % 1000;
    });
    cl_kernel k = kernel_of(source, __func__);
    TRAIN(signed_noise(k));
    ASSUMED_FROM_START(__func__, "ids32", TRAINED);
}

static void unset_sum(cl_kernel k, cl_uint trips)
{
    u32 want[N];
    for (u32 i = 0; i < N; i++)
        want[i] = i * trips + i + 3;
    set_buffer(k, 0, wiped(0));
    SET(k, 1, trips);
    run(k, N, GROUP);
    expect(slot(0), want, N);
}

/* Such programs are wrong, but work wherever a register happens to hold zero. */
HAZARD(variables_without_a_value)
{
    static const char source[] = SOURCE(kernel void variables_without_a_value(global uint *out, uint trips) {
        uint i = get_global_id(0);
        float sum;
        float4 point;
        point.xyz = (float3)(i, 1, 2);
        for (uint j = 0; j < trips; j++)
            sum += i;
        out[i] = sum + dot(point, (float4)(1, 1, 1, 0));
    });
    cl_kernel k = kernel_of(source, __func__);
    TRAIN(unset_sum(k, 3));
    ONCE(unset_sum(k, 4));
    ASSUMED(__func__, folded(1, 3), TRAINED);
}
