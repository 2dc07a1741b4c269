/* Reads a trace that the library wrote: JSON in the trace event format, gzipped or not. Only the slices (events with a
 * duration) and the names of devices are kept. Unknown keys are ignored, and any text is safe to read. */
#ifndef SLUICE_TOOLS_SLICES_H
#define SLUICE_TOOLS_SLICES_H

#include "base/error.h"
#include "base/vector.h"

/* docs/tracing.md says what each field means. A missing text is "", and a missing number is zero. */
typedef struct slice {
    const char *phase, *category, *name, *kernel, *to, *cause, *waste, *overwritten_by, *direct, *status;
    const char *buffer_name, *fusion;
    const char *given_name; /* a metadata event's */
    const char *device;     /* the name of its group of tracks, up to a space: "cuda:0", "host" */
    double start, length;   /* in microseconds */
    double flow;            /* the same for a submit and for its command's run */
    double group, nodes, bytes, buffer, buffer_size, replayed, estimated;
} slice;

typedef struct trace_file {
    struct json_t *texts; /* holds the slices' strings, with control characters replaced */
    VECTOR(slice) slices;
    double dropped;
} trace_file;

/* On failure the message names the file, the line and the cause. Free it either way. */
slc_status trace_file_read(const char *path, trace_file *read);
void trace_file_free(trace_file *read);

#endif
