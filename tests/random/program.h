/* Random programs. One is a flat list of actions for each of a few threads, all made from a seed. An action
 * is valid whatever came before it, so that any of them can be left out to shrink a program that fails.
 *
 * Threads share buffers, but each keeps to a window of its own in them, so each has one serial result. */
#ifndef SLUICE_TESTS_RANDOM_PROGRAM_H
#define SLUICE_TESTS_RANDOM_PROGRAM_H

#include "support/fixture.h"

#define WINDOW 1024
#define MOST_THREADS 3
#define EVENT_SLOTS 4
#define PLAN_SLOTS 2
#define MOST_NODES 64
#define NO_SLOT (-1)
/* With a memory limit, a device holds this many buffers, and plans use no more. */
#define RESIDENT_BUFFERS 3

/* What a region lies in. The first ones are buffers that all threads share. */
enum {
    SHARED_BUFFERS = 6,
    TEMPORARY = SHARED_BUFFERS, /* the thread's own buffer, which RENEW replaces */
    WRAPPED,                    /* likewise, around the thread's own memory */
    POINTER,                    /* device memory, used on IN_ORDER_HERE alone */
    PLAIN,                      /* as a source, constant noise; as a target, fresh memory */
    STORES
};

/* "Here" is the device under test, and "there" a discrete CPU. */
enum { HERE, IN_ORDER_HERE, PROFILED_HERE, IN_ORDER_THERE, THERE, ON_HOST, QUEUES };

typedef struct region {
    uint32_t store, offset, size, rows, pitch; /* a plain range has one row and no pitch */
} region;

typedef enum action_kind {
    /* Commands. The first four stir `in` into `out`. */
    LAUNCH,
    FUNCTION_KERNEL,
    HOST_TASK,
    NATIVE_TASK,
    COPY,
    FILL,
    PREFETCH,
    BARRIER,
    REDUCE,
    REPLAY,
    /* Other calls. Those that block first let go. */
    MAP,    /* stays mapped until the thread lets go */
    LET_GO, /* ends the mapping, and opens the gate */
    WAIT_FOR_QUEUE,
    WAIT_FOR_EVENT,
    POLL_EVENT,
    RENEW,
    FINALIZE, /* makes a plan of the nodes since the last one */
    SET_VALUE,
    SET_BUFFER,
    SET_RANGE,
    UPDATE,
    ACTION_KINDS
} action_kind;

typedef struct action {
    action_kind kind;
    uint32_t queue;
    region in, out;
    uint32_t columns; /* of `out` that are stirred */
    uint32_t k;       /* a value to stir in or fill with */
    uint32_t variant; /* which kernel, pattern size, operation, access, node or plan options */
    uint32_t plan;
    int after, event; /* slots */
    bool discards;    /* `out` is SLC_DISCARD, not SLC_WRITE */
    bool renews;      /* a launch that discards a whole buffer: that is first released, and made anew */
    bool fails;       /* tasks */
    bool gated;       /* host tasks: blocks until the thread lets go */
    bool is_node;     /* recorded, not run */
} action;

typedef struct script {
    action *actions;
    size_t count;
} script;

typedef struct program {
    uint64_t seed;
    size_t threads;
    bool limits_memory, lingers;
    uint32_t batch_size; /* 0 for the default */
    script scripts[MOST_THREADS];
} program;

/* About `size` actions in all. */
program generate_program(uint64_t seed, size_t size);
void free_program(program *freed);
void print_program(const program *printed);
/* Moves an action's shared buffers on by `turns`, among the first `among`. */
void rotate_buffers(action *rotated, uint32_t turns, uint32_t among);

static inline uint32_t plan_buffers(const program *of) { return of->limits_memory ? RESIDENT_BUFFERS : SHARED_BUFFERS; }
static inline size_t byte_of(region where, size_t column, size_t row) {
    return where.offset + row * where.pitch + column;
}

/* ---- Running ---- */

typedef struct verdict {
    char problem[1024]; /* empty if the library agreed with the model */
    uint64_t commands, replayed, repeated, evictions, skipped;
} verdict;

/* In a context of its own. */
verdict run_program(const program *run);
/* Leaves out actions for as long as the program still fails, for at most `seconds`. Updates `found`. */
void shrink_program(program *failing, verdict *found, unsigned seconds);

#endif
