// Escape times: a loop whose length differs from one work-item to the next.
// Contraction is off, since one rounding can change a count near the boundary.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global ushort *counts, float2 corner, float step, int limit) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 c = corner + convert_float2(pixel) * step;
    float x = 0, y = 0;
    int n = 0;
    while (n < limit) {
        float xx = x * x, yy = y * y;
        if (xx + yy > 4.f) break;
        y = 2 * x * y + c.s1;
        x = xx - yy + c.s0;
        n++;
    }
    counts[pixel.y * get_global_size(0) + pixel.x] = (ushort)n;
}
