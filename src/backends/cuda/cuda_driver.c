/* driver.h in terms of CUDA's driver API. */
#include "backends/cuda/driver.h"
#include "base/library.h"

#include <cudaTypedefs.h>
#include <stdio.h>
#include <string.h>

_Static_assert(GPU_NO_MEMORY == (int)CUDA_ERROR_OUT_OF_MEMORY && GPU_NOT_FOUND == (int)CUDA_ERROR_NOT_FOUND &&
                   GPU_NOT_READY == (int)CUDA_ERROR_NOT_READY && GPU_NOT_SUPPORTED == (int)CUDA_ERROR_NOT_SUPPORTED &&
                   GPU_CAPTURING == (int)CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
               "results pass through unchanged");
_Static_assert(GPU_CAPTURE_RELAXED == (int)CU_STREAM_CAPTURE_MODE_RELAXED, "so do capture modes");

/* Each function with the version that fixed its signature, which gives both its type and its address.
 * Those that came after OLDEST_DRIVER may be missing. */
enum { OLDEST_DRIVER = 12000 };
/* clang-format off */
#define FUNCTIONS(X)                                                                                                   \
    X(cuInit, 2000) X(cuGetErrorName, 6000) X(cuDeviceGetCount, 2000) X(cuDeviceGet, 2000) X(cuDeviceGetName, 2000)    \
    X(cuDeviceTotalMem, 3020) X(cuDeviceGetAttribute, 2000) X(cuDevicePrimaryCtxRetain, 7000)                          \
    X(cuDevicePrimaryCtxRelease, 11000) X(cuCtxGetCurrent, 4000) X(cuCtxSetCurrent, 4000)                              \
    X(cuCtxGetStreamPriorityRange, 5050) X(cuMemAlloc, 3020) X(cuMemAllocManaged, 6000) X(cuMemHostAlloc, 2020)        \
    X(cuMemFree, 3020) X(cuMemFreeHost, 2000) X(cuMemPoolCreate, 11020) X(cuMemPoolSetAttribute, 11020)                \
    X(cuMemPoolDestroy, 11020) X(cuMemAllocFromPoolAsync, 11020) X(cuMemFreeAsync, 11020)                              \
    X(cuPointerGetAttributes, 7000) X(cuModuleLoadDataEx, 2010) X(cuModuleUnload, 2000) X(cuModuleGetFunction, 2000)   \
    X(cuFuncGetAttribute, 2020) X(cuFuncSetAttribute, 9000) X(cuFuncGetParamInfo, 12040)                               \
    X(cuStreamCreateWithPriority, 5050) X(cuStreamDestroy, 4000) X(cuStreamQuery, 2000) X(cuStreamSynchronize, 2000)   \
    X(cuStreamWaitEvent, 3020) X(cuEventCreate, 2000) X(cuEventDestroy, 4000) X(cuEventRecord, 2000)                   \
    X(cuEventQuery, 2000) X(cuEventSynchronize, 2000) X(cuEventElapsedTime, 2000) X(cuLaunchKernel, 4000)              \
    X(cuLaunchKernelEx, 11060) X(cuMemcpyAsync, 4000) X(cuMemcpy2DAsync, 3020) X(cuLaunchHostFunc, 10000)              \
    X(cuStreamWriteValue32, 11070) X(cuGraphCreate, 10000) X(cuGraphDestroy, 10000)                                    \
    X(cuGraphAddNode, 12030) X(cuGraphAddKernelNode, 12000) X(cuGraphAddMemcpyNode, 10000)                             \
    X(cuGraphAddChildGraphNode, 10000) X(cuGraphAddEventRecordNode, 11010) X(cuGraphAddEmptyNode, 10000)               \
    X(cuGraphGetNodes, 10000) X(cuGraphNodeGetType, 10000) X(cuStreamBeginCapture, 10010)                              \
    X(cuStreamEndCapture, 10000) X(cuGraphInstantiateWithFlags, 11040) X(cuGraphUpload, 11010)                         \
    X(cuGraphExecDestroy, 10000) X(cuGraphExecKernelNodeSetParams, 12000) X(cuGraphExecMemcpyNodeSetParams, 10020)     \
    X(cuGraphExecChildGraphNodeSetParams, 11010) X(cuGraphLaunch, 10000) X(cuStreamIsCapturing, 10000)                 \
    X(cuThreadExchangeStreamCaptureMode, 10010) X(cuMemGetInfo, 3020) X(cuCtxGetLimit, 3010)                           \
    X(cuCtxSetLimit, 3010)
