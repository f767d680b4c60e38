// The count and the weights become constants. Loads beyond the known bytes, or at an offset that is
// not constant, still read the buffer.
// RUN: tailorcl-opt --group 64 --table 1=2,1111,2222 --passes all --print code %s | FileCheck %s
// Nothing is folded into a kernel that may be watching a flag.
// RUN: for kernel in polling fencing; do tailorcl-opt --kernel $kernel --group 64 --table 1=1111 \
// RUN:   --passes all --print code %s; done | FileCheck %s --check-prefix=FLAG
// FLAG-NOT: 1111
// CHECK-NOT: bra
// CHECK-DAG: mul{{.*}}, 1111
// CHECK-DAG: mul{{.*}}, 2222
// CHECK-DAG: ld.global{{.*}}+12]

kernel void k(global int *p, global const int *table)
{
    int id = get_global_id(0), sum = table[3] + table[id];
    for (int i = 1; i <= table[0]; i++)
        sum ^= table[i] * p[id + i];
    p[id] = sum;
}

kernel void polling(global int *p, volatile global int *flag) { *p = *flag; }

kernel void fencing(global int *p, global int *flag)
{
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *p = *flag;
}
