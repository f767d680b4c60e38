/* Built-in functions that are a few PTX instructions, and that libclc does slowly or wrongly.
 * Nothing here is contracted: what is to be fused says so. */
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

/* The others need more than the instructions give, near 1 or far from 0, and become the full
 * functions. */
UNARY(float, half_exp2, native_exp2(x))
UNARY(float, half_exp, native_exp(x))
UNARY(float, half_exp10, native_exp10(x))
UNARY(float, half_recip, native_recip(x))
UNARY(float, half_sqrt, native_sqrt(x))
UNARY(float, half_rsqrt, native_rsqrt(x))
BINARY(float, half_divide, x / y)

UNARY(float, rsqrt, __nvvm_rsqrt_approx_f(x))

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

#define CONVERT_WIDTH(n, a, b, To, mode, From, instruction) \
    BUILTIN To##n convert_##To##n##_##mode(From##n x)       \
    {                                                       \
        To##n result;                                       \
        _Pragma("unroll") for (int i = 0; i < n; i++)       \
            result[i] = instruction(x[i]);                  \
        return result;                                      \
    }

#define CONVERT_MODE(To, mode, From, instruction) \
    BUILTIN To convert_##To##_##mode(From x)      \
    {                                             \
        return instruction(x);                    \
    }                                             \
    EACH_WIDTH(CONVERT_WIDTH, To, mode, From, instruction)

#define CONVERT(To, From, stem)                   \
    CONVERT_MODE(To, rtz, From, __nvvm_##stem##_rz) \
    CONVERT_MODE(To, rtp, From, __nvvm_##stem##_rp) \
    CONVERT_MODE(To, rtn, From, __nvvm_##stem##_rm)

CONVERT(float, int, i2f)
CONVERT(float, uint, ui2f)
CONVERT(float, long, ll2f)
CONVERT(float, ulong, ull2f)
CONVERT(float, double, d2f)
CONVERT(double, long, ll2d)
CONVERT(double, ulong, ull2d)
