/* The progress thread: it starts transfers, polls them, and ends their commands. It sleeps when there are none. */
#include "internal.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* MPI cannot wake a thread, so it is asked: without a pause while an answer is likely, then now and again. */
enum { EAGER_POLLS = 2000, PAUSE_NS = 50000 };

static size_t bytes_in(shape range) { return range.size * range.rows; }

static size_t extent_of(shape range) { return range.rows ? (range.rows - 1) * range.pitch + range.size : 0; }

static void copy_rows(char *to, size_t to_pitch, const char *from, size_t from_pitch, shape range) {
    for (size_t row = 0; row < range.rows && range.size; row++)
        memmove(to + row * to_pitch, from + row * from_pitch, range.size);
}

/* Ends the command, as a failure if there is a `problem`. */
static void finish(transfer *ended, const char *problem) {
    const slc_call *call = ended->call;
    const sequence *of = &ended->order.sequence;
    char message[MPI_MAX_ERROR_STRING + 100];
    if (problem && of->kind == ALL_REDUCE)
        snprintf(message, sizeof message, "slc_mpi_all_reduce: %s", problem);
    else if (problem)
        snprintf(message, sizeof message, "%s rank %d with tag %d: %s",
                 of->kind == SEND ? "slc_mpi_send to" : "slc_mpi_receive from", of->rank, of->tag, problem);
    free(ended->packed);
    free(ended);
    slc_call_finish(call, problem ? slc_call_fail(call, message) : 0);
}

/* Returns false if that has already ended it. */
static bool start(transfer *started) {
    const order *asked = &started->order;
    const sequence *of = &asked->sequence;
    char *from = started->call->args[FROM_ARGUMENT], *to = started->call->args[TO_ARGUMENT];
    const size_t *sizes = started->call->sizes;
    if (sizes[FROM_ARGUMENT] != extent_of(asked->from) || sizes[TO_ARGUMENT] != extent_of(asked->to))
        return finish(started, "slc_plan_set_arg has changed its range's size; use slc_plan_update"), false;
    size_t size = bytes_in(of->kind == RECEIVE ? asked->to : asked->from);
    char *data = of->kind == SEND ? from : to;
    if (asked->from.rows > 1 || asked->to.rows > 1) {
        data = started->packed = malloc(size);
        if (!data) return finish(started, "out of host memory"), false;
    }
    if (data != from) copy_rows(data, asked->from.size, from, asked->from.pitch, asked->from);

    MPI_Comm communicator = asked->mpi->communicator;
    int code, count = (int)(size / asked->element_size);
    if (of->kind == SEND)
        code = MPI_Isend(data, count, asked->type, of->rank, of->tag, communicator, &started->request);
    else if (of->kind == RECEIVE)
        code = MPI_Irecv(data, count, asked->type, of->rank, of->tag, communicator, &started->request);
    else
        code =
            MPI_Iallreduce(MPI_IN_PLACE, data, count, asked->type, asked->operation, communicator, &started->request);
    char words[MPI_MAX_ERROR_STRING];
    if (code != MPI_SUCCESS) finish(started, describe_code(code, words));
    return code == MPI_SUCCESS;
}

/* Returns true if it has ended. */
static bool look_at(transfer *active) {
    const order *asked = &active->order;
    char words[MPI_MAX_ERROR_STRING];
    MPI_Status status;
    int ended = 0, code = MPI_Test(&active->request, &ended, &status), size = (int)bytes_in(asked->to), found = size;
    if (code != MPI_SUCCESS) return finish(active, describe_code(code, words)), true;
    if (!ended) return false;

    if (asked->sequence.kind == RECEIVE) MPI_Get_count(&status, MPI_BYTE, &found);
    if (found != size)
        snprintf(words, sizeof words, "the message has %d bytes, but the range has %d", found, size);
    else if (active->packed)
        copy_rows(active->call->args[TO_ARGUMENT], asked->to.pitch, active->packed, asked->to.size, asked->to);
    finish(active, found != size ? words : NULL);
    return true;
}

static void pause_briefly(slc_mpi *mpi) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += PAUSE_NS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(&mpi->changed, &mpi->lock, &until);
}

void *make_progress(void *data) {
    slc_mpi *mpi = data;
    transfer *active = NULL;
    for (size_t idle_polls = 0;; idle_polls++) {
        pthread_mutex_lock(&mpi->lock);
        while (!active && !mpi->arrived && !mpi->stopping) pthread_cond_wait(&mpi->changed, &mpi->lock);
        if (active && !mpi->arrived && idle_polls > EAGER_POLLS) pause_briefly(mpi);
        transfer *arrived = mpi->arrived;
        mpi->arrived = NULL;
        pthread_mutex_unlock(&mpi->lock);
        if (!active && !arrived) return NULL;

        for (transfer *next; arrived; arrived = next, idle_polls = 0) {
            next = arrived->next;
            arrived->next = active;
            if (start(arrived)) active = arrived;
        }
        for (transfer **link = &active; *link;) {
            transfer *next = (*link)->next;
            if (look_at(*link))
                *link = next, idle_polls = 0;
            else
                link = &(*link)->next;
        }
        if (idle_polls) sched_yield(); /* kernels may need this core */
    }
}

int hand_over(const slc_call *call) {
    transfer *added = calloc(1, sizeof *added);
    if (!added) return slc_call_fail(call, "out of host memory");
    added->call = call;
    memcpy(&added->order, call->args[ORDER_ARGUMENT], sizeof added->order);
    slc_mpi *mpi = added->order.mpi;

    slc_call_defer(call);
    pthread_mutex_lock(&mpi->lock);
    bool too_late = mpi->stopping;
    if (!too_late) {
        added->next = mpi->arrived;
        mpi->arrived = added;
        pthread_cond_signal(&mpi->changed);
    }
    pthread_mutex_unlock(&mpi->lock);
    if (too_late) finish(added, "its slc_mpi has been destroyed");
    return 0;
}
