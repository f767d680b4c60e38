/* A photo editor's pipeline on images: a rotation, a blur, and a table of colours. */
constant sampler_t nearest =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t linear =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void turn(read_only image2d_t in, write_only image2d_t out, int width, int height,
                   float cosine, float sine)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float2 at = (float2)(cosine * x - sine * y, sine * x + cosine * y) + 0.5f;
    write_imagef(out, (int2)(x, y), read_imagef(in, linear, at));
}

__kernel void blur(read_only image2d_t in, write_only image2d_t out, int width, int height,
                   int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float4 sum = 0;
    for (int down = -radius; down <= radius; down++)
        for (int right = -radius; right <= radius; right++)
            sum += read_imagef(in, nearest, (int2)(x + right, y + down));
    write_imagef(out, (int2)(x, y), sum / (float)((2 * radius + 1) * (2 * radius + 1)));
}

__kernel void grade(read_only image2d_t in, read_only image3d_t table, __global float4 *out,
                    int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float4 colour = read_imagef(in, nearest, (int2)(x, y));
    out[y * width + x] = read_imagef(table, linear, colour * (get_image_width(table) - 1) + 0.5f);
}
