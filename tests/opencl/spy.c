#include "spy.h"

#include "serial.h"

#include <CL/cl_layer.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define EVENTS cl_uint wait_count, const cl_event *waits, cl_event *event
#define PASS_EVENTS wait_count, waits, event

spy_state spy;
static cl_icd_dispatch real, layer;
static bool is_discrete, is_shadow, is_broken;

static void count_call(cl_bool blocking, const cl_event *event) {
    spy.counts.blocking_calls += blocking;
    spy.counts.other_events += event != NULL;
    spy.live_objects += event != NULL;
}

static void *count_made(void *object) {
    spy.live_objects += object != NULL;
    return object;
}

/* ---- Devices ---- */

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids,
                          cl_uint *count) {
    static cl_platform_id first;
    if (!first) first = platform;
    return is_broken && platform == first ? CL_OUT_OF_RESOURCES : real.clGetDeviceIDs(platform, type, room, ids, count);
}

static cl_int get_device_info(cl_device_id device, cl_device_info which, size_t room, void *value, size_t *size) {
    cl_int error = real.clGetDeviceInfo(device, which, room, value, size);
    if (error || !value) return error;
    if (which == CL_DEVICE_HOST_UNIFIED_MEMORY && is_discrete) *(cl_bool *)value = CL_FALSE;
    if (which == CL_DEVICE_SVM_CAPABILITIES && (is_discrete || is_shadow))
        *(cl_bitfield *)value &= is_discrete ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0;
    return CL_SUCCESS;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data,
                                 cl_int *error) {
    return count_made(real.clCreateContext(properties, count, devices, notify, data, error));
}

static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_bitfield properties, cl_int *error) {
    spy.counts.profiling_queues += (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
    return count_made(real.clCreateCommandQueue(context, device, properties, error));
}

#define RELEASE(name, type)                                                                                            \
    static cl_int release_##name(type object) {                                                                        \
        spy.live_objects--;                                                                                            \
        return real.clRelease##name(object);                                                                           \
    }
RELEASE(Context, cl_context)
RELEASE(CommandQueue, cl_command_queue)
RELEASE(MemObject, cl_mem)
RELEASE(Program, cl_program)
RELEASE(Kernel, cl_kernel)
RELEASE(Event, cl_event)

static cl_int retain_event(cl_event event) {
    spy.live_objects++;
    return real.clRetainEvent(event);
}

/* ---- Memory ---- */

typedef struct shadow {
    cl_mem object;
    char *host;
    struct shadow *next;
} shadow;

static pthread_mutex_t shadow_lock = PTHREAD_MUTEX_INITIALIZER;
static shadow *shadows;

static void forget_shadow(cl_mem object, void *entry) {
    (void)object;
    pthread_mutex_lock(&shadow_lock);
    shadow **link = &shadows;
    while (*link != entry) link = &(*link)->next;
    *link = (*link)->next;
    pthread_mutex_unlock(&shadow_lock);
    free(entry);
}

static char *host_of(cl_mem object) {
    pthread_mutex_lock(&shadow_lock);
    const shadow *entry = shadows;
    while (entry && entry->object != object) entry = entry->next;
    char *host = entry ? entry->host : NULL;
    pthread_mutex_unlock(&shadow_lock);
    return host;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error) {
    if (flags & CL_MEM_USE_HOST_PTR) spy.counts.aliased_bytes += size;
    if (!is_shadow || !(flags & CL_MEM_USE_HOST_PTR))
        return count_made(real.clCreateBuffer(context, flags, size, host, error));
    cl_mem object = real.clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, host, error);
    if (!object) return NULL;
    shadow *entry = malloc(sizeof *entry);
    if (!entry) abort();
    pthread_mutex_lock(&shadow_lock);
    *entry = (shadow){object, host, shadows};
    shadows = entry;
    pthread_mutex_unlock(&shadow_lock);
    real.clSetMemObjectDestructorCallback(object, forget_shadow, entry);
    return count_made(object);
}

