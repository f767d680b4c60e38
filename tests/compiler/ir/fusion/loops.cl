// Grid-stride loops are flattened, so that they become one run of code with a work-item for each
// trip. Offsets and lengths must be in the members' keys.
// RUN: tailorcl-opt --group 128 --global 1024 --passes all --print code %s \
// RUN:   --fuse 'scale(0!,=0,1,2,=8,=100000) scale(0,=0,3,0,=0,=100000)' | FileCheck %s
// CHECK: 2 can be fused: all
// CHECK: range 100096,1,1
// CHECK: ld.global
// CHECK-NOT: {{bra|ld.global}}
// CHECK: st.global
// CHECK-NOT: {{bra|.global}}

// RUN: tailorcl-opt --group 128 --global 1024 %s \
// RUN:   --fuse 'scale(0,1=0,2,3,4=0,5=9000) scale(6,7=0,8,0,9=0,10=8998)' | grep 'fused: all'
// RUN: tailorcl-opt --group 128 --global 1024 %s \
// RUN:   --fuse 'scale(0,1=0,2,3,4=0,5=9000) scale(6,7=0,8,0,9=4,10=8998)' | grep '1 can.*another'
// RUN: tailorcl-opt --group 128 --global 1024 %s \
// RUN:   --fuse 'scale(0,1=0,2,3,4=0,5=9000) scale(6,7=0,8,0,9,10=9000)' | grep '1 can.*another'
// RUN: tailorcl-opt --group 128 --global 1024 %s \
// RUN:   --fuse 'scale(0,1=0,2,3,4=0,5=9000) scale(6,7=0,8,0,9=0,10)' | grep '1 can.*length'

kernel void scale(global float *z_base, long z_offset, float a, global float *x_base, long x_offset,
                  long n)
{
    int lid = get_local_id(0);
    int size = get_global_size(0);
    int start = get_local_size(0) * get_group_id(0);
    global float *z = (global float *)((global char *)z_base + z_offset);
    global float *x = (global float *)((global char *)x_base + x_offset);
    for (long i = start + lid; i < n; i += size)
        z[i] = a * x[i];
}
