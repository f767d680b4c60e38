/* G = (A B) (C D) in three steps. A is ni x nk, B is nk x nj, C is nj x nm, D is nm x nl. */

void accumulate_element(__global const float *left, __global const float *right,
                        __global float *product, int i, int j, int columns, int inner)
{
    product[i * columns + j] = 0.0f;
    for (int k = 0; k < inner; k++)
        product[i * columns + j] += left[i * inner + k] * right[k * columns + j];
}

__kernel void multiply_ab(__global const float *a, __global const float *b, __global float *e,
                          int ni, int nj, int nk)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < ni && j < nj)
        accumulate_element(a, b, e, i, j, nj, nk);
}

__kernel void multiply_cd(__global const float *c, __global const float *d, __global float *f,
                          int nj, int nl, int nm)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < nj && j < nl)
        accumulate_element(c, d, f, i, j, nl, nm);
}

__kernel void multiply_ef(__global const float *e, __global const float *f, __global float *g,
                          int ni, int nl, int nj)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < ni && j < nl)
        accumulate_element(e, f, g, i, j, nl, nj);
}
