/* Keeps the calling thread's settings away from compilers, ours and the drivers'. They recurse as deeply as a source
 * nests, and read and fold numbers with the host's arithmetic. */
#ifndef SLUICE_BASE_ISOLATE_H
#define SLUICE_BASE_ISOLATE_H

#include "base/error.h"

/* Runs `work` on this thread, with a stack of 32 MiB, the default floating-point environment and the C locale. Gives
 * its status, or SLC_NO_MEMORY if it could not be run. It costs about 10 us, and nothing inside another such call. */
slc_status isolate(slc_status (*work)(void *data), void *data);

#endif
