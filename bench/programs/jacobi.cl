/* One Jacobi sweep for Poisson's equation. The boundary keeps its values. */
__kernel void jacobi(__global const float *u, __global float *next, __global const float *source,
                     int nx, int ny, float h2)
{
    int i = get_global_id(0);
    int j = get_global_id(1);
    if (i >= 1 && i < nx - 1 && j >= 1 && j < ny - 1) {
        int at = j * nx + i;
        next[at] = 0.25f * (u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx] + h2 * source[at]);
    }
}
