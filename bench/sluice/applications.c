/* Whole programs: the examples' own code, and the realistic kernels. */
#include "common/poisson.h"
#include "common/realistic.h"
#include "kernels/on_sluice.h"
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

void run_realistic(trial *t) {
    session s;
    realistic subject;
    sluice_run run;
    session_open(&s, t);
    realistic_create(&subject, t);
    sluice_run_open(&run, subject.chosen.work, s.context, s.queue);
    for (; trial_next(t); realistic_check(&subject)) {
        session_start(&s);
        for (size_t round = 0; round < t->count; round++) sluice_run_submit(&run);
        session_stop(&s, t->count);
        sluice_run_read(&run, subject.chosen.output, subject.result);
    }
    sluice_run_close(&run);
    realistic_destroy(&subject);
    session_close(&s);
}
