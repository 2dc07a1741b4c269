/* Solves a symmetric positive definite system, with a right-hand side of ones, on the best device there is. */
#include "../common.h"
#include "solver.h"

#include <inttypes.h>
#include <math.h>

static const char USAGE[] =
    "usage: cg (FILE.mtx | --poisson N) [--check-every K] [--solution OUT.mtx] [--graph]\n"
    "\n"
    "Solves A x = 1 by conjugate gradients, with the diagonal as preconditioner, until |r| <= 1e-8 |b|.\n"
    "\n"
    "  FILE.mtx            a symmetric positive definite matrix in Matrix Market format\n"
    "  --poisson N         the 5-point Laplacian of an N by N grid\n"
    "  --check-every K     iterations between looks at the residual (default 32); x does not depend on it\n"
    "  --solution OUT.mtx  write x there\n"
    "  --graph             record the iterations and replay the plan, instead of submitting each launch\n"
    "\n"
    "ONEAPI_DEVICE_SELECTOR chooses the device, as in cpu:0 or cuda:1.\n";

static const double TOLERANCE = 1e-8;
static const double WORST_TRUE_RESIDUAL = 1e-4; /* rounding parts it from the one that the iteration keeps */

typedef struct options {
    const char *path, *solution;
    int side, check_every;
    bool graph;
} options;

static options read_options(int argc, char **argv) {
    options chosen = {.check_every = 32};
    int matrices = 0;
    for (command_line line = {argc, argv, USAGE, 0}; next_argument(&line);) {
        if (take_number(&line, "--poisson", 1, MATRIX_MAX_SIDE, &chosen.side)) {
            matrices++;
        } else if (take_flag(&line, "--graph")) {
            chosen.graph = true;
        } else if (!take_number(&line, "--check-every", 1, 100000, &chosen.check_every) &&
                   !take_text(&line, "--solution", &chosen.solution)) {
            if (argv[line.at][0] == '-') refuse_argument(&line);
            chosen.path = argv[line.at];
            matrices++;
        }
    }
    if (matrices != 1) refuse_usage(USAGE, "expected one matrix, a file or --poisson N, but found %d", matrices);
    return chosen;
}

static bool complain(const char *name, const matrix_error *error) {
    if (error->line)
        fprintf(stderr, "cg: %s:%zu: %s\n", name, error->line, error->cause);
    else
        fprintf(stderr, "cg: %s: %s\n", name, error->cause);
    return false;
}

static bool judge(const cg_progress *end, double residual, matrix_error *error) {
    if (end->verdict == CG_INDEFINITE)
        return matrix_fail(error, 0,
                           "the matrix is not positive definite: iteration %d found a direction p with p.Ap <= 0",
                           end->iterations + 1);
    if (end->verdict == CG_OVERFLOWED)
        return matrix_fail(error, 0,
                           "no convergence: iteration %d overflowed, so the matrix is singular or badly scaled",
                           end->iterations + 1);
    if (end->verdict == CG_CONVERGED && residual <= WORST_TRUE_RESIDUAL) return true;
    return matrix_fail(error, 0,
                       "no convergence: the residual is %.3e after %d iterations, so the matrix is singular or too "
                       "ill-conditioned",
                       residual, end->iterations);
}

static void print_report(slc_device *device, const matrix *a, const double *x, int iterations, double seconds) {
    print_device(device);
    printf("rows: %d\n", a->rows);
    printf("iterations: %d\n", iterations);
    printf("residual: %.3e\n", matrix_residual(a, x));
    printf("norm: %.9e\n", vector_norm(x, a->rows));
    printf("us/iteration: %.2f\n", 1e6 * seconds / iterations);
    print_counters(&device, 1);
}

static bool solve(const options *chosen, const matrix *a, double *x) {
    int limit = (int)fmin(10.0 * a->rows + 1000, 1e9);
    int check_every = chosen->check_every < limit ? chosen->check_every : limit;
    slc_context *context = NULL;
    solver s = {0};
    cg_progress end = {0};
    matrix_error error;

    bool failed = slc_context_create(NULL, &context) || solver_create(&s, context, slc_device_at(context, 0), a) ||
                  (chosen->graph && solver_record(&s, check_every)) || solver_reset(&s, TOLERANCE);
    double started = seconds_now();
    failed = failed || solver_run(&s, limit, check_every, &end);
    double seconds = seconds_now() - started;
    failed = failed || solver_solution(&s, x);

    bool solved = false;
    if (failed)
        fprintf(stderr, "cg: %s\n", slc_last_error());
    else if (!judge(&end, matrix_residual(a, x), &error))
        complain(chosen->path ? chosen->path : "--poisson", &error);
    else
        solved = true;
    if (solved) print_report(s.device, a, x, end.iterations, seconds);
    solver_destroy(&s);
    slc_release(context);
    return solved;
}

int main(int argc, char **argv) {
    options chosen = read_options(argc, argv);
    matrix a;
    matrix_error error;
    if (chosen.path ? !matrix_read(&a, chosen.path, &error) : !matrix_poisson(&a, chosen.side, &error))
        return !complain(chosen.path ? chosen.path : "--poisson", &error);

    double *x = allocate((size_t)a.rows, sizeof *x);
    bool good = solve(&chosen, &a, x);
    if (good && chosen.solution && !vector_write(x, a.rows, chosen.solution, &error))
        good = complain(chosen.solution, &error);
    free(x);
    matrix_free(&a);
    return !good;
}
