/* Operations and work made by hand, for the parts of the back end that need no GPU. They last as long as the case. */
#ifndef SLUICE_TESTS_CUDA_OPERATIONS_H
#define SLUICE_TESTS_CUDA_OPERATIONS_H

#include "backends/cuda/module.h"
#include "support/test.h"

enum { UNITS = 100, UNIT_THREADS = 2048, GROUP = 256 };

/* Those of a GPU of that size, with dependent launch, under the environment's switches. */
gpu_rules rules_of_large_gpu(void);

/* With `block_size` zero, a kernel that we did not emit. */
gpu_kernel *make_kernel(size_t block_size);
operation *make_operation(operation_kind kind);
operation *make_launch(gpu_kernel *kernel, size_t items);
operation *make_copy(address_kind to, address_kind from, size_t size);

work *make_work(uint32_t room);
/* Adds a node with no edges, and then an edge to the last node. */
uint32_t add_node(work *to, operation *added);
void add_edge(work *to, uint32_t from);

#endif
