/* Built-in functions that are a few PTX instructions, and that libclc does slowly or wrongly.
 * Nothing here is contracted: what is to be fused says so. */
#include "half_fma.h"
#include "vectors.h"

/* ---- Native and half precision ---- */

#define EXP2(x) __nvvm_ex2_approx_ftz_f(x)
#define LOG2(x) __nvvm_lg2_approx_ftz_f(x)
#define RECIP(x) __nvvm_rcp_approx_ftz_f(x)

UNARY(float, native_sin, __nvvm_sin_approx_ftz_f(x))
UNARY(float, native_cos, __nvvm_cos_approx_ftz_f(x))
UNARY(float, native_tan, native_sin(x) * RECIP(native_cos(x)))
UNARY(float, native_exp2, EXP2(x))
UNARY(float, native_exp, EXP2(x * M_LOG2E_F))
UNARY(float, native_exp10, EXP2(x * (float)(M_LN10 / M_LN2)))
UNARY(float, native_log2, LOG2(x))
UNARY(float, native_log, LOG2(x) * M_LN2_F)
UNARY(float, native_log10, LOG2(x) * (float)(M_LN2 / M_LN10))
UNARY(float, native_recip, RECIP(x))
UNARY(float, native_sqrt, __nvvm_sqrt_approx_ftz_f(x))
UNARY(float, native_rsqrt, __nvvm_rsqrt_approx_ftz_f(x))
BINARY(float, native_divide, x * RECIP(y))
BINARY(float, native_powr, EXP2(y * LOG2(x)))

/* For the other half_ functions the instructions are not exact enough near 1 or far from 0, so they
 * become the full functions. */
UNARY(float, half_exp2, native_exp2(x))
UNARY(float, half_exp, native_exp(x))
UNARY(float, half_exp10, native_exp10(x))
UNARY(float, half_recip, native_recip(x))
UNARY(float, half_sqrt, native_sqrt(x))
UNARY(float, half_rsqrt, native_rsqrt(x))
BINARY(float, half_divide, x / y)

UNARY(float, rsqrt, __nvvm_rsqrt_approx_f(x))

/* ---- The logarithm ---- */

/* Returns `usual` if `is_usual`, and tells nvptx_assume_usual_cases() that this nearly always
 * holds. */
float __usually_first(bool is_usual, float usual, float rare);

/* Splits x into 2^n (1 + f), with 1 + f between the roots of 1/2 and 2. The polynomial is a minimax
 * fit of (log(1 + f) - f) / f^2, and the result is within 1.2 ulp. The rare cases change only n:
 * subnormals are scaled, and the others get the infinity or NaN that the instruction gives. */
static float logarithm(float x)
{
    const float unit = 0x1p23f; /* of the exponent's field */
    bool is_usual = as_uint(x) - as_uint(FLT_MIN) < as_uint(INFINITY) - as_uint(FLT_MIN);
    float scaled = x * 0x1p23f;
    uint bits = as_uint(__usually_first(is_usual, x, scaled));
    uint exponent = (bits - as_uint(M_SQRT1_2_F)) & 0xff800000;
    float shift = __builtin_fmaf(LOG2(scaled), 0x1p-10f, -23 * unit);
    float n = (float)as_int(exponent) + __usually_first(is_usual, -0.0f, shift);

    float f = as_float(bits - exponent) - 1;
    float p = __builtin_fmaf(0x1.645eb4p-4f, f, -0x1.2432cp-3f);
    p = __builtin_fmaf(p, f, 0x1.317458p-3f);
    p = __builtin_fmaf(p, f, -0x1.538248p-3f);
    p = __builtin_fmaf(p, f, 0x1.98d7f2p-3f);
    p = __builtin_fmaf(p, f, -0x1.000382p-2f);
    p = __builtin_fmaf(p, f, 0x1.5556d8p-2f);
    p = __builtin_fmaf(p, f, -0.5f);
    return __builtin_fmaf(n, M_LN2_F / unit, __builtin_fmaf(p * f, f, f));
}

UNARY(float, log, logarithm(x))

/* ---- Maths functions that libdevice lacks ---- */

