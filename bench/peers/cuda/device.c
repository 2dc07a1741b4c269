#include "peers/cuda/device.h"

#include <math.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BUFFERS = 32 };

CUstream stream;
static CUdevice device;
static bool dependent; /* launches may overlap the end of the one before */
static CUdeviceptr buffers[MAX_BUFFERS];
static size_t buffer_count;

void device_require(const char *call, CUresult status) {
    const char *name = "an unknown error";
    if (status == CUDA_SUCCESS) return;
    cuGetErrorName(status, &name);
    trial_fail("%s gave %s", call, name);
}

int device_attribute(CUdevice_attribute attribute) {
    int value = 0;
    CU(cuDeviceGetAttribute(&value, attribute, device));
    return value;
}

form device_open(const trial *t) {
    if (!stream) {
        CUcontext context;
        char name[128];
        if (cuInit(0) || cuDeviceGet(&device, 0)) trial_skip("no CUDA device");
        CU(cuDevicePrimaryCtxRetain(&context, device));
        CU(cuCtxSetCurrent(context));
        CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        CU(cuDeviceGetName(name, sizeof name, device));
        trial_device(name);
    }
    form chosen = trial_form_is(t, "best") ? BEST : trial_form_is(t, "graph") ? GRAPH : STREAM;
    dependent = chosen == BEST && device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9;
    return chosen;
}

/* The prelude, and the file with AWAIT as the first statement of each kernel. */
static char *cuda_source(const char *path) {
    char *prelude = trial_read_source("bench/peers/cuda/prelude.cuh"), *kernels = trial_read_source(path), *source;
    size_t size;
    FILE *out = open_memstream(&source, &size);
    if (!out) trial_fail("out of memory");
    fputs(prelude, out);
    bool in_head = false;
    for (const char *c = kernels; *c; c++) {
        fputc(*c, out);
        if (strncasecmp(c, "kernel void ", strlen("kernel void ")) == 0) in_head = true;
        if (in_head && *c == '{') fputs(" AWAIT ", out), in_head = false;
    }
    if (fclose(out)) trial_fail("out of memory");
    free(prelude);
    free(kernels);
    return source;
}

static CUmodule build(const char *path, const char *option) {
    static char log[1 << 16];
    char architecture[32], *source = cuda_source(path);
    snprintf(architecture, sizeof architecture, "-arch=sm_%d%d",
             device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
             device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    const char *options[5] = {architecture, "-default-device", "-w"};
    int option_count = 3;
    if (dependent) options[option_count++] = "-DDEPENDENT";
    if (option) options[option_count++] = option;
    nvrtcProgram program;
    size_t size = 0;
    if (nvrtcCreateProgram(&program, source, path, 0, NULL, NULL)) trial_fail("nvrtcCreateProgram failed");
    if (nvrtcCompileProgram(program, option_count, options)) {
        if (!nvrtcGetProgramLogSize(program, &size) && size <= sizeof log) nvrtcGetProgramLog(program, log);
        trial_fail("cannot build %s: %s", path, log);
    }
    if (nvrtcGetCUBINSize(program, &size)) trial_fail("nvrtcGetCUBINSize failed");
    char *binary = trial_allocate(size); /* kept: the driver loads kernels lazily */
    if (nvrtcGetCUBIN(program, binary)) trial_fail("nvrtcGetCUBIN failed");
    CUmodule module;
    CU(cuModuleLoadData(&module, binary));
    nvrtcDestroyProgram(&program);
    free(source);
    return module;
}

CUfunction device_kernel(source_file file, const char *name) {
    static const struct {
        const char *path, *option;
    } FILES[] = {[OVERHEAD_KERNELS] = {"bench/common/kernels.cl", NULL},
                 [CG_KERNELS] = {"examples/cg/cg.cl", NULL},
                 [STEPPER_KERNELS] = {"bench/common/stepper.cl", NULL},
                 [TRANSPORT_KERNELS] = {"bench/common/transport.cl", NULL},
                 [DECODER_KERNELS] = {"examples/decoder/decoder.cl", NULL},
                 [FETCHING_DECODER_KERNELS] = {"examples/decoder/decoder.cl", "-DVARYING=fetched_int"},
                 [CYCLE_KERNELS] = {"examples/multigrid/cycle.cl", NULL},
                 [NORM_KERNELS] = {"examples/multigrid/norm.cl", NULL}};
    static CUmodule modules[SOURCE_FILES][2];
    CUfunction kernel;
    if (!modules[file][dependent]) modules[file][dependent] = build(FILES[file].path, FILES[file].option);
    CU(cuModuleGetFunction(&kernel, modules[file][dependent], name));
    return kernel;
}

void device_launch_2d(CUfunction kernel, const unsigned blocks[2], const unsigned threads[2], void **arguments) {
    CUlaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = 1};
    if (dependent)
        CU(cuLaunchKernelEx(
            &(CUlaunchConfig){blocks[0], blocks[1], 1, threads[0], threads[1], 1, 0, stream, &overlap, 1}, kernel,
            arguments, NULL));
    else
        CU(cuLaunchKernel(kernel, blocks[0], blocks[1], 1, threads[0], threads[1], 1, 0, stream, arguments, NULL));
}

