; The module names one version of OpenCL C, and halves. Other named metadata stays.
; RUN: tailorcl-opt --target spirv64 --passes spirv-state-language %s | FileCheck %s
; CHECK: !other = !{
; CHECK: !opencl.ocl.version = !{[[VERSION:![0-9]+]]}
; CHECK: !opencl.used.extensions = !{[[HALVES:![0-9]+]]}
; CHECK: [[VERSION]] = !{i32 2, i32 0}
; CHECK: [[HALVES]] = !{!"cl_khr_fp16"}

!opencl.ocl.version = !{!0, !1}
!other = !{!0}
!0 = !{i32 1, i32 2}
!1 = !{i32 3, i32 0}
