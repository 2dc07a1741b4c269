/* Step 1, check: a call's arguments become a request, which is an operation that lacks only its
 * buffers' addresses, and what it does with those buffers. A graph's node is a request that is kept. */
#ifndef SLUICE_CORE_OBJECTS_REQUEST_H
#define SLUICE_CORE_OBJECTS_REQUEST_H

#include "backends/operation.h"
#include "core/objects/intervals.h"

#include <string.h>

/* For the steps of a submit that would cost as much to call as to do. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The parts of an access, which the runtime's own commands need apart. */
enum use_flags {
    USE_NEEDS = 1,     /* it is skipped if the bytes' writer failed */
    USE_FETCHES = 2,   /* stale bytes are brought to its memory */
    USE_ADDRESS = 4,   /* the buffer is given room in its memory */
    USE_EXCLUDES = 8,  /* it follows earlier readers, and later ones follow it */
    USE_CLAIMS = 16,   /* copies in other memories go stale */
    USE_PRODUCES = 32, /* it becomes the bytes' writer: they share its fate */
    USE_PASSES = 64,   /* it follows others, but leaves no record for later commands to follow */

    USE_READ = USE_NEEDS | USE_FETCHES | USE_ADDRESS,
    USE_DISCARD = USE_ADDRESS | USE_EXCLUDES | USE_CLAIMS | USE_PRODUCES,
    USE_WRITE = USE_READ | USE_DISCARD,
    USE_ORDER_ONLY = USE_NEEDS | USE_EXCLUDES /* a mask: what is left of an access when nothing runs */
};

typedef struct use {
    slc_buffer *buffer;
    region region;
    uint32_t slot; /* where in the operation the range's address goes; zero for nowhere */
    uint32_t flags;
} use;

/* `base` is the buffer's address in the memory that the operation runs in. */
static inline void use_write_address(const use *of, operation *into, char *base) {
    base += of->region.offset;
    memcpy(into->data + ((ptrdiff_t)of->slot - (ptrdiff_t)offsetof(operation, data)), &base, sizeof base);
}

typedef enum command_kind {
    COMMAND_LAUNCH,
    COMMAND_COPY,
    COMMAND_FILL,
    COMMAND_PREFETCH,
    COMMAND_BARRIER,
    COMMAND_HOST_TASK,
    COMMAND_NATIVE_TASK,
    COMMAND_REPLAY,
    COMMAND_STREAM,
    COMMAND_MAPPING,
    COMMAND_TRANSFER,
    COMMAND_LAUNCHES /* several, that were ordered as one */
} command_kind;

typedef struct kept kept;

typedef struct request {
    command_kind kind;
    uint32_t use_count;
    operation *operation;
    use *uses;
    uint64_t shape; /* a hash of what a driver cannot patch, which replay looks for repeats in */
    kept *kept;     /* the command holds it until it ends; or NULL */
    /* What a launch or task was made from, so that a plan can make it again with a change. */
    slc_kernel *kernel;
    const slc_range *range;
    const slc_arg *args;
    bool is_head;      /* of a step (submit/sequencer.h): it is to go ahead of the rest */
    bool was_deferred; /* so a buffer of it that `is_recycled` was released after its call */
} request;

/* What a command is called in messages, traces and drawings: its kernel's name, or its kind's. */
const char *command_kind_name(command_kind kind, const operation *of);

#endif
