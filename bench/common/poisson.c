#include "common/poisson.h"

#include <math.h>

void poisson_create(poisson *system, const trial *t) {
    matrix_error error;
    int every = (int)t->grain, wanted = t->size <= 128 ? 200 : t->size <= 512 ? 40 : 10;
    *system = (poisson){.iterations = (wanted + every - 1) / every * every, .every = every};
    if (!matrix_poisson(&system->a, (int)t->size, &error)) trial_fail("%s", error.cause);
    system->x = trial_allocate(system->a.rows * sizeof(double));
}

/* Every iterate of conjugate gradients is orthogonal to its true residual. The driver compares the norms. */
void poisson_check(poisson *system, int iterations_done) {
    const matrix *a = &system->a;
    double norm = vector_norm(system->x, a->rows), against_b = 0, against_r = 0;
    trial_expect("iterations", 0, iterations_done, system->iterations);
    if (fabs(norm - system->verified_norm) < 1e-10 * norm) return;
    if (system->verified_norm > 0) trial_fail("wrong result: |x| is %.12g, but was %.12g", norm, system->verified_norm);
    for (int i = 0; i < a->rows; i++) {
        double residual = 1;
        for (int k = a->row_start[i]; k < a->row_start[i + 1]; k++) residual -= a->value[k] * system->x[a->column[k]];
        against_b += system->x[i];
        against_r += system->x[i] * residual;
    }
    if (!(fabs(against_r) < 1e-7 * against_b)) trial_fail("wrong result: x.r is %g, and x.b %g", against_r, against_b);
    trial_answer(system->verified_norm = norm, 1e-8);
}

void poisson_destroy(poisson *system) {
    trial_free(system->x, system->a.rows * sizeof(double));
    matrix_free(&system->a);
}
