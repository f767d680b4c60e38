// Groups that come to the same barriers share them. Otherwise each has its own lanes of a warp's
// barrier, and groups that do not lie within a warp are not packed.
// RUN: tailorcl-opt --group 8 --tuning block=64 --options -DTRIPS=n --passes all --print code %s \
// RUN:   | FileCheck %s --check-prefix=SHARED
// RUN: tailorcl-opt --group 8 --tuning block=64 --options '-DTRIPS=get_group_id(0)' --passes all \
// RUN:   --print code %s | FileCheck %s --check-prefix=OWN
// RUN: tailorcl-opt --group 6 --tuning block=60 --options -DTRIPS=n --passes all --print code %s \
// RUN:   | FileCheck %s --check-prefix=BLOCK
// RUN: tailorcl-opt --group 6 --tuning block=60 --options '-DTRIPS=get_group_id(0)' \
// RUN:   --passes canonicalize,specialize,geometry,lower,simplify,threads %s \
// RUN:   | FileCheck %s --check-prefix=APART
// SHARED: bar.warp.sync -1
// OWN: bar.warp.sync %r
// BLOCK: .reqntid 60
// BLOCK: bar.sync
// APART: declined: its groups may not come to the same barriers

kernel void k(global int *p, int n)
{
    for (int i = 0; i < TRIPS; i++) {
        p[get_global_id(0)] += i;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
