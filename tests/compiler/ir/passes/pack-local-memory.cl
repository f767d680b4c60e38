// Each of four groups has its part of the variable and of the argument, 8 banks after the last.
// Groups that need much local memory stay apart, and so do those of a target without warps.
// RUN: tailorcl-opt --group 8 --local more=256 --tuning block=32 --passes canonicalize,specialize,geometry \
// RUN:   --print ir,state %s | FileCheck %s
// RUN: tailorcl-opt --group 8 --local more=9000 --tuning block=32 --passes canonicalize,specialize,geometry %s \
// RUN:   | FileCheck %s --check-prefix=APART
// RUN: tailorcl-opt --target spirv64 --group 8 --local more=256 --tuning block=32 \
// RUN:   --passes canonicalize,specialize,geometry %s | FileCheck %s --check-prefix=APART
// CHECK: addrspace(3) global [4 x [32 x i8]]
// CHECK: addrspace(3) global [4 x [288 x i8]]
// CHECK: block=32,warp
// APART-NOT: packed

kernel void k(global int *p, local int *more)
{
    local int held[8];
    held[get_local_id(0)] = more[get_local_id(0)] = p[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    p[get_global_id(0)] = held[7] + more[0];
}
