; A ballot has the width of the card's waves, and an operand that no other ballot shares.
; RUN: tailorcl-opt --target amdgcn:gfx90a --passes amdgpu-lower-waves %s | FileCheck %s -DBITS=64
; RUN: tailorcl-opt --target amdgcn:gfx1030 --passes amdgpu-lower-waves %s | FileCheck %s -DBITS=32
; CHECK: [[ADDRESS:%.*]] = shl i32 %lane, 2
; CHECK-NEXT: call i32 @llvm.amdgcn.ds.bpermute(i32 [[ADDRESS]], i32 %x)
; CHECK-NEXT: call i32 asm sideeffect "", "=v,0"(i32 %x)
; CHECK: @llvm.amdgcn.ballot.i[[BITS]](
; CHECK: fence syncscope("wavefront") release
; CHECK-NEXT: call void @llvm.amdgcn.wave.barrier()
; CHECK-NEXT: fence syncscope("wavefront") acquire

declare i32 @_Z16tailorcl_shufflejj(i32, i32)
declare i64 @_Z15tailorcl_ballotj(i32)
declare void @_Z13tailorcl_meetv()
define spir_kernel void @k(i32 %x, i32 %lane) {
  %word = call i32 @_Z16tailorcl_shufflejj(i32 %x, i32 %lane)
  %votes = call i64 @_Z15tailorcl_ballotj(i32 %x)
  call void @_Z13tailorcl_meetv()
  ret void
}
