// A loop that adds floats by compare-and-swap becomes an atomic addition, in local memory only.
// RUN: tailorcl-opt --target amdgcn:gfx90a --passes all %s | FileCheck %s
// CHECK: atomicrmw fadd ptr addrspace(3)
// CHECK: cmpxchg ptr addrspace(1)

#define ADD(p) \
    do         \
        old = *p; \
    while (atomic_cmpxchg(p, old, as_uint(as_float(old) + x)) != old)

kernel void k(volatile global uint *all, volatile local uint *ours, float x)
{
    uint old;
    ADD(ours);
    ADD(all);
}
