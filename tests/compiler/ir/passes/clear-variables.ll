; Numbers, vectors and structs of them start at zero. Arrays and pointers do not.
; RUN: tailorcl-opt --passes clear-variables %s | FileCheck %s
; CHECK: store float 0.000000e+00, ptr %sum
; CHECK-NEXT: store { i32, <4 x float> } zeroinitializer, ptr %pair
; CHECK-NEXT: ret void

define spir_kernel void @k() {
  %sum = alloca float
  %pair = alloca { i32, <4 x float> }
  %array = alloca [8 x i32]
  %holder = alloca { i32, ptr addrspace(1) }
  ret void
}
