// With the format known (0f is CL_R, CL_FLOAT), a read is one texture instruction, whose texture
// object is a parameter. Descriptors that do not fit the parameters stay in memory.
// RUN: tailorcl-opt --group 64 --images 0=0f --passes all --print code %s \
// RUN:   | FileCheck %s --implicit-check-not='{{ld\.global|\.local|selp|tailored_descriptors}}'
// RUN: tailorcl-opt --group 64 --options -DCROWDED --passes all --print code %s \
// RUN:   | FileCheck %s --check-prefix=CROWDED
// CHECK: .param .align 16 .b8 {{.*}}_param_0[112]
// CHECK: tex.2d
// CROWDED: tailored_descriptors
// CROWDED: .param .u64 {{.*}}_param_0

struct ballast {
#ifdef CROWDED
    float numbers[980];
#else
    float numbers[1];
#endif
};

kernel void k(read_only image2d_t in, global float *out, float2 at, struct ballast ballast)
{
    const sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    *out = read_imagef(in, smooth, at).x;
}
