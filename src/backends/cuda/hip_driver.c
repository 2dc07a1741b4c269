/* driver.h in terms of HIP and hipRTC. HIP has a current device in place of a context, and changes its
 * structures between major versions, so the library must be of the same one as the headers. */
#include "backends/cuda/driver.h"
#include "base/library.h"

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(GPU_NO_MEMORY == (int)hipErrorOutOfMemory && GPU_NOT_FOUND == (int)hipErrorNotFound &&
                   GPU_NOT_READY == (int)hipErrorNotReady && GPU_NOT_SUPPORTED == (int)hipErrorNotSupported &&
                   GPU_CAPTURING == (int)hipErrorStreamCaptureUnsupported,
               "results pass through unchanged");
_Static_assert(GPU_CAPTURE_RELAXED == (int)hipStreamCaptureModeRelaxed, "so do capture modes");

/* clang-format off */
#define RUNTIME_FUNCTIONS(X)                                                                                           \
    X(hipInit) X(hipGetErrorName) X(hipGetDeviceCount) X(hipGetDeviceProperties) X(hipDeviceGetAttribute)              \
    X(hipGetDevice) X(hipSetDevice) X(hipMalloc) X(hipMallocManaged) X(hipHostMalloc) X(hipFree) X(hipHostFree)        \
    X(hipPointerGetAttributes) X(hipModuleLoadData) X(hipModuleUnload) X(hipModuleGetFunction)                         \
    X(hipFuncGetAttribute) X(hipStreamCreateWithFlags) X(hipStreamDestroy) X(hipStreamQuery) X(hipStreamSynchronize)   \
    X(hipStreamWaitEvent) X(hipEventCreateWithFlags) X(hipEventDestroy) X(hipEventRecord) X(hipEventQuery)             \
    X(hipEventSynchronize) X(hipEventElapsedTime) X(hipModuleLaunchKernel) X(hipMemcpyAsync) X(hipMemcpy2DAsync)       \
    X(hipStreamAddCallback) X(hipGraphCreate) X(hipGraphDestroy) X(hipGraphAddKernelNode) X(hipGraphAddMemcpyNode1D)   \
    X(hipGraphAddChildGraphNode) X(hipGraphAddEventRecordNode) X(hipGraphAddEmptyNode) X(hipGraphGetNodes)             \
    X(hipGraphNodeGetType) X(hipStreamBeginCapture) X(hipStreamEndCapture) X(hipGraphInstantiate)                      \
    X(hipGraphExecDestroy) X(hipGraphExecKernelNodeSetParams) X(hipGraphExecMemcpyNodeSetParams1D)                     \
    X(hipGraphExecChildGraphNodeSetParams) X(hipGraphLaunch) X(hipStreamIsCapturing)                                    \
    X(hipThreadExchangeStreamCaptureMode) X(hipMemGetInfo)
/* clang-format on */
/* clang-format off */
#define COMPILER_FUNCTIONS(X)                                                                                          \
    X(hiprtcVersion) X(hiprtcGetErrorString) X(hiprtcCreateProgram) X(hiprtcDestroyProgram)                            \
    X(hiprtcAddNameExpression) X(hiprtcCompileProgram) X(hiprtcGetLoweredName) X(hiprtcGetProgramLogSize)              \
    X(hiprtcGetProgramLog) X(hiprtcGetCodeSize) X(hiprtcGetCode)
/* clang-format on */

/* The headers rename some functions by macro, to the symbol that suits their structures. */
#define QUOTE(words) #words
#define SYMBOL(name) QUOTE(name)
#define LOAD(name)                                                                                                     \
    if (!status) status = library_function(library, SYMBOL(name), &api.name);
#define RUNTIME_LIBRARY "libamdhip64.so." SYMBOL(HIP_VERSION_MAJOR)
#define COMPILER_LIBRARY "libhiprtc.so." SYMBOL(HIP_VERSION_MAJOR)
#define ROCM "/opt/rocm/lib/"

/* All written once, by `load_runtime` or `load_compiler`. */
static struct {
#define DECLARE(name) __typeof__(name) *(name);
    RUNTIME_FUNCTIONS(DECLARE)
    COMPILER_FUNCTIONS(DECLARE)
} api;
static char runtime_absence[256], compiler_absence[256], version_and_path[PATH_MAX + 32];
driver_gate hip_gate;

