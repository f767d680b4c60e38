#pragma OPENCL EXTENSION cl_khr_fp64 : enable

/* Each group adds up `chunk` consecutive values. The group size is a power of two. */
__kernel void sum_chunks(__global const double *values, __global double *sums,
                         __local double *partial, int n, int chunk)
{
    int lid = get_local_id(0);
    int begin = get_group_id(0) * chunk;
    int end = min(begin + chunk, n);

    double sum = 0.0;
    for (int i = begin + lid; i < end; i += get_local_size(0))
        sum += values[i];
    partial[lid] = sum;

    for (int offset = get_local_size(0) / 2; offset > 0; offset /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < offset)
            partial[lid] += partial[lid + offset];
    }
    if (lid == 0)
        sums[get_group_id(0)] = partial[0];
}
