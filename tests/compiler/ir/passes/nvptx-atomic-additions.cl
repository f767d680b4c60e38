// A loop that adds floats by compare-and-swap or by exchanges becomes an atomic addition. In global
// memory that flushes subnormal floats, so the loop stays for small addends.
// RUN: for kernel in reloading chained testing_first product exchanging explicit in_local doubles \
// RUN:   multiplying counting; do echo CASE $kernel; tailorcl-opt --target nvptx:sm_80 \
// RUN:     --options -cl-std=CL3.0 --kernel $kernel --passes all --print ir,state %s; done \
// RUN:   | FileCheck %s
// RUN: tailorcl-opt --target nvptx:sm_52 --options -cl-std=CL3.0 --kernel doubles --passes all \
// RUN:   --print ir,state %s | FileCheck %s --check-prefix=OLD
// RUN: tailorcl-opt --options '-cl-std=CL3.0 -cl-denorms-are-zero' --kernel in_local --passes all \
// RUN:   %s | FileCheck %s --check-prefix=FLUSHING
// FLUSHING: fcmp {{.*}} 0x39B0000000000000

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define KERNEL(name, ...)                                                                  \
    kernel void name(volatile global uint *p, volatile local uint *t, float x, float y) \
    {                                                                                      \
        uint old, found;                                                                   \
        __VA_ARGS__;                                                                       \
    }
#define SWAP(where, change) atomic_cmpxchg(where, old, as_uint(as_float(old) change))

// CHECK-LABEL: CASE reloading
// CHECK: fcmp {{.*}} 0x39B0000000000000
// CHECK-DAG: atomicrmw fadd
// CHECK-DAG: cmpxchg
// CHECK: idiom: a compare-and-swap loop that adds floats: made one addition
KERNEL(reloading, do old = *p; while (SWAP(p, +x) != old); p[1] = old)

// Nothing is left of the loop or of its first load, since the addend is known.
// CHECK-LABEL: CASE chained
// CHECK-NOT: load volatile
// CHECK: atomicrmw fadd {{.*}} float -1.0
// CHECK-NOT: cmpxchg
KERNEL(chained, found = *p; do old = found; while ((found = SWAP(p, -1)) != old))

// CHECK-LABEL: CASE testing_first
// CHECK-NOT: cmpxchg
// CHECK: atomicrmw fadd
// CHECK-NOT: cmpxchg
KERNEL(testing_first, old = *p; while ((found = SWAP(p, +1)) != old) old = found)

// CHECK-LABEL: CASE product
// CHECK: fmul
// CHECK: atomicrmw fadd
KERNEL(product, do old = *p; while (SWAP(p, +x * y) != old))

// CHECK-LABEL: CASE exchanging
// CHECK: atomicrmw fadd
kernel void exchanging(volatile global float *p, float x)
{
    while ((x = atomic_xchg(p, atomic_xchg(p, 0.0f) + x)) != 0.0f)
        continue;
}

// CHECK-LABEL: CASE explicit
// CHECK: membar
// CHECK: atomicrmw fadd
// CHECK-NOT: cmpxchg
// CHECK: membar
kernel void explicit(global atomic_float *p, global float *old) { *old = atomic_fetch_add(p, 2.f); }

// CHECK-LABEL: CASE in_local
// CHECK: atomicrmw fadd ptr addrspace(3)
// CHECK-NOT: cmpxchg
KERNEL(in_local, do old = *t; while (SWAP(t, +x) != old))

// CHECK-LABEL: CASE doubles
// CHECK: atomicrmw fadd {{.*}} double
// CHECK-NOT: cmpxchg
// OLD: cmpxchg
// OLD: idiom: {{.*}} left alone, as the device has no such addition
kernel void doubles(volatile global ulong *p, double x)
{
    ulong old;
    do
        old = *p;
    while (atom_cmpxchg(p, old, as_ulong(x + as_double(old))) != old);
}

// CHECK-LABEL: CASE multiplying
// CHECK-NOT: atomicrmw
// CHECK: idiom: a compare-and-swap loop: left alone
KERNEL(multiplying, do old = *p; while (SWAP(p, *x) != old))

// The retries show.
// CHECK-LABEL: CASE counting
// CHECK-NOT: atomicrmw
// CHECK: idiom: a compare-and-swap loop: left alone
KERNEL(counting, found = 0; do old = *p, found++; while (SWAP(p, +x) != old); p[1] = found)