static const char *error_name(gpu_result result) { return api.hipGetErrorName(result); }

/* ---- Devices: a context is a device's ordinal plus one ---- */

static gpu_result device_count(int *count) { return api.hipGetDeviceCount(count); }

static gpu_result describe(int ordinal, gpu_properties *properties) {
    const struct {
        hipDeviceAttribute_t attribute;
        int *value;
    } wanted[] = {
        {hipDeviceAttributeMultiprocessorCount, &properties->units},
        {hipDeviceAttributeMaxThreadsPerMultiProcessor, &properties->unit_threads},
        {hipDeviceAttributeMaxThreadsPerBlock, &properties->max_group_size},
        {hipDeviceAttributeMaxBlockDimX, &properties->max_group[0]},
        {hipDeviceAttributeMaxBlockDimY, &properties->max_group[1]},
        {hipDeviceAttributeMaxBlockDimZ, &properties->max_group[2]},
        {hipDeviceAttributeMaxGridDimX, &properties->max_grid[0]},
        {hipDeviceAttributeMaxGridDimY, &properties->max_grid[1]},
        {hipDeviceAttributeMaxGridDimZ, &properties->max_grid[2]},
        {hipDeviceAttributeMaxSharedMemoryPerBlock, &properties->local_memory},
        {hipDeviceAttributeMaxPitch, &properties->max_pitch},
    };
    /* No attribute gives the architecture. A later minor version may have added to the structure. */
    struct {
        hipDeviceProp_t known;
        char later[1024];
    } all = {0};
    hipError_t result = api.hipGetDeviceProperties(&all.known, ordinal);
    for (size_t i = 0; !result && i < sizeof wanted / sizeof *wanted; i++)
        result = api.hipDeviceGetAttribute(wanted[i].value, wanted[i].attribute, ordinal);
    snprintf(properties->name, sizeof properties->name, "%.255s", all.known.name);
    snprintf(properties->architecture, sizeof properties->architecture, "%.255s", all.known.gcnArchName);
    properties->memory = all.known.totalGlobalMem;
    properties->clock_khz = all.known.clockRate;
    properties->vendor_id = PCI_AMD;
    properties->max_items = UINT32_MAX; /* as hipModuleLaunchKernel says; no attribute gives it */
    return result;
}

static gpu_result context_retain(int ordinal, void **context) {
    *context = (void *)((intptr_t)ordinal + 1);
    return GPU_OK;
}

static gpu_result context_release(int ordinal) {
    (void)ordinal;
    return GPU_OK;
}

static gpu_result context_get(void **context) {
    int ordinal = 0;
    hipError_t result = api.hipGetDevice(&ordinal);
    context_retain(ordinal, context);
    return result;
}

static gpu_result context_set(void *context) { return api.hipSetDevice((int)(intptr_t)context - 1); }

static gpu_result capture_mode_exchange(int *mode) {
    hipStreamCaptureMode exchanged = *mode;
    hipError_t result = api.hipThreadExchangeStreamCaptureMode(&exchanged);
    *mode = exchanged;
    return result;
}

/* ---- Memory ---- */

