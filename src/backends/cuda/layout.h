/* The shape of the graph for a piece of work, worked out with no driver, in linear time.
 *
 * Nodes become steps. Independent launches of one kernel at one level share a step, a node that only passes
 * order on gets none, and edges that others imply are dropped. A read-back that nothing follows is put after
 * everything, so that its flag ends the batch; work that a caller will wait for gets a flag in any case. What is left
 * of a loop of small kernels is mostly one chain, whose links become dependent launches.
 *
 * In work whose arguments keep changing, small launches read theirs from one table in device memory, which is
 * uploaded ahead of them. A patch of those is a write to the table, and no call of the driver. */
#ifndef SLUICE_BACKENDS_CUDA_LAYOUT_H
#define SLUICE_BACKENDS_CUDA_LAYOUT_H

#include "backends/cuda/rules.h"

#define NO_STEP UINT32_MAX
#define NO_ROWS UINT32_MAX

typedef struct layout_step {
    uint32_t node;                   /* the first of its nodes, or NO_STEP for the signal */
    uint32_t rows;                   /* how many it has: more than one make a merged launch */
    uint32_t first_edge, edge_count; /* in `edges`: the earlier steps that it follows */
    uint32_t table_offset;           /* of its rows in the table of arguments, or NO_ROWS */
    bool dependent;                  /* on the one step that it follows */
    gpu_trigger trigger;             /* of a launch */
} layout_step;

typedef struct layout_place {
    uint32_t step, row; /* NO_STEP if it has none */
} layout_place;

typedef struct gpu_layout {
    layout_step *steps;
    uint32_t *edges;
    layout_place *places; /* of each node */
    uint32_t step_count, table_size;
    bool ends_in_download; /* the last step is one, and follows all the others */
    bool ends_in_signal;   /* likewise a step with no node, which only raises a flag */
    bool may_tag;          /* either of those, since every other node stays on the device: see gpu_can_tag */
} gpu_layout;

/* The caller frees the layout, whatever the status. */
slc_status gpu_lay_out(const gpu_rules *rules, const work *nodes, gpu_layout *layout);
void gpu_layout_free(gpu_layout *layout);

#endif
