#include "driver/catalogue.h"

#include "common/model.h"
#include "kernels/programs.h"

#include <string.h>

#define POCL "libpocl.so.2"
#define DPCPP "conda-forge's dpcpp_impl_linux-64"
#define NVIDIA "libnvidia-opencl.so.1"

static const contender ON_CPU[] = {
    {"sluice", "sluice", "the library", "cpu:0", .icd = NULL},
    {"sluice-discrete", "sluice", "the library", "cpu:1", .icd = NULL},
    {"sluice-pocl", "sluice", "the library", "opencl:*", .icd = POCL},
    {"sluice-intel", "sluice", "the library", "opencl:*", .icd = INTEL_OPENCL_LIBRARY},
    {"serial", "serial", "a C compiler", .icd = NULL},
    {"openmp-gnu", "openmp-gnu", "gcc with OpenMP", .icd = NULL},
    {"openmp-llvm", "openmp-llvm", "clang and libomp-dev", .icd = NULL},
    {"starpu", "starpu", "libstarpu-dev", .icd = NULL},
    {"dpcpp", "dpcpp", DPCPP, "opencl:cpu", .icd = DPCPP_OPENCL_LIBRARY},
    {"pocl", "opencl", "ocl-icd-opencl-dev", .icd = POCL},
    {"intel", "opencl", "ocl-icd-opencl-dev", .icd = INTEL_OPENCL_LIBRARY},
    {"pocl7", "opencl", "ocl-icd-opencl-dev", .icd = POCL_7_LIBRARY},
    {"sluice-icd", "opencl", "ocl-icd-opencl-dev", .icd = SLUICE_ICD, .setting = "SLUICE_OPENCL_DEVICES=cpu:0"},
    {"sluice-icd-fused", "opencl", "ocl-icd-opencl-dev", .icd = SLUICE_ICD, .setting = "SLUICE_OPENCL_DEVICES=cpu:0"},
    {"sluice-sycl", "dpcpp", DPCPP, "opencl:*", .icd = SLUICE_ICD, .setting = "SLUICE_OPENCL_DEVICES=cpu:0"},
    {"sluice-1", "sluice", "the library", "cpu:0", .is_on_one_core = true},
    {"c", "plain", "a C compiler", .is_on_one_core = true},
    {"intel-1", "opencl", "ocl-icd-opencl-dev", .icd = INTEL_OPENCL_LIBRARY, .is_on_one_core = true},
    {"sluice-cold", "sluice", "the library", "cpu:0", .setting = "SLUICE_CACHE_DIR="},
    {"pocl7-cold", "opencl", "ocl-icd-opencl-dev", .icd = POCL_7_LIBRARY, .setting = "POCL_KERNEL_CACHE=0"},
    {0},
};

static const contender ON_GPU[] = {
    {"sluice", "sluice", "the library", "cuda:0", .icd = NULL},
    {"sluice-nvidia", "sluice", "the library", "opencl:gpu", .icd = NVIDIA},
    {"cuda", "cuda", "the CUDA toolkit", .icd = NULL},
    {"cub", "cub", "nvcc", .icd = NULL},
    {"nvidia", "opencl", "ocl-icd-opencl-dev", .icd = NVIDIA},
    {"sluice-icd", "opencl", "ocl-icd-opencl-dev", .icd = SLUICE_ICD, .setting = "SLUICE_OPENCL_DEVICES=cuda:0"},
    {"sluice-icd-fused", "opencl", "ocl-icd-opencl-dev", .icd = SLUICE_ICD, .setting = "SLUICE_OPENCL_DEVICES=cuda:0"},
    {"sluice-sycl", "dpcpp", DPCPP, "opencl:*", .icd = SLUICE_ICD, .setting = "SLUICE_OPENCL_DEVICES=cuda:0"},
    {0},
};

static const contender BLAS_ON_CPU[] = {
    {"sluice", "sluice-blas", "the library", "cpu:0", .icd = NULL},
    {"openmp-gnu", "openmp-gnu-blas", "gcc with OpenMP, and libopenblas-dev", .icd = NULL},
    {"openmp-llvm", "openmp-llvm-blas", "clang, libomp-dev and libopenblas-dev", .icd = NULL},
    {"starpu", "starpu-blas", "libstarpu-dev and libopenblas-dev", .icd = NULL},
    {0},
};