static gpu_result allocate(slc_memory kind, size_t size, void **pointer) {
    if (kind == SLC_HOST_MEMORY)
        return api.hipHostMalloc(pointer, size, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
    return kind == SLC_SHARED_MEMORY ? api.hipMallocManaged(pointer, size, hipMemAttachGlobal)
                                     : api.hipMalloc(pointer, size);
}

static gpu_result unused_memory(size_t *bytes) { return api.hipMemGetInfo(bytes, &(size_t){0}); }

static gpu_result free_memory(slc_memory kind, void *pointer) {
    return kind == SLC_HOST_MEMORY ? api.hipHostFree(pointer) : api.hipFree(pointer);
}

static gpu_result locate(const void *pointer, address_kind *kind, int *ordinal) {
    hipPointerAttribute_t found;
    *ordinal = -1;
    *kind = ADDRESS_PAGEABLE;
    hipError_t result = api.hipPointerGetAttributes(&found, pointer);
    if (result)
        return result == hipErrorInvalidValue ? hipSuccess : result; /* the first, for memory it does not know */
#if HIP_VERSION_MAJOR >= 6
    hipMemoryType type = found.type;
#else
    hipMemoryType type = found.memoryType;
#endif
    if (!found.isManaged && type == hipMemoryTypeDevice) *ordinal = found.device;
    if (found.isManaged || type == hipMemoryTypeDevice)
        *kind = ADDRESS_DEVICE;
    else if (type == hipMemoryTypeHost && found.devicePointer == pointer)
        *kind = ADDRESS_PINNED;
    return hipSuccess;
}

/* ---- Modules ---- */

static gpu_result module_load(const void *image, char *log, size_t log_size, void **module) {
    if (log_size) *log = 0;
    return api.hipModuleLoadData((hipModule_t *)module, image);
}

static gpu_result module_unload(void *module) { return api.hipModuleUnload(module); }

static gpu_result get_function(void *module, const char *symbol, int local_memory, gpu_function *function) {
    (void)local_memory; /* which every kernel may use */
    hipFunction_t found = NULL;
    hipError_t result = api.hipModuleGetFunction(&found, module, symbol);
    if (!result)
        result = api.hipFuncGetAttribute(&function->max_group_size, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, found);
    if (!result) result = api.hipFuncGetAttribute(&function->local_size, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, found);
    function->handle = found;
    return result;
}

static gpu_result parameter_size(void *function, size_t index, size_t *size) {
    (void)function, (void)index, (void)size;
    return GPU_NOT_SUPPORTED;
}

/* ---- Streams and events ---- */

static gpu_result stream_create(bool urgent, void **stream) {
    (void)urgent;
    return api.hipStreamCreateWithFlags((hipStream_t *)stream, hipStreamNonBlocking);
}

static gpu_result stream_destroy(void *stream) { return api.hipStreamDestroy(stream); }
static gpu_result stream_query(void *stream) { return api.hipStreamQuery(stream); }
static gpu_result stream_wait(void *stream) { return api.hipStreamSynchronize(stream); }
static gpu_result stream_follow(void *stream, void *event) { return api.hipStreamWaitEvent(stream, event, 0); }

static gpu_result stream_is_capturing(void *stream, bool *is_capturing) {
    hipStreamCaptureStatus state = hipStreamCaptureStatusNone;
    hipError_t result = api.hipStreamIsCapturing(stream, &state);
    *is_capturing = result == hipErrorStreamCaptureImplicit || state != hipStreamCaptureStatusNone;
    return *is_capturing ? hipSuccess : result;
}

static gpu_result event_create(bool timed, void **event) {
    return api.hipEventCreateWithFlags((hipEvent_t *)event, timed ? hipEventDefault : hipEventDisableTiming);
}

static gpu_result event_destroy(void *event) { return api.hipEventDestroy(event); }
static gpu_result event_record(void *event, void *stream) { return api.hipEventRecord(event, stream); }
static gpu_result event_query(void *event) { return api.hipEventQuery(event); }
static gpu_result event_wait(void *event) { return api.hipEventSynchronize(event); }

static gpu_result event_elapsed(void *from, void *to, float *milliseconds) {
    return api.hipEventElapsedTime(milliseconds, from, to);
}

static gpu_result launch_kernel(void *stream, const gpu_launch *launch, bool dependent) {
    (void)dependent;
    const uint32_t *grid = launch->grid, *group = launch->group;
    return api.hipModuleLaunchKernel(launch->function, grid[0], grid[1], grid[2], group[0], group[1], group[2],
                                     launch->local_size, stream, launch->arguments, NULL);
}

static gpu_result copy(void *stream, const gpu_box *box) {
    if (box->rows == 1) return api.hipMemcpyAsync(box->to, box->from, box->row_size, hipMemcpyDefault, stream);
    return api.hipMemcpy2DAsync(box->to, box->to_pitch, box->from, box->from_pitch, box->row_size, box->rows,
                                hipMemcpyDefault, stream);
}

static void call_back(hipStream_t stream, hipError_t result, void *data) {
    (void)stream;
    gpu_callback *callback = data;
    if (!result) callback->function(callback);
}

static gpu_result call_on_host(void *stream, gpu_callback *callback) {
    return api.hipStreamAddCallback(stream, call_back, callback, 0);
}

/* ---- Graphs ---- */

static gpu_result graph_create(void **graph) { return api.hipGraphCreate((hipGraph_t *)graph, 0); }
static gpu_result graph_destroy(void *graph) { return api.hipGraphDestroy(graph); }

static hipKernelNodeParams kernel_node(const gpu_launch *launch) {
    return (hipKernelNodeParams){.func = launch->function,
                                 .gridDim = {launch->grid[0], launch->grid[1], launch->grid[2]},
                                 .blockDim = {launch->group[0], launch->group[1], launch->group[2]},
                                 .sharedMemBytes = launch->local_size,
                                 .kernelParams = launch->arguments};
}

static gpu_result graph_add(void *graph, const gpu_node *node, void *const *after, size_t count, bool dependent,
                            void **handle) {
    (void)dependent;
    hipGraphNode_t *added = (hipGraphNode_t *)handle;
    const hipGraphNode_t *before = count ? (const hipGraphNode_t *)after : NULL;
    const gpu_box *box = &node->copy;
    hipKernelNodeParams kernel = kernel_node(&node->launch);
    switch (node->kind) {
    case GPU_NODE_LAUNCH: return api.hipGraphAddKernelNode(added, graph, before, count, &kernel);
    case GPU_NODE_COPY:
        return api.hipGraphAddMemcpyNode1D(added, graph, before, count, box->to, box->from, box->row_size,
                                           hipMemcpyDefault);
    case GPU_NODE_GRAPH: return api.hipGraphAddChildGraphNode(added, graph, before, count, node->handle);
    case GPU_NODE_EVENT: return api.hipGraphAddEventRecordNode(added, graph, before, count, node->handle);
    default: return api.hipGraphAddEmptyNode(added, graph, before, count);
    }
}

static gpu_result graph_nodes(void *graph, void **nodes, size_t *count) {
    return api.hipGraphGetNodes(graph, (hipGraphNode_t *)nodes, count);
}

static bool node_stays_on_device(void *node) {
    hipGraphNodeType type;
    if (api.hipGraphNodeGetType(node, &type)) return false;
    return type == hipGraphNodeTypeKernel || type == hipGraphNodeTypeMemset || type == hipGraphNodeTypeEmpty;
}

static gpu_result capture_begin(void *stream) { return api.hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed); }
static gpu_result capture_end(void *stream, void **graph) {
    return api.hipStreamEndCapture(stream, (hipGraph_t *)graph);
}

