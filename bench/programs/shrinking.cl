/* Step k of Gaussian elimination, for what lies below and to the right of the pivot. */
__kernel void eliminate(__global float *a, int n, int k)
{
    int column = k + 1 + get_global_id(0), row = k + 1 + get_global_id(1);
    a[row * n + column] -= a[row * n + k] / a[k * n + k] * a[k * n + column];
}