static const contender BLAS_ON_GPU[] = {
    {"sluice", "sluice-blas", "the library", "cuda:0", .icd = NULL},
    {"cuda", "cuda-blas", "cuBLAS and cuSOLVER", .icd = NULL},
    {0},
};

const contender *contender_find(const char *name, const workload *load) {
    static const contender *const TABLES[2][2] = {{ON_CPU, ON_GPU}, {BLAS_ON_CPU, BLAS_ON_GPU}};
    for (const contender *c = TABLES[load->uses_blas][load->gpu]; c->name; c++)
        if (strcmp(c->name, name) == 0) return c;
    return NULL;
}

static const unit TASK = {"us/task", 1e6}, NODE = {"us/node", 1e6}, ITERATION = {"us/iteration", 1e6},
                  STEP = {"us/step", 1e6}, US = {"us", 1e6}, MS = {"ms", 1e3}, RATE = {"GB/s", -1e-9},
                  SHARE = {"% of a core", 100};

#define CPU false
#define GPU true
#define MIB ((size_t)1 << 20)
#define CPU_PEERS " openmp-gnu openmp-llvm starpu dpcpp:buffers dpcpp:pointers pocl intel"
#define CUDA_PEERS " cuda:stream cuda:graph cuda:best"

// clang-format off
#define BOTH(name, sets, ...) {name, CPU, sets, __VA_ARGS__}, {name, GPU, sets, __VA_ARGS__}

#define METG(steps) \
    {"metg-" #steps, CPU, "runtimes metg", "the stencil, tasks of " #steps " steps", "tasks", &TASK, \
     "sluice sluice:plan" CPU_PEERS, .grain = (steps), .turns = 3}, \
    {"metg-" #steps, GPU, "runtimes metg", "the stencil, tasks of " #steps " steps", "tasks", &TASK, \
     "sluice sluice:plan cuda:graph cuda:best", .grain = (steps), .turns = 3}

#define CG(rows, side, every) \
    "conjugate gradients, " rows " rows, residual read every " #every, "cg", &ITERATION, .size = (side), .grain = (every)
#define CG_ON_CPU(name, rows, side, every) \
    {name, CPU, "runtimes cg", CG(rows, side, every), .entries = "sluice openmp-gnu openmp-llvm serial", \
     .goals = {{"sluice", "openmp-*", 1}}}
#define CG_ON_GPU(name, sets, rows, side, every, ...) \
    {name, GPU, sets " cg", CG(rows, side, every), .entries = "sluice" CUDA_PEERS, .goals = {__VA_ARGS__}}

#define PLAN_COST(name, what, stage, limit) \
    BOTH(name, "graphs behaviours", "a chain of 2,000 nodes: " what, "plan-cost", &NODE, "sluice sluice:profiling", \
         .size = 2000, .grain = (stage), .goals = {{"sluice", "sluice:profiling", limit}})

#define BY_HAND(driver, gpu) \
    {"chain-on-" driver, gpu, "opencl", "the chain through sluice's OpenCL back end, and by hand", "chain", &TASK, \
     "sluice-" driver " " driver, .goals = {{"sluice-" driver, driver, 1.05}}}

#define CLIENT(name, what, variant, on_cpu, on_gpu) \
    {name, CPU, "icd", "an OpenCL chain " what, "client" variant, &TASK, "sluice-icd pocl7 intel", \
     .goals = {{"sluice-icd", "peers", on_cpu}}}, \
    {name, GPU, "icd", "an OpenCL chain " what, "client" variant, &TASK, "sluice-icd nvidia", \
     .goals = {{"sluice-icd", "peers", on_gpu}}}

#define BABEL(name, kernel) \
    {"babel-" name, GPU, "sycl", "BabelStream's " name ", on arrays of 256 MiB", "babel", &RATE, "sluice-sycl cuda:stream", \
     .size = 32 * MIB, .grain = (kernel), .turns = 5, .goals = {{"sluice-sycl", "cuda:stream", 1.03}}}

