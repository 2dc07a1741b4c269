/* Drives the cpu back end through its table, with no core, so that a test chooses each job's nodes and edges.
 * All that is made here lasts until the case ends. */
#ifndef SLUICE_TESTS_CPU_RIG_H
#define SLUICE_TESTS_CPU_RIG_H

#include "backends/cpu/cpu.h"
#include "support/test.h"

extern const backend cpu_backend;

enum { RIG_MAX_NODES = 128, RIG_MAX_EDGES = 4 * RIG_MAX_NODES };

typedef struct rig_job {
    job job;
    operation *nodes[RIG_MAX_NODES];
    uint32_t edge_start[RIG_MAX_NODES + 1], edges[RIG_MAX_EDGES];
    job_edge outside[RIG_MAX_EDGES];
    atomic_bool ended[RIG_MAX_NODES];
    _Atomic uint32_t finished, reports, failures, failed_node;
} rig_job;

backend_device *rig_device(uint32_t threads);
backend_kernel *rig_kernel(backend_device *device, slc_function *function);
/* Makes the pool believe that a launch of so many work-items costs so much. */
void rig_claim_cost(backend_kernel *kernel, size_t items, float nanoseconds);

/* An operation whose one argument is the pointer `data`. */
operation *rig_operation(operation_kind kind, void *data);
operation *rig_launch(backend_kernel *kernel, size_t items, void *data);

rig_job *rig_job_create(void);
/* Adds a node. The edges added next are its own. */
uint32_t rig_add(rig_job *to, operation *node);
void rig_follow(rig_job *later, rig_job *earlier, uint32_t earlier_node);

void rig_schedule(backend_device *device, rig_job *next);
void rig_wait(rig_job *awaited);
/* Helps, with the given token, until the job has finished. */
void rig_help(backend_device *device, rig_job *awaited, const void *token);
/* Waits until the count is at least `least`. */
void rig_await(_Atomic uint32_t *count, uint32_t least);

#endif
