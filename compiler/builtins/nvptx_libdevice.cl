/* OpenCL's maths functions in terms of NVIDIA's libdevice. Those that it lacks, or defines
 * differently (remquo keeps too few bits), are left to the other libraries. */
#include "vectors.h"

#define SAME_1(name)                        \
    float __nv_##name##f(float);            \
    double __nv_##name(double);             \
    UNARY(float, name, __nv_##name##f(x))   \
    UNARY(double, name, __nv_##name(x))

#define SAME_2(name)                           \
    float __nv_##name##f(float, float);        \
    double __nv_##name(double, double);        \
    BINARY(float, name, __nv_##name##f(x, y))  \
    BINARY(double, name, __nv_##name(x, y))

SAME_1(acos)
SAME_1(acosh)
SAME_1(asin)
SAME_1(asinh)
SAME_1(atan)
SAME_1(atanh)
SAME_1(cbrt)
SAME_1(cos)
SAME_1(cosh)
SAME_1(cospi)
SAME_1(erf)
SAME_1(erfc)
SAME_1(exp)
SAME_1(exp10)
SAME_1(exp2)
SAME_1(expm1)
SAME_1(lgamma)
SAME_1(log10)
SAME_1(log1p)
SAME_1(log2)
SAME_1(logb)
SAME_1(round)
SAME_1(sin)
SAME_1(sinh)
SAME_1(sinpi)
SAME_1(tan)
SAME_1(tanh)
SAME_1(tgamma)
SAME_2(atan2)
SAME_2(fdim)
SAME_2(fmod)
SAME_2(nextafter)
SAME_2(pow)
SAME_2(remainder)

double __nv_log(double);
UNARY(double, log, __nv_log(x))

float __nv_hypotf(float, float);
double __nv_hypot(double, double);

/* libdevice's error can carry a result near DBL_MAX over to infinity. A correctly rounded root
 * decides those cases. */
static double hypotenuse(double x, double y)
{
    double result = __nv_hypot(x, y);
    if (__builtin_expect(result != INFINITY, 1) || x != x || y != y)
        return result;
    x *= 0x1p-600;
    y *= 0x1p-600;
    return __builtin_sqrt(__builtin_fma(x, x, y * y)) * 0x1p+600;
}

BINARY(float, hypot, __nv_hypotf(x, y))
BINARY(double, hypot, hypotenuse(x, y))

double __nv_rsqrt(double);
UNARY(double, rsqrt, __nv_rsqrt(x))

float __nv_ldexpf(float, int);
double __nv_ldexp(double, int);
BINARY_OR_SCALAR(float, ldexp, int, __nv_ldexpf(x, y))
BINARY_OR_SCALAR(double, ldexp, int, __nv_ldexp(x, y))

/* Unlike pow, powr has no value for a negative base, nor where the limits disagree. */
#define POWR_IS_NAN(x, y)                                           \
    (!(x >= 0) || y != y || (y == 0 && (x == 0 || x == INFINITY)) || \
     (x == 1 && (y == INFINITY || y == -INFINITY)))

BINARY(float, powr, POWR_IS_NAN(x, y) ? NAN : pow(__builtin_fabsf(x), y))
BINARY(double, powr, POWR_IS_NAN(x, y) ? NAN : pow(__builtin_fabs(x), y))
BINARY_WITH(double, pown, int, pow(x, (double)y))

#define SINCOS(T, function)                     \
    void function(T, private T *, private T *); \
    UNARY_STORING(T, sincos, T, ({ T sine; function(x, &sine, &stored); sine; }))

SINCOS(float, __nv_sincosf)
SINCOS(double, __nv_sincos)