#define TRANSFER(name, what, direction) \
    {name, GPU, "runtimes", "256 MiB of pageable memory " what "; best is pinned", "transfer", &RATE, \
     "sluice cuda:stream cuda:best nvidia", .size = 256 * MIB, .grain = (direction), .turns = 3, \
     .goals = {{"sluice", "cuda:stream", 1. / 3}}}

#define DISCARD(gpu, sluice) \
    {"discard", gpu, "graphs behaviours", "mapping 256 MiB whose only good copy is on the device", "map", &MS, \
     sluice ":discard " sluice ":write", .size = 256 * MIB, .turns = 3}

#define REALISTIC(program) \
    {#program, CPU, "kernels realistic", "tests/kernels/" #program ".cl", "kernels/" #program, &MS, "sluice pocl intel", \
     .size = SCALE_FOR_CPUS, .turns = 5, .goals = {{"sluice", "intel", 2}}}, \
    {#program, GPU, "kernels realistic", "tests/kernels/" #program ".cl", "kernels/" #program, &US, "sluice nvidia", \
     .size = SCALE_FOR_GPUS, .turns = 3},

#define EVERYDAY(name, what, scale, ...) \
    {name, CPU, "kernels everyday", "on one core: " what, "kernels/" name, &US, "sluice-1 c intel-1", .size = (scale), \
     .turns = 5, .goals = {__VA_ARGS__}}
#define PRODUCT(name, what) \
    EVERYDAY(name, "768 by 768 halves times a vector, " what, 768, {"sluice-1", "c", 2}, {"sluice-1", "intel-1", 1})

#define PROGRAM(name, what, work, scale, reference, limit) \
    {name, GPU, "programs", what, work, &STEP, "sluice" CUDA_PEERS, .size = (scale), .goals = {{"sluice", reference, limit}}}

#define COLD(name, what, program, scale) \
    {"cold-" name, CPU, "kernels cold", "building and first running " what, "cold/" program, &MS, \
     "sluice-cold pocl7-cold", .size = (scale), .turns = 3, .goals = {{"sluice-cold", "pocl7-cold", 1}}}

