/* For cases that change how the simulated back end behaves. */
#ifndef SLUICE_TESTS_SIMULATED_RESET_H
#define SLUICE_TESTS_SIMULATED_RESET_H

#include "simulated/simulated.h"
#include "support/test.h"

static inline void reset_simulated(void *unused) {
    (void)unused;
    simulated_reset();
}

/* It runs before whatever the case has deferred so far. */
static inline void reset_at_end(void) { test_defer(reset_simulated, NULL); }

#endif
