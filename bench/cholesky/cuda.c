/* The same calls on eight streams, as many as sluice has: made each time, or with the form "graph" captured once. A
 * tile is always written on one stream, and has an event for the calls on others that read it. */
#include "cholesky/tiles.h"

#include <cuda_runtime_api.h>

#define CU(call) require(#call, call)

enum { STREAMS = 8, MOST_TILES = 1024 };

typedef struct on_gpu {
    void *matrix, *sample, *scratch[STREAMS];
    cudaStream_t stream, streams[STREAMS]; /* the others fork from the first, and join it */
    cudaEvent_t joint, finished[MOST_TILES];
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

/* The diagonal, which is the critical path, has a stream to itself. */
static int stream_of(const tiled *m, int tile) {
    int row = tile / m->tile_count, column = tile % m->tile_count;
    return row == column ? 0 : 1 + (row + 3 * column) % (STREAMS - 1);
}

/* A tile is read only once it is finished, by its potrf or trsm, and is not written after that. */
static void call_all(const tiled *m, on_gpu *gpu) {
    bool has_awaited[MOST_TILES][STREAMS] = {0};
    CU(cudaEventRecord(gpu->joint, gpu->stream));
    for (int i = 0; i < STREAMS; i++) CU(cudaStreamWaitEvent(gpu->streams[i], gpu->joint, 0));
    for (const tile_task *task = m->tasks; task < m->tasks + m->task_count; task++) {
        int on = stream_of(m, task->tiles[0]);
        for (const int *read = task->tiles + 1; read < task->tiles + 3; read++) {
            if (stream_of(m, *read) == on || has_awaited[*read][on]) continue;
            CU(cudaStreamWaitEvent(gpu->streams[on], gpu->finished[*read], 0));
            has_awaited[*read][on] = true;
        }
        tiled_run_task(m, task, gpu->scratch[on], gpu->streams[on]);
        if (task->routine == cublas_routines.potrf || task->routine == cublas_routines.trsm)
            CU(cudaEventRecord(gpu->finished[task->tiles[0]], gpu->streams[on]));
    }
    for (int i = 0; i < STREAMS; i++) {
        CU(cudaEventRecord(gpu->joint, gpu->streams[i]));
        CU(cudaStreamWaitEvent(gpu->stream, gpu->joint, 0));
    }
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
    int tiles = m.tile_count * m.tile_count;
    if (tiles > MOST_TILES) trial_fail("%d tiles, but there is room for %d", tiles, MOST_TILES);
    CU(cudaEventCreateWithFlags(&gpu.joint, cudaEventDisableTiming));
    for (int i = 0; i < tiles; i++) CU(cudaEventCreateWithFlags(&gpu.finished[i], cudaEventDisableTiming));
    for (int i = 0; i < STREAMS; i++) {
        CU(cudaStreamCreateWithFlags(&gpu.streams[i], cudaStreamNonBlocking));
        CU(cudaMalloc(&gpu.scratch[i], cublas_routines.scratch_size(m.tile)));
    }
    copy(&gpu, gpu.sample, m.sample, m.bytes);
    tiled_list_tasks(&m, &cublas_routines, gpu.matrix);
    if (trial_form_is(t, "graph")) capture(&m, &gpu);
    tiled_time(t, &m, &(tiled_steps){reset, factor_all, read_back}, &gpu);
    if (gpu.graph) CU(cudaGraphExecDestroy(gpu.graph));
    cublas_routines.close();
    CU(cudaFree(gpu.matrix));
    CU(cudaFree(gpu.sample));
    for (int i = 0; i < STREAMS; i++) {
        CU(cudaFree(gpu.scratch[i]));
        CU(cudaStreamDestroy(gpu.streams[i]));
    }
    for (int i = 0; i < tiles; i++) CU(cudaEventDestroy(gpu.finished[i]));
    CU(cudaEventDestroy(gpu.joint));
    CU(cudaStreamDestroy(gpu.stream));
}

int main(void) { return trial_serve((const work[]){{"cholesky", run}, {0}}); }
