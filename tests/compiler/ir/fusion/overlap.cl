// Members are fused only if no work-item touches what another one writes in a different member.
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) copy(4,0,5=32,6=0)' | grep 'fused: all'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=40,3=0) copy(4,0,5=40,6=0)' | grep 'fused: all'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=1) copy(4,1,5=32,6=2)' | grep 'fused: all'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) copy(4,0,5=32,6=256)' | grep 'fused: all'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) copy(4,0,5=32,6=255)' | grep '1 can.*a work-item'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) copy(4,0,5=32,6=1)' | grep '1 can.*a work-item'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=1) copy(1,4,5=32,6=0)' | grep '1 can.*a work-item'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) copy(4,0,5=40,6=0)' | grep '1 can.*a work-item'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=31,3=0) copy(4,0,5=31,6=0)' | grep '1 can.*a work-item'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=0,3=0) copy(4,0,5=0,6=0)' | grep '1 can.*a work-item'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=268435456,3=0) copy(4,0,5=268435456,6=0)' | grep '1 can.*a work'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) copy(4,0,5=32,6=0) copy(7,0,8=32,9=1)' | grep '2 can.*a'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'strided(0) strided(0)' | grep 'fused: all'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) gather(4,5,0)' | grep 'fused: all'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) gather(4,0,5)' | grep '1 can.*a work-item'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) bytes(0)' | grep '1 can.*a work-item'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) counts(4)' | grep '1 can.*its work-items may communicate'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'prints(0) copy(1,2,3=32,4=0)' | grep '0 can.*it prints'
// RUN: tailorcl-opt --group 8,4 --global 32,8 %s \
// RUN:   --fuse 'copy(0,1,2=32,3=0) hides(4)' | grep '1 can.*traces to no argument'

#define AT(pitch) (get_global_id(1) * (pitch) + get_global_id(0))

kernel void copy(global int *out, global const int *in, int pitch, int shift)
{
    out[AT(pitch)] = in[AT(pitch) + shift];
}

kernel void strided(global int *data)
{
    data[AT(64)] += data[AT(64) + 32];
    data[AT(64) + 32] = 1;
}

kernel void gather(global int *out, global const int *table, global const int *indices)
{
    out[AT(32)] = table[indices[AT(32)]];
}

kernel void bytes(global char *data)
{
    data[AT(32)] = 1;
}

kernel void counts(global int *count)
{
    atomic_inc(count);
}

kernel void prints(global int *data)
{
    printf("%d", data[0]);
}

kernel void hides(global const ulong *addresses)
{
    *(global int *)addresses[AT(32)] = 1;
}
