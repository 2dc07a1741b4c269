/* HIP's library as far as the back end uses it, compiled against HIP's own header, on the first CUDA device.
 * It refuses flags that the back end has no business passing. */
#include "backends/cuda/driver.h"

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const gpu_driver *driver;
static gpu_properties properties;
static void *context;

/* HIP needs no context to be made current. */
static const gpu_driver *cuda(void) {
    driver->context_set(context);
    return driver;
}

#define REFUSE_UNLESS(condition)                                                                                       \
    if (!(condition)) return hipErrorInvalidValue

/* ---- Devices and memory ---- */

hipError_t hipInit(unsigned flags) {
    REFUSE_UNLESS(!flags);
    if (cuda_driver_load(&driver) || driver->describe(0, &properties)) return hipErrorNoDevice;
    return driver->context_retain(0, &context);
}

const char *hipGetErrorName(hipError_t hip_error) {
    return context ? driver->error_name(hip_error) : "hipErrorNoDevice";
}
hipError_t hipGetDeviceCount(int *count) { return *count = 1, hipSuccess; }
hipError_t hipGetDevice(int *deviceId) { return *deviceId = 0, hipSuccess; }
hipError_t hipSetDevice(int deviceId) { return deviceId ? hipErrorInvalidDevice : hipSuccess; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId) {
    *prop = (hipDeviceProp_t){.totalGlobalMem = properties.memory};
    snprintf(prop->name, sizeof prop->name, "%s", properties.name);
    snprintf(prop->gcnArchName, sizeof prop->gcnArchName, "%s", properties.architecture);
    return hipSetDevice(deviceId);
}

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId) {
    switch (attr) {
    case hipDeviceAttributeMultiprocessorCount: *pi = properties.units; break;
    case hipDeviceAttributeMaxThreadsPerMultiProcessor: *pi = properties.unit_threads; break;
    case hipDeviceAttributeMaxThreadsPerBlock: *pi = properties.max_group_size; break;
    case hipDeviceAttributeMaxBlockDimX: *pi = properties.max_group[0]; break;
    case hipDeviceAttributeMaxBlockDimY: *pi = properties.max_group[1]; break;
    case hipDeviceAttributeMaxBlockDimZ: *pi = properties.max_group[2]; break;
    case hipDeviceAttributeMaxGridDimX: *pi = properties.max_grid[0]; break;
    case hipDeviceAttributeMaxGridDimY: *pi = properties.max_grid[1]; break;
    case hipDeviceAttributeMaxGridDimZ: *pi = properties.max_grid[2]; break;
    case hipDeviceAttributeMaxSharedMemoryPerBlock: *pi = 48 << 10; break; /* all that a kernel's own arrays may take */
    case hipDeviceAttributeMaxPitch: *pi = properties.max_pitch; break;
    default: return hipErrorInvalidValue;
    }
    return hipSetDevice(deviceId);
}

hipError_t hipMalloc(void **ptr, size_t size) { return cuda()->allocate(SLC_DEVICE_MEMORY, size, ptr); }
hipError_t hipFree(void *ptr) { return cuda()->free(SLC_DEVICE_MEMORY, ptr); }
hipError_t hipHostFree(void *ptr) { return cuda()->free(SLC_HOST_MEMORY, ptr); }

hipError_t hipMemGetInfo(size_t *free, size_t *total) {
    *total = 0; /* which the back end does not read */
    return cuda()->unused_memory(free);
}

hipError_t hipMallocManaged(void **dev_ptr, size_t size, unsigned flags) {
    REFUSE_UNLESS(flags == hipMemAttachGlobal);
    return cuda()->allocate(SLC_SHARED_MEMORY, size, dev_ptr);
}

