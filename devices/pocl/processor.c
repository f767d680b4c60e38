#include "devices/pocl/processor.h"

#include "base/options.h"

#ifdef __x86_64__

bool processor_has_fma(void)
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("fma");
}

struct vector_unit processor_vectors(void)
{
    unsigned limit = 16u << options()->vector_bits;
    bool avx2 = processor_has_fma() && __builtin_cpu_supports("avx2");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (avx512 && limit >= 64)
        return (struct vector_unit){64, 32, true, "+avx512bw,+avx512dq,+avx512vl,+fma"};
    if (avx2)
        return (struct vector_unit){size_min(limit, 32), 16, false, "+avx2,+fma"};
    return (struct vector_unit){__builtin_cpu_supports("avx") ? size_min(limit, 32) : 16, 16, false,
                                ""};
}

#else

bool processor_has_fma(void)
{
    return true;
}

struct vector_unit processor_vectors(void)
{
    return (struct vector_unit){16, 32, false, ""};
}

#endif
