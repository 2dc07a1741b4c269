#include "backends/opencl/kernel.h"
#include "backends/opencl/lane.h"

#include <stdlib.h>
#include <string.h>

enum { /* from cl_khr_command_buffer */
       COMMAND_BUFFER_FLAGS = 0x1293,
       FLAG_SIMULTANEOUS_USE = 1,
       DEVICE_CAPABILITIES = 0x12A9,
       DEVICE_REQUIRED_QUEUE_PROPERTIES = 0x12AA,
       CAPABILITY_SIMULTANEOUS_USE = 4
};

enum {
    MIN_RUN = 4,        /* a command buffer costs a driver about as much as two more commands */
    STEADY_LAUNCHES = 3 /* with no patch, before a run is recorded again */
};

/* Nodes from `first` up to `end`. Only a run of emitted kernels is `recordable`. */
typedef struct run {
    uint32_t first, end;
    bool recordable;
    uint32_t steady;
    opencl_commands commands; /* NULL while it is launched directly */
    uint64_t serials;         /* of the memory that `commands` holds */
} run;

typedef struct step {
    operation *operation;
    run *run;
} step;

struct backend_prepared {
    opencl_device *device;
    uint32_t node_count, run_count;
    run *runs;
    step nodes[];
};

/* ---- What the driver offers ---- */

static cl_version extension_version(const opencl_device *device, const char *name) {
    text listed = {0};
    cl_version version = 0;
    if (device->version >= 30 && !opencl_device_property(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, &listed)) {
        const cl_name_version *extensions = (const cl_name_version *)(const void *)listed.data;
        for (size_t i = 0; i < listed.size / sizeof *extensions; i++)
            if (!strncmp(extensions[i].name, name, sizeof extensions[i].name)) version = extensions[i].version;
    }
    text_free(&listed);
    return version;
}

/* PoCL and Intel's CPU runtime replay a command buffer more slowly than they take its launches one by one. */
static bool is_wanted(const opencl_device *device) {
    const char *choice = getenv("SLUICE_OPENCL_COMMAND_BUFFERS");
    if (choice && *choice) return strcmp(choice, "0") != 0;
    return !device->is_cpu && !strstr(text_string(&device->identity), "PoCL");
}

static bool find_function(const opencl_device *device, const char *name, void *slot) {
    void *address = device->api.GetExtensionFunctionAddressForPlatform(device->platform, name);
    memcpy(slot, &address, sizeof address);
    return address;
}

bool opencl_recorder_find(opencl_device *device) {
    /* Earlier versions are not to be trusted: at 0.9.0, PoCL gives every launch of a kernel the last one's arguments.
     */
    cl_version version = extension_version(device, "cl_khr_command_buffer");
    if (version < CL_MAKE_VERSION(0, 9, 5) || version >= CL_MAKE_VERSION(2, 0, 0) || !is_wanted(device)) return false;

    cl_bitfield capabilities = 0, required = 0;
    if (OPENCL_TRY(device, GetDeviceInfo, device->id, DEVICE_CAPABILITIES, sizeof capabilities, &capabilities, NULL) ||
        OPENCL_TRY(device, GetDeviceInfo, device->id, DEVICE_REQUIRED_QUEUE_PROPERTIES, sizeof required, &required,
                   NULL) ||
        required)
        return false;
    /* Before 1.0, one that is in flight may be enqueued again only with this. */
    opencl_recorder *recorder = &device->recorder;
    recorder->asks_simultaneous_use = capabilities & CAPABILITY_SIMULTANEOUS_USE;
    if (!recorder->asks_simultaneous_use && version < CL_MAKE_VERSION(1, 0, 0)) return false;

    return find_function(device, "clCreateCommandBufferKHR", &recorder->create) &&
           find_function(device, "clCommandNDRangeKernelKHR", &recorder->add_kernel) &&
           find_function(device, "clFinalizeCommandBufferKHR", &recorder->finalize) &&
           find_function(device, "clEnqueueCommandBufferKHR", &recorder->enqueue) &&
           find_function(device, "clReleaseCommandBufferKHR", &recorder->release);
}

/* ---- Recording ---- */

typedef struct recording {
    opencl_commands commands;
    cl_uint count, last_point;
} recording;

static slc_status record_kernel(void *data, opencl_device *device, cl_kernel kernel, const opencl_grid *grid) {
    recording *into = data;
    cl_uint before = into->last_point, follows = into->count++ > 0;
    return opencl_check(
        "clCommandNDRangeKernelKHR",
        OPENCL_LAUNCHING(device, device->recorder.add_kernel(into->commands, NULL, NULL, kernel, grid->dimensions, NULL,
                                                             grid->size, grid->group, follows, follows ? &before : NULL,
                                                             &into->last_point, NULL)));
}

/* Serials only rise, so their sum changes if any address has come to mean other memory. Zero if one means none. */
static uint64_t sum_serials(const backend_prepared *prepared, const run *of) {
    uint64_t sum = 1;
    for (uint32_t i = of->first; i < of->end; i++) {
        const operation *launch = prepared->nodes[i].operation;
        for (size_t j = 0; j < launch->argument_count; j++) {
            const argument *given = &operation_arguments(launch)[j];
            if (given->kind != SLC_ARG_BUFFER && given->kind != SLC_ARG_POINTER) continue;
            const void *address;
            opencl_place place;
            memcpy(&address, launch->data + given->offset, sizeof address);
            if (opencl_locate_argument(prepared->device, address, &place)) return 0;
            sum += place.serial;
        }
    }
    return sum;
}

