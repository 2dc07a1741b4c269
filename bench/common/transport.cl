/* Diffusion, drift and logistic growth on a periodic square, with a kernel for each term. Each adds its term of `u` to
 * `rate`. transport.h lists the launches. Every fused multiply-add is written out, so results are exact. */
#define BEGIN                                                                                                          \
    int i = get_global_id(0), j = get_global_id(1), k = j * n + i;                                                     \
    if (i >= n || j >= n) return
#define BEFORE(x) (x ? x - 1 : n - 1)
#define AFTER(x) (x + 1 < n ? x + 1 : 0)

kernel void diffuse_across(global float *out, global const float *u, global const float *unused, float c, int n) {
    BEGIN;
    out[k] = c * fma(-2.0f, u[k], u[j * n + BEFORE(i)] + u[j * n + AFTER(i)]);
}

kernel void diffuse_down(global float *out, global const float *u, global const float *rate, float c, int n) {
    BEGIN;
    out[k] = fma(c, fma(-2.0f, u[k], u[BEFORE(j) * n + i] + u[AFTER(j) * n + i]), rate[k]);
}

kernel void drift(global float *out, global const float *u, global const float *rate, float c, int n) {
    BEGIN;
    out[k] = fma(c, u[j * n + BEFORE(i)] - u[k], rate[k]);
}

kernel void grow(global float *out, global const float *u, global const float *rate, float c, int n) {
    BEGIN;
    out[k] = fma(c * u[k], 1 - u[k], rate[k]);
}

kernel void advance(global float *out, global const float *u, global const float *rate, float c, int n) {
    BEGIN;
    out[k] = fma(c, rate[k], u[k]);
}
