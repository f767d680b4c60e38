// A sorting network's shuffle becomes one select for each component, and needs no private memory.
// RUN: tailorcl-opt --group 64 --passes all --print code %s \
// RUN:   | FileCheck %s --implicit-check-not='{{\.local|selp|bra}}'
// CHECK-COUNT-4: selp.f32

kernel void k(global float4 *p)
{
    float4 x = *p;
    int4 less = x < shuffle(x, (uint4)(1, 0, 3, 2));
    *p = shuffle(x, as_uint4(less + (int4)(1, 1, 3, 3)));
}
