/* CUDA's loops of small kernels, and its transfers. A graph holds one round. */
#include "common/settle.h"
#include "peers/cuda/device.h"

#include <string.h>

enum { CELL_APART = 64 }; /* numbers, so that cells are aligned as separate allocations would be */

static uint32_t one = 1;

static uint32_t read_number(CUdeviceptr from) {
    uint32_t number;
    device_read(&number, from, sizeof number);
    return number;
}

static void stop(double units) {
    CU(cuStreamSynchronize(stream));
    trial_stop(units);
}

static void launch_advances(CUfunction advance, CUdeviceptr x, size_t count) {
    while (count--) device_launch(advance, 1, 1, (void *[]){&x, &one});
}

static void run_chain(trial *t) {
    form way = device_open(t);
    CUfunction advance = device_kernel(OVERHEAD_KERNELS, "advance");
    CUdeviceptr x = device_buffer(sizeof one, NULL, 0);
    CUgraphExec graph = NULL;
    if (way != STREAM) {
        device_begin_capture();
        launch_advances(advance, x, ROUND);
        graph = device_end_capture();
    }
    for (uint32_t model = 0; trial_next(t); check_chain(&model, t->count * ROUND, read_number(x))) {
        trial_start();
        if (!graph) launch_advances(advance, x, t->count * ROUND);
        for (size_t round = 0; graph && round < t->count; round++) CU(cuGraphLaunch(graph, stream));
        stop(t->count * ROUND);
    }
    device_close(graph);
}

/* A graph is of the one launch. In the best form, that also writes its result to host memory, where the host spins. */
static void run_round_trip(trial *t) {
    form way = device_open(t);
    CUfunction advance = device_kernel(OVERHEAD_KERNELS, way == BEST ? "advance_and_tell" : "advance");
    CUdeviceptr x = device_buffer(sizeof one, NULL, 0);
    CUgraphExec graph = NULL;
    volatile uint32_t *told;
    CU(cuMemHostAlloc((void **)&told, sizeof *told, CU_MEMHOSTALLOC_DEVICEMAP));
    *told = 0;
    void *arguments[] = {&x, &one, (void *)&told};
    if (way != STREAM) {
        device_begin_capture();
        device_launch(advance, 1, 1, arguments);
        graph = device_end_capture();
    }
    for (uint32_t model = 0; trial_next(t); check_chain(&model, t->count, read_number(x))) {
        trial_start();
        for (size_t i = 0; i < t->count; i++) {
            uint32_t before = *told;
            if (graph)
                CU(cuGraphLaunch(graph, stream));
            else
                device_launch(advance, 1, 1, arguments);
            if (way != BEST) CU(cuStreamSynchronize(stream));
            while (way == BEST && *told == before) continue;
        }
        trial_stop(t->count);
    }
    device_close(graph);
    CU(cuMemFreeHost((void *)told));
}

static CUDA_KERNEL_NODE_PARAMS one_thread_node(CUfunction kernel, void **arguments) {
    CUDA_KERNEL_NODE_PARAMS node = {.func = kernel, .kernelParams = arguments};
    node.gridDimX = node.gridDimY = node.gridDimZ = node.blockDimX = node.blockDimY = node.blockDimZ = 1;
    return node;
}