const workload WORKLOADS[] = {
    {"chain", CPU, "core runtimes", "tiny dependent tasks", "chain", &TASK, "sluice sluice:plan" CPU_PEERS,
     .goals = {{"sluice", "openmp-*", 1. / 3}, {"sluice", "peers", 0.15}}},
    {"chain", GPU, "core graphs runtimes", "tiny dependent kernels", "chain", &TASK,
     "sluice sluice:fused sluice:plan" CUDA_PEERS " nvidia",
     .goals = {{"sluice", "cuda:graph", 1.1}, {"sluice", "cuda:graph", 0.9}, {"sluice:plan", "cuda:graph", 1.02}}},
    {"changing", CPU, "core", "the chain, with a scalar that changes and two buffers that swap", "changing", &TASK,
     .entries = "sluice openmp-gnu openmp-llvm pocl intel"},
    {"changing", GPU, "core", "the chain, with a scalar that changes and two buffers that swap", "changing", &TASK,
     "sluice cuda:stream cuda:graph nvidia", .goals = {{"sluice", "cuda:graph", 1.1}}},
    {"never-repeats", GPU, "core", "a chain of eight kernels in random order", "mixes", &TASK, "sluice cuda:stream",
     .goals = {{"sluice", "cuda:stream", 1.1}}},
    {"triad", CPU, "core kernels", "a = b + s c, on arrays of 128 MiB", "triad", &RATE,
     "sluice openmp-gnu openmp-llvm dpcpp:pointers pocl intel", .size = 32 * MIB,
     .goals = {{"sluice", "openmp-*", 1 / 0.95}}},

    CG_ON_GPU("cg-16k-20", "core runtimes", "16,384", 128, 20, {"sluice", "cuda:graph", 1.15}, {"sluice", "cuda:graph", 0.95}),
    CG_ON_GPU("cg-16k-1", "runtimes", "16,384", 128, 1, {"sluice", "cuda:graph", 0.75}),
    CG_ON_GPU("cg-1k-20", "runtimes", "1,024", 32, 20, {"sluice", "cuda:graph", 0.95}),
    CG_ON_GPU("cg-1k-1", "runtimes", "1,024", 32, 1, {"sluice", "cuda:graph", 0.75}),
    CG_ON_GPU("cg-4m-1", "runtimes", "4,194,304", 2048, 1, {"sluice", "cuda:graph", 1.02}),
    CG_ON_CPU("cg-1k-1", "1,024", 32, 1),
    CG_ON_CPU("cg-16k-1", "16,384", 128, 1),
    CG_ON_CPU("cg-16k-20", "16,384", 128, 20),
    CG_ON_CPU("cg-256k-1", "262,144", 512, 1),
    CG_ON_CPU("cg-4m-1", "4,194,304", 2048, 1),

    {"rk4-1k", GPU, "programs", "an RK4 step as 12 kernels, on 1,024 floats; best is one kernel", "stepper", &STEP,
     "sluice sluice:kept sluice:unfused sluice-icd-fused" CUDA_PEERS, .size = 1024, .grain = 4, .goals = {{"sluice", "cuda:graph", 0.5}}},
    {"rk4-16m", GPU, "programs", "the same, on 16 million floats", "stepper", &STEP,
     "sluice sluice:kept sluice:strided sluice:unfused sluice-icd-fused" CUDA_PEERS, .size = 16 * MIB, .grain = 4, .turns = 5,
     .goals = {{"sluice", "cuda:best", 1.5}, {"sluice-icd-fused", "cuda:best", 1.5}}},
    PROGRAM("decode-gpt2", "a token of GPT-2 124M: 125 launches and a read-back", "decoder", 768, "cuda:graph", 0.9),
    PROGRAM("decode-256", "a token of 6 layers, 256 wide: 65 launches and a read-back", "decoder", 256, "cuda:graph", 0.8),
    PROGRAM("multigrid-255", "a V-cycle on 255 by 255 points, and its norm read back", "multigrid", 255, "cuda:graph", 0.7),
    PROGRAM("multigrid-1023", "the same on 1,023 by 1,023 points", "multigrid", 1023, "cuda:graph", 0.85),
    PROGRAM("first-100", "ten small kernels a step, over a new context's first 100 steps", "transport", 64, "cuda:stream", 0.6),
    PROGRAM("first-100-waiting", "the same, with a wait after each step", "transport/waiting", 64, "cuda:stream", 0.6),
    {"first-100-irregular", GPU, "programs", "the irregular loop, in which every launch changes, over its first 100 steps",
     "irregular-afresh", &STEP, "sluice cuda:stream", .goals = {{"sluice", "cuda:stream", 1.05}}},
    PROGRAM("axpy-16m", "one guarded kernel on 16 million floats, with fusion off", "axpy", 16 * MIB, "cuda:stream", 1.05),
    {"midpoint-16m", CPU, "programs", "a midpoint step as 5 kernels and a wait, on 16 million floats", "stepper/waiting", &STEP,
     "sluice sluice:kept sluice:strided sluice:unfused sluice:by-hand", .size = 16 * MIB, .grain = 2, .turns = 5,
     .goals = {{"sluice", "sluice:by-hand", 1.5}, {"sluice:strided", "sluice:by-hand", 1.5}}},
    {"rk4-16m", CPU, "programs", "an RK4 step as 12 kernels and a wait, on 16 million floats", "stepper/waiting", &STEP,
     "sluice sluice-icd-fused sluice:by-hand", .size = 16 * MIB, .grain = 4, .turns = 5,
     .goals = {{"sluice", "sluice:by-hand", 1.5}, {"sluice-icd-fused", "sluice:by-hand", 1.5}}},

    {"round-trip", CPU, "runtimes", "one task and a wait", "round-trip", &US, "sluice" CPU_PEERS,
     .goals = {{"sluice", "peers", 1}}},
    {"round-trip", GPU, "runtimes", "one launch and a wait", "round-trip", &US, "sluice" CUDA_PEERS " nvidia",
     .goals = {{"sluice", "cuda:stream", 1.05}}},
    {"stencil", CPU, "runtimes", "a periodic 3-point stencil of empty tasks, 16 wide", "tasks", &TASK,
     "sluice sluice:plan" CPU_PEERS, .goals = {{"sluice", "peers", 0.5}}},
    {"stencil", GPU, "runtimes", "a periodic 3-point stencil of empty tasks, 16 wide", "tasks", &TASK,
     "sluice sluice:plan" CUDA_PEERS " nvidia",
     .goals = {{"sluice", "cuda:graph", 0.8}, {"sluice:plan", "cuda:graph", 0.4}}},
    {"stencil-20us", CPU, "runtimes", "the stencil, with tasks of 20 us", "tasks", &TASK,
     "sluice sluice:plan serial" CPU_PEERS " pocl:events intel:events", .grain_seconds = 20e-6,
     .goals = {{"sluice", "serial", 0.9, GOAL_EFFICIENCY}}},
    {"wavefront", CPU, "runtimes", "a triangular wavefront of empty tasks, 32 a side", "tasks", &TASK,
     "sluice sluice:plan" CPU_PEERS, .size = PATTERN_WAVEFRONT},
    {"wavefront", GPU, "runtimes", "a triangular wavefront of empty tasks, 32 a side", "tasks", &TASK,
     "sluice sluice:plan" CUDA_PEERS " nvidia", .size = PATTERN_WAVEFRONT},
    METG(16), METG(128), METG(1024), METG(8192),
    {"metg-32768", CPU, "runtimes metg", "the stencil, tasks of 32768 steps", "tasks", &TASK,
     "sluice sluice:plan" CPU_PEERS, .grain = 32768, .turns = 3},
    {"irregular", GPU, "runtimes", "nested periods, changing grids, fresh temporaries; the graph has its steady form",
     "irregular", &STEP, "sluice cuda:stream cuda:graph",
     .goals = {{"sluice", "cuda:graph", 1.2}, {"sluice", "replayed %", 95, GOAL_NOTE}}},
    TRANSFER("to-device", "to the device", TO_DEVICE),
    TRANSFER("to-host", "from the device", TO_HOST),
    {"start-up", CPU, "runtimes kernels", "a process that runs one kernel, with warm caches", "round-trip", &MS,
     "sluice openmp-gnu openmp-llvm starpu dpcpp:pointers pocl intel", .turns = 3, .whole_process = true,
     .goals = {{"sluice", NULL, 10}}},
    {"start-up", GPU, "runtimes", "a process that runs one kernel, with warm caches", "round-trip", &MS,
     "sluice cuda:stream nvidia", .turns = 2, .whole_process = true},
    {"threads", CPU, "runtimes", "chains from 4 threads and from 1, each with its own queue", "threads", &TASK,
     "sluice:4 sluice:1", .goals = {{"sluice:4", "sluice:1", 1 / 2.5, .cores = 16}}},
    {"history", CPU, "runtimes flat", "the chain after 10 million commands and after 10,000", "history", &TASK,
     "sluice:10000000 sluice:10000", .goals = {{"sluice:10000000", "sluice:10000", 1.1}}},
    {"history", GPU, "long", "the chain after 10 million commands and after 10,000", "history", &TASK,
     "sluice:10000000 sluice:10000", .goals = {{"sluice:10000000", "sluice:10000", 1.1}}},
    BOTH("live-buffers", "runtimes flat", "a chain through 100 buffers, with 100,000 alive and with 100", "live",
         &TASK, "sluice:100000 sluice:100", .goals = {{"sluice:100000", "sluice:100", 1.1}}),
    BOTH("idle", "runtimes flat", "processor time of a context with nothing to do", "idle", &SHARE, "sluice",
         .turns = 3, .goals = {{"sluice", NULL, 0.5}}),

    PLAN_COST("finalize", "finalizing", STAGE_FINALIZE, 0.6),
    PLAN_COST("first-run", "the first replay", STAGE_FIRST_RUN, 0.8),
    PLAN_COST("run-again", "a later replay", STAGE_RUN_AGAIN, 0.7),
    BOTH("path-check", "graphs", "finalizing a chain that forks at its end; profiling needs no single-path check",
         "forked-plan-cost", &NODE, "sluice sluice:profiling", .size = 2000, .grain = STAGE_FINALIZE),
    BOTH("lanes-empty", "graphs", "the stencil of empty tasks as a plan, on 1, 2 and 4 lanes", "tasks", &TASK,
         .entries = "sluice:plan sluice:lanes=1 sluice:lanes=2 sluice:lanes=4"),
    BOTH("lanes-busy", "graphs", "the stencil of 1024-step tasks as a plan, on 1, 2 and 4 lanes", "tasks", &TASK,
         "sluice:plan sluice:lanes=1 sluice:lanes=2 sluice:lanes=4", .grain = 1024),
    {"record", CPU, "graphs", "recording and finalizing a chain of so many nodes", "record", &NODE,
     "sluice:2000 sluice:20000 sluice:200000",
     .goals = {{"sluice:2000", NULL, 1}, {"sluice:200000", NULL, 1}, {"sluice:200000", "sluice:2000", 2}}},
    DISCARD(CPU, "sluice-discrete"),
    DISCARD(GPU, "sluice"),
    BOTH("events", "graphs behaviours", "the chain with no event, and with one from each launch", "chain", &TASK,
         .entries = "sluice sluice:events"),
    BOTH("stranding", "graphs behaviours", "from a submit behind an upload to its effect, with no further call",
         "stranding", &US, "sluice sluice:unbatched", .goals = {{"sluice", NULL, 200}}),
    BOTH("looking", "graphs behaviours", "the chain with a query after each launch: of an old command, of the newest",
         "chain", &TASK, .entries = "sluice sluice:query-old sluice:query-newest"),
    BOTH("submits", "core", "the caller's time for a submit, by kind of argument, in steps of 128 and a wait", "submits",
         &TASK, "sluice sluice:changing sluice:events sluice:ranges sluice:struct sluice:local sluice:decoder",
         .goals = {{"sluice:changing", NULL, 0.25}, {"sluice:events", NULL, 0.25}, {"sluice:decoder", NULL, 0.25}}),
    BOTH("pitches", "core", "the same, for a decoder's tiles of two pitches in one buffer and in two", "submits", &TASK,
         "sluice:one-buffer sluice:two-buffers", .goals = {{"sluice:one-buffer", "sluice:two-buffers", 2}}),
    BOTH("replay-off", "core", "the chain with no automatic replay, and with no batching", "chain", &TASK,
         .entries = "sluice sluice:unreplayed sluice:unbatched"),

    BY_HAND("pocl", CPU),
    BY_HAND("intel", CPU),
    BY_HAND("nvidia", GPU),
    CLIENT("client", "with every argument set, and an event, for each launch", "", 0.25, 0.2),
    CLIENT("client-profiling", "like that, on a profiling queue", "/profiling", 1, 0.5),
    CLIENT("client-callbacks", "with a callback and a flush for each launch too", "/callbacks", 1, 1),
    CLIENT("client-objects", "with a new kernel and a new buffer for each launch too", "/objects", 1, 1),
    {"client-round-trip", CPU, "icd", "one OpenCL launch and a wait", "round-trip", &US, .entries = "sluice-icd pocl7 intel"},
    {"client-round-trip", GPU, "icd", "one OpenCL launch and a wait", "round-trip", &US, .entries = "sluice-icd nvidia"},

    {"sycl-chain", CPU, "sycl", "a SYCL chain on an in-order queue", "chain", &TASK,
     "sluice-sycl:events dpcpp:events sluice-sycl:pointers dpcpp:pointers sluice-sycl:buffers dpcpp:buffers",
     .goals = {{"sluice-sycl:events", "dpcpp:events", 0.4}, {"sluice-sycl:pointers", "dpcpp:pointers", 0.4}}},
    {"sycl-chain", GPU, "sycl", "a SYCL chain on an in-order queue", "chain", &TASK,
     "sluice-sycl:events sluice-sycl:pointers sluice-sycl:buffers cuda:stream cuda:graph",
     .goals = {{"sluice-sycl:events", "cuda:stream", 0.6}, {"sluice-sycl:pointers", "cuda:stream", 0.6}}},
    BABEL("copy", BABEL_COPY), BABEL("mul", BABEL_MUL), BABEL("add", BABEL_ADD), BABEL("triad", BABEL_TRIAD),
    BABEL("dot", BABEL_DOT),
    {"babel-dot", CPU, "sycl", "BabelStream's dot, on arrays of 64 MiB", "babel", &RATE, "sluice-sycl dpcpp",
     .size = 8 * MIB, .grain = BABEL_DOT},
    {"babel-triad", CPU, "sycl", "BabelStream's triad, on arrays of 64 MiB", "babel", &RATE, "sluice-sycl dpcpp",
     .size = 8 * MIB, .grain = BABEL_TRIAD},

    {"sum", CPU, "applications", "the sum of 256 MiB of doubles", "sum", &RATE, "sluice openmp-gnu openmp-llvm",
     .size = 32 * MIB, .goals = {{"sluice", "openmp-*", 1 / 0.9}}},
    {"sum", GPU, "applications", "the sum of 256 MiB of doubles", "sum", &RATE, "sluice cub", .size = 32 * MIB,
     .goals = {{"sluice", "cub", 1 / 0.9}}},
    {"cholesky", CPU, "applications", "4,096 rows in tiles of 256, with OpenBLAS", "cholesky", &MS,
     "sluice openmp-gnu openmp-llvm starpu", .size = 4096, .grain = 256, .turns = 3, .uses_blas = true,
     .goals = {{"sluice", "peers", 1}}},
    {"cholesky", GPU, "applications", "4,096 rows in tiles of 256, with cuBLAS, on eight streams", "cholesky", &MS,
     "sluice sluice:plan cuda:stream cuda:graph", .size = 4096, .grain = 256, .uses_blas = true,
     .goals = {{"sluice", "cuda:stream", 0.5}}},

    {"front-end", CPU, "kernels", "checking 10,000 lines of OpenCL C", "front-end", &MS, "sluice", .size = 10000,
     .goals = {{"sluice", NULL, 100}}},
    EVERYDAY("decode", "a step of a transformer of 6 layers, 288 wide, with half weights", 288, {"sluice-1", "c", 2}),
    EVERYDAY("multigrid", "a V-cycle on 255 by 255 points", 255, {"sluice-1", "c", 1.15}),
    PRODUCT("group_half1", "a group for each row"),
    PRODUCT("group_half4", "a group for each row, with half4"),
    PRODUCT("group_half8", "a group for each row, with half8"),
    PRODUCT("item_half1", "a work-item for each row"),
    PRODUCT("item_half8", "a work-item for each row, with half8"),
    EVERYDAY("relu_float", "65,536 elements scaled, added and clipped", 65536, {"sluice-1", "c", 1.15}),
    EVERYDAY("relu_float4", "the same, with float4", 65536, {"sluice-1", "c", 1.15}),
    EVERYDAY("special", "tanh, erf, pow and atan2 of 65,536 elements", 65536, {"sluice-1", "c", 1.5}),
    COLD("200", "a kernel of 200 statements", "generated", 200),
    COLD("2000", "a kernel of 2,000 statements", "generated", 2000),
    COLD("multigrid", "the 5 kernels of a V-cycle", "multigrid", 15),
    COLD("decode", "6 of the 11 kernels of inference.cl", "decode", 48),
    COLD("fft", "tests/kernels/fft.cl", "fft", SCALE_FOR_TESTS),
    COLD("radix-sort", "tests/kernels/radix_sort.cl", "radix_sort", SCALE_FOR_TESTS),
    FOR_EACH_PROGRAM(REALISTIC)
};
// clang-format on

const size_t WORKLOAD_COUNT = sizeof WORKLOADS / sizeof *WORKLOADS;
