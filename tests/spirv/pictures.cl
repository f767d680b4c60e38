/* A module of its own, since some devices have no images. */
kernel void pictures(global uint *out, read_only image2d_t image, sampler_t given)
{
    const sampler_t own = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    out[0] = read_imageui(image, own, (int2)(9, 0)).x;
    out[1] = read_imageui(image, given, (int2)(0, 0)).x + get_image_width(image);
    printf("%u of %s\n", out[0], "two");
}
