/* A command: an accepted request, from its submit until its batch retires. Its domain owns all of it,
 * except that its operation is read by whoever runs it.
 *
 * It is *held* until its predecessors allow it into a batch, *placed* once it is in one, and *ended*
 * when the core has seen it end. One that runs on the host is held until it ends. */
#ifndef SLUICE_CORE_OBJECTS_COMMAND_H
#define SLUICE_CORE_OBJECTS_COMMAND_H

#include "base/threads.h"
#include "core/objects/context.h"
#include "core/objects/request.h"

typedef struct batch batch;

/* What a predecessor's failure does to its successor. A later kind says more. */
typedef enum edge_kind {
    EDGE_ORDER,  /* nothing */
    EDGE_QUEUE,  /* skips it, if it was submitted before the failure; the queue decides for later ones */
    EDGE_NEEDS,  /* skips it */
    EDGE_PART_OF /* fails it likewise: the predecessor is a step of it that the caller never sees */
} edge_kind;

/* What a held command is waiting for its predecessor to do. */
typedef enum edge_block { BLOCK_NONE, BLOCK_UNTIL_PLACED, BLOCK_UNTIL_ENDED } edge_block;

struct edge {
    command *from; /* NULL once that has ended */
    command *to;
    edge *next_in, *next_out, **previous_out;
    uint8_t kind, block;
};

/* A counted thing that a command keeps alive. Its last release runs `runnable`, with no lock held. */
struct kept {
    runnable runnable;
    _Atomic size_t references; /* the last drop pairs with every earlier one */
};

static inline kept *kept_retain(kept *shared) {
    if (shared) atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

/* With no lock held. */
static inline void kept_release(kept *shared) {
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1) shared->runnable.run(&shared->runnable);
}

/* Under any lock: the last release runs on a task thread. */
static inline void kept_release_later(slc_context *context, kept *shared) {
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1) workers_post(&context->tasks, &shared->runnable);
}

struct command {
    user user;          /* first. Its order turns to zero when it ends. */
    uint64_t mark;      /* of the last walk that met it */
    edge *met_by;       /* the edge that that walk made to it */
    uint64_t wait_mark; /* likewise, for the walks of waits, which may come in the middle of ordering */
    edge *in, *out;     /* it owns the first */
    batch *batch;       /* NULL while held */
    list link;          /* in its queue's commands, its buffer's mappings or its domain's transfers */
    slc_queue *queue;   /* NULL for mappings, and for transfers that belong to no queue */
    slc_device *device; /* NULL if it runs on the host */
    uint64_t shape;
    uint32_t index;  /* in its batch */
    uint32_t traced; /* its number in the trace, or zero */
    uint32_t length; /* how many commands it counts as, in a batch and in a backlog */
    uint32_t edge_count, blockers, use_count;
    uint8_t kind, size_class;
    uint8_t memory;      /* where it uses its buffers; for a transfer, the destination */
    bool is_counted;     /* as one of SLC_COMMANDS that automatic replay could take */
    bool is_behind_host; /* it runs on the host, or at its submit waited for something that does */
    bool is_watched;     /* something waits to hear of its end */
    bool is_relied_on;   /* and is not a waiting caller, who would look for itself */
    bool is_awaited;     /* a caller waits for it: its batch is not to stay open */
    bool is_ready;       /* a mapping: the caller may go on */
    bool is_abandoned;   /* a mapping: its caller has stopped waiting */
    bool is_backlog;     /* it counts in its queue's */
    bool is_stacked;     /* its failure is about to be passed on */
    bool may_fail;       /* on a device, and by the caller's doing: it counts in its domain's `fallible` */
    bool stands_alone;   /* it is work that is a batch already */
    bool is_head;        /* as its request */
    bool ends_event;
    outcome outcome;
    outcome *fails_into;       /* NULL, or where its failure is left when it ends, unless that has a worse one */
    slc_event *event;          /* and those that it names as `next` */
    uint64_t *started, *ended; /* where its times go, if anywhere */
    struct cleanup *cleanup;
    kept *kept;
    const char *label;
    _Atomic uint64_t owner;   /* the thread that holds this mapping, or is running this host task; relaxed */
    command *next;            /* in a free list, or on the stack of a walk */
    command *child, *sibling; /* in the heap of ready commands */
    runnable runnable;        /* a host task's */
    alignas(128)
        operation operation; /* on pairs of lines of its own, which another core reads. Uses and the label follow. */
};

static inline use *command_uses(command *of) { return (use *)(void *)((char *)&of->operation + of->operation.size); }
static inline command *command_of(operation *inner) { return CONTAINER(inner, command, operation); }
static inline user_ref command_ref(command *of) { return (user_ref){&of->user, of->user.order}; }
static inline command *ref_command(user_ref ref) { return ref_is_live(ref) ? (command *)ref.who : NULL; }
static inline bool command_has_ended(const command *of) { return !of->user.order; }
static inline bool command_waits_for_host(const command *of) { return of->is_behind_host && !of->batch; }

/* Lines that another core has read take long to get back, and a store to one holds up the next taking of a lock.
 * So they are asked for early: an operation's, and those before it, which hardware fetches along with them. */
static inline void operation_prefetch(const operation *of, size_t size) {
    for (size_t at = 0; at < size && at < PREFETCH_BYTES; at += 64) prefetch_to_write((const char *)of + at);
}
static inline void command_prefetch(const command *of) {
    for (size_t at = 0; at < offsetof(command, operation); at += 64) prefetch_to_write((const char *)of + at);
}

/* A copy of the request, with no order yet. NULL for want of memory. */
command *command_create(domain *held, const request *from, const char *label);
void command_recycle(domain *held, command *unused);

bool edges_refill(domain *held);
static inline edge *edge_create(domain *held) {
    if (!held->spare_edges && !edges_refill(held)) return NULL;
    edge *made = held->spare_edges;
    held->spare_edges = made->next_in;
    return made;
}
/* These put it among the edges that leave its predecessor, and take it out. */
static inline void edge_link(edge *made) {
    made->previous_out = &made->from->out;
    made->next_out = made->from->out;
    if (made->next_out) made->next_out->previous_out = &made->next_out;
    made->from->out = made;
}
static inline void edge_unlink(edge *unused) {
    *unused->previous_out = unused->next_out;
    if (unused->next_out) unused->next_out->previous_out = unused->previous_out;
}
static inline void edge_recycle(domain *held, edge *unused) {
    unused->next_in = held->spare_edges;
    held->spare_edges = unused;
}

void commands_move_spares(domain *to, domain *from);
void commands_free_slabs(domain *unused);

/* Adds 'kernel saxpy ("label")', or the like. */
void command_describe(const command *of, text *to);

#endif
