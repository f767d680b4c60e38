/* A sum by a tree in local memory. The host adds the groups' sums. */
#include "bench/harness/workload.h"

enum {
    GROUP = 256,
    PERIOD = 65537
};

int main(int argc, char **argv)
{
    session_start(argc, argv, NULL);
    int n = sized(5000, 1 << 22, 1 << 25), chunk = sized(1024, 4096, 4096);
    int groups = (n + chunk - 1) / chunk;
    const double *values = random_doubles(PERIOD, 0.5, 1.5);

    cl_mem d_values = repeating_input_buffer(values, sizeof *values * PERIOD, sizeof *values * n);
    cl_mem d_sums = work_buffer(sizeof(double) * groups);
    const double *sums = output_of(d_sums);
    ADD_LAUNCH("sum_chunks", grid_1d(groups * GROUP, GROUP), ARG(d_values), ARG(d_sums),
               LOCAL_ARG(sizeof(double) * GROUP), ARG(n), ARG(chunk));
    workload_run(sized(2, 5, 24));
    workload_needs(n, DOUBLE, 1.0 * sizeof *values * n);

    double total = 0, expected = 0;
    for (int group = 0; group < groups; group++)
        total += sums[group];
    for (int i = 0; i < PERIOD; i++) {
        int occurrences = n / PERIOD + (i < n % PERIOD);
        expected += values[i] * occurrences;
    }
    expect_near("total", 0, total, expected, 1e-12 * n);
    return session_finish();
}
