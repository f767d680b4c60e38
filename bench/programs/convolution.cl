/* Convolves an image with a square filter; pixels beyond the edge repeat the nearest one. */
__kernel void convolve(__global const float *in, __global float *out, __constant float *filter,
                       int width, int height, int radius)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    int side = 2 * radius + 1;
    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++) {
        int row = clamp(y + dy, 0, height - 1);
        for (int dx = -radius; dx <= radius; dx++) {
            int column = clamp(x + dx, 0, width - 1);
            sum += filter[(dy + radius) * side + dx + radius] * in[row * width + column];
        }
    }
    out[y * width + x] = sum;
}
