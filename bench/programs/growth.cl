/* Kernels of four kinds, each with 20 steps and with 200. */
#define STRAIGHT(s) v = v * (2 * s + 1) + (v >> 16) + x[i + s];
#define BRANCHES(s)    \
    if (v & 16)        \
        v += x[i + s]; \
    else               \
        v = v * (2 * s + 1) + (v >> 16);
#define LOOPS(s)                     \
    for (uint j = v & 3; j < 4; j++) \
        v = v * (2 * s + 1) + x[i + j];
#define BARRIERS(s)                             \
    shared[l] = v;                              \
    barrier(CLK_LOCAL_MEM_FENCE);               \
    v = v * (2 * s + 1) + shared[(l + s) % 64]; \
    barrier(CLK_LOCAL_MEM_FENCE);

#define FIVE(STEP, s) STEP((s)) STEP((s + 1)) STEP((s + 2)) STEP((s + 3)) STEP((s + 4))
#define STEPS_20(STEP, s) FIVE(STEP, s) FIVE(STEP, s + 5) FIVE(STEP, s + 10) FIVE(STEP, s + 15)
#define STEPS_100(STEP, s) \
    STEPS_20(STEP, s)      \
    STEPS_20(STEP, s + 20) STEPS_20(STEP, s + 40) STEPS_20(STEP, s + 60) STEPS_20(STEP, s + 80)
#define STEPS_200(STEP, s) STEPS_100(STEP, s) STEPS_100(STEP, s + 100)

#define KERNEL(name, STEP, count)                                          \
    __kernel void name##_##count(__global uint *y, __global const uint *x) \
    {                                                                      \
        __local uint shared[64];                                           \
        int i = get_global_id(0), l = get_local_id(0);                     \
        uint v = x[i];                                                     \
        STEPS_##count(STEP, 0) y[i] = v;                                   \
    }
#define BOTH(name, STEP) KERNEL(name, STEP, 20) KERNEL(name, STEP, 200)

BOTH(straight, STRAIGHT)
BOTH(branches, BRANCHES)
BOTH(loops, LOOPS)
BOTH(barriers, BARRIERS)
