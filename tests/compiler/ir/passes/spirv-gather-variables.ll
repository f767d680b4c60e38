; Variables come before all other instructions.
; RUN: tailorcl-opt --target spirv64 --passes spirv-gather-variables %s | FileCheck %s
; CHECK: alloca <4 x i32>
; CHECK-NEXT: alloca float
; CHECK-NEXT: getelementptr

define void @f() {
  %vector = alloca <4 x i32>
  %lane = getelementptr i32, ptr %vector, i64 1
  %real = alloca float
  ret void
}
