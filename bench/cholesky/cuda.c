/* The same calls on one stream: made each time, or with the form "graph" captured once. */
#include "cholesky/tiles.h"

#include <cuda_runtime_api.h>

#define CU(call) require(#call, call)

typedef struct on_gpu {
    void *matrix, *sample, *scratch;
    cudaStream_t stream;
    cudaGraphExec_t graph;
} on_gpu;

static void require(const char *call, cudaError_t status) {
    if (status) trial_fail("%s gave %s", call, cudaGetErrorName(status));
}

static void copy(on_gpu *gpu, void *to, const void *from, size_t size) {
    CU(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, gpu->stream));
    CU(cudaStreamSynchronize(gpu->stream));
}

static void reset(const tiled *m, void *data) {
    copy(data, ((on_gpu *)data)->matrix, ((on_gpu *)data)->sample, m->bytes);
}

static void read_back(void *data, double *to, size_t first, size_t count) {
    copy(data, to, (double *)((on_gpu *)data)->matrix + first, count * sizeof *to);
}

static void call_all(const tiled *m, on_gpu *gpu) {
    for (size_t i = 0; i < m->task_count; i++) tiled_run_task(m, &m->tasks[i], gpu->scratch, gpu->stream);
}

static void factor_all(const tiled *m, void *data) {
    on_gpu *gpu = data;
    if (gpu->graph)
        CU(cudaGraphLaunch(gpu->graph, gpu->stream));
    else
        call_all(m, gpu);
    CU(cudaStreamSynchronize(gpu->stream));
}

static void capture(const tiled *m, on_gpu *gpu) {
    cudaGraph_t graph;
    reset(m, gpu);
    factor_all(m, gpu); /* the libraries load their kernels on first use */
    CU(cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeRelaxed));
    call_all(m, gpu);
    CU(cudaStreamEndCapture(gpu->stream, &graph));
    CU(cudaGraphInstantiateWithFlags(&gpu->graph, graph, 0));
    CU(cudaGraphDestroy(graph));
}

static void run(trial *t) {
    tiled m;
    on_gpu gpu = {0};
    if (cudaSetDevice(0)) trial_skip("no CUDA device");
    tiled_create(&m, t, &cublas_routines, 0);
    CU(cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking));
    CU(cudaMalloc(&gpu.matrix, m.bytes));
    CU(cudaMalloc(&gpu.sample, m.bytes));
    CU(cudaMalloc(&gpu.scratch, cublas_routines.scratch_size(m.tile)));
    copy(&gpu, gpu.sample, m.sample, m.bytes);
    tiled_list_tasks(&m, &cublas_routines, gpu.matrix);
    if (trial_form_is(t, "graph")) capture(&m, &gpu);
    tiled_time(t, &m, &(tiled_steps){reset, factor_all, read_back}, &gpu);
    if (gpu.graph) CU(cudaGraphExecDestroy(gpu.graph));
    cublas_routines.close();
    CU(cudaFree(gpu.matrix));
    CU(cudaFree(gpu.sample));
    CU(cudaFree(gpu.scratch));
    CU(cudaStreamDestroy(gpu.stream));
}

int main(void) { return trial_serve((const work[]){{"cholesky", run}, {0}}); }