/* clang-format on */

/* Written once, by `load`. */
static struct {
#define DECLARE(name, version) PFN_##name##_v##version name;
    FUNCTIONS(DECLARE)
} api;
static char absence[256];
driver_gate cuda_gate;

static const char *error_name(gpu_result result) {
    const char *name;
    return api.cuGetErrorName(result, &name) ? "an unknown error" : name;
}

/* ---- Devices ---- */

static gpu_result device_count(int *count) { return api.cuDeviceGetCount(count); }

static gpu_result describe(int ordinal, gpu_properties *properties) {
    int major = 0, minor = 0, pools = 0, concurrent = 0;
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } wanted[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &pools},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &concurrent},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &properties->units},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &properties->unit_threads},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &properties->max_group_size},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &properties->max_group[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &properties->max_group[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &properties->max_group[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &properties->max_grid[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &properties->max_grid[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &properties->max_grid[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &properties->local_memory},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &properties->clock_khz},
        {CU_DEVICE_ATTRIBUTE_MAX_PITCH, &properties->max_pitch},
    };
    CUdevice device;
    CUresult result = api.cuDeviceGet(&device, ordinal);
    if (!result) result = api.cuDeviceGetName(properties->name, sizeof properties->name, device);
    if (!result) result = api.cuDeviceTotalMem(&properties->memory, device);
    for (size_t i = 0; !result && i < sizeof wanted / sizeof *wanted; i++)
        result = api.cuDeviceGetAttribute(wanted[i].value, wanted[i].attribute, device);
    snprintf(properties->architecture, sizeof properties->architecture, "sm_%d%d", major, minor);
    properties->vendor_id = PCI_NVIDIA;
    properties->max_items = UINT64_MAX;
    properties->has_pools = pools;
    properties->locks_managed_memory = !concurrent;
    properties->has_dependent_launch = major >= 9 && api.cuGraphAddNode;
    return result;
}

/* By ordinal, so that a release needs no other call that could fail. Relaxed: every store is of the same value. */
static _Atomic CUdevice retained[BACKEND_MAX_DEVICES];

static gpu_result context_retain(int ordinal, void **context) {
    CUdevice device;
    CUresult result = api.cuDeviceGet(&device, ordinal);
    if (result) return result;
    atomic_store_explicit(&retained[ordinal], device, memory_order_relaxed);
    return api.cuDevicePrimaryCtxRetain((CUcontext *)context, device);
}

static gpu_result context_release(int ordinal) {
    return api.cuDevicePrimaryCtxRelease(atomic_load_explicit(&retained[ordinal], memory_order_relaxed));
}

static gpu_result context_get(void **context) { return api.cuCtxGetCurrent((CUcontext *)context); }
static gpu_result context_set(void *context) { return api.cuCtxSetCurrent(context); }

static gpu_result capture_mode_exchange(int *mode) {
    CUstreamCaptureMode exchanged = *mode;
    CUresult result = api.cuThreadExchangeStreamCaptureMode(&exchanged);
    *mode = exchanged;
    return result;
}

/* ---- Memory ---- */

static gpu_result allocate(slc_memory kind, size_t size, void **pointer) {
    if (kind == SLC_HOST_MEMORY)
        return api.cuMemHostAlloc(pointer, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    CUdeviceptr address = 0;
    CUresult result = kind == SLC_SHARED_MEMORY ? api.cuMemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL)
                                                : api.cuMemAlloc(&address, size);
    *pointer = (void *)address;
    return result;
}

static gpu_result unused_memory(size_t *bytes) { return api.cuMemGetInfo(bytes, &(size_t){0}); }

static gpu_result free_memory(slc_memory kind, void *pointer) {
    return kind == SLC_HOST_MEMORY ? api.cuMemFreeHost(pointer) : api.cuMemFree((CUdeviceptr)pointer);
}

static gpu_result pool_create(int ordinal, uint64_t keep, void **pool) {
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal}};
    CUresult result = api.cuMemPoolCreate((CUmemoryPool *)pool, &properties);
    return result ? result : api.cuMemPoolSetAttribute(*pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);
}

static gpu_result pool_destroy(void *pool) { return api.cuMemPoolDestroy(pool); }

