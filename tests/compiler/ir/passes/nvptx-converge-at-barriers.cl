// On a card whose warps do not join at a barrier, the first lane does not go there by itself: both
// sides of its branch lead to one block before it.
// RUN: tailorcl-opt --target nvptx:sm_60 --passes all %s | FileCheck %s
// CHECK: phi i1
// CHECK: call void @llvm.nvvm.barrier0

kernel void k(global float *out, global const float *in, int n)
{
    local float firsts[2];
    int id = get_local_id(0);
    if (id == 0) {
        firsts[0] = in[0];
        if (n)
            firsts[1] = in[1];
    }
    if (n) {
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = firsts[id % 2];
    }
    out[id + 64] = in[id];
}
