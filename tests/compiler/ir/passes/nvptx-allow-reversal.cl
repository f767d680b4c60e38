// Blocks may run backwards, unless they may wait for each other or take very different times.
// RUN: for kernel in plain counting uneven; do echo CASE $kernel; \
// RUN:   tailorcl-opt --kernel $kernel --group 64 --passes all --print code,state %s; done | FileCheck %s

// CHECK-LABEL: CASE plain
// CHECK: %ctaid.x
// CHECK: selp.b32
// CHECK: traits: {{.*}} reverses
kernel void plain(global int *p, int n)
{
    for (int i = 0; i < n; i++)
        p[get_global_id(0)] += p[i];
}

// CHECK-LABEL: CASE counting
// CHECK-NOT: reverses
kernel void counting(global int *p) { p[get_global_id(0)] = atomic_inc(p); }

// CHECK-LABEL: CASE uneven
// CHECK-NOT: reverses
kernel void uneven(global int *p)
{
    for (int i = p[get_group_id(0)]; i; i = p[i])
        p[get_global_id(0)] += i;
}
