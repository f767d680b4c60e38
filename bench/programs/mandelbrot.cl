/* Counts the iterations until each point leaves the circle of radius 2. */
__kernel void mandelbrot(__global int *counts, int width, int height, float left, float bottom,
                         float step, int max_iterations)
{
    int px = get_global_id(0);
    int py = get_global_id(1);
    if (px >= width || py >= height)
        return;

    float cx = left + px * step, cy = bottom + py * step;
    float x = 0.0f, y = 0.0f;
    int count = 0;
    while (count < max_iterations && x * x + y * y <= 4.0f) {
        float next_x = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next_x;
        count++;
    }
    counts[py * width + px] = count;
}
