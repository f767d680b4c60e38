/* C = alpha A A' + beta C, with A of n x m. */
__kernel void syrk(__global const float *a, __global float *c, float alpha, float beta, int n,
                   int m)
{
    int column = get_global_id(0);
    int row = get_global_id(1);
    if (row >= n || column >= n)
        return;

    c[row * n + column] *= beta;
    for (int k = 0; k < m; k++)
        c[row * n + column] += alpha * a[row * m + k] * a[column * m + k];
}
