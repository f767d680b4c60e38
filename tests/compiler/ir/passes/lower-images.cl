// An image becomes a pointer to its descriptor and a sampler an integer. Buffers are left alone.
// RUN: tailorcl-opt --target cpu --passes lower-images %s | FileCheck %s
// CHECK: @tailored(ptr addrspace(1) noalias readonly {{.*}}dereferenceable({{[0-9]+}}) "tailorcl.descriptor" %0, i32 %1, ptr addrspace(1) align 4 %2)
// CHECK-NOT: get_image_width

kernel void k(image2d_t in, sampler_t sampler, global int *p) { *p = get_image_width(in); }
