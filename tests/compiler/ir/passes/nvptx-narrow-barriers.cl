// A barrier with only the first warp's work on either side is for one warp.
// RUN: for kernel in reducing sharing spreading; do echo CASE $kernel; tailorcl-opt --group 128 \
// RUN:   --kernel $kernel --passes all --print code,state %s | grep -E 'bar\.|idiom'; done \
// RUN:   | FileCheck %s
// RUN: tailorcl-opt --kernel reducing --group 128,2 --passes all --print code %s \
// RUN:   | FileCheck %s --check-prefix=ROWS
// ROWS-NOT: bar.warp

#define KERNEL(name, step, ...)                      \
    kernel void name(global float *p, local float *t) \
    {                                                \
        uint l = get_local_id(0);                    \
        t[l] = p[l];                                 \
        for (uint s = 64; s; s /= 2) {               \
            barrier(CLK_LOCAL_MEM_FENCE);            \
            if (step)                                \
                t[l] += t[l + s];                    \
        }                                            \
        barrier(CLK_LOCAL_MEM_FENCE);                \
        __VA_ARGS__;                                 \
    }

// CHECK-LABEL: CASE reducing
// CHECK-COUNT-2: bar.sync
// CHECK-COUNT-6: bar.warp.sync
// CHECK-NEXT: idiom: barriers that order only the first warp
KERNEL(reducing, l < s, if (l == 0) *p = *t)

// All warps read the sum.
// CHECK-LABEL: CASE sharing
// CHECK-COUNT-2: bar.sync
// CHECK-COUNT-5: bar.warp.sync
// CHECK-NEXT: bar.sync
KERNEL(sharing, l < s, p[l] = *t)

// CHECK-LABEL: CASE spreading
// CHECK-NOT: bar.warp
KERNEL(spreading, l % 64 < s, if (l == 0) *p = *t)