/* The driver keeps a command buffer until its launches have ended. */
static void forget(backend_prepared *prepared, run *stale) {
    if (stale->commands && !process_is_exiting())
        (void)OPENCL_GATED(prepared->device->recorder.release(stale->commands));
    stale->commands = NULL;
    stale->steady = 0;
}

/* A run that the driver refuses is launched directly from then on. */
static void record(backend_lane *lane, backend_prepared *prepared, run *launches) {
    const opencl_recorder *recorder = &prepared->device->recorder;
    static const cl_properties simultaneous[] = {COMMAND_BUFFER_FLAGS, FLAG_SIMULTANEOUS_USE, 0};
    cl_int error = OPENCL_GATE_CLOSED;
    launches->commands = OPENCL_GATED_MAKE(
        recorder->create(1, &lane->queue, recorder->asks_simultaneous_use ? simultaneous : NULL, &error));
    launches->serials = sum_serials(prepared, launches);
    recording into = {.commands = launches->commands};
    bool is_good = !error;
    for (uint32_t i = launches->first; is_good && i < launches->end; i++)
        is_good = !opencl_launch(prepared->nodes[i].operation, record_kernel, &into);
    if (is_good && !OPENCL_LAUNCHING(lane->device, recorder->finalize(launches->commands))) return;
    forget(prepared, launches);
    launches->recordable = false;
}

static bool is_recordable(const operation *next) {
    if (next->kind != OPERATION_LAUNCH) return false;
    const opencl_kernel *kernel = (const opencl_kernel *)next->launch.kernel;
    /* A recording would keep the list of SVM that there was at the time. */
    return kernel->checked && !kernel->checked->uses_printf && !opencl_may_follow_pointers(kernel);
}

static slc_status copy_nodes(backend_prepared *prepared, const work *nodes) {
    prepared->runs = calloc(nodes->count + 1, sizeof *prepared->runs);
    if (!prepared->runs) return fail_no_memory();
    run *open = NULL;
    for (uint32_t i = 0; i < nodes->count; i++) {
        const operation *next = nodes->nodes[i];
        if (next->kind > OPERATION_FILL)
            return fail(SLC_UNSUPPORTED, "OpenCL prepares only launches, copies and fills");
        operation *copy = calloc(1, next->size);
        if (!copy) return fail_no_memory();
        operation_copy(copy, next);
        if (!open || open->recordable != is_recordable(next)) {
            open = &prepared->runs[prepared->run_count++];
            *open = (run){.first = i, .recordable = is_recordable(next)};
        }
        open->end = i + 1;
        prepared->nodes[prepared->node_count++] = (step){copy, open};
    }
    return SLC_OK;
}

slc_status opencl_prepare(backend_device *base, const work *nodes, backend_prepared **prepared) {
    if (nodes->timed) return fail(SLC_UNSUPPORTED, "an OpenCL command buffer keeps no times of its commands");
    backend_prepared *made = calloc(1, sizeof *made + nodes->count * sizeof *made->nodes);
    if (!made) return fail_no_memory();
    made->device = opencl_device_of(base);
    slc_status status = copy_nodes(made, nodes);
    if (status) {
        opencl_prepared_free(made);
        return status;
    }
    for (run *next = made->runs; next < made->runs + made->run_count; next++) {
        if (next->end - next->first < MIN_RUN) next->recordable = false;
        next->steady = STEADY_LAUNCHES;
    }
    *prepared = made;
    return SLC_OK;
}

/* ---- Use ---- */

slc_status opencl_patch(backend_prepared *prepared, uint32_t node, const operation *changed) {
    step *patched = &prepared->nodes[node];
    if (changed->size != patched->operation->size) return fail(SLC_UNSUPPORTED, "the node's layout has changed");
    operation_copy(patched->operation, changed);
    forget(prepared, patched->run);
    return SLC_OK;
}

/* Recording waits for a launch, since only then is the memory that the nodes name sure to be there. */
static bool launch_recorded(backend_lane *lane, backend_prepared *prepared, run *next) {
    /* Every queue that it is launched on must have the same properties. */
    if (!next->recordable || lane->is_timed) return false;
    if (next->commands && next->serials != sum_serials(prepared, next)) forget(prepared, next);
    if (!next->commands && next->steady++ == STEADY_LAUNCHES) record(lane, prepared, next);
    return next->commands && !OPENCL_LAUNCHING(lane->device, lane->device->recorder.enqueue(
                                                                 1, &lane->queue, next->commands, 0, NULL, NULL));
}

slc_status opencl_launch_prepared(backend_lane *lane, backend_prepared *prepared) {
    for (run *next = prepared->runs; next < prepared->runs + prepared->run_count; next++) {
        if (launch_recorded(lane, prepared, next)) continue;
        for (uint32_t i = next->first; i < next->end; i++) {
            slc_status status = opencl_enqueue(lane, prepared->nodes[i].operation);
            if (status && i) text_add(&lane->tear, error_message());
            if (status) return status;
        }
    }
    return SLC_OK;
}

void opencl_prepared_free(backend_prepared *prepared) {
    for (uint32_t i = 0; i < prepared->run_count; i++) forget(prepared, &prepared->runs[i]);
    for (uint32_t i = 0; i < prepared->node_count; i++) free(prepared->nodes[i].operation);
    free(prepared->runs);
    free(prepared);
}
