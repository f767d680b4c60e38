// A range with at most 256 threads for each of the 64 compute units may have all registers.
// RUN: tailorcl-opt --group 128 --global 16384 --passes all --print code %s | FileCheck %s
// RUN: tailorcl-opt --group 128 --global 32768 --tuning merge=2 --passes all --print code %s | FileCheck %s
// RUN: tailorcl-opt --group 128 --global 16512 --passes all --print code %s | FileCheck %s --check-prefix=NONE
// RUN: tailorcl-opt --group 512 --global 512 --passes all --print code %s | FileCheck %s --check-prefix=NONE
// RUN: tailorcl-opt --group 128 --passes all --print code %s | FileCheck %s --check-prefix=NONE
// RUN: tailorcl-opt --group 128 --global 128 --options -cl-nv-maxrregcount=40 --passes all --print code %s | FileCheck %s --check-prefix=ASKED
// CHECK: .maxnreg 255
// NONE-NOT: .maxnreg
// ASKED-NOT: .maxnreg 255
// ASKED: .maxnreg 40

kernel void k(global float *p) { p[get_global_id(0)] *= 2; }
