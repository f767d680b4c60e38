// Reads of a texture count as loads. The four work-items of a column read 8 rows of 5 pixels, and
// not 20; the other 25 reads are for columns that reach over the edge.
// RUN: tailorcl-opt --group 16,16 --value 3=2 --images 0=5f,1=5f --passes all --print state %s \
// RUN:   | FileCheck %s
// RUN: tailorcl-opt --group 16,16 --value 3=2 --images 0=5f,1=5f --passes all --print code %s \
// RUN:   --tuning block=32x16,items=1x4 | FileCheck %s --check-prefix=TALL
// CHECK: traits: {{.*}} textures
// CHECK: loads: 25,
// TALL-COUNT-65: tex.2d
// TALL-NOT: tex.2d

kernel void k(read_only image2d_t in, write_only image2d_t out, int height, int radius)
{
    const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int x = get_global_id(0), y = get_global_id(1);
    if (y >= height)
        return;
    float4 sum = 0;
    for (int down = -radius; down <= radius; down++)
        for (int right = -radius; right <= radius; right++)
            sum += read_imagef(in, nearest, (int2)(x + right, y + down));
    write_imagef(out, (int2)(x, y), sum);
}
