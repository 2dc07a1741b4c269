/* What the files of sluice_mpi share. The library uses only sluice's public API.
 *
 * Each command is a deferred host task (slc_call_defer) that hands a transfer to this library's own progress thread.
 * MPI matches messages by the order of calls, so the commands of one *sequence* (one direction, rank and tag, or all
 * all-reduces) must run in submission order. Each of them declares a write to the same buffer byte, the sequence's
 * *token*, and so starts when the one before it has ended, in eager code and in plans alike. That adds no deadlock,
 * since MPI could not have matched a message before the earlier ones of its sequence. */
#ifndef SLUICE_MPI_INTERNAL_H
#define SLUICE_MPI_INTERNAL_H

#include <sluice_mpi.h>

#include <pthread.h>
#include <stdatomic.h>

typedef enum transfer_kind { SEND, RECEIVE, ALL_REDUCE } transfer_kind;

typedef struct sequence {
    transfer_kind kind;
    int rank, tag; /* zero for all-reduces */
} sequence;

/* `rows` runs of `size` bytes, `pitch` bytes apart. Contiguous bytes are always one row. */
typedef struct shape {
    size_t size, rows, pitch;
} shape;

/* What to transfer: passed by value as the host task's ORDER_ARGUMENT. */
typedef struct order {
    slc_mpi *mpi;
    sequence sequence;
    shape from, to;
    MPI_Op operation;
    MPI_Datatype type;
    size_t element_size;
} order;

enum { ORDER_ARGUMENT, TOKEN_ARGUMENT, FROM_ARGUMENT, TO_ARGUMENT, ARGUMENT_COUNT };

typedef struct transfer {
    struct transfer *next;
    const slc_call *call;
    order order;
    void *packed; /* what MPI works on, where that cannot be the range itself */
    MPI_Request request;
} transfer;

typedef struct token_page token_page;

struct slc_mpi {
    slc_context *context;
    MPI_Comm communicator;
    int ranks, last_tag;
    atomic_size_t references; /* the caller's, and one for each page of tokens, which plans retain */

    pthread_mutex_t token_lock; /* for these three; never taken by a task */
    void *tokens;               /* a search tree, by sequence */
    token_page *pages;          /* the newest first */
    size_t token_count;         /* in the newest page */

    pthread_t thread;
    pthread_mutex_t lock; /* for these; nothing is called while it is held */
    pthread_cond_t changed;
    transfer *arrived;
    bool stopping;
};

/* Sets slc_last_error. A macro, so that analyzers see which status comes back. */
#define refuse(status, ...) (set_error(__VA_ARGS__), (status))
void set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Fills `words` with MPI's message for `code`, and returns it. */
const char *describe_code(int code, char words[MPI_MAX_ERROR_STRING]);
void drop_reference(slc_mpi *mpi);

/* tokens.c */
slc_status find_token(slc_mpi *mpi, sequence of, slc_arg *token);
/* Blocks until every command has ended. */
slc_status wait_for_tokens(slc_mpi *mpi);
void release_tokens(slc_mpi *mpi);

/* progress.c */
void *make_progress(void *data); /* of an slc_mpi */
/* The function of every command's host task. */
int hand_over(const slc_call *call);

#endif
