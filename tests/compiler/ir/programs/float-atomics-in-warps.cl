// A warp rejoins after the loop of a float atomic, but only in a program that uses sub-groups.
// RUN: tailorcl-opt --options "-cl-std=CL3.0 -DROTATES" --passes all --print code %s | FileCheck %s
// RUN: tailorcl-opt --options -cl-std=CL3.0 --passes all --print code %s \
// RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not=bar.warp.sync
// CHECK: activemask.b32 [[MEMBERS:%r[0-9]+]];
// CHECK: atom{{.*}}.cas.
// CHECK: bar.warp.sync [[MEMBERS]];
// CHECK: shfl.sync
// PLAIN: atom{{.*}}.cas.

kernel void k(global uint *out, global atomic_float *sum)
{
    atomic_fetch_max_explicit(sum, 1.0f, memory_order_relaxed);
#ifdef ROTATES
    out[get_global_id(0)] = sub_group_rotate(out[get_global_id(0)], 1);
#endif
}
