// A loop of at most two trips is unrolled, although its body is beyond the usual budget.
// RUN: tailorcl-opt --group 256 --passes all --print code %s | FileCheck %s
// CHECK-COUNT-200: ld.global
// CHECK-NOT: ld.global

kernel void k(global float *out, global const float *in, local float *row, int pitch)
{
    for (int i = get_local_id(0); i < 256 + 12; i += 256) {
        float sum = 0;
#pragma unroll
        for (int j = 0; j < 100; j++)
            sum += in[j * pitch + i];
        row[i] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = row[get_local_id(0) + 12];
}
