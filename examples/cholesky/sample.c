/* A matrix to factor, and the check of its factor. */
#include "../common.h"
#include "factor.h"

#include <math.h>

enum { PROBES = 3 };

/* Convex and falling away from the diagonal, and therefore positive definite. */
static double entry(int i, int j) { return 1.0 / (1 + abs(i - j)); }

void fill_sample(double *a, int rows, int pitch) {
    for (int j = 0; j < rows; j++)
        for (int i = 0; i < pitch; i++) a[(size_t)j * pitch + i] = i < rows ? entry(i, j) : 0;
}

/* For v of random signs, the mean of |M v|^2 is the square of M's Frobenius norm. */
double sample_residual(const double *l, int rows, int pitch) {
    double *v = allocate(3 * (size_t)rows, sizeof *v), *av = v + rows, *llv = av + rows, error = 0, whole = 0;
    uint64_t random = 1;
    for (int probe = 0; probe < PROBES; probe++) {
        for (int i = 0; i < rows; i++) {
            random = random * 6364136223846793005u + 1442695040888963407u;
            v[i] = random >> 63 ? 1 : -1;
            av[i] = llv[i] = 0;
        }
        for (int j = 0; j < rows; j++) {
            const double *column = l + (size_t)j * pitch;
            double dot = 0;
            for (int i = j; i < rows; i++) dot += column[i] * v[i];
            for (int i = j; i < rows; i++) llv[i] += column[i] * dot;
            for (int i = 0; i < rows; i++) av[i] += entry(i, j) * v[j];
        }
        for (int i = 0; i < rows; i++) error += (av[i] - llv[i]) * (av[i] - llv[i]), whole += av[i] * av[i];
    }
    free(v);
    return sqrt(error / whole);
}