hipError_t hipHostMalloc(void **ptr, size_t size, unsigned flags) {
    REFUSE_UNLESS(flags & hipHostMallocCoherent); /* or a running kernel's stores need not reach the host */
    return cuda()->allocate(SLC_HOST_MEMORY, size, ptr);
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *ptr) {
    int holder;
    address_kind kind;
    hipError_t result = cuda()->locate(ptr, &kind, &holder);
    if (result) return result;
    REFUSE_UNLESS(kind != ADDRESS_PAGEABLE);
    bool managed = kind == ADDRESS_DEVICE && holder < 0;
    *attributes = (hipPointerAttribute_t){kind == ADDRESS_DEVICE && !managed ? hipMemoryTypeDevice : hipMemoryTypeHost,
                                          .devicePointer = (void *)ptr, .isManaged = managed};
    return hipSuccess;
}

/* ---- Modules ---- */

struct ihipModuleSymbol_t {
    gpu_function function;
    hipFunction_t next;
};

struct ihipModule_t {
    void *handle;
    hipFunction_t functions;
};

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    char log[256];
    *module = calloc(1, sizeof **module);
    if (!*module) return hipErrorOutOfMemory;
    hipError_t result = cuda()->module_load(image, log, sizeof log, &(*module)->handle);
    if (result) free(*module);
    return result;
}

hipError_t hipModuleUnload(hipModule_t module) {
    for (hipFunction_t at = module->functions, next; at; at = next) {
        next = at->next;
        free(at);
    }
    hipError_t result = cuda()->module_unload(module->handle);
    free(module);
    return result;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *kname) {
    *function = malloc(sizeof **function);
    if (!*function) return hipErrorOutOfMemory;
    (*function)->next = module->functions;
    module->functions = *function;
    return cuda()->function(module->handle, kname, properties.local_memory, &(*function)->function);
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attrib, hipFunction_t hfunc) {
    REFUSE_UNLESS(attrib == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK || attrib == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    *value =
        attrib == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? hfunc->function.local_size : hfunc->function.max_group_size;
    return hipSuccess;
}

/* ---- Streams and events ---- */

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
    int exchanged = *mode;
    hipError_t result = cuda()->capture_mode_exchange(&exchanged);
    *mode = exchanged;
    return result;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus) {
    bool is_capturing = false;
    hipError_t result = cuda()->stream_is_capturing(stream, &is_capturing);
    *pCaptureStatus = is_capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
    return result;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    REFUSE_UNLESS(flags == hipStreamNonBlocking);
    return cuda()->stream_create(false, (void **)stream);
}

hipError_t hipStreamDestroy(hipStream_t stream) { return cuda()->stream_destroy(stream); }
hipError_t hipStreamQuery(hipStream_t stream) { return cuda()->stream_query(stream); }
hipError_t hipStreamSynchronize(hipStream_t stream) { return cuda()->stream_wait(stream); }

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    REFUSE_UNLESS(!flags);
    return cuda()->stream_follow(stream, event);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    return cuda()->event_create(!(flags & hipEventDisableTiming), (void **)event);
}

hipError_t hipEventDestroy(hipEvent_t event) { return cuda()->event_destroy(event); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { return cuda()->event_record(event, stream); }
hipError_t hipEventQuery(hipEvent_t event) { return cuda()->event_query(event); }
hipError_t hipEventSynchronize(hipEvent_t event) { return cuda()->event_wait(event); }
hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop) {
    return cuda()->event_elapsed(start, stop, ms);
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                                 unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                                 hipStream_t stream, void **kernelParams, void **extra) {
    REFUSE_UNLESS(!extra);
    gpu_launch launch = {f->function.handle,
                         {gridDimX, gridDimY, gridDimZ},
                         {blockDimX, blockDimY, blockDimZ},
                         sharedMemBytes,
                         kernelParams};
    return cuda()->launch(stream, &launch, false);
}

hipError_t hipMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t stream) {
    REFUSE_UNLESS(kind == hipMemcpyDefault && width <= dpitch && width <= spitch);
    return cuda()->copy(stream, &(gpu_box){dst, src, width, height, dpitch, spitch});
}

