// A kernel whose sub-groups exchange values gets no tuning that moves its work-items. One that only
// asks for their ids computes those, and may have any.
// RUN: for target in amdgcn:gfx90a spirv64; do for kernel in k apart; do \
// RUN:   tailorcl-opt --target $target --options -cl-std=CL3.0 --kernel $kernel --group 64 --print state \
// RUN:   --tuning block=256,items=2,merge=2,unroll=4 --passes canonicalize,fit-tuning %s || exit; \
// RUN:   done; done | FileCheck %s
// CHECK: tuning: unroll=4{{$}}
// CHECK: tuning: block=256{{.*}}items=2
// CHECK: tuning: unroll=4{{$}}
// CHECK: tuning: block=256{{.*}}items=2

kernel void k(global uint *p) { p[get_global_id(0)] = sub_group_reduce_add(p[get_global_id(0)]); }
kernel void apart(global uint *p) { p[get_global_id(0)] = get_sub_group_local_id(); }
