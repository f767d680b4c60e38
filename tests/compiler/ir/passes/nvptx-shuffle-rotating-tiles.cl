// A tile that rotates through a warp is passed on by shuffles, after a test of the whole warp.
// RUN: for kernel in stepping counting vectors reading_ahead two_speeds leaving updating \
// RUN:   may_not_exist; do echo CASE $kernel; tailorcl-opt --kernel $kernel --group 64 \
// RUN:     --tuning shuffles,unroll=1 --passes all --print ir,state %s; done | FileCheck %s
// RUN: tailorcl-opt --kernel stepping --group 64 --passes all --print ir,state %s \
// RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not=shfl
// PLAIN: traits: {{.*}}rotates

#define KERNEL(name, step, ...)                                       \
    kernel void name(global float *p, local float *argument, int n)   \
    {                                                                 \
        local float sums[64];                                         \
        local float3 forces[64];                                      \
        uint l = get_local_id(0), first = l / 32 * 32, t = l % 32;    \
        forces[l] = sums[l] = p[l];                                   \
        for (int j = 0; j < n; j++, t = (t + step) & 31) {            \
            mem_fence(CLK_LOCAL_MEM_FENCE);                           \
            __VA_ARGS__;                                              \
        }                                                             \
        mem_fence(CLK_LOCAL_MEM_FENCE);                               \
        p[l] = sums[l] + forces[l].x + forces[l].y + forces[l].z;     \
    }

// CHECK-LABEL: CASE stepping
// CHECK: vote.sync.ballot
// CHECK: phi
// CHECK-NOT: addrspace(3)
// CHECK: "shfl.sync.idx{{.*}} i32 -1)
// CHECK: idiom: a tile that rotates through a warp: kept in registers
KERNEL(stepping, -1, sums[first + t] += l)

// CHECK-LABEL: CASE counting
// CHECK: idiom: a tile that rotates through a warp: kept in registers
KERNEL(counting, 1, if (p[j] > 0) sums[first + (l + j) % 32] *= l)

// The fourth word is padding.
// CHECK-LABEL: CASE vectors
// CHECK-COUNT-3: "shfl.sync.idx{{.*}} i32 -1)
// CHECK-NOT: "shfl.sync.idx{{.*}} i32 -1)
KERNEL(vectors, 1, forces[first + t] += l)

// CHECK-LABEL: CASE reading_ahead
// CHECK-NOT: shfl
KERNEL(reading_ahead, 1, sums[first + t] += sums[first + t + 1])

// CHECK-LABEL: CASE two_speeds
// CHECK-NOT: shfl
KERNEL(two_speeds, 1, sums[first + t] += l; forces[first + (l + 2 * j) % 32] += l)

// CHECK-LABEL: CASE leaving
// CHECK-NOT: shfl
KERNEL(leaving, 1, if ((sums[first + t] += l) > 9) break)

// The fence may be there for this store.
// CHECK-LABEL: CASE updating
// CHECK-NOT: shfl
KERNEL(updating, 1, sums[first + t] += p[t]++)

// CHECK-LABEL: CASE may_not_exist
// CHECK-NOT: shfl
KERNEL(may_not_exist, 1, if (t < n) argument[t] += l)
