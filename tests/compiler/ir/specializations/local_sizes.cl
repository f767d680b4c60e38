// Known sizes fix the places of `local` arguments. A reload after a barrier stays.
// RUN: tailorcl-opt --local a=100 --local b=100 --passes all --print state,code %s | FileCheck %s
// RUN: tailorcl-opt --passes all --print code %s | FileCheck %s --check-prefix=OFF
// CHECK: applied: local_sizes
// CHECK: [dynamic_local_memory+112]
// CHECK: ld.shared
// OFF: _param_2]

kernel void k(global int *p, local char *a, local int *b)
{
    *b = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    *p = *b;
}