/* The graph has every node patched before each launch, while the launch before it runs. */
static void run_changing(trial *t) {
    form way = device_open(t);
    CUfunction carry = device_kernel(OVERHEAD_KERNELS, "carry");
    CUdeviceptr x[2] = {device_buffer(sizeof one, NULL, 0), device_buffer(sizeof one, NULL, 0)};
    uint32_t a = 0;
    void *arguments[2][3] = {{&x[0], &x[1], &a}, {&x[1], &x[0], &a}};
    CUDA_KERNEL_NODE_PARAMS parameters[2] = {one_thread_node(carry, arguments[0]),
                                             one_thread_node(carry, arguments[1])};
    CUgraphNode nodes[ROUND];
    CUgraph graph;
    CUgraphExec executable;
    CU(cuGraphCreate(&graph, 0));
    for (int i = 0; i < ROUND; i++)
        CU(cuGraphAddKernelNode(&nodes[i], graph, i ? &nodes[i - 1] : NULL, i > 0, &parameters[i % 2]));
    CU(cuGraphInstantiate(&executable, graph, 0));
    for (uint32_t model = 0; trial_next(t); check_changing(&model, t->count * ROUND, read_number(x[0]))) {
        trial_start();
        for (a = 0; a < t->count * ROUND; a++)
            if (way == STREAM) {
                device_launch(carry, 1, 1, arguments[a % 2]);
            } else {
                CU(cuGraphExecKernelNodeSetParams(executable, nodes[a % ROUND], &parameters[a % 2]));
                if (a % ROUND == ROUND - 1) CU(cuGraphLaunch(executable, stream));
            }
        stop(t->count * ROUND);
    }
    device_close(executable);
    CU(cuGraphDestroy(graph));
}

static void run_mixes(trial *t) {
    device_open(t);
    CUdeviceptr x = device_buffer(sizeof one, NULL, 0);
    CUfunction mixes[MIXES];
    for (int k = 0; k < MIXES; k++) mixes[k] = device_kernel(OVERHEAD_KERNELS, MIX_NAME(k));
    for (uint32_t model = 0; trial_next(t); check_mixes(&model, t->pass, t->count * ROUND, read_number(x))) {
        uint64_t random = t->pass;
        trial_start();
        for (size_t i = 0; i < t->count * ROUND; i++) device_launch(mixes[next_mix(&random)], 1, 1, (void *[]){&x});
        stop(t->count * ROUND);
    }
    device_close(NULL);
}

static void locate(const task *k, CUdeviceptr cells, CUdeviceptr at[4]) {
    for (int i = 0; i < 4; i++) at[i] = cells + sizeof(uint32_t) * CELL_APART * (i < 3 ? k->in[i] : k->out);
}

/* Launches a round, or with `into` adds it to that graph. */
static void submit_tasks(pattern *tasks, CUfunction cell, CUdeviceptr cells, CUgraph into) {
    CUgraphNode nodes[MAX_TASKS], after[3];
    CUdeviceptr at[4];
    void *arguments[] = {&at[0], &at[1], &at[2], &at[3], &tasks->grain};
    CUDA_KERNEL_NODE_PARAMS node = one_thread_node(cell, arguments);
    for (unsigned i = 0; i < tasks->task_count; i++) {
        const task *k = &tasks->tasks[i];
        locate(k, cells, at);
        for (unsigned a = 0; into && a < k->after_count; a++) after[a] = nodes[k->after[a]];
        if (into)
            CU(cuGraphAddKernelNode(&nodes[i], into, k->after_count ? after : NULL, k->after_count, &node));
        else
            device_launch(cell, 1, 1, arguments);
    }
}

static CUgraphExec graph_of_true_edges(pattern *tasks, CUfunction cell, CUdeviceptr cells) {
    CUgraph graph;
    CUgraphExec executable;
    CU(cuGraphCreate(&graph, 0));
    submit_tasks(tasks, cell, cells, graph);
    CU(cuGraphInstantiate(&executable, graph, 0));
    CU(cuGraphDestroy(graph));
    return executable;
}

static CUgraphExec graph_of_levels(pattern *tasks, CUdeviceptr cells) {
    CUfunction kernel = device_kernel(OVERHEAD_KERNELS, "level");
    device_begin_capture();
    for (unsigned level = 0; level < tasks->level_count; level++) {
        CUdeviceptr table[WAVEFRONT_SIDE][4] = {{0}}; /* level_table in prelude.cuh */
        unsigned width = 0;
        for (const task *k = tasks->tasks; k < tasks->tasks + tasks->task_count; k++)
            if (k->level == level) locate(k, cells, table[width++]);
        device_launch(kernel, width, 1, (void *[]){table, &tasks->grain});
    }
    return device_end_capture();
}

