// The lanes that enter a compare-and-swap loop together meet after it, if the kernel counts on its
// warps.
// RUN: tailorcl-opt --passes all --print code %s | FileCheck %s
// RUN: tailorcl-opt --kernel apart --passes all --print code %s | FileCheck %s --check-prefix=APART
// CHECK: activemask.b32 [[LANES:%r[0-9]+]]
// CHECK: atom.global.cas
// CHECK: bar.warp.sync [[LANES]]
// CHECK: st.volatile.shared
// APART-NOT: bar.warp.sync

uint triple(volatile global uint *p)
{
    uint old;
    do
        old = *p;
    while (atomic_cmpxchg(p, old, old * 3) != old);
    return old;
}

kernel void k(global uint *p, volatile local uint *t)
{
    t[get_local_id(0)] = triple(p);
    p[1] = t[get_local_id(0) ^ 1];
}

kernel void apart(global uint *p) { p[1] = triple(p); }
