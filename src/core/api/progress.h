/* The progress thread, one for each context, sees that nothing depends on another call. It closes
 * batches that have lingered, looks at lanes that nobody is waiting on, and frees spare memory.
 * It ticks once a linger while commands are being submitted, spins briefly when something is held
 * behind a driver's work, and sleeps when nothing is outstanding. */
#ifndef SLUICE_CORE_API_PROGRESS_H
#define SLUICE_CORE_API_PROGRESS_H

#include "core/objects/context.h"

slc_status progress_start(slc_context *context);
void progress_stop(slc_context *context);
/* Leaves the context for the thread to destroy, once it is drained. */
void progress_adopt(slc_context *context);

#endif
