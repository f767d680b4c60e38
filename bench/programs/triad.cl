#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void triad(__global double *a, __global const double *b, __global const double *c,
                    double scalar, int n)
{
    int i = get_global_id(0);
    if (i < n)
        a[i] = b[i] + scalar * c[i];
}
