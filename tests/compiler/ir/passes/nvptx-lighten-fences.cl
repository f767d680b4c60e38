// A fence for local memory becomes a meeting of the lanes that are there, unless warps may signal
// to each other, or the card is older than compute capability 7.0.
// So does one for global memory whose order nothing can see.
// RUN: for kernel in rotating searching publishing polling locking summing counting watching; do \
// RUN:   echo CASE $kernel; tailorcl-opt --kernel $kernel --passes all --print code,state %s; \
// RUN:   done | FileCheck %s
// RUN: tailorcl-opt --target nvptx:sm_61 --kernel rotating --passes all --print code %s \
// RUN:   | FileCheck %s --check-prefix=OLD

#define KERNEL(name, ...)                                           \
    kernel void name(global uint *p, volatile local uint *t, int n) \
    {                                                               \
        uint l = get_local_id(0);                                   \
        __VA_ARGS__;                                                \
    }
#define GLOBAL_FENCE mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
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

// CHECK-LABEL: CASE publishing
// CHECK: membar.gl
KERNEL(publishing, for (int i = 0; i < n; i++) (GLOBAL_FENCE, atomic_inc(p), p[l] = i))

// CHECK-LABEL: CASE polling
// CHECK: membar.cta
// CHECK: idiom: fences for local memory: left alone
KERNEL(polling, while (t[n] != l / 32) continue; FENCE; p[l] = t[l])

// CHECK-LABEL: CASE locking
// CHECK: membar.cta
KERNEL(locking, t[l] = p[l]; FENCE; if (atomic_inc(t + n) == n) *p = *t)

// CHECK-LABEL: CASE summing
// CHECK-NOT: membar
// CHECK: idiom: fences for global memory whose order no work-item can see
KERNEL(summing, for (int i = 0; i < n; i++) (atomic_add(p + i, l), GLOBAL_FENCE); p[n + l]++)

// CHECK-LABEL: CASE counting
// CHECK: membar.gl
KERNEL(counting, atomic_add(p, l); GLOBAL_FENCE; if (atomic_inc(p + 1) == n) p[2] = *p)

// CHECK-LABEL: CASE watching
// CHECK: membar.gl
KERNEL(watching, atomic_inc(p); while (*p < n) GLOBAL_FENCE)
