/* Runs a compiler, ours or a driver's, independently of the calling thread's stack size, rounding mode and locale.
 * Compilers recurse as deeply as a source nests, and parse and fold numbers with the host's arithmetic. */
#ifndef SLUICE_BASE_ISOLATE_H
#define SLUICE_BASE_ISOLATE_H

#include "base/error.h"

/* Runs `work` on this thread, with a stack of 32 MiB, the default floating-point environment and the C locale. Gives
 * its status, or SLC_NO_MEMORY if it could not be run. A call costs about 10 us; a nested one costs nothing. */
slc_status isolate(slc_status (*work)(void *data), void *data);

#endif
