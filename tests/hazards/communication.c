/* Work-items that talk through barriers, local memory, atomics and program-scope variables. */
#include "tests/hazards/hazard.h"

static const char kernels[] = SOURCE(
    kernel void barrier_global(global uint *out, global uint *cells, uint x) {
        uint g = get_group_id(0), before = cells[g];
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 0)
            cells[g] = before + x;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[get_global_id(0)] = before * 3 + cells[g];
    }

    __attribute__((noinline)) void meet(void) { barrier(CLK_GLOBAL_MEM_FENCE); }

    kernel void barrier_in_callee(global uint *out, global uint *cells, uint x) {
        uint g = get_group_id(0), before = cells[g];
        meet();
        if (get_local_id(0) == 0)
            cells[g] = before + x;
        meet();
        out[get_global_id(0)] = before * 3 + cells[g];
    }

    kernel void barrier_local_argument(global uint *out, global uint *cells, uint x, local uint *cell) {
        if (get_local_id(0) == 1)
            *cell = cells[get_group_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = *cell;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0)
            *cell = before + x;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = before * 3 + *cell;
    }

    kernel void barrier_const_view(global uint *out, global uint *writer, const global uint *reader) {
        uint i = get_global_id(0), before = reader[i ^ 1];
        barrier(CLK_GLOBAL_MEM_FENCE);
        writer[i] = i;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] = before * 3 + reader[i ^ 1];
    }

    kernel void local_argument_sizes(global uint *out, const global uint *sizes, local uchar *a, local uint *b) {
        uint i = get_global_id(0), na = sizes[0], nb = sizes[1];
        for (uint j = get_local_id(0); j < na; j += get_local_size(0))
            a[j] = j;
        for (uint j = get_local_id(0); j < nb; j += get_local_size(0))
            b[j] = j * 1000 + get_group_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = a[na - 1 - i % na] + b[nb - 1 - i % nb] + (uint)((uintptr_t)b % 4);
    }

    kernel void atomic_tickets(global uint *taken, volatile global uint *next) {
        volatile local uint present;
        if (get_local_id(0) == 0)
            present = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&present);
        barrier(CLK_LOCAL_MEM_FENCE);
        taken[atomic_inc(next)] += present;
    });

/* All read a cell, one work-item changes it, all read it again. No two arguments alias, yet
 * `noalias` lets a compiler reuse the first read. */
static void broadcast(cl_kernel k, u32 x)
{
    u32 cells[N], want[N];
    fill(cells, N, 1);
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), cells, N));
    SET(k, 2, x);
    run(k, N, GROUP);
    for (size_t i = 0; i < N; i++)
        want[i] = cells[i / GROUP] * 4 + x;
    expect(slot(0), want, N);
}

static void train_and_switch_broadcast(cl_kernel k)
{
    TRAIN(broadcast(k, 7));
    ONCE(broadcast(k, 8));
}

HAZARD(barrier_global)
{
    train_and_switch_broadcast(kernel_of(kernels, __func__));
    ASSUMED_FROM_START(__func__, "no_alias.1", TRAINED + 1);
    ASSUMED(__func__, folded(2, 7), TRAINED);
}

HAZARD(barrier_in_callee)
{
    train_and_switch_broadcast(kernel_of(kernels, __func__));
    ASSUMED_FROM_START(__func__, "no_alias.1", TRAINED + 1);
    ASSUMED(__func__, folded(2, 7), TRAINED);
}

HAZARD(barrier_local_argument)
{
    cl_kernel k = kernel_of(kernels, __func__);
    CL(clSetKernelArg(k, 3, sizeof(u32), NULL));
    train_and_switch_broadcast(k);
    ASSUMED_FROM_START(__func__, "local_sizes.3=4", TRAINED + 1);
    ASSUMED(__func__, folded(2, 7), TRAINED);
}

static void read_neighbour(cl_kernel k, int read_slot)
{
    u32 host[N], want[N];
    fill(host, N, 1);
    upload(slot(2), host, N);
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), host, N));
    set_buffer(k, 2, slot(read_slot));
    run(k, N, GROUP);
    for (u32 i = 0; i < N; i++)
        want[i] = host[i ^ 1] * 3 + (read_slot == 1 ? i ^ 1 : host[i ^ 1]);
    expect(slot(0), want, N);
}

/* A const argument is not invariant memory (nor fit for a read-only cache). */
HAZARD(barrier_const_view)
{
    cl_kernel k = kernel_of(kernels, __func__);
    TRAIN(read_neighbour(k, 2));
    ONCE(read_neighbour(k, 1));
    ASSUMED_FROM_START(__func__, "no_alias=[0,1,2]", TRAINED);
}

static void two_locals(cl_kernel k, u32 bytes, u32 words)
{
    u32 sizes[] = {bytes, words}, want[N];
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), sizes, 2));
    CL(clSetKernelArg(k, 2, bytes, NULL));
    CL(clSetKernelArg(k, 3, words * sizeof(u32), NULL));
    run(k, N, GROUP);
    for (u32 i = 0; i < N; i++)
        want[i] = (uint8_t)(bytes - 1 - i % bytes) + (words - 1 - i % words) * 1000 + i / GROUP;
    expect(slot(0), want, N);
}

