// The build options choose between exact and approximate instructions.

// RUN: tailorcl-opt --passes all --print code %s | FileCheck %s --implicit-check-not=sin.approx
// RUN: tailorcl-opt --options -cl-fp32-correctly-rounded-divide-sqrt --passes all \
// RUN:   --print code %s | FileCheck %s --check-prefix=EXACT
// RUN: tailorcl-opt --options -cl-fast-relaxed-math --passes all --print code %s \
// RUN:   | FileCheck %s --check-prefix=RELAXED
// RUN: tailorcl-opt --options -cl-denorms-are-zero --passes all --print code %s \
// RUN:   | FileCheck %s --check-prefix=FLUSHED
// CHECK: sqrt.approx.f32
// EXACT-DAG: sqrt.rn.f32
// EXACT-DAG: div.rn.f32
// RELAXED: sin.approx
// FLUSHED: rcp.approx.ftz.f32
// FLUSHED: mul.rn.ftz.f32

kernel void k(global float *p) { *p = sqrt(p[1]) / p[2] + sin(p[3]); }