static gpu_result pool_allocate(void *pool, size_t size, void *stream, void **pointer) {
    CUdeviceptr address = 0;
    CUresult result = api.cuMemAllocFromPoolAsync(&address, size, pool, stream);
    *pointer = (void *)address;
    return result;
}

static gpu_result pool_free(void *pointer, void *stream) { return api.cuMemFreeAsync((CUdeviceptr)pointer, stream); }

static gpu_result locate(const void *pointer, address_kind *kind, int *ordinal) {
    unsigned type = 0, managed = 0;
    int holder = -1;
    CUdeviceptr on_device = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    void *values[] = {&type, &managed, &holder, &on_device};
    CUresult result = api.cuPointerGetAttributes(4, attributes, values, (CUdeviceptr)pointer);
    *ordinal = !managed && type == CU_MEMORYTYPE_DEVICE ? holder : -1;
    /* Registered memory that kernels see at another address is no use to them. */
    bool is_pinned = type == CU_MEMORYTYPE_HOST && on_device == (CUdeviceptr)pointer;
    *kind = managed || type == CU_MEMORYTYPE_DEVICE ? ADDRESS_DEVICE : is_pinned ? ADDRESS_PINNED : ADDRESS_PAGEABLE;
    return result;
}

/* ---- Modules ---- */

static gpu_result module_load(const void *image, char *log, size_t log_size, void **module) {
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)log_size};
    return api.cuModuleLoadDataEx((CUmodule *)module, image, 2, options, values);
}

static gpu_result module_unload(void *module) { return api.cuModuleUnload(module); }

static gpu_result printf_reserve(size_t size) {
    size_t now = 0;
    CUresult result = api.cuCtxGetLimit(&now, CU_LIMIT_PRINTF_FIFO_SIZE);
    return result || now >= size ? result : api.cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, size);
}

static gpu_result get_function(void *module, const char *symbol, int local_memory, gpu_function *function) {
    CUfunction found = NULL;
    CUresult result = api.cuModuleGetFunction(&found, module, symbol);
    if (!result)
        result = api.cuFuncGetAttribute(&function->max_group_size, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, found);
    if (!result) result = api.cuFuncGetAttribute(&function->local_size, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, found);
    if (!result && local_memory > function->local_size)
        result = api.cuFuncSetAttribute(found, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        local_memory - function->local_size);
    function->handle = found;
    return result;
}

static gpu_result parameter_size(void *function, size_t index, size_t *size) {
    if (!api.cuFuncGetParamInfo) return GPU_NOT_SUPPORTED;
    size_t offset;
    CUresult result = api.cuFuncGetParamInfo(function, index, &offset, size);
    return result == CUDA_ERROR_INVALID_VALUE ? CUDA_ERROR_NOT_FOUND : result;
}

/* ---- Streams and events ---- */

static gpu_result stream_create(bool urgent, void **stream) {
    int least = 0, greatest = 0;
    if (urgent) api.cuCtxGetStreamPriorityRange(&least, &greatest);
    return api.cuStreamCreateWithPriority((CUstream *)stream, CU_STREAM_NON_BLOCKING, greatest);
}

static gpu_result stream_destroy(void *stream) { return api.cuStreamDestroy(stream); }
static gpu_result stream_query(void *stream) { return api.cuStreamQuery(stream); }
static gpu_result stream_wait(void *stream) { return api.cuStreamSynchronize(stream); }
static gpu_result stream_follow(void *stream, void *event) { return api.cuStreamWaitEvent(stream, event, 0); }

static gpu_result stream_is_capturing(void *stream, bool *is_capturing) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = api.cuStreamIsCapturing(stream, &state);
    *is_capturing = result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || state != CU_STREAM_CAPTURE_STATUS_NONE;
    return *is_capturing ? CUDA_SUCCESS : result;
}

