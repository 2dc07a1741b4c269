/* Prepared work is an executable graph, with a node for each step of its layout.
 *
 * A patch goes to the driver at once, except where the next launch knows more: a merged launch's table is
 * sent once for all its rows, and a staged copy changes its stage only if a launch in flight still has it. */
#ifndef SLUICE_BACKENDS_CUDA_PREPARED_H
#define SLUICE_BACKENDS_CUDA_PREPARED_H

#include "backends/backend.h"

slc_status gpu_prepare(backend_device *base, const work *nodes, backend_prepared **prepared);
slc_status gpu_patch(backend_prepared *prepared, uint32_t node, const operation *changed);
slc_status gpu_launch_prepared(backend_lane *lane, backend_prepared *prepared);
slc_status gpu_mark_nodes(backend_lane *lane, backend_prepared *prepared, slc_times *times, backend_mark **mark);
slc_status gpu_node_times(backend_prepared *prepared, uint32_t node, slc_times *times);
void gpu_prepared_free(backend_prepared *prepared);

extern const fusion_table gpu_fusion; /* fused.c */

#endif
