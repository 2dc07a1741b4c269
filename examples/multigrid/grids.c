#include "grids.h"

#include <math.h>
#include <stdint.h>

size_t grids_field_count(int n) {
    enum { ALIGNMENT = 64 };
    size_t count = 0;
    for (; n >= GRIDS_COARSEST; n /= 2) count += (size_t)grids_level_count(n);
    return (count + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

void grids_scatter_sources(float *f, int n) {
    uint64_t state = 1;
    for (int j = 1; j <= n; j++)
        for (int i = 1; i <= n; i++) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            f[j * (n + 2) + i] = (float)(state >> 40) / (1 << 23) - 1;
        }
}

double grids_residual(const float *u, const float *f, int n) {
    double sum = 0;
    for (int j = 1, pitch = n + 2; j <= n; j++)
        for (int k = j * pitch + 1; k <= j * pitch + n; k++) {
            /* In floats, as in the kernels: near the solution, most of a residual is rounding. */
            float r = f[k] - 4 * u[k] + u[k - 1] + u[k + 1] + u[k - pitch] + u[k + pitch];
            sum += (double)r * r;
        }
    return sqrt(sum);
}
