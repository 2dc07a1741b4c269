/* A recorded sequence: launches that came one after another on a queue, and are expected again (sequencer.h). It has a
 * *guard* for each launch, which tells whether a call is that same launch, and all of the launches as work, with its
 * edges and its footprint. A command runs a *snapshot* of that work, so the sequence is free to change meanwhile.
 *
 * It keeps no buffer or kernel alive. A call that passes a guard names them, which shows that they are alive, and a
 * buffer that is released while its launches are deferred is recycled (memory/recycle.h). Its domain owns it. */
#ifndef SLUICE_CORE_SUBMIT_SEQUENCE_H
#define SLUICE_CORE_SUBMIT_SEQUENCE_H

#include "core/deps/tracker.h"
#include "core/objects/buffer.h"
#include "core/replay/prepared.h"

/* A launch as the caller gave it. Only the kernel has been checked. */
typedef struct launch_call {
    uint64_t kernel_id;
    const slc_range *range;
    const slc_arg *args;
    size_t count;
} launch_call;

typedef struct call_copy {
    slc_range range;
    slc_arg args[];
} call_copy;

/* What has differed between the turns of one launch. A later kind includes the earlier ones. */
typedef enum variation {
    VARIES_NOT,
    VARIES_VALUES, /* or pointers, or its grid */
    VARIES_REGIONS /* of its buffers, so the recorded footprint leaves its uses out */
} variation;

typedef struct guard {
    uint64_t kernel_id;
    uint64_t hash, shape; /* for the period detector, and for the launch's request */
    uint32_t call;        /* where its call_copy is in `calls` */
    uint16_t argument_count, use_count;
    uint32_t first_buffer, end_buffer; /* those in `buffers` that no earlier launch names */
    bool has_bytes;                    /* an slc_bytes argument, whose value is compared in place of its address */
    uint8_t varies;                    /* a variation. With any, no call matches: each is checked and drafted. */
} guard;

/* What the launches took for granted of a buffer. Another buffer may since have been given its handle's address. */
typedef struct recorded_buffer {
    slc_buffer *buffer;
    size_t size;
    char *address;
    uintptr_t wrapped_address; /* on which their alignment and their spans depend */
    bool is_read_only;
    bool is_released; /* after its last launch, in the latest snapshot */
    life life;        /* scratch for a snapshot */
} recorded_buffer;

typedef struct ended_life {
    pointer_life life;
    uint32_t after; /* so many launches */
} ended_life;

typedef struct sequence {
    const slc_device *device;
    bool is_in_order, may_vary;
    bool is_head;             /* of a step */
    bool has_changed;         /* since the latest snapshot */
    bool has_footprint;       /* that is up to date with its guards' variations */
    uint64_t opening, window; /* as in period.h; the second is of its own launches alone */
    uint64_t shape;           /* a hash of its launches' shapes and edges */
    work nodes;
    VECTOR(guard) guards;
    VECTOR(unsigned char) calls;
    VECTOR(unsigned char) launches; /* each is an operation and then its uses */
    VECTOR(recorded_buffer) buffers;
    index_vector numbers;     /* in those, for each use of each launch */
    VECTOR(ended_life) lives; /* that ended in the latest turn; those of this turn take their places */
    size_t lives_ended;       /* in this turn */
    use_vector footprint;
    size_t recorded_uses;                     /* in the footprint; those of varying launches follow */
    partition *snapshots[SEQUENCE_SNAPSHOTS]; /* for reuse, once nothing else refers to them */
    size_t latest;                            /* of those */
    uint64_t last_use;                        /* the cache's */
    uint32_t credit;                          /* the cache's */
} sequence;

/* An empty one, or NULL for want of memory. */
sequence *sequence_create(const slc_queue *queue, uint64_t opening, bool may_vary);
/* It ignores NULL. */
void sequence_free(sequence *unused);
/* Records a launch that has just been accepted. These two give false if they cannot, as for want of memory. */
bool sequence_add(sequence *open, const launch_call *call, command *accepted, uint64_t hash, uint64_t shape);
bool sequence_seal(sequence *open);

/* If buffers that a drafted launch is the first to name have other memory now, the sequence takes their addresses. */
void sequence_rebind(const domain *held, sequence *sealed, uint32_t index, const request *launch);
/* Puts a drafted launch in the place of one that it is like, if the sequence's edges still hold for it. */
bool sequence_vary(const domain *held, sequence *sealed, uint32_t index, const request *launch);

/* For slc_temporary_end, after `deferred` launches of this turn. */
void sequence_end_pointer_life(sequence *sealed, uint32_t deferred, uint64_t address);
/* The address of one of `lives`. */
uint64_t sequence_address_of(const sequence *sealed, const ended_life *ended);

/* One launch, as it now stands. */
request sequence_request(const sequence *sealed, uint32_t index);
/* All of them as one request, whose operation goes in `room`. Gives false if they must go one by one. */
bool sequence_request_all(sequence *sealed, operation *room, request *all);

bool sequence_args_match(const sequence *sealed, uint32_t index, const slc_arg *args);

/* Unused bytes that differ, as in a union that was filled by hand, only cost the caller the match. */
static inline bool args_are_equal(const void *some, const void *others, size_t count) {
    return !memcmp(some, others, count * sizeof(slc_arg));
}

static inline const call_copy *guard_call(const sequence *within, const guard *of) {
    return (const call_copy *)(const void *)(within->calls.items + of->call);
}

/* A launch that would be skipped is never deferred, since that must stop an in-order queue at once. */
ALWAYS_INLINE bool buffers_are_as_recorded(const domain *held, const sequence *sealed, const guard *of) {
    for (uint32_t i = of->first_buffer; i < of->end_buffer; i++) {
        const recorded_buffer *was = &sealed->buffers.items[i];
        slc_buffer *buffer = was->buffer;
        if (buffer->handle.kind != HANDLE_BUFFER ||
            atomic_load_explicit(&buffer->domain, memory_order_acquire) != held || buffer->size != was->size ||
            buffer->replicas[sealed->device->memory].address != was->address || buffer->is_abandoned ||
            buffer->wrapped_address != was->wrapped_address || buffer->is_read_only != was->is_read_only ||
            (buffer->intervals.may_hold_failure && intervals_hold_failure(&buffer->intervals)))
            return false;
    }
    return true;
}

/* Whether the call would make exactly that launch, and pass every check that it passed. */
ALWAYS_INLINE bool sequence_matches(const domain *held, const sequence *sealed, uint32_t index,
                                    const launch_call *call) {
    const guard *expected = &sealed->guards.items[index];
    const call_copy *was = guard_call(sealed, expected);
    if (expected->varies || call->kernel_id != expected->kernel_id || call->count != expected->argument_count ||
        memcmp(call->range, &was->range, sizeof was->range) != 0)
        return false;
    if (call->count && (!call->args || (expected->has_bytes ? !sequence_args_match(sealed, index, call->args)
                                                            : !args_are_equal(call->args, was->args, call->count))))
        return false;
    return buffers_are_as_recorded(held, sealed, expected);
}

#endif
