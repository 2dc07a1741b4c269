/* The start and the end of a context. Every handle holds its context. If the last hold goes while commands or clean-ups
 * are outstanding, or on one of the context's own threads, the progress thread destroys the context later. */
#ifndef SLUICE_CORE_API_CONTEXT_H
#define SLUICE_CORE_API_CONTEXT_H

#include "core/objects/context.h"

/* With no lock held. */
void context_drop(slc_context *context);

/* Whether no command is outstanding. With no lock held. */
bool context_is_drained(slc_context *context);

/* Once it is drained, and the progress thread has stopped or is the caller. */
void context_destroy(slc_context *context);

/* `wanted` is a selector, or NULL for the default. Whatever it returns, call devices_close. */
slc_status devices_open(slc_context *context, const char *wanted, const backend_options *options);
void devices_close(slc_context *context);

slc_status progress_start(slc_context *context);
void progress_stop(slc_context *context);
/* Leaves the context for the progress thread to destroy, once it is drained. */
void progress_adopt(slc_context *context);

#endif
