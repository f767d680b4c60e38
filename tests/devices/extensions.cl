/* What no kernel of bench/ uses, for check_compile.py: sub-groups, halves and float atomics. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void sub_groups(global long *p, local uint *cells, int by)
{
    uint i = get_local_linear_id();
    long x = p[i];
    if (x > 0)
        x = sub_group_ballot(x & 1).x + sub_group_shuffle_xor((char)x, 1) + sub_group_elect();
    while (sub_group_non_uniform_any(x > by) && x & 1)
        x = sub_group_non_uniform_reduce_min(x) / 2 + sub_group_broadcast_first(x);
    cells[i] = sub_group_rotate((uint)x, by) + sub_group_clustered_reduce_add((ushort)x, 4);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    p[i] = sub_group_scan_exclusive_max(x) + sub_group_broadcast((long2)(x, cells[i ^ 1]), by).y;
}

#define AT(type) (*(volatile global type *)p)

kernel void halves(global half *p, local half *l, half y)
{
    half x = AT(half), out;
    half3 v = AT(half3);
    int3 n;
    AT(half) = fma(x, y, x) / sqrt(x) + mad(x, y, y) * floor(x) - copysign(x, y) + rint(x);
    AT(half) = tgamma(x) + nextafter(x, y) + fract(x, &out) + modf(x, l) + nan(AT(ushort));
    AT(half3) = remquo(v, v + y, &n) + ldexp(v, n) + normalize(cross(v, v * y)) / sqrt(v);
    AT(short3) = isnormal(v) + signbit(v) + convert_short3_sat_rtp(v) + (v < y);
    AT(half8) = convert_half8_rtz(AT(long8)) + convert_half8(AT(float8)) + vload8(1, p);
    AT(ulong4) = convert_ulong4(fmax(AT(half4), y) + shuffle(AT(half2), AT(ushort4)));
    AT(half) = sub_group_reduce_min(x) + work_group_reduce_add(x);
}

kernel void float_atomics(global atomic_float *p, local atomic_float *l)
{
    atomic_fetch_add(p, atomic_fetch_max(l, (float)get_global_id(0)));
}