void device_launch(CUfunction kernel, unsigned blocks, unsigned threads, void **arguments) {
    device_launch_2d(kernel, (unsigned[]){blocks, 1}, (unsigned[]){threads, 1}, arguments);
}

void device_begin_capture(void) { CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED)); }

CUgraphExec device_end_capture(void) {
    CUgraph graph;
    CUgraphExec executable;
    CU(cuStreamEndCapture(stream, &graph));
    CU(cuGraphInstantiate(&executable, graph, 0));
    CU(cuGraphDestroy(graph));
    return executable;
}

void device_submit(form way, CUgraphExec *graph, void (*launch)(void *data), void *data) {
    if (way != STREAM && !*graph) {
        device_begin_capture();
        launch(data);
        *graph = device_end_capture();
    }
    if (way == STREAM)
        launch(data);
    else
        CU(cuGraphLaunch(*graph, stream));
}

static double least_seconds(step_taker *take_steps, void *data, size_t steps) {
    double least = INFINITY;
    for (int attempt = 0; attempt < 3; attempt++) {
        double began = seconds_now();
        take_steps(data, steps);
        least = fmin(least, seconds_now() - began);
    }
    CU(cuStreamSynchronize(stream));
    return least;
}

void device_keep_faster(const trial *t, CUgraphExec *graph, step_taker *take_steps, void *data, size_t steps) {
    if (t->pass != 1 || !dependent) return;
    CUgraphExec overlapping = *graph;
    double overlapped = least_seconds(take_steps, data, steps);
    *graph = NULL;
    dependent = false;
    dependent = overlapped < least_seconds(take_steps, data, steps);
    CU(cuGraphExecDestroy(dependent ? *graph : overlapping));
    if (dependent) *graph = overlapping;
    trial_note("dependent launches", dependent);
}

void device_renew_stream(void) {
    CU(cuStreamDestroy(stream));
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
}

CUdeviceptr device_mapped(size_t size, void **host) {
    CUdeviceptr mapped;
    CU(cuMemHostAlloc(host, size, CU_MEMHOSTALLOC_DEVICEMAP));
    CU(cuMemHostGetDevicePointer(&mapped, *host, 0));
    return mapped;
}

CUdeviceptr device_buffer(size_t size, const void *initial, size_t initial_size) {
    if (buffer_count == MAX_BUFFERS) trial_fail("more than %d buffers", MAX_BUFFERS);
    CUdeviceptr *buffer = &buffers[buffer_count++];
    CU(cuMemAlloc(buffer, size));
    CU(cuMemsetD8Async(*buffer, 0, size, stream));
    if (initial_size) CU(cuMemcpyHtoDAsync(*buffer, initial, initial_size, stream));
    CU(cuStreamSynchronize(stream));
    return *buffer;
}

void device_read(void *to, CUdeviceptr from, size_t size) {
    CU(cuMemcpyDtoHAsync(to, from, size, stream));
    CU(cuStreamSynchronize(stream));
}

void device_close(CUgraphExec graph) {
    CU(cuStreamSynchronize(stream));
    if (graph) CU(cuGraphExecDestroy(graph));
    while (buffer_count) CU(cuMemFree(buffers[--buffer_count]));
}
