// A folded operand of an approximate instruction is mixed with the launch block's zero.
// RUN: tailorcl-opt --value a=3 --passes all --print code %s | FileCheck %s
// RUN: tailorcl-opt --passes all --print code %s | FileCheck %s --check-prefix=GENERIC
// CHECK-DAG: _param_2+52]
// CHECK-DAG: rcp.approx
// CHECK-DAG: rsqrt.approx
// GENERIC-NOT: xor

kernel void k(global float *p, float a) { *p = *p / a + rsqrt(a); }
