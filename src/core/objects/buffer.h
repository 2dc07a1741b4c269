/* A buffer: its intervals, and a replica in each memory where it has been used.
 *
 * Three counts keep it. The handle's references are the caller's. `keepers` is those, as one, and
 * the graph nodes that name it: when it reaches zero no command can be added, and its memory goes to
 * the pool. `users` is its outstanding commands: when that is zero too, it is freed. */
#ifndef SLUICE_CORE_OBJECTS_BUFFER_H
#define SLUICE_CORE_OBJECTS_BUFFER_H

#include "core/objects/command.h"
#include "core/objects/life.h"

/* Memory behind a replica. It outlasts its buffer in a pool (memory/pool.h). */
typedef struct block {
    list link; /* in a domain's spare blocks */
    char *address;
    size_t size;
    uint32_t memory;
    bool is_released; /* in its memory's account */
    bool is_surplus;  /* nothing is expected to reuse it, so it is freed as soon as it is idle */
    ref_vector users; /* of its last owner */
} block;

typedef struct replica {
    char *address; /* NULL until it has room here */
    block *block;  /* NULL for the caller's memory; the host's, for an alias */
    uint64_t last_use;
    bool is_alias; /* it is the host's replica, as this device sees it */
    bool is_used;  /* a command has touched it, and so follows the block's earlier users */
    list link;     /* in its device's residents, under that lock */
    slc_buffer *buffer;
} replica;

/* Readers take no lock, so a name that is replaced stays until its buffer is freed. */
typedef struct given_name {
    struct given_name *earlier;
    char text[];
} given_name;

enum { MAX_NAME_BYTES = 255 };

struct slc_buffer {
    handle handle;
    size_t size;
    bool is_wrapped, is_read_only;
    bool is_scratch;           /* the runtime's own, and small: no command is refused for the room that it takes */
    uint32_t home;             /* the memory of a wrapped or an anchored buffer */
    uintptr_t wrapped_address; /* there; else zero */
    atomic_bool has_had_empty_range; /* set before that command enters the domain, so relaxed */
    atomic_bool is_unseen;           /* only a graph kept it when that became a plan; relaxed, as false is safe */
    slc_cleanup cleanup;
    _Atomic size_t keepers; /* the last drop pairs with every earlier one */
    domain_slot domain;     /* which owns all that follows */
    size_t users;
    uint32_t traced; /* its number in the trace, or zero */
    uint64_t mark;
    life life;               /* in the batch that used it last */
    user_ref life_from;      /* the command there that began that, or else its first there */
    uint64_t first_order;    /* earlier commands were those of a buffer that it was recycled from, and has forgotten */
    list link;               /* in its domain's `recycled` */
    size_t waiting_bytes;    /* that it counts for there */
    bool has_come_back;      /* from there */
    bool is_recycled;        /* it has been released since its last command: see memory/recycle.h */
    uint8_t moves;           /* from one domain to another */
    bool may_drop_host_copy; /* see memory/destroy.h */
    bool is_finished;        /* no keeper is left */
    bool is_abandoned;       /* its wrapped memory has gone back to the caller, though a plan may still name it */
    list mappings;
    runnable destruction;
    unsigned char *marks;       /* under SLUICE_CHECK, its shadow (backends/unwritten.h); the pointer never changes */
    _Atomic(given_name *) name; /* the domain's release store pairs with any thread's acquire */
    interval_map intervals;
    replica replicas[]; /* by memory */
};

/* NULL if it has none. */
static inline const char *buffer_name(const slc_buffer *buffer) {
    const given_name *latest = atomic_load_explicit(&buffer->name, memory_order_acquire);
    return latest && *latest->text ? latest->text : NULL;
}
/* With its domain held. False for want of memory. */
bool buffer_rename(slc_buffer *buffer, const char *name);
void buffer_free_names(slc_buffer *buffer);
/* If `status` is a failure and the buffer has a name, puts that in front of the message. Gives `status`. */
slc_status buffer_blame(const slc_buffer *buffer, slc_status status) __attribute__((cold));

static inline region buffer_whole(const slc_buffer *buffer) { return region_of_bytes(0, buffer->size); }
static inline declared_range buffer_declare(const use *range, slc_access access) {
    region of = range->region;
    unsigned char *marks = range->buffer->marks;
    return (declared_range){of.size, of.rows, of.pitch, access, marks ? marks + of.offset : NULL, 0};
}

#endif
