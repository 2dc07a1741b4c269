#include "common/settle.h"

/* In seconds. A runtime whose threads never rest, as on a CPU, gets the most. */
#define LEAST 0.4
#define MOST 2.5
#define QUIET 0.2    /* with the other threads idle: enough to try out what they have compiled */
#define STRETCH 0.02 /* between looks at them */

static double seconds_of_other_threads(void) {
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID) - seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

void settle(const trial *t, step_taker *take_steps, void *data) {
    if (t->pass != 1) return;
    double began = seconds_now();
    take_steps(data, FIRST_STEPS);
    double now = seconds_now(), step = (now - began) / FIRST_STEPS, last_busy = now;
    trial_note("first 100, us", step * 1e6);
    while (now - began < MOST && (now - began < LEAST || now - last_busy < QUIET)) {
        size_t steps = 2 * (size_t)(1 + STRETCH / 2 / step);
        double before = now, others = seconds_of_other_threads();
        take_steps(data, steps);
        now = seconds_now();
        step = (now - before) / (double)steps;
        if (seconds_of_other_threads() - others > (now - before) / 4) last_busy = now;
    }
    trial_note("warm-up, s", now - began);
}