static void run_tasks(trial *t) {
    static uint32_t host[MAX_TASKS * CELL_APART];
    pattern tasks;
    form way = device_open(t);
    pattern_create(&tasks, t);
    for (size_t i = 0; i < tasks.cell_count; i++) host[i * CELL_APART] = tasks.model[i];
    CUfunction cell = device_kernel(OVERHEAD_KERNELS, "cell");
    CUdeviceptr cells = device_buffer(sizeof host, host, sizeof host);
    CUgraphExec graph = way == GRAPH ? graph_of_true_edges(&tasks, cell, cells) : NULL;
    if (way == BEST) graph = graph_of_levels(&tasks, cells);
    for (; trial_next(t); pattern_check(&tasks, t->count, host, CELL_APART)) {
        trial_start();
        for (size_t round = 0; round < t->count; round++)
            if (graph)
                CU(cuGraphLaunch(graph, stream));
            else
                submit_tasks(&tasks, cell, cells, NULL);
        stop(t->count * tasks.task_count);
        device_read(host, cells, sizeof host);
    }
    device_close(graph);
}

typedef struct irregular {
    CUfunction carry, advance, stir, fold;
    CUdeviceptr x, temporary;
    void *pinned;
    CUgraphExec graph; /* of a round, or NULL */
    uint64_t random;
    size_t unchecked_rounds;
    uint32_t output[IRREGULAR_SIZE];
} irregular;

/* Without `random` this is the steady form. Both keep one temporary, as someone who cares for speed would. */
static void irregular_round(irregular *loop, uint64_t *random) {
    for (int step = 0; step < OUTPUT_EVERY; step++) {
        unsigned blocks = (random ? irregular_size(random) : IRREGULAR_SIZE) / IRREGULAR_GROUP;
        device_launch(loop->carry, blocks, IRREGULAR_GROUP, (void *[]){&loop->x, &loop->temporary, &one});
        for (int inner = 0; inner < INNER_STEPS; inner++) {
            device_launch(loop->advance, blocks, IRREGULAR_GROUP, (void *[]){&loop->temporary, &one});
            device_launch(loop->stir, blocks, IRREGULAR_GROUP, (void *[]){&loop->temporary});
        }
        device_launch(loop->fold, blocks, IRREGULAR_GROUP, (void *[]){&loop->temporary, &loop->x});
    }
    CU(cuMemcpyDtoHAsync(loop->pinned, loop->x, IRREGULAR_SIZE * sizeof one, stream));
}

/* In whole rounds. */
static void take_irregular_steps(void *data, size_t steps) {
    irregular *loop = data;
    for (size_t taken = 0; taken < steps; taken += OUTPUT_EVERY, loop->unchecked_rounds++) {
        if (loop->graph)
            CU(cuGraphLaunch(loop->graph, stream));
        else
            irregular_round(loop, &loop->random);
        CU(cuStreamSynchronize(stream));
        memcpy(loop->output, loop->pinned, sizeof loop->output);
    }
}

static irregular open_irregular(void) {
    irregular loop = {
        device_kernel(OVERHEAD_KERNELS, "carry"),        device_kernel(OVERHEAD_KERNELS, "advance"),
        device_kernel(OVERHEAD_KERNELS, "stir"),         device_kernel(OVERHEAD_KERNELS, "fold"),
        .x = device_buffer(sizeof loop.output, NULL, 0), .temporary = device_buffer(sizeof loop.output, NULL, 0)};
    CU(cuMemHostAlloc(&loop.pinned, sizeof loop.output, 0));
    return loop;
}

static void run_irregular_afresh(trial *t) {
    device_open(t);
    while (trial_next(t))
        for (size_t round = 0; round < t->count; round++) {
            device_renew_stream();
            irregular loop = open_irregular();
            trial_start();
            take_irregular_steps(&loop, FIRST_STEPS);
            trial_stop(FIRST_STEPS);
            check_irregular((uint32_t[IRREGULAR_SIZE]){0}, &(uint64_t){0}, loop.unchecked_rounds, loop.output);
            device_close(NULL);
            CU(cuMemFreeHost(loop.pinned));
        }
}

