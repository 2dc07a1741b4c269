/* Whole programs: the examples' own code, and the realistic kernels. */
#include "common/poisson.h"
#include "common/realistic.h"
#include "kernels/on_sluice.h"
#include "sluice/rig.h"

#include <stdlib.h>

void run_cg(trial *t) {
    rig s;
    poisson system;
    solver cg;
    rig_open_for_program(&s, t);
    poisson_create(&system, t);
    MUST(solver_create(&cg, s.context, s.device, &system.a));
    while (trial_next(t)) {
        cg_progress progress = {0};
        for (size_t round = 0; round < t->count; round++) {
            MUST(solver_reset(&cg, 0));
            rig_start(&s);
            MUST(solver_run(&cg, system.iterations, system.every, &progress));
            rig_stop(&s, system.iterations);
        }
        MUST(solver_solution(&cg, system.x));
        poisson_check(&system, progress.iterations);
    }
    solver_destroy(&cg);
    poisson_destroy(&system);
    rig_close(&s);
}

void run_realistic(trial *t) {
    rig s;
    realistic subject;
    sluice_run run;
    rig_open(&s, t);
    realistic_create(&subject, t);
    sluice_run_open(&run, subject.chosen.work, s.context, s.queue);
    for (; trial_next(t); realistic_check(&subject)) {
        rig_start(&s);
        for (size_t round = 0; round < t->count; round++) sluice_run_submit(&run);
        rig_stop(&s, t->count);
        sluice_run_read(&run, subject.chosen.output, subject.result);
    }
    sluice_run_close(&run);
    realistic_destroy(&subject);
    rig_close(&s);
}

void run_cold(trial *t) {
    rig s;
    realistic subject;
    sluice_run run;
    rig_open(&s, t);
    realistic_create(&subject, t);
    for (; trial_next(t); realistic_check(&subject))
        for (size_t round = 0; round < t->count; round++) {
            realistic_vary(&subject);
            trial_start();
            sluice_run_open(&run, subject.chosen.work, s.context, s.queue);
            sluice_run_submit(&run);
            sluice_run_read(&run, subject.chosen.output, subject.result);
            trial_stop(1);
            sluice_run_close(&run);
        }
    realistic_destroy(&subject);
    rig_close(&s);
}

/* Copies of the radix sort, each with its names changed by macros, until there are `lines`. */
static char *long_source(size_t lines, size_t *copies) {
    static const char *const NAMES[] = {"BITS",     "DIGITS",        "GROUP",     "EACH",  "BLOCK",      "key",
                                        "digit_of", "exclusive_sum", "count_run", "count", "scan_table", "scatter"};
    char *one = trial_read_source("tests/kernels/radix_sort.cl"), *source;
    size_t size, length = 0;
    for (const char *c = one; *c; c++) length += *c == '\n';
    FILE *out = open_memstream(&source, &size);
    if (!out) trial_fail("out of memory");
    for (*copies = 0; *copies * length < lines; ++*copies) {
        for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
            fprintf(out, "#undef %s\n#define %s %s_%zu\n", NAMES[i], NAMES[i], NAMES[i], *copies);
        fputs(one, out);
    }
    if (fclose(out)) trial_fail("out of memory");
    free(one);
    return source;
}

/* Creating a program preprocesses, parses and checks all of it. */
void run_front_end(trial *t) {
    rig s;
    size_t copies;
    char *source = long_source(t->size, &copies), last[32];
    snprintf(last, sizeof last, "scatter_%zu", copies - 1);
    rig_open(&s, t);
    while (trial_next(t))
        for (size_t round = 0; round < t->count; round++) {
            slc_program *checked;
            slc_kernel *kernel;
            trial_start();
            MUST(slc_program_create(s.context, &(slc_source){.data = source}, 1, &checked));
            trial_stop(1);
            MUST(slc_program_kernel(checked, last, &kernel));
            MUST(slc_release(kernel));
            MUST(slc_release(checked));
        }
    free(source);
    rig_close(&s);
}
