/* Cases that trace a context and then look at the file. */
#ifndef SLUICE_TESTS_TRACE_RECORDING_H
#define SLUICE_TESTS_TRACE_RECORDING_H

#include "programs/outcome.h"
#include "support/fixture.h"

#define LABEL(words) (&(slc_submit){.label = (words)})

/* Sets up a traced context, whose batches no clock closes. `on_discrete` takes a CPU with its own memory. */
void start_tracing(bool on_discrete);
/* Releases the context, and gives the trace's path. */
const char *stop_tracing(void);
/* Stops, and gives what `sluice report` prints. */
outcome report(void);

#endif