static gpu_result executable_create(void *graph, void **executable) {
    return api.hipGraphInstantiate((hipGraphExec_t *)executable, graph, NULL, NULL, 0);
}

static gpu_result executable_destroy(void *executable) { return api.hipGraphExecDestroy(executable); }

static gpu_result executable_set(void *executable, void *handle, const gpu_node *node) {
    const gpu_box *box = &node->copy;
    hipKernelNodeParams kernel = kernel_node(&node->launch);
    switch (node->kind) {
    case GPU_NODE_LAUNCH: return api.hipGraphExecKernelNodeSetParams(executable, handle, &kernel);
    case GPU_NODE_COPY:
        return api.hipGraphExecMemcpyNodeSetParams1D(executable, handle, box->to, box->from, box->row_size,
                                                     hipMemcpyDefault);
    case GPU_NODE_GRAPH: return api.hipGraphExecChildGraphNodeSetParams(executable, handle, node->handle);
    default: return GPU_OK;
    }
}

static gpu_result executable_launch(void *executable, void *stream) { return api.hipGraphLaunch(executable, stream); }

static void load_runtime(void) {
    void *library = NULL;
    slc_status status = library_open((const char *const[]){RUNTIME_LIBRARY, ROCM RUNTIME_LIBRARY, NULL}, &library);
    RUNTIME_FUNCTIONS(LOAD)
    hipError_t result = status ? hipSuccess : api.hipInit(0);
    if (result) status = fail(SLC_NO_DEVICE, "hipInit found no device: %s", error_name(result));
    if (status) snprintf(runtime_absence, sizeof runtime_absence, "%s", error_message());
}

