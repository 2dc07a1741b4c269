/* The trace: what each command did and when, kept in memory and written out when the context ends.
 *
 * The core calls these only where there is a trace, so that without one each costs a branch. They
 * cannot fail: what does not fit is counted and left out. The trace's lock is a leaf. */
#ifndef SLUICE_CORE_TRACE_TRACE_H
#define SLUICE_CORE_TRACE_TRACE_H

#include "core/objects/command.h"

typedef struct trace trace;

/* `path` is slc_context_options.trace_file. Gives NULL where no trace is wanted. The context's devices are open. */
slc_status trace_open(slc_context *context, const char *path, size_t limit, trace **opened);
/* Writes the file as it stands. */
slc_status trace_flush(trace *of);
/* Likewise, once nothing is outstanding. NULL is ignored. */
void trace_close(trace *closing);

/* These need the command's or buffer's domain, except that a host task's start does not. */
void trace_accept(trace *into, command *accepted);
/* Of a host task, or of the caller's use of a mapping. */
void trace_start(trace *into, command *started);
/* Its batch's times are final. */
void trace_end(trace *into, command *ending);
/* The buffer's latest transfers were to make room. */
void trace_evict(trace *into, const slc_buffer *evicted);

/* Of a buffer that a traced command has used. */
void trace_rename(trace *into, const slc_buffer *renamed);

/* By whoever hands it over, having begun to at `began`. */
void trace_batch(trace *into, const batch *sent, uint64_t began);
/* By a thread that has waited until now. `name` is a literal. */
void trace_wait(trace *into, const char *name, uint64_t since);

#endif
