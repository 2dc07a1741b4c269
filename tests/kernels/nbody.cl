// All-pairs gravity. A body is a float4: its position, and its mass in w.

float3 pull(float4 on, float4 from, float softening2)
{
    float3 r = from.xyz - on.xyz;
    float inv = rsqrt(dot(r, r) + softening2);
    return r * (from.w * inv * inv * inv);
}

kernel void accelerate(global const float4* bodies, global float4* acceleration, local float4* tile, float softening2)
{
    const size_t lid = get_local_id(0), width = get_local_size(0);
    const float4 me = bodies[get_global_id(0)];
    float3 a = (float3)(0.0f);

    for (size_t t = 0; t < get_num_groups(0); ++t) {
        tile[lid] = bodies[t * width + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (size_t j = 0; j < width; ++j)
            a += pull(me, tile[j], softening2);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    acceleration[get_global_id(0)] = (float4)(a, length(a));
}
