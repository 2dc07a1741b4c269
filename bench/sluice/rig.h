/* What every piece of sluice's work starts from: a context of its own, so that nothing learnt or cached in one
 * workload helps the next, and a plain out-of-order queue on the device that the driver selected. */
#ifndef BENCH_RIG_H
#define BENCH_RIG_H

#include "common/model.h"

#include <sluice.h>

#define MUST(call)                                                                                                     \
    do {                                                                                                               \
        if ((call) != SLC_OK) trial_fail("%s", slc_last_error());                                                      \
    } while (0)

typedef struct rig {
    slc_context *context;
    slc_device *device;
    slc_queue *queue;
    slc_program *program; /* of common/kernels.cl, once a kernel has been asked for */
    void **owned;         /* released by rig_close */
    size_t owned_count, owned_capacity;
    uint64_t counters[SLC_FUSED_COMMANDS + 1]; /* as they were at rig_start */
} rig;

/* The forms "unbatched" and "unreplayed" turn those off. Only the form "fused" has fusion. */
void rig_open(rig *s, const trial *t);
/* For a whole program, which has fusion but in the forms "unfused" and "by-hand". */
void rig_open_for_program(rig *s, const trial *t);
void rig_close(rig *s);

/* The rig releases what these return. */
void *rig_own(rig *s, void *handle);
slc_queue *rig_queue(rig *s);
slc_program *rig_program(rig *s, const slc_source *source);
slc_kernel *rig_kernel_of(rig *s, slc_program *program, const char *name);
slc_kernel *rig_kernel(rig *s, const char *name);
/* Zeroed without `initial`, and on the device in either case. */
slc_buffer *rig_buffer(rig *s, size_t size, const void *initial);

void rig_read(slc_buffer *buffer, void *to, size_t size);
uint32_t rig_read_number(slc_buffer *buffer);

/* Commands that `s->queue` is given between these become a graph, which the caller releases. */
slc_graph *rig_record(rig *s);
slc_plan *rig_finalize(slc_graph *graph, const trial *t); /* for the forms "profiling" and "lanes=N" too */

/* trial_start and trial_stop, with a wait for the queue and notes from the device's counters. */
void rig_start(rig *s);
void rig_stop(rig *s, double units);
double rig_counted(const rig *s, slc_counter counter);

static inline void launch_advance(slc_queue *queue, slc_kernel *advance, slc_buffer *x, const slc_submit *submit) {
    MUST(slc_launch(queue, advance, slc_range1(1), SLC_ARGS(slc_write(x), slc_i32(1)), submit));
}

/* The work, by file. */
void run_chain(trial *t), run_changing(trial *t), run_mixes(trial *t), run_round_trip(trial *t), run_tasks(trial *t),
    run_irregular(trial *t), run_irregular_afresh(trial *t), run_stranding(trial *t);
void run_submits(trial *t);
void run_threads(trial *t), run_history(trial *t), run_live(trial *t), run_idle(trial *t);
void run_plan_cost(trial *t), run_forked_plan_cost(trial *t), run_record(trial *t);
void run_triad(trial *t), run_sum(trial *t), run_transfer(trial *t), run_map(trial *t);
void run_cg(trial *t), run_realistic(trial *t), run_cold(trial *t), run_front_end(trial *t);
void run_decoder(trial *t), run_multigrid(trial *t), run_transport(trial *t), run_axpy(trial *t);
void run_stepper(trial *t);

#endif