static void run_irregular(trial *t) {
    uint32_t model[IRREGULAR_SIZE] = {0};
    form way = device_open(t);
    irregular loop = open_irregular();
    if (way != STREAM) {
        device_begin_capture();
        irregular_round(&loop, NULL);
        loop.graph = device_end_capture();
    }
    for (uint64_t model_random = 0; trial_next(t); loop.unchecked_rounds = 0) {
        settle(t, take_irregular_steps, &loop);
        trial_start();
        take_irregular_steps(&loop, t->count * OUTPUT_EVERY);
        trial_stop(t->count * OUTPUT_EVERY);
        check_irregular(model, loop.graph ? NULL : &model_random, loop.unchecked_rounds, loop.output);
    }
    device_close(loop.graph);
    CU(cuMemFreeHost(loop.pinned));
}

static void copy(void *data, size_t direction, void *host, size_t size) {
    CUdeviceptr buffer = *(CUdeviceptr *)data;
    if (direction == TO_HOST)
        CU(cuMemcpyDtoH(host, buffer, size));
    else
        CU(cuMemcpyHtoD(buffer, host, size));
    CU(cuStreamSynchronize(NULL)); /* from pageable memory, the call may return before the bytes have arrived */
}

static void run_transfer(trial *t) {
    void *pinned = NULL;
    if (device_open(t) == BEST) CU(cuMemHostAlloc(&pinned, 2 * t->size, 0));
    CUdeviceptr buffer = device_buffer(t->size, NULL, 0);
    time_transfers(t, copy, &buffer, pinned);
    device_close(NULL);
    if (pinned) CU(cuMemFreeHost(pinned));
}

static double read_double(void *arrays, size_t index) {
    double found;
    device_read(&found, *(CUdeviceptr *)arrays + index * sizeof found, sizeof found);
    return found;
}

/* As in BabelStream, the host waits for each launch, and adds up the blocks' parts of a dot product. */
static void run_babel(trial *t) {
    static const char *const NAMES[] = {"babel_copy", "babel_mul", "babel_add", "babel_triad", "babel_dot"};
    enum { BLOCK = 1024 };
    device_open(t);
    size_t bytes = t->size * sizeof(double);
    unsigned blocks = 4 * device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    double *initial = babel_arrays(t), *sums, dot = 0;
    CUdeviceptr a = device_buffer(3 * bytes, initial, 3 * bytes), b = a + bytes, c = b + bytes;
    CUfunction kernel = device_kernel(OVERHEAD_KERNELS, NAMES[t->grain]);
    trial_free(initial, 3 * bytes);
    CU(cuMemHostAlloc((void **)&sums, blocks * sizeof *sums, CU_MEMHOSTALLOC_DEVICEMAP));
    for (; trial_next(t); check_babel(t, dot, read_double, &a)) {
        double s = triad_scalar(t);
        trial_start();
        for (size_t round = 0; round < t->count; round++) {
            if (t->grain == BABEL_DOT)
                device_launch(kernel, blocks, BLOCK, (void *[]){&a, &b, (void *)&sums, &t->size});
            else
                device_launch(kernel, t->size / BLOCK, BLOCK, (void *[]){&a, &b, &c, &s});
            CU(cuStreamSynchronize(stream));
            dot = 0;
            for (unsigned i = 0; t->grain == BABEL_DOT && i < blocks; i++) dot += sums[i];
        }
        trial_stop(babel_bytes(t));
    }
    device_close(NULL);
    CU(cuMemFreeHost(sums));
}

int main(void) {
    static const work WORKS[] = {
        {"chain", run_chain},
        {"changing", run_changing},
        {"mixes", run_mixes},
        {"round-trip", run_round_trip},
        {"tasks", run_tasks},
        {"irregular", run_irregular},
        {"transfer", run_transfer},
        {"babel", run_babel},
        {"cg", run_cg},
        {"stepper", run_stepper},
        {"decoder", run_decoder},
        {"multigrid", run_multigrid},
        {"transport", run_transport},
        {"axpy", run_axpy},
        {"irregular-afresh", run_irregular_afresh},
        {0},
    };
    return trial_serve(WORKS);
}
