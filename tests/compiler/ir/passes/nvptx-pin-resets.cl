// A meeting of the warp follows a store that loads and then an update of its buffer come after.
// RUN: tailorcl-opt --kernel sum --group 64 --passes all --print code %s | FileCheck %s
// RUN: tailorcl-opt --kernel search --group 64 --passes all --print code %s | FileCheck %s
// RUN: tailorcl-opt --kernel apart --group 64 --passes all --print code %s | FileCheck %s --check-prefix=NONE
// RUN: tailorcl-opt --kernel append --group 64 --passes all --print code %s | FileCheck %s --check-prefix=NONE
// CHECK: st.global
// CHECK: bar.warp.sync
// CHECK: ld.global.nc
// CHECK-NOT: bar.warp.sync
// NONE-NOT: bar.warp.sync

uint share_of(global uint *in, uint n)
{
    uint share = 0;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        share += in[i];
    return share;
}

kernel void sum(global uint *total, global uint *in, uint n)
{
    if (get_global_id(0) == 0)
        *total = 0;
    atomic_add(total, share_of(in, n));
}

kernel void search(global uint *found, global uint *in, uint n)
{
    if (get_global_id(0) == 0)
        found[1] = 0;
    if (share_of(in, n) == 7)
        found[1] = 1;
}

kernel void apart(global uint *total, global uint *other, global uint *in, uint n)
{
    if (get_global_id(0) == 0)
        *other = 0;
    atomic_add(total, share_of(in, n));
}

kernel void append(global uint *list, global uint *in, uint n)
{
    list[1 + atomic_inc(list)] = share_of(in, n);
}
