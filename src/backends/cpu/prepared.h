/* The pool's form of work that runs many times: its edges without those that others imply, each of
 * which would cost atomic operations in every run, and room for node times. Runs only read the edges. */
#ifndef SLUICE_BACKENDS_CPU_PREPARED_H
#define SLUICE_BACKENDS_CPU_PREPARED_H

#include "backends/backend.h"

struct backend_prepared {
    uint32_t *edge_start, *edges; /* as in `work` */
    slc_times *times;             /* of timed work, else NULL */
};

slc_status cpu_prepare(backend_device *device, const work *nodes, backend_prepared **prepared);
slc_status cpu_node_times(backend_prepared *prepared, uint32_t node, slc_times *times);
void cpu_prepared_free(backend_prepared *prepared);

#endif
