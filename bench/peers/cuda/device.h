/* CUDA by hand, on the driver API and one stream. Each piece of work has up to three forms:
 *   stream  plain launches
 *   graph   a graph as people write it: true edges, and a copy and a synchronize to read a result
 *   best    the limit: dependent launches, one launch a level, results read by a flag, pinned memory */
#ifndef BENCH_CUDA_DEVICE_H
#define BENCH_CUDA_DEVICE_H

#include "common/model.h"

#include <cuda.h>

#define CU(call) device_require(#call, call)

typedef enum form { STREAM, GRAPH, BEST } form;
typedef enum source_file {
    OVERHEAD_KERNELS,
    CG_KERNELS,
    STEPPER_KERNELS,
    INFERENCE_KERNELS,
    MULTIGRID_KERNELS,
    SOURCE_FILES
} source_file;

extern CUstream stream;

/* Makes the device current, and has the calls below use the trial's form. */
form device_open(const trial *t);
void device_require(const char *call, CUresult status);
int device_attribute(CUdevice_attribute attribute);

CUfunction device_kernel(source_file file, const char *name);
void device_launch(CUfunction kernel, unsigned blocks, unsigned threads, void **arguments);
void device_launch_2d(CUfunction kernel, const unsigned blocks[2], const unsigned threads[2], void **arguments);
/* What is put on the stream between these becomes the graph. */
void device_begin_capture(void);
CUgraphExec device_end_capture(void);

/* `size` bytes that start with `initial_size` of `initial`, and are otherwise zero. */
CUdeviceptr device_buffer(size_t size, const void *initial, size_t initial_size);
void device_read(void *to, CUdeviceptr from, size_t size);
/* Frees the buffers, and the graph unless it is NULL. */
void device_close(CUgraphExec graph);

void run_cg(trial *t), run_stepper(trial *t), run_steps(trial *t);

#endif
