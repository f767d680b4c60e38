// Local ids come from the wave and the lane, but only in a kernel whose sub-groups exchange values.
// RUN: tailorcl-opt --target spirv64 --options -cl-std=CL3.0 --passes all %s \
// RUN:   | FileCheck %s --implicit-check-not=get_local_id
// RUN: tailorcl-opt --target spirv64 --options -cl-std=CL3.0 --passes all --kernel apart %s \
// RUN:   | FileCheck %s --check-prefix=APART --implicit-check-not=sub_group
// CHECK: define {{.*}} !intel_reqd_sub_group_size [[SIZE:![0-9]+]]
// CHECK: call i32 @_Z16get_sub_group_idv()
// CHECK: call i32 @_Z22get_sub_group_local_idv()
// CHECK: [[SIZE]] = !{i32 16}
// APART: call i64 @_Z12get_local_idj(

kernel void k(global uint *p) { p[get_local_id(0)] = sub_group_any(p[get_local_id(1)]); }
kernel void apart(global uint *p) { p[get_local_id(0)] = get_sub_group_id(); }
