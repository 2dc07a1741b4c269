/* The examples' own code. */
#include "common/poisson.h"
#include "sluice/session.h"

void run_cg(trial *t) {
    session s;
    poisson system;
    solver cg;
    session_open(&s, t);
    poisson_create(&system, t);
    MUST(solver_create(&cg, s.context, s.device, &system.a));
    while (trial_next(t)) {
        cg_progress progress = {0};
        for (size_t round = 0; round < t->count; round++) {
            MUST(solver_reset(&cg, 0));
            session_start(&s);
            MUST(solver_run(&cg, system.iterations, system.every, &progress));
            session_stop(&s, system.iterations);
        }
        MUST(solver_solution(&cg, system.x));
        poisson_check(&system, progress.iterations);
    }
    solver_destroy(&cg);
    poisson_destroy(&system);
    session_close(&s);
}