hipError_t hipMemcpyAsync(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind, hipStream_t stream) {
    return hipMemcpy2DAsync(dst, sizeBytes, src, sizeBytes, sizeBytes, 1, kind, stream);
}

typedef struct relay {
    gpu_callback callback;
    hipStreamCallback_t function;
    hipStream_t stream;
    void *data;
} relay;

static void pass_on(gpu_callback *self) {
    relay *passed = (relay *)self;
    passed->function(passed->stream, hipSuccess, passed->data);
    free(passed);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *userData, unsigned flags) {
    REFUSE_UNLESS(!flags);
    relay *made = malloc(sizeof *made);
    if (!made) return hipErrorOutOfMemory;
    *made = (relay){{pass_on}, callback, stream, userData};
    return cuda()->call(stream, &made->callback);
}

/* ---- Graphs ---- */

static gpu_node kernel_node(const hipKernelNodeParams *of) {
    dim3 grid = of->gridDim, group = of->blockDim;
    return (gpu_node){GPU_NODE_LAUNCH, .launch = {((hipFunction_t)of->func)->function.handle,
                                                  {grid.x, grid.y, grid.z},
                                                  {group.x, group.y, group.z},
                                                  of->sharedMemBytes,
                                                  of->kernelParams}};
}

static gpu_node copy_node(void *to, const void *from, size_t size) {
    return (gpu_node){GPU_NODE_COPY, .copy = {to, from, size, 1, 0, 0}};
}

static hipError_t set_node(hipGraphExec_t executable, hipGraphNode_t handle, gpu_node node) {
    return cuda()->executable_set(executable, handle, &node);
}

static hipError_t add_node(hipGraphNode_t *added, hipGraph_t graph, const hipGraphNode_t *after, size_t count,
                           gpu_node node) {
    return cuda()->graph_add(graph, &node, (void *const *)after, count, false, (void **)added);
}

#define PLACE hipGraphNode_t *pGraphNode, hipGraph_t graph, const hipGraphNode_t *pDependencies, size_t numDependencies
#define ADD(...) add_node(pGraphNode, graph, pDependencies, numDependencies, __VA_ARGS__)

hipError_t hipGraphAddKernelNode(PLACE, const hipKernelNodeParams *pNodeParams) {
    return ADD(kernel_node(pNodeParams));
}
hipError_t hipGraphAddEmptyNode(PLACE) { return ADD((gpu_node){0}); }
hipError_t hipGraphAddEventRecordNode(PLACE, hipEvent_t event) {
    return ADD((gpu_node){GPU_NODE_EVENT, .handle = event});
}
hipError_t hipGraphAddChildGraphNode(PLACE, hipGraph_t childGraph) {
    return ADD((gpu_node){GPU_NODE_GRAPH, .handle = childGraph});
}

hipError_t hipGraphAddMemcpyNode1D(PLACE, void *dst, const void *src, size_t count, hipMemcpyKind kind) {
    REFUSE_UNLESS(kind == hipMemcpyDefault);
    return ADD(copy_node(dst, src, count));
}

hipError_t hipGraphCreate(hipGraph_t *pGraph, unsigned flags) {
    REFUSE_UNLESS(!flags);
    return cuda()->graph_create((void **)pGraph);
}

hipError_t hipGraphDestroy(hipGraph_t graph) { return cuda()->graph_destroy(graph); }

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *numNodes) {
    return cuda()->graph_nodes(graph, (void **)nodes, numNodes);
}

hipError_t hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType *pType) {
    *pType = cuda()->node_stays_on_device(node) ? hipGraphNodeTypeKernel : hipGraphNodeTypeMemcpy;
    return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
    REFUSE_UNLESS(mode == hipStreamCaptureModeRelaxed);
    return cuda()->capture_begin(stream);
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *pGraph) {
    return cuda()->capture_end(stream, (void **)pGraph);
}

hipError_t hipGraphInstantiate(hipGraphExec_t *pGraphExec, hipGraph_t graph, hipGraphNode_t *pErrorNode,
                               char *pLogBuffer, size_t bufferSize) {
    REFUSE_UNLESS(!pErrorNode && !pLogBuffer && !bufferSize);
    return cuda()->executable_create(graph, (void **)pGraphExec);
}

