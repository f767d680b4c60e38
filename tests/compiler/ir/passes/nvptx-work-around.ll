; The count of a shift of 64 bits gets a mask that LLVM cannot see. That of 32 bits needs none.
; RUN: tailorcl-opt --passes nvptx-work-around %s | FileCheck %s
; CHECK: asm "and.b32 $0, $1, 63;"
; CHECK: %long = lshr i64 %x, %{{[0-9]+}}
; CHECK-NEXT: %short = lshr i32 %y, %y

define void @f(i64 %x, i32 %y) {
  %long = lshr i64 %x, %x
  %short = lshr i32 %y, %y
  ret void
}

; A choice by two conditions stays one choice.
; CHECK: [[WHOLE:%[0-9]+]] = freeze i1 %both
; CHECK-NEXT: select i1 [[WHOLE]]
define float @g(i1 %a, i1 %b, float %x) {
  %both = and i1 %a, %b
  %choice = select i1 %both, float %x, float 0.0
  ret float %choice
}
