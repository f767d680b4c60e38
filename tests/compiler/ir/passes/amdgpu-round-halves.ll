; Halves are divided as floats, and a conversion cannot see what made its operand.
; RUN: tailorcl-opt --target amdgcn:gfx90a --passes amdgpu-round-halves %s | FileCheck %s
; CHECK: [[QUOTIENT:%.*]] = fdiv float
; CHECK-NEXT: fptrunc float [[QUOTIENT]] to half
; CHECK: [[HIDDEN:%.*]] = call float @tailorcl.opaque.f32(float %product)
; CHECK-NEXT: fptrunc float [[HIDDEN]] to half

define void @f(half %x, half %y, float %z) {
  %quotient = fdiv half %x, %y
  %product = fmul float %z, %z
  %rounded = fptrunc float %product to half
  ret void
}
