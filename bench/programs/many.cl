/* Kernels step_10 to step_49, each with a factor of its own. */
#define STEP(number)                                       \
    __kernel void step_##number(__global uint *x, int n)   \
    {                                                      \
        int i = get_global_id(0);                          \
        if (i < n)                                         \
            x[i] = x[i] * (2 * number + 1) + (x[i] >> 16); \
    }
#define FIVE(tens, a, b, c, d, e) \
    STEP(tens##a) STEP(tens##b) STEP(tens##c) STEP(tens##d) STEP(tens##e)
#define TEN(tens) FIVE(tens, 0, 1, 2, 3, 4) FIVE(tens, 5, 6, 7, 8, 9)

TEN(1)
TEN(2)
TEN(3)
TEN(4)
