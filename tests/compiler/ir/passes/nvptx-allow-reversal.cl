// Blocks may run backwards, unless they may wait for each other, read each other's results, or take
// very different times.
// RUN: for kernel in plain shifting counting uneven; do echo CASE $kernel; \
// RUN:   tailorcl-opt --kernel $kernel --group 64 --passes all --print code,state %s; done | FileCheck %s

// CHECK-LABEL: CASE plain
// CHECK: %ctaid.x
// CHECK: selp.b32
// CHECK: traits: {{.*}} reverses
kernel void plain(global int *p, global int *q, int n)
{
    for (int i = 0; i < n; i++)
        p[get_global_id(0)] += q[i];
}

// CHECK-LABEL: CASE shifting
// CHECK-NOT: reverses
kernel void shifting(global int *p, int n) { p[get_global_id(0)] = p[get_global_id(0) + n]; }

// CHECK-LABEL: CASE counting
// CHECK-NOT: reverses
kernel void counting(global int *p) { p[get_global_id(0)] = atomic_inc(p); }

// CHECK-LABEL: CASE uneven
// CHECK-NOT: reverses
kernel void uneven(global int *p, global int *q)
{
    for (int i = q[get_group_id(0)]; i; i = q[i])
        p[get_global_id(0)] += i;
}
