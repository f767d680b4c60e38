// A fence for local memory becomes a meeting of the lanes that are there, unless warps may signal
// to each other, or the card is older than compute capability 7.0.
// RUN: for kernel in rotating searching for_all polling locking; do echo CASE $kernel; \
// RUN:   tailorcl-opt --kernel $kernel --passes all --print code,state %s; done | FileCheck %s
// RUN: tailorcl-opt --target nvptx:sm_61 --kernel rotating --passes all --print code %s \
// RUN:   | FileCheck %s --check-prefix=OLD

#define KERNEL(name, ...)                                           \
    kernel void name(global uint *p, volatile local uint *t, int n) \
    {                                                               \
        uint l = get_local_id(0);                                   \
        __VA_ARGS__;                                                \
    }
#define FENCE mem_fence(CLK_LOCAL_MEM_FENCE)

// CHECK-LABEL: CASE rotating
// CHECK-NOT: membar
// CHECK: st.volatile.shared
// CHECK: activemask.b32 [[LANES:%r[0-9]+]]
// CHECK: bar.warp.sync [[LANES]]
// CHECK-NOT: membar
// CHECK: idiom: fences for local memory: made meetings of a warp
// OLD: membar.cta
KERNEL(rotating, t[l] = p[l]; FENCE; for (int i = 0; i < n; i++, FENCE) t[(l + i) % 32] += i)

// CHECK-LABEL: CASE searching
// CHECK-NOT: membar
// CHECK: idiom: fences for local memory: made meetings of a warp
KERNEL(searching, t[l] = p[l]; FENCE; while (t[l] < n) l++; *p = l)

// CHECK-LABEL: CASE for_all
// CHECK: membar.gl
KERNEL(for_all, t[l] = p[l]; mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); p[l] = *t)

// CHECK-LABEL: CASE polling
// CHECK: membar.cta
// CHECK: idiom: fences for local memory: left alone
KERNEL(polling, while (t[n] != l / 32) continue; FENCE; p[l] = t[l])

// CHECK-LABEL: CASE locking
// CHECK: membar.cta
KERNEL(locking, t[l] = p[l]; FENCE; if (atomic_inc(t + n) == n) *p = *t)
