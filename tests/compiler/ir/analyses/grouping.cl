// A kernel that asks only for global ids is blind to its groups.
// RUN: tailorcl-opt --print grouping %s | FileCheck %s
// RUN: tailorcl-opt --kernel looping --print grouping %s | FileCheck %s --check-prefix=LOOPING
// RUN: tailorcl-opt --kernel branching --print grouping %s | FileCheck %s --check-prefix=BRANCHING
// RUN: tailorcl-opt --kernel printing --print grouping %s | FileCheck %s --check-prefix=PRINTING
// RUN: tailorcl-opt --kernel computing --print grouping %s | FileCheck %s
// RUN: for kernel in lane voting carrying opening declaring; do \
// RUN:   tailorcl-opt --kernel $kernel --print grouping %s \
// RUN:   | FileCheck %s --check-prefix=PRINTING || exit 1; done
// CHECK: grouping:{{$}}
// LOOPING: grouping: sees_groups cooperates{{$}}
// BRANCHING: grouping: cooperates{{$}}
// PRINTING: grouping: is_bound{{$}}

kernel void k(global int *p) { p[get_global_id(0)] = 1; }
kernel void looping(void) { for (int i = 0; i < get_local_size(0); i++) barrier(1); }
kernel void branching(int n) { if (n) barrier(1); }
kernel void printing(void) { printf("text"); }
kernel void computing(global int *p)
{
    __asm("{ .reg .b32 t; brev.b32 t, %1;\n\tpopc.b32 %0, t; }" : "=r"(*p) : "r"(*p));
}
kernel void lane(global int *p) { __asm("mov.u32 %0, %%laneid;" : "=r"(*p)); }
kernel void voting(global int *p) { __asm("not.b32 %0, 0; activemask.b32 %0;" : "=r"(*p)); }
kernel void carrying(global int *p) { __asm("addc.u32 %0, 0, 0;" : "=r"(*p)); }
kernel void opening(void) { __asm("{ .reg .pred p;"); }
kernel void declaring(void) { __asm(".reg .pred p;"); }