static gpu_result event_create(bool timed, void **event) {
    return api.cuEventCreate((CUevent *)event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
}

static gpu_result event_destroy(void *event) { return api.cuEventDestroy(event); }
static gpu_result event_record(void *event, void *stream) { return api.cuEventRecord(event, stream); }
static gpu_result event_query(void *event) { return api.cuEventQuery(event); }
static gpu_result event_wait(void *event) { return api.cuEventSynchronize(event); }

static gpu_result event_elapsed(void *from, void *to, float *milliseconds) {
    return api.cuEventElapsedTime(milliseconds, from, to);
}

/* The fields that a launch's configuration and both versions of a kernel node name alike. */
#define GEOMETRY(of)                                                                                                   \
    .gridDimX = (of)->grid[0], .gridDimY = (of)->grid[1], .gridDimZ = (of)->grid[2], .blockDimX = (of)->group[0],      \
    .blockDimY = (of)->group[1], .blockDimZ = (of)->group[2], .sharedMemBytes = (of)->local_size
#define KERNEL_NODE(of)                                                                                                \
    { .func = (of)->function, GEOMETRY(of), .kernelParams = (of)->arguments }

static gpu_result launch_kernel(void *stream, const gpu_launch *launch, bool dependent) {
    if (!dependent)
        return api.cuLaunchKernel(launch->function, launch->grid[0], launch->grid[1], launch->grid[2], launch->group[0],
                                  launch->group[1], launch->group[2], launch->local_size, stream, launch->arguments,
                                  NULL);
    CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig configuration = {GEOMETRY(launch), .hStream = stream, .attrs = &attribute, .numAttrs = 1};
    return api.cuLaunchKernelEx(&configuration, launch->function, launch->arguments, NULL);
}

/* Likewise for copies in two and three dimensions. */
#define ENDS(box)                                                                                                      \
    .srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = (CUdeviceptr)(box)->from,                                     \
    .dstMemoryType = CU_MEMORYTYPE_UNIFIED, .dstDevice = (CUdeviceptr)(box)->to, .WidthInBytes = (box)->row_size,      \
    .Height = (box)->rows

static gpu_result copy(void *stream, const gpu_box *box) {
    if (box->rows == 1) return api.cuMemcpyAsync((CUdeviceptr)box->to, (CUdeviceptr)box->from, box->row_size, stream);
    CUDA_MEMCPY2D rows = {ENDS(box), .srcPitch = box->from_pitch, .dstPitch = box->to_pitch};
    return api.cuMemcpy2DAsync(&rows, stream);
}

static void call_back(void *data) {
    gpu_callback *callback = data;
    callback->function(callback);
}

static gpu_result call_on_host(void *stream, gpu_callback *callback) {
    return api.cuLaunchHostFunc(stream, call_back, callback);
}

static gpu_result write_word(void *stream, void *word, uint32_t value) {
    return api.cuStreamWriteValue32(stream, (CUdeviceptr)word, value, CU_STREAM_WRITE_VALUE_DEFAULT);
}

/* ---- Graphs ---- */

static CUcontext current_context(void) {
    CUcontext context = NULL;
    api.cuCtxGetCurrent(&context);
    return context;
}

static gpu_result graph_create(void **graph) { return api.cuGraphCreate((CUgraph *)graph, 0); }
static gpu_result graph_destroy(void *graph) { return api.cuGraphDestroy(graph); }

static gpu_result graph_add(void *graph, const gpu_node *node, void *const *after, size_t count, bool dependent,
                            void **handle) {
    CUgraphNode *added = (CUgraphNode *)handle;
    const CUgraphNode *before = count ? (const CUgraphNode *)after : NULL;
    if (dependent) {
        CUgraphEdgeData edge = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
        CUgraphNodeParams parameters;
        memset(&parameters, 0, sizeof parameters); /* the union's spare bytes too */
        parameters.type = CU_GRAPH_NODE_TYPE_KERNEL;
        parameters.kernel = (CUDA_KERNEL_NODE_PARAMS_v3)KERNEL_NODE(&node->launch);
        return api.cuGraphAddNode(added, graph, before, &edge, 1, &parameters);
    }
    switch (node->kind) {
    case GPU_NODE_LAUNCH:
        return api.cuGraphAddKernelNode(added, graph, before, count,
                                        &(CUDA_KERNEL_NODE_PARAMS)KERNEL_NODE(&node->launch));
    case GPU_NODE_COPY:
        return api.cuGraphAddMemcpyNode(added, graph, before, count, &(CUDA_MEMCPY3D){ENDS(&node->copy), .Depth = 1},
                                        current_context());
    case GPU_NODE_GRAPH: return api.cuGraphAddChildGraphNode(added, graph, before, count, node->handle);
    case GPU_NODE_EVENT: return api.cuGraphAddEventRecordNode(added, graph, before, count, node->handle);
    default: return api.cuGraphAddEmptyNode(added, graph, before, count);
    }
}

static gpu_result graph_nodes(void *graph, void **nodes, size_t *count) {
    return api.cuGraphGetNodes(graph, (CUgraphNode *)nodes, count);
}

static bool node_stays_on_device(void *node) {
    CUgraphNodeType type;
    if (api.cuGraphNodeGetType(node, &type)) return false;
    return type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMSET || type == CU_GRAPH_NODE_TYPE_EMPTY;
}

/* Relaxed, so that a task may set up its library, and no other thread is restricted meanwhile. */
static gpu_result capture_begin(void *stream) {
    return api.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
}
static gpu_result capture_end(void *stream, void **graph) { return api.cuStreamEndCapture(stream, (CUgraph *)graph); }

static gpu_result executable_create(void *graph, void **executable) {
    return api.cuGraphInstantiateWithFlags((CUgraphExec *)executable, graph, 0);
}

static gpu_result executable_upload(void *executable, void *stream) { return api.cuGraphUpload(executable, stream); }
static gpu_result executable_destroy(void *executable) { return api.cuGraphExecDestroy(executable); }

static gpu_result executable_set(void *executable, void *handle, const gpu_node *node) {
    switch (node->kind) {
    case GPU_NODE_LAUNCH:
        return api.cuGraphExecKernelNodeSetParams(executable, handle,
                                                  &(CUDA_KERNEL_NODE_PARAMS)KERNEL_NODE(&node->launch));
    case GPU_NODE_COPY:
        return api.cuGraphExecMemcpyNodeSetParams(executable, handle, &(CUDA_MEMCPY3D){ENDS(&node->copy), .Depth = 1},
                                                  current_context());
    case GPU_NODE_GRAPH: return api.cuGraphExecChildGraphNodeSetParams(executable, handle, node->handle);
    default: return GPU_OK;
    }
}

static gpu_result executable_launch(void *executable, void *stream) { return api.cuGraphLaunch(executable, stream); }

/* ---- Loading ---- */

static slc_status start(void) {
    void *library;
    PFN_cuDriverGetVersion_v2020 get_version;
    PFN_cuGetProcAddress_v12000 get_address;
    int installed = 0;
    slc_status status = library_open((const char *const[]){"libcuda.so.1", NULL}, &library);
    if (!status) status = library_function(library, "cuDriverGetVersion", &get_version);
    if (status) return status;
    if (get_version(&installed) || installed < OLDEST_DRIVER)
        return fail(SLC_NO_DEVICE, "the driver is for CUDA %d.%d, and 12.0 or later is needed", installed / 1000,
                    installed % 1000 / 10);
    status = library_function(library, "cuGetProcAddress_v2", &get_address);
    if (status) return status;

    static const struct {
        const char *name;
        int version;
        void *slot;
    } wanted[] = {
#define WANT(name, version) {#name, version, &api.name},
        FUNCTIONS(WANT)};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        void *address = NULL;
        if (wanted[i].version > installed) continue;
        if (get_address(wanted[i].name, &address, wanted[i].version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL) ||
            !address)
            return fail(SLC_NO_DEVICE, "the driver has no function %s", wanted[i].name);
        memcpy(wanted[i].slot, &address, sizeof address);
    }
    CUresult result = api.cuInit(0);
    if (result == CUDA_ERROR_NOT_INITIALIZED)
        return fail(SLC_NO_DEVICE, "cuInit gave %s, as it does in a child whose parent used CUDA before fork",
                    error_name(result));
    return result ? fail(SLC_NO_DEVICE, "cuInit gave %s", error_name(result)) : SLC_OK;
}

static void load(void) {
    if (start()) snprintf(absence, sizeof absence, "%s", error_message());
}

slc_status cuda_driver_load(const gpu_driver **driver) {
    static const gpu_driver table = {.name = "cuda",
                                     .target = LANG_CUDA,
                                     .compiler = &cuda_compiler,
                                     .gate = &cuda_gate,
                                     GPU_DRIVER_ENTRIES,
                                     .pool_create = pool_create,
                                     .pool_destroy = pool_destroy,
                                     .pool_allocate = pool_allocate,
                                     .pool_free = pool_free,
                                     .printf_reserve = printf_reserve,
                                     .word_write = write_word,
                                     .executable_upload = executable_upload};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *driver = &table;
    return *absence ? fail(SLC_NO_DEVICE, "%s", absence) : SLC_OK;
}
