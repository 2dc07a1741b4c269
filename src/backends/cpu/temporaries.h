/* Keeps a chain's temporaries out of memory. A buffer that nothing outside the chain can see is replaced by a tile's
 * worth of each thread's own, by giving the launches another address for it. */
#ifndef SLUICE_BACKENDS_CPU_TEMPORARIES_H
#define SLUICE_BACKENDS_CPU_TEMPORARIES_H

#include "backends/fusion/fuser.h"

/* Sets the `redirections` of an OPERATION_CHAIN, for the caller to free. With no memory for them it has none. */
void temporaries_redirect(const fuser *of, operation *chain);

#endif
