/* A V-cycle for Poisson's equation on n by n points inside a border of zeros. Each array holds all levels, and `at` is
 * where one begins. Ranges are rounded up to whole groups, hence the guards. */
#define BEGIN                                                                                                          \
    int i = get_global_id(0) + 1, j = get_global_id(1) + 1, pitch = n + 2;                                             \
    if (i > n || j > n) return;                                                                                        \
    int k = at + j * pitch + i

kernel void smooth_from_zero(global float *u, global const float *f, int n, int at) {
    BEGIN;
    u[k] = 0.2f * f[k];
}

kernel void smooth(global float *next, global const float *u, global const float *f, int n, int at) {
    BEGIN;
    next[k] = 0.2f * (u[k] + u[k - 1] + u[k + 1] + u[k - pitch] + u[k + pitch] + f[k]);
}

kernel void residual(global float *r, global const float *u, global const float *f, int n, int at) {
    BEGIN;
    r[k] = f[k] - 4 * u[k] + u[k - 1] + u[k + 1] + u[k - pitch] + u[k + pitch];
}

kernel void coarsen(global float *f, global const float *r, int n, int at, int fine_at) {
    BEGIN;
    int wide = 2 * n + 3, c = fine_at + 2 * j * wide + 2 * i;
    f[k] = r[c] + 0.5f * (r[c - 1] + r[c + 1] + r[c - wide] + r[c + wide]) +
           0.25f * (r[c - wide - 1] + r[c - wide + 1] + r[c + wide - 1] + r[c + wide + 1]);
}

kernel void correct(global float *u, int n, int at, int coarse_at) {
    BEGIN;
    int narrow = n / 2 + 2;
    global const float *below = u + coarse_at + j / 2 * narrow, *above = u + coarse_at + (j + 1) / 2 * narrow;
    u[k] += 0.25f * (below[i / 2] + below[(i + 1) / 2] + above[i / 2] + above[(i + 1) / 2]);
}
