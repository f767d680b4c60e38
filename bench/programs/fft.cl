/* Each group transforms one signal of n points by radix-2 Stockham stages in local memory.
 * twiddles[k] is exp(-2 pi i k / n). */
__kernel void fft(__global const float2 *in, __global float2 *out, __global const float2 *twiddles,
                  __local float2 *from, __local float2 *to, int n)
{
    int lid = get_local_id(0);
    int threads = get_local_size(0);
    int base = get_group_id(0) * n;

    for (int i = lid; i < n; i += threads)
        from[i] = in[base + i];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int span = 1; span < n; span *= 2) {
        for (int i = lid; i < n / 2; i += threads) {
            int k = i & (span - 1);
            float2 w = twiddles[k * (n / (2 * span))];
            float2 even = from[i];
            float2 odd = from[i + n / 2];
            odd = (float2)(odd.x * w.x - odd.y * w.y, odd.x * w.y + odd.y * w.x);
            to[2 * i - k] = even + odd;
            to[2 * i - k + span] = even - odd;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        __local float2 *swap = from;
        from = to;
        to = swap;
    }

    for (int i = lid; i < n; i += threads)
        out[base + i] = from[i];
}
