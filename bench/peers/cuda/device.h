/* CUDA by hand, on the driver API and one stream. Each piece of work has up to three forms:
 *   stream  plain launches
 *   graph   a graph as people write it: true edges, and a copy and a synchronize to read a result
 *   best    the limit: dependent launches, one launch a level, results read by a flag, pinned memory */
#ifndef BENCH_CUDA_DEVICE_H
#define BENCH_CUDA_DEVICE_H

#include "common/model.h"
#include "common/settle.h"

#include <cuda.h>

#define CU(call) device_require(#call, call)

typedef enum form { STREAM, GRAPH, BEST } form;
typedef enum source_file {
    OVERHEAD_KERNELS,
    CG_KERNELS,
    STEPPER_KERNELS,
    TRANSPORT_KERNELS,
    DECODER_KERNELS,
    FETCHING_DECODER_KERNELS, /* which find the token and the position in memory */
    CYCLE_KERNELS,
    NORM_KERNELS,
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
/* Calls `launch` in the form STREAM. Otherwise launches `graph`, which it first captures from `launch` if it is NULL.
 */
void device_submit(form way, CUgraphExec *graph, void (*launch)(void *data), void *data);
/* Dependent launches can lose, since a kernel that waits holds its place on the device. So in its first pass the best
 * form times `steps` with its graph and with a plain one, and keeps the faster. `take_steps` must use device_submit. */
void device_keep_faster(const trial *t, CUgraphExec *graph, step_taker *take_steps, void *data, size_t steps);
void device_renew_stream(void);

/* `size` bytes that start with `initial_size` of `initial`, and are otherwise zero. */
CUdeviceptr device_buffer(size_t size, const void *initial, size_t initial_size);
/* Gives the device's address of new pinned memory, for cuMemFreeHost. */
CUdeviceptr device_mapped(size_t size, void **host);
void device_read(void *to, CUdeviceptr from, size_t size);
/* Frees the buffers, and the graph unless it is NULL. */
void device_close(CUgraphExec graph);

void run_cg(trial *t), run_stepper(trial *t), run_decoder(trial *t), run_multigrid(trial *t), run_transport(trial *t),
    run_axpy(trial *t);

#endif
