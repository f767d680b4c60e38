/* One step of all-pairs gravity. A body's w is its mass; n is a multiple of the group size. */
__kernel void nbody(__global const float4 *position, __global float4 *new_position,
                    __global float4 *velocity, __local float4 *tile, int n, float dt,
                    float softening2)
{
    int i = get_global_id(0);
    int lid = get_local_id(0);
    int tile_size = get_local_size(0);
    float4 me = position[i];
    float3 acceleration = 0.0f;

    for (int first = 0; first < n; first += tile_size) {
        tile[lid] = position[first + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < tile_size; j++) {
            float4 other = tile[j];
            float3 d = other.xyz - me.xyz;
            float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening2);
            acceleration += d * (other.w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    float4 v = velocity[i];
    v.xyz += acceleration * dt;
    me.xyz += v.xyz * dt;
    velocity[i] = v;
    new_position[i] = me;
}