slc_status hip_driver_load(const gpu_driver **driver) {
    static const gpu_driver table = {
        .name = "hip", .target = LANG_HIP, .compiler = &hip_compiler, .gate = &hip_gate, GPU_DRIVER_ENTRIES};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_runtime);
    *driver = &table;
    return *runtime_absence ? fail(SLC_NO_DEVICE, "%s", runtime_absence) : SLC_OK;
}

/* ---- hipRTC, which early versions keep in the runtime's library ---- */

static void load_compiler(void) {
    void *library = NULL;
    slc_status status = library_open((const char *const[]){RUNTIME_LIBRARY, ROCM RUNTIME_LIBRARY, NULL}, &library);
    if (status || !dlsym(library, "hiprtcVersion"))
        status = library_open((const char *const[]){COMPILER_LIBRARY, ROCM COMPILER_LIBRARY, NULL}, &library);
    COMPILER_FUNCTIONS(LOAD)
    if (status) {
        snprintf(compiler_absence, sizeof compiler_absence, "hipRTC is needed: %s", error_message());
        return;
    }
    /* The file's real name holds the full version. */
    int major = 0, minor = 0;
    char path[PATH_MAX];
    Dl_info found;
    api.hiprtcVersion(&major, &minor);
    if (!dladdr(dlsym(library, "hiprtcVersion"), &found) || !realpath(found.dli_fname, path)) *path = 0;
    snprintf(version_and_path, sizeof version_and_path, "hipRTC %d.%d %s", major, minor, path);
}

static slc_status load(const char *oldest_architecture) {
    (void)oldest_architecture;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_compiler);
    return *compiler_absence ? fail(SLC_NO_DEVICE, "%s", compiler_absence) : SLC_OK;
}

static const char *identity(void) { return version_and_path; }

static void add_options(const char *architecture, unsigned traits, text *options) {
    text_format(options, "--gpu-architecture=%s%c-O3%c", architecture, 0, 0);
    /* LLVM 15's vectorizer never finishes with long integer code such as a cipher's rounds. This is the
     * one way to turn it off that reaches hipRTC's last step, since it marks the functions themselves. */
    if (HIP_VERSION_MAJOR < 6) text_format(options, "-Xclang%c-no-implicit-float%c", 0, 0);
    if (traits & SOURCE_FAST_MATH) text_format(options, "-ffast-math%c", 0);
    if (traits & SOURCE_FLUSHES_SUBNORMALS) text_format(options, "-fgpu-flush-denormals-to-zero%c", 0);
}

static const char *compiler_error_name(gpu_result result) { return api.hiprtcGetErrorString(result); }

/* hipRTC writes the source to a file of that name, in a folder of its own. */
static gpu_result create(const char *source, const char *path, void **program) {
    const char *slash = strrchr(path, '/');
    return api.hiprtcCreateProgram((hiprtcProgram *)program, source, slash ? slash + 1 : path, 0, NULL, NULL);
}

static gpu_result add_name(void *program, const char *expression) {
    return api.hiprtcAddNameExpression(program, expression);
}

static gpu_result compile(void *program, int count, const char **options) {
    return api.hiprtcCompileProgram(program, count, options);
}

static gpu_result lowered_name(void *program, const char *expression, const char **symbol) {
    return api.hiprtcGetLoweredName(program, expression, symbol);
}

static gpu_result get_log(void *program, char *bytes, size_t *size) {
    return bytes ? api.hiprtcGetProgramLog(program, bytes) : api.hiprtcGetProgramLogSize(program, size);
}

static gpu_result get_code(void *program, char *bytes, size_t *size) {
    return bytes ? api.hiprtcGetCode(program, bytes) : api.hiprtcGetCodeSize(program, size);
}

static void destroy(void *program) { api.hiprtcDestroyProgram((hiprtcProgram *)&program); }

const gpu_compiler hip_compiler = {load,    identity, add_options, compiler_error_name,
                                   create,  add_name, compile,     lowered_name,
                                   get_log, get_code, destroy,     NULL};
