// Code for warps keeps a thread for each work-item, and may have every other tuning. Only a wait
// for another group forbids rivals.
// RUN: for kernel in k waiting; do tailorcl-opt --kernel $kernel --group 64 --print state \
// RUN:   --tuning items=2,merge=2,unroll=4 --passes canonicalize,fit-tuning %s; done | FileCheck %s

// CHECK: tuning: merge=2,unroll=4{{$}}
// CHECK-NEXT: traits: merges narrows{{$}}
kernel void k(global int *out, volatile local int *next)
{
    int at = get_local_id(0);
    next[at] = out[at];
    mem_fence(CLK_LOCAL_MEM_FENCE);
    while (next[at] < 0)
        at++;
    atomic_add(out, at);
}

// CHECK: tuning: unroll=4{{$}}
// CHECK-NEXT: traits: narrows waits{{$}}
kernel void waiting(volatile global int *flag) { while (!*flag) continue; }
