; An instruction without a line of its own function gets line 0, and the others keep theirs.
; RUN: tailorcl-opt --passes repair-lines %s | FileCheck %s
; CHECK: store i32 1, {{.*}} !dbg [[OWN:![0-9]+]]
; CHECK: ret void, !dbg [[NONE:![0-9]+]]
; CHECK: [[OWN]] = !DILocation(line: 7,
; CHECK: [[NONE]] = !DILocation(line: 0,

define spir_kernel void @k(ptr addrspace(1) %p) !dbg !3 {
  store i32 1, ptr addrspace(1) %p, !dbg !4
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: DebugDirectivesOnly)
!1 = !DIFile(filename: "k.cl", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, line: 6, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 7, scope: !3)
