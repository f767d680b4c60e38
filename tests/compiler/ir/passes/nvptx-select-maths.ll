; Division and saturation get their instructions. A constant conversion is left for LLVM to fold.
; RUN: tailorcl-opt --passes nvptx-select-maths %s | FileCheck %s
; CHECK: [[DIVISOR:%[0-9]+]] = fmul float %x, [[SCALE:%[0-9]+]]
; CHECK-NEXT: [[RECIPROCAL:%[0-9]+]] = call float @llvm.nvvm.rcp.approx.ftz.f(float [[DIVISOR]])
; CHECK-NEXT: [[DIVIDEND:%[0-9]+]] = fmul float %x, [[SCALE]]
; CHECK-NEXT: fmul float [[DIVIDEND]], [[RECIPROCAL]]
; CHECK-NEXT: call i32 @llvm.nvvm.f2i.rz(float %x)
; CHECK-NEXT: call i32 @llvm.fptosi.sat.i32.f32(float 1.0

declare float @tailorcl.approx.divide(float, float)
declare i32 @llvm.fptosi.sat.i32.f32(float)
define void @f(float %x) {
  %quotient = call float @tailorcl.approx.divide(float %x, float %x)
  %integer = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  %constant = call i32 @llvm.fptosi.sat.i32.f32(float 1.0)
  ret void
}