static cl_mem create_part(cl_mem whole, cl_mem_flags flags, cl_uint type, const void *region, cl_int *error) {
    return count_made(real.clCreateSubBuffer(whole, flags, type, region, error));
}

static void *map(cl_command_queue queue, cl_mem object, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, EVENTS, cl_int *error) {
    count_call(blocking, event);
    spy.counts.read_maps += flags == CL_MAP_READ;
    spy.counts.other_maps += flags != CL_MAP_READ;
    spy.counts.mapped_bytes += size;
    char *host = host_of(object);
    if (!host) return real.clEnqueueMapBuffer(queue, object, blocking, flags, offset, size, PASS_EVENTS, error);
    *error = real.clEnqueueReadBuffer(queue, object, blocking, offset, size, host + offset, PASS_EVENTS);
    return host + offset;
}

static cl_int unmap(cl_command_queue queue, cl_mem object, void *mapped, EVENTS) {
    count_call(CL_FALSE, event);
    spy.counts.unmaps++;
    return host_of(object) ? CL_SUCCESS : real.clEnqueueUnmapMemObject(queue, object, mapped, PASS_EVENTS);
}

static cl_int set_execution_info(cl_kernel kernel, cl_kernel_exec_info which, size_t size, const void *value) {
    if (which == CL_KERNEL_EXEC_INFO_SVM_PTRS) spy.counts.declared_pointers += size / sizeof(void *);
    return real.clSetKernelExecInfo(kernel, which, size, value);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem object, cl_bool blocking, size_t offset, size_t size, void *to,
                          EVENTS) {
    count_call(blocking, event);
    spy.counts.rows++;
    spy.counts.read_bytes += size;
    return real.clEnqueueReadBuffer(queue, object, blocking, offset, size, to, PASS_EVENTS);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem object, cl_bool blocking, size_t offset, size_t size,
                           const void *from, EVENTS) {
    count_call(blocking, event);
    spy.counts.rows++;
    spy.counts.written_bytes += size;
    return real.clEnqueueWriteBuffer(queue, object, blocking, offset, size, from, PASS_EVENTS);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                          size_t size, EVENTS) {
    count_call(CL_FALSE, event);
    spy.counts.rows++;
    return real.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, PASS_EVENTS);
}

static bool is_refused(cl_mem object, const size_t *origin, const size_t *region, size_t pitch) {
    size_t size = 0;
    real.clGetMemObjectInfo(object, CL_MEM_SIZE, sizeof size, &size, NULL);
    return is_discrete && (origin[1] + region[1]) * pitch > size;
}

#define SHAPE                                                                                                          \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t pitch, size_t slice,                \
        size_t other_pitch, size_t other_slice
#define PASS_SHAPE origin, other_origin, region, pitch, slice, other_pitch, other_slice

#define HOST_RECTANGLE(name, pointer)                                                                                  \
    static cl_int name##_rectangle(cl_command_queue queue, cl_mem object, cl_bool blocking, SHAPE, pointer host,       \
                                   EVENTS) {                                                                           \
        count_call(blocking, event);                                                                                   \
        spy.counts.rectangles++;                                                                                       \
        if (is_refused(object, origin, region, pitch)) return CL_INVALID_VALUE;                                        \
        return real.clEnqueue##name##BufferRect(queue, object, blocking, PASS_SHAPE, host, PASS_EVENTS);               \
    }
HOST_RECTANGLE(Read, void *)
HOST_RECTANGLE(Write, const void *)

static cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, SHAPE, EVENTS) {
    count_call(CL_FALSE, event);
    spy.counts.rectangles++;
    if (is_refused(from, origin, region, pitch) || is_refused(to, other_origin, region, other_pitch))
        return CL_INVALID_VALUE;
    return real.clEnqueueCopyBufferRect(queue, from, to, PASS_SHAPE, PASS_EVENTS);
}

/* ---- Kernels ---- */

