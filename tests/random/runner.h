/* One thread's run of its script, through the library and the model side by side. commands.c submits,
 * plans.c records and changes plans, and run.c does the rest. */
#ifndef SLUICE_TESTS_RANDOM_RUNNER_H
#define SLUICE_TESTS_RANDOM_RUNNER_H

#include "model.h"

/* What the threads share. */
typedef struct world {
    const program *whole;
    slc_context *context;
    slc_device *here, *there, *host;
    slc_program *code;
    slc_kernel *stirs[2], *stir_function;
    slc_buffer *buffers[SHARED_BUFFERS];
} world;

typedef struct recording {
    action nodes[MOST_NODES]; /* with nested plans spelled out */
    slc_event *events[MOST_NODES];
    size_t count;
    bool nests;
} recording;

/* A copy to plain memory that has not been looked at yet. */
typedef struct download {
    uint8_t found[WINDOW], expected[WINDOW];
    size_t position;
    struct download *next;
} download;

typedef struct runner {
    const world *shared;
    size_t thread, position;
    model expected;
    verdict result;

    slc_queue *queues[QUEUES], *recorders[2];
    slc_buffer *buffers[POINTER];
    uint8_t *pointer; /* NULL if the device has none */
    _Alignas(8) uint8_t home[WINDOW];
    slc_event *events[EVENT_SLOTS];
    download *downloads;
    atomic_size_t cleanups_due;

    slc_graph *graph; /* NULL unless recording */
    recording recorded, planned[PLAN_SLOTS];
    slc_plan *plans[PLAN_SLOTS];

    action mapping;
    uint8_t *mapped, bytes_when_mapped[WINDOW];

    pthread_mutex_t gate_lock;
    pthread_cond_t gate_opened;
    uint64_t gate_openings; /* written by this thread under `gate_lock` */
} runner;

/* Keep the first problem. They return whether all is well. */
bool note_problem(runner *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool expect_status(runner *run, const char *what, slc_status found, slc_status expected);
#define EXPECT_OK(run, call) expect_status(run, #call, call, SLC_OK)

extern const char stir_source[];
int stir_items(const slc_call *call);
/* The indices of a launch's arguments that plans change. */
enum { OUT_ARGUMENT = 1, K_ARGUMENT = 2 };

size_t offset_in_buffer(const runner *run, region where);
slc_arg out_argument(const runner *run, const action *command);
slc_range range_of_items(const action *command);
bool submit_command(runner *run, slc_queue *queue, const action *command, slc_submit *submit, uint8_t *plain_target);
void run_command(runner *run, const action *command);

void record_node(runner *run, const action *node);
void finalize_plan(runner *run, const action *call);
void change_plan(runner *run, const action *call);
void release_plans(runner *run);

#endif
