/* The realistic programs: the host side of each .cl file here, as a job with seeded inputs. Running one again gives
 * the same result. */
#ifndef SLUICE_TESTS_PROGRAMS_H
#define SLUICE_TESTS_PROGRAMS_H

#include "kernels/job.h"

// clang-format off
#define FOR_EACH_PROGRAM(X) \
    X(matmul) X(scan) X(radix_sort) X(histogram) X(fft) X(nbody) X(bfs) X(spmv) X(diffusion) X(black_scholes) \
    X(mandelbrot) X(sharpen) X(kmeans) X(dot) X(chacha)
// clang-format on

/* Each step up is about four times the data. */
enum { SCALE_FOR_TESTS = 0, SCALE_FOR_CPUS = 3, SCALE_FOR_GPUS = 4 };

typedef struct program {
    job *work;
    uint32_t output;  /* the buffer with the result */
    size_t real_size; /* 4 or 8 if it holds floats or doubles, and 0 if it must be exact */
    double tolerance; /* for those, as a share of the largest */
} program;

program program_create(const char *name, unsigned scale);
/* Element `index` of a result that is not exact. */
double program_real(const program *of, const void *result, size_t index);

#endif
