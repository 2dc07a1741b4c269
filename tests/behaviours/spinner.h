/* A kernel that runs for as long as a case needs its device busy, and flags that show progress with no
 * call into the library. It waits for the host, as no real kernel may, so it gives up after many seconds. */
#ifndef SLUICE_TESTS_SPINNER_H
#define SLUICE_TESTS_SPINNER_H

#include "support/fixture.h"

typedef struct spinner {
    slc_kernel *kernel;
    atomic_uint *flags; /* in host memory */
} spinner;

/* It has run once already, since a driver may wait for the device when it first loads a kernel. */
spinner *new_spinner(void);
/* Submits it, as a writer of `data`. */
void spin(spinner *which, slc_queue *queue, slc_buffer *data, const slc_submit *submit);
bool has_started(const spinner *which);
void stop(spinner *which);

#endif
