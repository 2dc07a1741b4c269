/* Solves Poisson's equation by multigrid. All levels lie in one buffer, most launches are tiny, and the host reads the
 * residual's norm after each cycle to decide whether to go on. */
#include "../common.h"
#include "multigrid.h"

#include <math.h>

static const char USAGE[] = "usage: multigrid [--levels L] [--solves S]\n"
                            "\n"
                            "  --levels L  the finest has 2^(L + 1) - 1 points a side (default 7, so 255)\n"
                            "  --solves S  times to solve, each from u = 0 (default 100)\n";

static const double TOLERANCE = 1e-3; /* of |r| / |f|; on the largest grid, floats allow little less */

enum { MAX_LEVELS = 11, MAX_CYCLES = 50 };

/* Gives the number of cycles. It stops at one that does not reduce the norm. */
static int solve(multigrid *m, double initial, float *norm) {
    int cycles = 0;
    double before;
    MUST(multigrid_reset(m));
    *norm = (float)initial;
    do {
        before = *norm;
        MUST(multigrid_cycle(m, norm));
    } while (++cycles < MAX_CYCLES && *norm<before && * norm> TOLERANCE * initial);
    return cycles;
}

int main(int argc, char **argv) {
    int levels = 7, solves = 100;
    for (command_line line = {argc, argv, USAGE, 0}; next_argument(&line);)
        if (!take_number(&line, "--levels", 1, MAX_LEVELS, &levels) &&
            !take_number(&line, "--solves", 1, 1000000, &solves))
            refuse_argument(&line);

    int n = (2 << levels) - 1, cycles = 0;
    float *f = allocate((size_t)grids_level_count(n), sizeof *f),
          *u = allocate((size_t)grids_level_count(n), sizeof *u);
    grids_scatter_sources(f, n);
    double initial = grids_residual(u, f, n);

    slc_context *context;
    multigrid m;
    MUST(slc_context_create(NULL, &context));
    slc_device *device = slc_device_at(context, 0);
    MUST(multigrid_create(&m, context, device, n, f));

    float norm = 0;
    double started = seconds_now();
    for (int i = 0; i < solves; i++) cycles = solve(&m, initial, &norm);
    double seconds = seconds_now() - started;
    MUST(multigrid_solution(&m, u));
    double residual = grids_residual(u, f, n);

    print_device(device);
    printf("side: %d\ncycles: %d\nresidual: %.3e\nus/cycle: %.2f\n", n, cycles, residual / initial,
           1e6 * seconds / solves / cycles);
    print_counters(&device, 1);
    bool right = norm <= TOLERANCE * initial && fabs(residual - norm) <= 1e-3 * norm;
    if (!right)
        fprintf(stderr, "multigrid: the norm went from %g to %g, and the host finds %g\n", initial, norm, residual);

    multigrid_destroy(&m);
    slc_release(context);
    free(f);
    free(u);
    return !right;
}
