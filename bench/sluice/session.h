/* What every piece of sluice's work starts from: a context of its own, so that nothing learnt or cached in one
 * workload helps the next, and a plain out-of-order queue on the device that the driver selected. */
#ifndef BENCH_SESSION_H
#define BENCH_SESSION_H

#include "common/model.h"

#include <sluice.h>

#define MUST(call)                                                                                                     \
    do {                                                                                                               \
        if ((call) != SLC_OK) trial_fail("%s", slc_last_error());                                                      \
    } while (0)

typedef struct session {
    slc_context *context;
    slc_device *device;
    slc_queue *queue;
    slc_program *program; /* of common/kernels.cl, once a kernel has been asked for */
    void **owned;         /* released by session_close */
    size_t owned_count, owned_capacity;
    uint64_t counters[SLC_EVICTIONS + 1]; /* as they were at session_start */
} session;

/* The forms "unbatched" and "unreplayed" turn those off. */
void session_open(session *s, const trial *t);
void session_close(session *s);

/* The session releases what these return. */
void *session_own(session *s, void *handle);
slc_queue *session_queue(session *s);
slc_program *session_program(session *s, const slc_source *source);
slc_kernel *session_kernel_of(session *s, slc_program *program, const char *name);
slc_kernel *session_kernel(session *s, const char *name);
/* Zeroed without `initial`, and on the device in either case. */
slc_buffer *session_buffer(session *s, size_t size, const void *initial);

void session_read(slc_buffer *buffer, void *to, size_t size);
uint32_t session_read_number(slc_buffer *buffer);

/* Commands that `s->queue` is given between these become a graph, which the caller releases. */
slc_graph *session_record(session *s);
slc_plan *session_finalize(slc_graph *graph, const trial *t); /* for the forms "profiling" and "lanes=N" too */

/* trial_start and trial_stop, with a wait for the queue and notes from the device's counters. */
void session_start(session *s);
void session_stop(session *s, double units);
double session_counted(const session *s, slc_counter counter);

static inline void launch_advance(slc_queue *queue, slc_kernel *advance, slc_buffer *x, const slc_submit *submit) {
    MUST(slc_launch(queue, advance, slc_range1(1), SLC_ARGS(slc_write(x), slc_i32(1)), submit));
}

/* The work, by file. */
void run_chain(trial *t), run_changing(trial *t), run_mixes(trial *t), run_round_trip(trial *t), run_tasks(trial *t),
    run_irregular(trial *t), run_stranding(trial *t);
void run_threads(trial *t), run_history(trial *t), run_live(trial *t), run_idle(trial *t);
void run_plan_cost(trial *t), run_forked_plan_cost(trial *t), run_record(trial *t);
void run_triad(trial *t), run_sum(trial *t), run_transfer(trial *t), run_map(trial *t);
void run_cg(trial *t), run_realistic(trial *t), run_front_end(trial *t);

#endif
