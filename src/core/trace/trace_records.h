/* What a trace holds, shared by the files that fill it in and write it out. Records name each other
 * by number, from 1, so that zero is none. The trace's lock owns all of it. */
#ifndef SLUICE_CORE_TRACE_TRACE_RECORDS_H
#define SLUICE_CORE_TRACE_TRACE_RECORDS_H

#include "base/table.h"
#include "core/objects/batch.h"
#include "core/trace/trace.h"

#include <stdio.h>

typedef enum transfer_cause { CAUSE_RELEASE, CAUSE_COMMAND, CAUSE_EVICTION } transfer_cause;

/* Why a transfer looks needless. */
typedef enum waste {
    WASTE_NONE,
    WASTE_UNREAD,      /* its bytes were overwritten before any command used them */
    WASTE_ONLY_STORED, /* by a kernel that only assigns to them, with a work-item for each element */
    WASTE_ALL_CHANGED  /* through a mapping, which changed every word that was sampled */
} waste;

typedef struct traced_command {
    const char *name, *label;
    uint64_t submitted, started, ended; /* the last two are zero where nothing ran, or no time was taken */
    uint64_t queue, bytes;
    uint32_t batch, first_arrow;
    uint32_t nodes;            /* of a plan's partition */
    uint32_t buffer;           /* of a transfer or a mapping */
    uint32_t consumer, waster; /* a transfer: the command that needed it, and the one that made it needless */
    uint8_t kind, status, cause, waste, fusion;
    uint8_t device; /* its index, or ON_HOST */
    bool has_ended, is_to_host, is_estimated;
} traced_command;

enum { ON_HOST = BACKEND_MAX_DEVICES };

typedef struct traced_batch {
    uint64_t began, sent; /* its hand-over */
    uint32_t first_member, count;
    uint8_t device, closed_by, obstacle;
    bool is_plan;
} traced_batch;

typedef struct traced_wait {
    const char *name;
    uint64_t thread, since, until;
} traced_wait;

typedef struct traced_access {
    region region;
    uint32_t command;
} traced_access;

enum { RECENT_WRITES = 32, MAPPING_SAMPLES = 64 };

typedef struct traced_buffer {
    size_t size;
    const char *name;             /* or NULL */
    VECTOR(traced_access) writes; /* the latest few, oldest first */
    VECTOR(traced_access) unused; /* transfers that no command has used yet */
    /* Its latest writable mapping that needed a transfer, and words of it from before the caller had it. */
    uint32_t sampled_mapping;
    uint32_t *samples;
} traced_buffer;

struct trace {
    slc_context *context;
    FILE *file;
    list link; /* in the process's open traces, under their lock */
    uint32_t forks;

    pthread_mutex_t lock;
    uint64_t began, dropped;
    size_t limit;
    bool is_written, is_changed;
    VECTOR(traced_command) commands;
    VECTOR(uint32_t) arrows;  /* each command's predecessors, from its `first_arrow` up to the next one's */
    VECTOR(uint32_t) members; /* each batch's commands */
    VECTOR(traced_batch) batches;
    VECTOR(traced_wait) waits;
    VECTOR(traced_buffer) buffers;
    VECTOR(char *) names;     /* each kept once, since kernels and labels go before the trace does */
    index_table name_indexes; /* by their hashes */
};

static inline traced_command *traced(const trace *in, uint32_t number) { return &in->commands.items[number - 1]; }

/* A copy that lasts as long as the trace. NULL stays NULL. */
const char *trace_keep_name(trace *in, const char *name);
/* Makes the latest command follow an earlier one, unless that is none or it does so already. */
void trace_add_arrow(trace *into, uint32_t earlier);

/* ---- trace_buffers.c: the causes of transfers, and the edges that had ended before they could be seen ---- */
void trace_note_uses(trace *into, command *accepted);
void trace_sample_mapping(trace *into, command *mapping);
void trace_compare_mapping(trace *into, command *mapping);

/* ---- trace_write.c ---- */
void trace_write(trace *from);

#endif
