/* Runge-Kutta steps of y' = 4 - y^2, as an array library would run them: a kernel for each operation. stepper.h lists the
 * launches. Each kernel rounds once, so every entry must give exactly the same result. */

#ifdef STRIDED
#define EACH for (int i = get_global_id(0); i < n; i += get_global_size(0))
#else
#define EACH                                                                                                           \
    int i = get_global_id(0);                                                                                          \
    if (i < n)
#endif

kernel void slope(global float *out, global const float *x, global const float *unused, float c, int n) {
    EACH out[i] = fma(-x[i], x[i], c);
}

kernel void axpy(global float *out, global const float *x, global const float *y, float c, int n) {
    EACH out[i] = fma(c, x[i], y[i]);
}

kernel void scale(global float *out, global const float *x, global const float *unused, float c, int n) {
    EACH out[i] = c * x[i];
}

kernel void add(global float *out, global const float *x, global const float *y, float unused, int n) {
    EACH out[i] = x[i] + y[i];
}

/* The same steps, fused by hand. */

kernel void midpoint(global float *y, float h, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float v = y[i], half_way = fma(h / 2, fma(-v, v, 4.0f), v);
    y[i] = v + fma(h, fma(-half_way, half_way, 4.0f), 0.0f);
}

kernel void classic(global float *y, float h, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float v = y[i], k1 = fma(-v, v, 4.0f);
    float v2 = fma(h / 2, k1, v), k2 = fma(-v2, v2, 4.0f);
    float v3 = fma(h / 2, k2, v), k3 = fma(-v3, v3, 4.0f);
    float v4 = fma(h, k3, v), k4 = fma(-v4, v4, 4.0f);
    y[i] = v + fma(h * (1.0f / 6), fma(2.0f, k3, fma(2.0f, k2, k1)) + k4, 0.0f);
}