/* libclc's acospi returns a number for some NaNs. */
UNARY(double, acospi, x != x ? x : acos(x) / M_PI)

/* libclc's nan() returns infinity for a code of 0. */
UNARY_TO(float, nan, uint, as_float(x & 0x7fffffff | 0x7fc00000))
UNARY_TO(double, nan, ulong, as_double(x & LONG_MAX | 0x7ff8000000000000))

/* libclc's rootn flushes subnormal floats. As doubles, those are normal. */
static float root(float x, int n)
{
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    float size = exp2(log2((double)__builtin_fabsf(x)) / n);
    return n % 2 ? __builtin_copysignf(size, x) : size;
}

BINARY_WITH(float, rootn, int, root(x, y))

/* ---- Common and geometric functions ---- */

#define SCALAR_FORMS(n, a, b, T)                   \
    BUILTIN T##n clamp(T##n x, T low, T high)      \
    {                                              \
        return clamp(x, (T##n)low, (T##n)high);    \
    }                                              \
    BUILTIN T##n mix(T##n x, T##n y, T share)      \
    {                                              \
        return mix(x, y, (T##n)share);             \
    }

#define COMMON(T, FMIN, FMAX, FMA)                                \
    BINARY_OR_SCALAR(T, fmin, T, FMIN(x, y))                      \
    BINARY_OR_SCALAR(T, fmax, T, FMAX(x, y))                      \
    BINARY_OR_SCALAR(T, min, T, FMIN(x, y))                       \
    BINARY_OR_SCALAR(T, max, T, FMAX(x, y))                       \
    TERNARY(T, clamp, FMIN(FMAX(x, y), z))                        \
    TERNARY(T, mix, FMA(y - x, z, x))                             \
    EACH_WIDTH(SCALAR_FORMS, T)                                   \
    BUILTIN T dot(T x, T y)                                       \
    {                                                             \
        return x * y;                                             \
    }                                                             \
    BUILTIN T dot(T##2 x, T##2 y)                                 \
    {                                                             \
        return FMA(x.y, y.y, x.x * y.x);                          \
    }                                                             \
    BUILTIN T dot(T##3 x, T##3 y)                                 \
    {                                                             \
        return FMA(x.z, y.z, dot(x.xy, y.xy));                    \
    }                                                             \
    BUILTIN T dot(T##4 x, T##4 y)                                 \
    {                                                             \
        return FMA(x.w, y.w, dot(x.xyz, y.xyz));                  \
    }

COMMON(float, __builtin_fminf, __builtin_fmaxf, __builtin_fmaf)
COMMON(double, __builtin_fmin, __builtin_fmax, __builtin_fma)

/* libclc has these for floats only. */
#define SMOOTHSTEP_WIDTH(n, a, b, T)                    \
    BUILTIN T##n smoothstep(T##n low, T##n high, T##n x); \
    BUILTIN T##n smoothstep(T low, T high, T##n x)      \
    {                                                   \
        return smoothstep((T##n)low, (T##n)high, x);    \
    }

EACH_WIDTH(SMOOTHSTEP_WIDTH, double)

/* A vector whose squares overflow or lose precision is scaled first. */
static float scale_for(float squares)
{
    return squares < 0x1p-100f ? 0x1p+100f : squares == INFINITY ? 0x1p-66f : 1;
}

#define LENGTHS(T)                                               \
    BUILTIN float length(T x)                                    \
    {                                                            \
        float squares = dot(x, x), scale = scale_for(squares);   \
        if (__builtin_expect(scale == 1, 1))                     \
            return native_sqrt(squares);                         \
        return native_sqrt(dot(x * scale, x * scale)) *          \
               (scale > 1 ? 0x1p-100f : 0x1p+66f);               \
    }                                                            \
    BUILTIN float distance(T x, T y)                             \
    {                                                            \
        return length(x - y);                                    \
    }

#define FAST_LENGTHS(T)                                          \
    BUILTIN float fast_length(T x)                               \
    {                                                            \
        return native_sqrt(dot(x, x));                           \
    }                                                            \
    BUILTIN float fast_distance(T x, T y)                        \
    {                                                            \
        return fast_length(x - y);                               \
    }                                                            \
    BUILTIN T fast_normalize(T x)                                \
    {                                                            \
        float squares = dot(x, x);                               \
        return squares < FLT_MIN ? x : x * native_rsqrt(squares); \
    }

LENGTHS(float2)
LENGTHS(float3)
LENGTHS(float4)
FAST_LENGTHS(float)
FAST_LENGTHS(float2)
FAST_LENGTHS(float3)
FAST_LENGTHS(float4)

/* ---- Conversions that round in one direction ---- */

/* These are assembly because LLVM 15 and 16 turn their own intrinsics for cvt.rz into conversions
 * that round to nearest. */
#define REGISTER_ushort "h"
#define REGISTER_int "r"
#define REGISTER_uint "r"
#define REGISTER_long "l"
#define REGISTER_ulong "l"
#define REGISTER_float "f"
#define REGISTER_double "d"

#define CVT(To, From, form, x)                                                        \
    ({                                                                                \
        To rounded;                                                                   \
        __asm("cvt." form " %0, %1;" : "=" REGISTER_##To(rounded) : REGISTER_##From(x)); \
        rounded;                                                                      \
    })

#define CONVERT_WIDTH(n, a, b, To, mode, From)              \
    BUILTIN To##n convert_##To##n##_##mode(From##n x)       \
    {                                                       \
        To##n result;                                       \
        _Pragma("unroll") for (int i = 0; i < n; i++)       \
            result[i] = convert_##To##_##mode(x[i]);        \
        return result;                                      \
    }

#define CONVERT_MODE(To, mode, From, form) \
    BUILTIN To convert_##To##_##mode(From x) \
    {                                      \
        return CVT(To, From, form, x);     \
    }                                      \
    EACH_WIDTH(CONVERT_WIDTH, To, mode, From)

#define CONVERT(To, From, types)             \
    CONVERT_MODE(To, rtz, From, "rz." types) \
    CONVERT_MODE(To, rtp, From, "rp." types) \
    CONVERT_MODE(To, rtn, From, "rm." types)

CONVERT(float, int, "f32.s32")
CONVERT(float, uint, "f32.u32")
CONVERT(float, long, "f32.s64")
CONVERT(float, ulong, "f32.u64")
CONVERT(float, double, "f32.f64")
CONVERT(double, long, "f64.s64")
CONVERT(double, ulong, "f64.u64")

/* ---- Arithmetic on halves ---- */

/* nvptx_widen_half_fma() calls this. */
BUILTIN float __fma_of_halves(float x, float y, float z)
{
    return fma_rounded_to_odd(x, y, z);
}

/* ---- Stores of halves ---- */

#define STORE_HALF_WIDTH(n, a, b, mode, T, space)                                   \
    BUILTIN void vstore_half##n##mode(T##n x, size_t offset, space half *p)         \
    {                                                                               \
        _Pragma("unroll") for (int i = 0; i < n; i++)                               \
            vstore_half##mode(x[i], offset * n + i, p);                             \
    }                                                                               \
    BUILTIN void vstorea_half##n##mode(T##n x, size_t offset, space half *p)        \
    {                                                                               \
        vstore_half##n##mode(x, 0, (space half *)((space ushort##n *)p + offset));  \
    }

#define STORE_HALF_IN(space, mode, T, form)                           \
    BUILTIN void vstore_half##mode(T x, size_t offset, space half *p) \
    {                                                                 \
        ((space ushort *)p)[offset] = CVT(ushort, T, form, x);        \
    }                                                                 \
    EACH_WIDTH(STORE_HALF_WIDTH, mode, T, space)

#define STORE_HALF(T, type)                       \
    EACH_SPACE(STORE_HALF_IN, _rte, T, "rn.f16." type) \
    EACH_SPACE(STORE_HALF_IN, _rtz, T, "rz.f16." type) \
    EACH_SPACE(STORE_HALF_IN, _rtp, T, "rp.f16." type) \
    EACH_SPACE(STORE_HALF_IN, _rtn, T, "rm.f16." type)

STORE_HALF(float, "f32")
STORE_HALF(double, "f64")