hipError_t hipGraphExecDestroy(hipGraphExec_t graphExec) { return cuda()->executable_destroy(graphExec); }
hipError_t hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream) {
    return cuda()->executable_launch(graphExec, stream);
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t node,
                                           const hipKernelNodeParams *pNodeParams) {
    return set_node(hGraphExec, node, kernel_node(pNodeParams));
}

hipError_t hipGraphExecMemcpyNodeSetParams1D(hipGraphExec_t hGraphExec, hipGraphNode_t node, void *dst, const void *src,
                                             size_t count, hipMemcpyKind kind) {
    REFUSE_UNLESS(kind == hipMemcpyDefault);
    return set_node(hGraphExec, node, copy_node(dst, src, count));
}

hipError_t hipGraphExecChildGraphNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t node, hipGraph_t childGraph) {
    return set_node(hGraphExec, node, (gpu_node){GPU_NODE_GRAPH, .handle = childGraph});
}

/* ---- hipRTC ---- */

hiprtcResult hiprtcVersion(int *major, int *minor) {
    *major = HIP_VERSION_MAJOR;
    *minor = HIP_VERSION_MINOR;
    return HIPRTC_SUCCESS;
}

const char *hiprtcGetErrorString(hiprtcResult result) {
    return cuda_compiler.load(NULL) ? "no NVRTC" : cuda_compiler.error_name(result);
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram *prog, const char *src, const char *name, int numHeaders,
                                 const char **headers, const char **includeNames) {
    if (numHeaders || headers || includeNames || cuda_compiler.load(NULL)) return HIPRTC_ERROR_INVALID_INPUT;
    return cuda_compiler.create(src, name, (void **)prog);
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram *prog) { return cuda_compiler.destroy(*prog), HIPRTC_SUCCESS; }
hiprtcResult hiprtcAddNameExpression(hiprtcProgram prog, const char *name_expression) {
    return cuda_compiler.add_name(prog, name_expression);
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram prog, int numOptions, const char **options) {
    enum { MOST_OWN = 8 };
    const char *given[numOptions + MOST_OWN];
    int count = 0;
    unsigned traits = 0;
    given[count++] = "-std=c++20"; /* for what clang takes as extensions */
    for (int i = 0; i < numOptions; i++) {
        if (strcmp(options[i], "-ffast-math") == 0)
            traits |= SOURCE_FAST_MATH;
        else if (strcmp(options[i], "-fgpu-flush-denormals-to-zero") == 0)
            traits |= SOURCE_FLUSHES_SUBNORMALS;
        else if (strchr("DI", options[i][1])) /* the rest of clang's are about speed */
            given[count++] = options[i];
    }
    text own = {0};
    cuda_compiler.options(properties.architecture, traits, &own);
    for (size_t at = 0; at < own.size; at += strlen(own.data + at) + 1) given[count++] = own.data + at;
    hiprtcResult result = cuda_compiler.compile(prog, count, given);
    text_free(&own);
    return result;
}

hiprtcResult hiprtcGetLoweredName(hiprtcProgram prog, const char *name_expression, const char **lowered_name) {
    return cuda_compiler.lowered_name(prog, name_expression, lowered_name);
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram prog, size_t *logSizeRet) {
    return cuda_compiler.log(prog, NULL, logSizeRet);
}
hiprtcResult hiprtcGetProgramLog(hiprtcProgram prog, char *log) { return cuda_compiler.log(prog, log, &(size_t){0}); }
hiprtcResult hiprtcGetCodeSize(hiprtcProgram prog, size_t *codeSizeRet) {
    return cuda_compiler.code(prog, NULL, codeSizeRet);
}
hiprtcResult hiprtcGetCode(hiprtcProgram prog, char *code) { return cuda_compiler.code(prog, code, &(size_t){0}); }
