// A member computes what it would alone. A product is not contracted with the next member's sum,
// even with relaxed maths.
// RUN: tailorcl-opt --group 64 --global 64 --options -cl-fast-relaxed-math \
// RUN:   --fuse 'multiply(0!,1,2) add(3,0,4)' --passes all --print code %s | FileCheck %s
// CHECK-NOT: fma
// CHECK: mul.rn.f32
// CHECK-NOT: fma
// CHECK: add.rn.f32

// A sum that has overflowed is compared as it was stored.
// RUN: tailorcl-opt --group 64 --global 64 --fuse 'increment(0!,1) is_greater(2,0,1)' \
// RUN:   --passes all --print code %s | FileCheck %s --check-prefix=WRAPS
// WRAPS: ld.global
// WRAPS: setp

// `restrict` holds only within a launch.
// RUN: tailorcl-opt --group 64 --global 64 --fuse 'increment(0,1) increment(1,0)' %s \
// RUN:   | FileCheck %s --check-prefix=RESTRICT
// RESTRICT: define
// RESTRICT-NOT: !noalias

// Each member sees the sizes of its own launch.
// RUN: tailorcl-opt --group 64 --global 640 --fuse 'sizes(0) sizes(1)/128' %s \
// RUN:   | FileCheck %s --check-prefix=SIZES
// SIZES: store i32 650
// SIZES: store i32 130

#define I get_global_id(0)

kernel void multiply(global float *out, global const float *x, global const float *y)
{
    out[I] = x[I] * y[I];
}

kernel void add(global float *out, global const float *x, global const float *y)
{
    out[I] = x[I] + y[I];
}

kernel void increment(global int *restrict out, global const int *restrict x)
{
    out[I] = x[I] + 1;
}

kernel void is_greater(global int *out, global const int *x, global const int *y)
{
    out[I] = x[I] > y[I];
}

kernel void sizes(global int *out)
{
    out[I] = get_global_size(0) + get_num_groups(0);
}
