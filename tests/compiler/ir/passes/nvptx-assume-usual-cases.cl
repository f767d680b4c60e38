// An optimistic variant computes without scaling, tests once, and has the full code on a rare path.
// RUN: for kernel in dividing logarithms single storing; do echo CASE $kernel; tailorcl-opt \
// RUN:   --kernel $kernel --group 64 --tuning optimistic --passes all --print ir,state %s; done \
// RUN:   | FileCheck %s
// RUN: tailorcl-opt --kernel dividing --passes all --print ir,state %s \
// RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not='br i1'
// PLAIN: traits: {{.*}}rare_cases

// The divisor y needs no test, since its square has one.
// CHECK-LABEL: CASE dividing
// CHECK-NOT: select
// CHECK: call float @llvm.nvvm.sqrt.approx.ftz.f
// CHECK: call float @llvm.fma.f32({{.*}}, float -2.0
// CHECK-NOT: select
// CHECK: br i1
// CHECK: select
// CHECK: call float @llvm.nvvm.sqrt.approx.f(
// CHECK: phi float
// CHECK: tuning: optimistic
kernel void dividing(global float *p, float x, float y) { *p = sqrt(x / y + *p / (y * y) + y / x); }

// CHECK-LABEL: CASE logarithms
// CHECK-NOT: lg2.approx.ftz.f(float %
// CHECK: br i1
// CHECK: lg2.approx.ftz.f(float %
// CHECK: tuning: optimistic
kernel void logarithms(global float *p) { *p = log(p[1]) * log(p[2]); }

// The test would cost more than it saves.
// CHECK-LABEL: CASE single
// CHECK-NOT: {{br i1|optimistic}}
kernel void single(global float *p) { *p /= p[1]; }

// An untested result must not reach memory, or choose an address.
// CHECK-LABEL: CASE storing
// CHECK-NOT: {{br i1|optimistic}}
kernel void storing(volatile global float *p)
{
    p[0] = p[1] / p[2];
    p[3] = p[(int)(p[4] / p[5])] / p[6];
}
