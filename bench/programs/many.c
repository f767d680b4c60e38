/* Forty short kernels, so that compiling is nearly all of a cold run. */
#include <stdio.h>

#include "bench/harness/workload.h"

enum {
    FIRST = 10,
    MOST = 40,
};

int main(int argc, char **argv)
{
    session_start(argc, argv, NULL);
    int n = 4000, count = sized(3, MOST, MOST);
    cl_uint *x = host_alloc(n, sizeof *x);
    for (int i = 0; i < n; i++)
        x[i] = random_int(1 << 30);
    cl_mem d_x = state_buffer(x, sizeof *x * n);
    const cl_uint *result = output_of(d_x);
    static char names[MOST][16];
    for (int step = 0; step < count; step++) {
        snprintf(names[step], sizeof names[step], "step_%d", FIRST + step);
        ADD_LAUNCH(names[step], grid_1d(n, 64), ARG(d_x), ARG(n));
    }
    workload_run(1);

    for (int i = 0; i < n; i++) {
        for (int step = 0; step < count; step++)
            x[i] = x[i] * (2 * (FIRST + step) + 1) + (x[i] >> 16);
        expect_near("x", i, result[i], x[i], 0);
    }
    return session_finish();
}