/* The sizes come from memory, so no scalar argument gives the change away. */
HAZARD(local_argument_sizes)
{
    cl_kernel k = kernel_of(kernels, __func__);
    TRAIN(two_locals(k, 33, 512));
    ONCE(two_locals(k, 33 + 4 * 500, 12)); /* same total */
    ONCE(two_locals(k, 33, 4000));
    TRAIN(two_locals(k, 1, 1));
    ONCE(two_locals(k, 8001, 1));
    ASSUMED_FROM_START(__func__, "local_sizes.2=33 local_sizes.3=2048", TRAINED);
    ASSUMED(__func__, "local_sizes.2=1 local_sizes.3=4", TRAINED);
}

static void take_tickets(cl_kernel k, size_t global)
{
    u32 zeros[N + 1] = {0}, want[N + 1] = {0};
    set_buffer(k, 0, upload(slot(0), zeros, N + 1));
    set_buffer(k, 1, upload(slot(1), zeros, 1));
    run(k, global, GROUP);
    for (size_t i = 0; i < global; i++)
        want[i] = GROUP;
    expect(slot(0), want, N + 1);
    expect(slot(1), &(u32){global}, 1);
}

/* An atomic with uniform operands still happens once per work-item. */
HAZARD(atomic_tickets)
{
    cl_kernel k = kernel_of(kernels, __func__);
    TRAIN(take_tickets(k, N));
    ONCE(take_tickets(k, N - GROUP));
    ASSUMED_FROM_START(__func__, "group_size=[32,1,1]", TRAINED + 1);
    ASSUMED(__func__, "global_size=[256,1,1]", TRAINED);
}

static void last_one_sums(cl_kernel k, u32 x)
{
    u32 zero = 0, sum = x * (N * (N - 1) / 2);
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, wiped(1));
    set_buffer(k, 2, upload(slot(2), &zero, 1));
    SET(k, 3, x);
    run(k, N, GROUP);
    expect(slot(0), &sum, 1);
}

/* Plain stores published by a release, with no barrier in the kernel. */
HAZARD(atomic_release_acquire)
{
    const u64 needed = CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    if ((device_number(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES) & needed) != needed)
        test_skip("no acquire/release atomics at device scope");
    cl_kernel k = compile(SOURCE(
        kernel void k(global uint *sum, global uint *parts, global atomic_uint *arrived, uint x) {
            uint i = get_global_id(0), n = get_global_size(0), total = 0;
            parts[i] = i * x;
            if (atomic_fetch_add_explicit(arrived, 1u, memory_order_acq_rel, memory_scope_device) != n - 1)
                return;
            for (uint j = 0; j < n; j++)
                total += parts[j];
            *sum = total;
        }), "-cl-std=CL3.0");
    TRAIN(last_one_sums(k, 3));
    ONCE(last_one_sums(k, 4));
    ASSUMED("k", folded(3, 3), TRAINED);
}

/* A race that programs count on: the first work-item clears the sum long before any adds to it. */
HAZARD(sum_is_cleared_before_a_long_loop)
{
    enum {
        ITEMS = 1 << 16,
        WORDS = 64 * ITEMS
    };
    if (!device_has_extension("cl_nv_compiler_options") ||
        device_number(CL_DEVICE_MAX_COMPUTE_UNITS) < 16)
        test_skip("only a real NVIDIA card starts its first group first");
    cl_kernel k = compile(SOURCE(
        kernel void k(global uint *sum, global uint *in, uint count) {
            uint share = 0;
            if (get_global_id(0) == 0)
                *sum = 0;
            for (uint i = get_global_id(0); i < count; i += get_global_size(0))
                share += in[i];
            atomic_add(sum, share);
        }), NULL);
    const u32 count = WORDS, one = 1;
    cl_mem ones = CREATE(clCreateBuffer, context, 0, WORDS * sizeof one, NULL);
    CL(clEnqueueFillBuffer(queue, ones, &one, sizeof one, 0, WORDS * sizeof one, 0, NULL, NULL));
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, ones);
    SET(k, 2, count);
    TRAIN((run(k, ITEMS, 64), expect(slot(0), &count, 1)));
    ASSUMED_FROM_START("k", "no_alias.1", TRAINED);
}

static void count_launch(cl_kernel k, u32 x)
{
    static u32 total;
    set_buffer(k, 0, wiped(0));
    SET(k, 1, x);
    run(k, 1, 1);
    total += x;
    expect(slot(0), &total, 1);
}

/* All variants of a program must share its variables. */
HAZARD(program_scope_variable)
{
    if (!device_number(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE))
        test_skip("no program scope variables");
    cl_kernel k = compile(SOURCE(
        global uint total = 0;
        kernel void k(global uint *out, uint x) { *out = total += x; }), "-cl-std=CL3.0");
    TRAIN(count_launch(k, 3));
    ONCE(count_launch(k, 4));
    ASSUMED("k", folded(1, 3), TRAINED);
}
