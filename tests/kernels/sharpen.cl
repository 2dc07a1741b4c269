/* A 5 x 5 filter over RGBA pixels of a byte a channel, clamped at the edges. The weights are exact in
 * binary, so every driver rounds to the same bytes. */

#define RADIUS 2

__constant float WEIGHTS[2 * RADIUS + 1][2 * RADIUS + 1] = {
    {-1 / 256.f,  -4 / 256.f,  -6 / 256.f,  -4 / 256.f, -1 / 256.f},
    {-4 / 256.f, -16 / 256.f, -24 / 256.f, -16 / 256.f, -4 / 256.f},
    {-6 / 256.f, -24 / 256.f, 476 / 256.f, -24 / 256.f, -6 / 256.f},
    {-4 / 256.f, -16 / 256.f, -24 / 256.f, -16 / 256.f, -4 / 256.f},
    {-1 / 256.f,  -4 / 256.f,  -6 / 256.f,  -4 / 256.f, -1 / 256.f},
};

__kernel void sharpen(__global const uchar4 *source, __global uchar4 *result, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float4 sum = 0.0f;

    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        int row = mul24(clamp(y + dy, 0, height - 1), width);
        for (int dx = -RADIUS; dx <= RADIUS; dx++)
            sum += WEIGHTS[dy + RADIUS][dx + RADIUS] * convert_float4(source[row + clamp(x + dx, 0, width - 1)]);
    }
    uchar4 pixel = convert_uchar4_sat_rte(sum);
    pixel.w = source[mad24(y, width, x)].w;
    result[mad24(y, width, x)] = pixel;
}
