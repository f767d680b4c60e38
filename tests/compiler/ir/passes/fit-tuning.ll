; A kernel with a barrier keeps its groups whole, and each kind of target keeps only its own parts.
; RUN: tailorcl-opt --group 64 --tuning block=300,items=2,registers=8,lanes=8 --print state \
; RUN:   --passes fit-tuning %s | FileCheck %s
; RUN: tailorcl-opt --target cpu --group 64 --tuning block=300,items=2,registers=8,lanes=8 \
; RUN:   --print state --passes fit-tuning %s | FileCheck %s --check-prefix=X86
; CHECK: tuning: block=256,items=2,registers=24{{$}}
; CHECK-NEXT: traits: coarsens merges barrier narrows packs{{$}}
; X86: tuning: lanes=8{{(x1)?(,rows=1)?$}}

declare void @_Z7barrierj(i32)
define spir_kernel void @k() {
  call void @_Z7barrierj(i32 1)
  ret void
}
