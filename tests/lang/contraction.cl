/* Sums of products of the type T, in each form that the CUDA emitter tells apart. `in` holds 2, 3, 7 and 5. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

T product(T x, T y) { return x * y; }

T larger_product(T x, T y, int which) {
    if (which) return product(x, y);
    return x * x;
}

kernel void forms(global float *out, global const float *in, int one) {
    T a = (T)(S)in[0], b = (T)(S)in[1], c = (T)(S)in[2], d = (T)(S)in[3], r[17];
    r[0] = a * b + c;
    r[1] = a * b - c;
    r[2] = c - a * b;
    r[3] = -(a * b) - c;
    r[4] = c - -(a * d);
    r[5] = a * b - c * d;
    r[6] = c, r[6] += a * d;
    r[7] = c, r[7] -= b * d;
    int at = 8;
    r[at] = c, r[at++] += b * b;
    T held = c * c;
    r[at] = a - held;
    T chosen;
    if (one)
        chosen = a * c;
    else
        chosen = b * c;
    r[10] = chosen + d;
    T again = a * a;
    again = b * (again + b);
    r[11] = again * a;
    T shared = d * d;
    r[12] = shared + a, r[13] = shared - a;
    r[14] = d - product(c, b);
    r[15] = larger_product(c, d, one) + a;
    r[16] = larger_product(b, d, !one);
    for (int i = 0; i < 17; i++) out[i] = r[i] LANE;
}
