// What one member stores, the next takes from a register. A store that is dead, or that a later
// member repeats, goes.
// RUN: tailorcl-opt --group 64 --global 4096 --fuse 'axpy(0,1,2,3) axpy(4,1,0,5)' --passes all \
// RUN:   --print code %s | FileCheck %s --check-prefixes=CHECK,LIVE
// RUN: tailorcl-opt --group 64 --global 4096 --fuse 'axpy(0!,1,2,3) axpy(4,1,0,5)' --passes all \
// RUN:   --print code %s | FileCheck %s
// RUN: tailorcl-opt --group 64 --global 4096 --fuse 'axpy(0,1,2,3) axpy(0,1,0,4)' --passes all \
// RUN:   --print code %s | FileCheck %s
// CHECK: 2 can be fused: all
// CHECK: range 4096,1,1
// CHECK-COUNT-2: ld.global
// CHECK-NOT: ld.global
// LIVE: st.global
// CHECK-NOT: ld.global
// CHECK: st.global
// CHECK-NOT: .global

// Where a dead buffer is written by only some work-items, the others read what was there before.
// RUN: tailorcl-opt --group 64 --global 4096 --fuse 'axpy(0!,1,1,2)/1024 axpy(3,0,0,4)' %s \
// RUN:   | FileCheck %s --check-prefix=PART
// PART: icmp ult i64 %{{.*}}, 1024
// PART: getelementptr {{.*}} %1,
// PART-NOT: store
// PART: load float
// PART-NOT: store
// PART: load float
// PART: store
// PART-NOT: store

// Every target takes a fused kernel.
// RUN: tailorcl-opt --target cpu --group 64 --global 4096 --fuse 'axpy(0!,1,2,3) axpy(4,1,0,5)' \
// RUN:   --passes all %s | FileCheck %s --check-prefix=VECTORS
// VECTORS: store <{{[0-9]+}} x float>
// RUN: tailorcl-opt --target amdgcn:gfx90a --group 64 --global 4096 \
// RUN:   --fuse 'axpy(0!,1,2,3) axpy(4,1,0,5)' --passes all --print code %s | grep -a 'fused: all'
// RUN: tailorcl-opt --target spirv64 --group 64 --global 4096 \
// RUN:   --fuse 'axpy(0!,1,2,3) axpy(4,1,0,5)' --passes all --print code %s | grep -a 'fused: all'

kernel void axpy(global float *out, global const float *x, global const float *y, float a)
{
    size_t i = get_global_id(0);
    out[i] = a * x[i] + y[i];
}
