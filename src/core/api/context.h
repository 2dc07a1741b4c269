/* The end of a context. Every handle holds its context. If the last hold goes while commands or clean-ups are
 * outstanding, or on one of the context's own threads, the progress thread destroys the context later. */
#ifndef SLUICE_CORE_API_CONTEXT_H
#define SLUICE_CORE_API_CONTEXT_H

#include "core/objects/context.h"

/* With no lock held. */
void context_drop(slc_context *context);

/* Whether no command is outstanding. With no lock held. */
bool context_is_drained(slc_context *context);

/* Once it is drained, and the progress thread has stopped or is the caller. */
void context_destroy(slc_context *context);

#endif
