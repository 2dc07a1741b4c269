#include "common/cycling.h"

#include <math.h>

void cycling_create(cycling *subject, const trial *t, cycle_runner *run_cycle, void *data) {
    int n = (int)t->size;
    size_t size = (size_t)grids_level_count(n) * sizeof(float);
    *subject = (cycling){n, size, trial_allocate(size), trial_allocate(size), run_cycle, .data = data};
    grids_scatter_sources(subject->f, n);
    subject->initial_norm = grids_residual(subject->u, subject->f, n);
}

void cycling_destroy(cycling *subject) {
    trial_free(subject->f, subject->level_size);
    trial_free(subject->u, subject->level_size);
}

void cycling_take_steps(void *data, size_t steps) {
    cycling *subject = data;
    for (; steps--; subject->cycles++) {
        subject->last_norm = subject->run_cycle(subject->data);
        if (subject->cycles < CYCLING_ROUND) subject->first_norms[subject->cycles] = subject->last_norm;
    }
}

void cycling_check(cycling *subject) {
    double before = subject->initial_norm, digest = 1;
    for (int i = 0; i < CYCLING_ROUND; before = subject->first_norms[i++]) {
        if (!(subject->first_norms[i] < before / 2))
            trial_fail("wrong result: cycle %d took the norm from %g to %g", i + 1, before, subject->first_norms[i]);
        digest *= subject->first_norms[i];
    }
    double norm = grids_residual(subject->u, subject->f, subject->n);
    if (!(fabs(subject->last_norm / norm - 1) < 1e-4) || subject->last_norm > before)
        trial_fail("wrong result: the last norm is %g, that of u is %g, and cycle %d left %g", subject->last_norm, norm,
                   CYCLING_ROUND, before);
    trial_answer_again(&subject->digest, digest, 1e-4);
}
