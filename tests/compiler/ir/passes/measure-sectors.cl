// The addresses of `in` follow the group id, those of `out` the second dimension.
// RUN: tailorcl-opt --group 8,16 --passes specialize,geometry,lower,simplify,measure-traits \
// RUN:   --print state %s | FileCheck %s
// CHECK: sectors: 128 7, across 69

kernel void k(global int *out, global int *in, int width)
{
    out[get_global_id(0) * width + get_global_id(1)] = in[get_local_id(0) << 10 | get_group_id(0)];
}
