// Only a loop that other work-items end is a wait. On a GPU, any loop that has a fence or branches
// on what it learns still counts as keeping step.
// RUN: for kernel in lock through_memory through_a_branch after_a_fence retrying appending counted \
// RUN:   fenced grid_barrier local_lock by_assembly fenced_barrier ticket_lock until_disturbed \
// RUN:   indexed_retry; do \
// RUN:   tailorcl-opt --kernel $kernel --passes canonicalize,simplify --print waiting %s | xargs \
// RUN:     echo $kernel; done | FileCheck %s

// CHECK: lock work-items: may wait {{.*}} may wait for groups groups: never wait
kernel void lock(global int *lock) { while (atomic_cmpxchg(lock, 0, 1)) continue; }

// CHECK: through_memory work-items: may wait
kernel void through_memory(global int *lock, local int *busy, int slot)
{
    do
        busy[slot] = atomic_xchg(lock, 1);
    while (busy[0]);
}

// The count goes up only when the lock was taken.
// CHECK: through_a_branch work-items: may wait
kernel void through_a_branch(global int *lock, global int *sum, int n)
{
    for (int done = 0; done < n;) {
        if (!atomic_xchg(lock, 1)) {
            sum[0] += ++done;
            atomic_xchg(lock, 0);
        }
    }
}

// CHECK: after_a_fence work-items: may wait
kernel void after_a_fence(global int *flag) { while (!*flag) mem_fence(CLK_GLOBAL_MEM_FENCE); }

// CHECK: retrying work-items: never wait {{.*}} free
kernel void retrying(volatile global int *p)
{
    int old;
    do
        old = *p;
    while (atomic_cmpxchg(p, old, old * 3) != old);
}

// What the atomic operation returns goes to memory that the loop does not read.
// CHECK: appending work-items: never wait {{.*}} free
kernel void appending(global int *count, local int *list, global int *in)
{
    for (int i = 0; in[i]; i++)
        list[atomic_inc(count)] = i;
}

// CHECK: counted work-items: never wait {{.*}} may keep step
kernel void counted(global int *count, global int *list, int n)
{
    for (int i = 0; i < n; i++) {
        int place = atomic_inc(count);
        if (place < 100)
            list[place] = i;
    }
}

// CHECK: fenced work-items: never wait {{.*}} may keep step
kernel void fenced(global int *p, int n)
{
    for (int i = 0; i < n; i++) {
        p[i] += i;
        mem_fence(CLK_LOCAL_MEM_FENCE);
    }
}

// CHECK: grid_barrier {{.*}} groups: may wait
kernel void grid_barrier(global int *p) { while (atomic_add(p, 0) < 9) barrier(1); }

// CHECK: local_lock work-items: may wait {{.*}} may keep step
kernel void local_lock(local int *lock, global int *sum)
{
    while (atomic_cmpxchg(lock, 0, 1))
        atomic_inc(sum);
}

// CHECK: by_assembly {{.*}} may wait for groups
kernel void by_assembly(global int *flag)
{
    for (int set = 0; !set;)
        __asm volatile("ld.volatile.global.u32 %0, [%1];" : "=r"(set) : "l"(flag));
}

// CHECK: fenced_barrier {{.*}} groups: never wait
kernel void fenced_barrier(local int *p)
{
    for (; *p; barrier(CLK_LOCAL_MEM_FENCE))
        mem_fence(CLK_LOCAL_MEM_FENCE);
}

// What this swap expects is not what it found.
// CHECK: ticket_lock work-items: may wait
kernel void ticket_lock(global int *turn, volatile global int *ticket)
{
    int mine;
    do
        mine = *ticket;
    while (atomic_cmpxchg(turn, mine, -1) != mine);
}

// CHECK: until_disturbed work-items: may wait
kernel void until_disturbed(volatile global int *p)
{
    int old;
    do
        old = *p;
    while (atomic_cmpxchg(p, old, old) == old);
}

// CHECK: indexed_retry work-items: never wait
kernel void indexed_retry(volatile global int *p, global int *at)
{
    int old;
    do
        old = p[*at + 1];
    while (atomic_cmpxchg(p + (*at + 1), old, old * 3) != old);
}