static cl_program from_source(cl_context context, cl_uint count, const char **parts, const size_t *sizes,
                              cl_int *error) {
    spy.counts.source_programs++;
    return count_made(real.clCreateProgramWithSource(context, count, parts, sizes, error));
}

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *devices, const size_t *sizes,
                              const unsigned char **binaries, cl_int *errors, cl_int *error) {
    spy.counts.binary_programs++;
    return count_made(real.clCreateProgramWithBinary(context, count, devices, sizes, binaries, errors, error));
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *error) {
    return count_made(real.clCreateKernel(program, name, error));
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    spy.counts.arguments++;
    return real.clSetKernelArg(kernel, index, size, value);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *size, const size_t *group, EVENTS) {
    count_call(CL_FALSE, event);
    spy.counts.launches++;
    return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, size, group, PASS_EVENTS);
}

static cl_int add_marker(cl_command_queue queue, EVENTS) {
    spy.counts.markers++;
    spy.live_objects += event != NULL;
    return real.clEnqueueMarkerWithWaitList(queue, PASS_EVENTS);
}

/* ---- Command buffers, on one platform ---- */

static cl_int (*real_replay)(cl_uint queue_count, cl_command_queue *queues, void *commands, EVENTS);

static cl_int replay(cl_uint queue_count, cl_command_queue *queues, void *commands, EVENTS) {
    count_call(CL_FALSE, event);
    spy.counts.command_buffer_launches++;
    return real_replay(queue_count, queues, commands, PASS_EVENTS);
}

static void *find_function(cl_platform_id platform, const char *name) {
    void *found = real.clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!found || strcmp(name, "clEnqueueCommandBufferKHR") != 0) return found;
    memcpy(&real_replay, &found, sizeof found);
    return (void *)replay;
}

/* ---- The loader's way in ---- */

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
    cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value) memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret) *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                   const cl_icd_dispatch **layer_dispatch_ret) {
    const char *disguise = getenv("SPY_DISGUISE");
    is_discrete = disguise && !strcmp(disguise, "discrete");
    is_shadow = disguise && !strcmp(disguise, "shadow");
    is_broken = disguise && !strcmp(disguise, "broken");

    size_t known = sizeof real / sizeof(void *);
    *num_entries_ret = num_entries < known ? num_entries : known;
    memcpy(&real, target_dispatch, *num_entries_ret * sizeof(void *));
    if (disguise && !strcmp(disguise, "serial")) serialize(&real);
    layer = real;
    layer.clGetDeviceIDs = get_devices;
    layer.clGetDeviceInfo = get_device_info;
    layer.clGetExtensionFunctionAddressForPlatform = find_function;
    layer.clCreateContext = create_context;
    layer.clCreateCommandQueue = create_queue;
    layer.clCreateBuffer = create_buffer;
    layer.clCreateSubBuffer = create_part;
    layer.clCreateProgramWithSource = from_source;
    layer.clCreateProgramWithBinary = from_binary;
    layer.clCreateKernel = create_kernel;
    layer.clSetKernelArg = set_argument;
    layer.clEnqueueNDRangeKernel = launch;
    layer.clSetKernelExecInfo = set_execution_info;
    layer.clEnqueueMapBuffer = map;
    layer.clEnqueueUnmapMemObject = unmap;
    layer.clEnqueueReadBuffer = read_buffer;
    layer.clEnqueueWriteBuffer = write_buffer;
    layer.clEnqueueCopyBuffer = copy_buffer;
    layer.clEnqueueReadBufferRect = Read_rectangle;
    layer.clEnqueueWriteBufferRect = Write_rectangle;
    layer.clEnqueueCopyBufferRect = copy_rectangle;
    layer.clEnqueueMarkerWithWaitList = add_marker;
    layer.clReleaseContext = release_Context;
    layer.clReleaseCommandQueue = release_CommandQueue;
    layer.clReleaseMemObject = release_MemObject;
    layer.clReleaseProgram = release_Program;
    layer.clReleaseKernel = release_Kernel;
    layer.clRetainEvent = retain_event;
    layer.clReleaseEvent = release_Event;
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
