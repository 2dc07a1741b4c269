#include "backends/opencl/device.h"

#include "backends/opencl/kernel.h"
#include "backends/opencl/lane.h"
#include "base/float_mode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 32, PLATFORM_NOT_FOUND = -1001 /* cl_khr_icd */ };

extern const backend opencl_backend;

/* A broken driver may say that it is out of memory, and that must not pass for the host's shortage. */
static slc_status check_query(const char *function, cl_int error) {
    return opencl_check(function, error) ? SLC_NO_DEVICE : SLC_OK;
}

slc_status opencl_device_property(const opencl_device *device, cl_device_info which, text *value) {
    size_t size = 0;
    slc_status status =
        check_query("clGetDeviceInfo", OPENCL_TRY(device, GetDeviceInfo, device->id, which, 0, NULL, &size));
    if (status || !size) return status;
    void *bytes = malloc(size);
    if (!bytes) return fail_no_memory();
    status = check_query("clGetDeviceInfo", OPENCL_TRY(device, GetDeviceInfo, device->id, which, size, bytes, NULL));
    if (!status) text_add_bytes(value, bytes, size);
    free(bytes);
    return !status && value->failed ? fail_no_memory() : status;
}

/* A property of at most 64 bits, or zero if the driver does not know it. `status` keeps the first failure. */
static uint64_t number(const opencl_device *device, cl_device_info which, slc_status *status) {
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t size = 0;
    cl_int error = OPENCL_TRY(device, GetDeviceInfo, device->id, which, sizeof value, &value, &size);
    if (error != CL_INVALID_VALUE && !*status) *status = check_query("clGetDeviceInfo", error);
    return error ? 0 : size == sizeof value.narrow ? value.narrow : value.wide;
}

static slc_status read_languages(opencl_device *device) {
    if (device->version < 21 || !device->api.CreateProgramWithIL) return SLC_OK;
    text versions = {0};
    slc_status status = opencl_device_property(device, CL_DEVICE_IL_VERSION, &versions);
    device->takes_spirv = !status && strstr(text_string(&versions), "SPIR-V");
    text_free(&versions);
    return status;
}

/* Adds the names that OpenCL 3.0 gives its optional features, which 2.x has without names. */
static slc_status add_language_features(opencl_device *device, text *names) {
    names->size = strlen(text_string(names)); /* the driver's NUL goes */
    if (strstr(text_string(names), "cl_khr_subgroups")) text_add(names, " __opencl_c_subgroups");
    if (device->version / 10 == 2)
        text_add(names, " __opencl_c_generic_address_space __opencl_c_program_scope_global_variables");
    cl_name_version features[128];
    size_t size = 0;
    if (device->version >= 30 &&
        OPENCL_TRY(device, GetDeviceInfo, device->id, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features, &size))
        size = 0;
    for (size_t i = 0; i < size / sizeof *features; i++)
        text_format(names, " %.*s", (int)sizeof features[i].name, features[i].name);
    return names->failed ? fail_no_memory() : SLC_OK;
}

static slc_status read_features(opencl_device *device) {
    text extensions = {0};
    slc_status status = opencl_device_property(device, CL_DEVICE_EXTENSIONS, &extensions);
    if (!status) status = add_language_features(device, &extensions);
    device->base.features = lang_features_listed(text_string(&extensions));
    if (device->base.info.has_double) device->base.features |= LANG_HAS_DOUBLE;
    text_free(&extensions);
    return status;
}

static slc_status read_identity(opencl_device *device) {
    slc_status status = opencl_device_property(device, CL_DEVICE_NAME, &device->name);
    if (!status) status = opencl_device_property(device, CL_DEVICE_VERSION, &device->identity);
    if (status) return status;

    const char *name = text_string(&device->name), *version = text_string(&device->identity);
    char major, minor;
    if (sscanf(version, "OpenCL %c.%c", &major, &minor) == 2) device->version = (major - '0') * 10 + (minor - '0');
    if (device->version < 12) return fail(SLC_NO_DEVICE, "%s has \"%s\", but 1.2 is the least", name, version);
    bool is_available = number(device, CL_DEVICE_AVAILABLE, &status);
    bool has_compiler = number(device, CL_DEVICE_COMPILER_AVAILABLE, &status);
    if (status) return status;
    if (!is_available) return fail(SLC_NO_DEVICE, "%s is not available", name);
    if (!has_compiler) return fail(SLC_NO_DEVICE, "%s has no compiler", name);

    text_add(&device->identity, name);
    return opencl_device_property(device, CL_DRIVER_VERSION, &device->identity);
}

static slc_status read_limits(opencl_device *device) {
    text sizes = {0};
    slc_status status = opencl_device_property(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, &sizes);
    if (!status && sizes.size < sizeof device->max_group)
        status = fail(SLC_NO_DEVICE, "%s has fewer than 3 dimensions", text_string(&device->name));
    if (!status) memcpy(device->max_group, sizes.data, sizeof device->max_group);
    text_free(&sizes);
    device->max_parameters_size = number(device, CL_DEVICE_MAX_PARAMETER_SIZE, &status);
    device->max_constant_size = number(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, &status);
    device->alignment = number(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, &status) / 8;
    if (!device->alignment) device->alignment = 128;
    return status;
}

static slc_status describe(opencl_device *device, uint32_t index) {
    slc_status status = read_identity(device);
    if (!status) status = read_limits(device);
    if (status) return status;

    cl_device_type type = number(device, CL_DEVICE_TYPE, &status);
    /* A simulator claims every type. */
    device->is_cpu = type & CL_DEVICE_TYPE_CPU;
    device->base.is_accelerator = !device->is_cpu && type & CL_DEVICE_TYPE_ACCELERATOR;
    device->base.info = (slc_device_info){
        .backend = "opencl",
        .name = text_string(&device->name),
        .memory = number(device, CL_DEVICE_GLOBAL_MEM_SIZE, &status),
        .max_group_size = number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, &status),
        .local_memory = number(device, CL_DEVICE_LOCAL_MEM_SIZE, &status),
        .compute_units = number(device, CL_DEVICE_MAX_COMPUTE_UNITS, &status),
        .index = index,
        .is_gpu = !device->is_cpu && type & CL_DEVICE_TYPE_GPU,
        .shares_host_memory = number(device, CL_DEVICE_HOST_UNIFIED_MEMORY, &status),
        .has_double = number(device, CL_DEVICE_DOUBLE_FP_CONFIG, &status),
        .max_group = {device->max_group[0], device->max_group[1], device->max_group[2]},
        .vendor_id = number(device, CL_DEVICE_VENDOR_ID, &status),
        .clock_mhz = number(device, CL_DEVICE_MAX_CLOCK_FREQUENCY, &status),
    };
    device->base.sharing = device->base.info.shares_host_memory ? MEMORY_ALIAS_ANY : MEMORY_OWN;
    device->rounds_correctly =
        number(device, CL_DEVICE_SINGLE_FP_CONFIG, &status) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (device->version >= 20 && device->api.SVMAlloc)
        device->svm = number(device, CL_DEVICE_SVM_CAPABILITIES, &status);
    if (!status) status = read_languages(device);
    if (!status) status = read_features(device);
    if (status) return status;

    device->table = opencl_backend;
    device->lane_table = *opencl_backend.lanes;
    device->table.lanes = &device->lane_table;
    device->base.table = &device->table;
    if (!device->takes_spirv) device->table.languages &= ~(1u << SLC_SPIRV);
    if (device->base.info.shares_host_memory) device->lane_table.blocks = NULL;
    /* A GPU's driver takes no core from a thread that polls, calls back late, and bounds its own backlog. */
    if (!device->is_cpu) device->lane_table.alarm = NULL, device->lane_table.pace = NULL;
    if (!opencl_recorder_find(device)) device->table.prepare = NULL;
    return SLC_OK;
}

static void close_device(backend_device *base) {
    opencl_device *device = opencl_device_of(base);
    opencl_memory_close(device);
    if (device->context) OPENCL_RELEASE(device, ReleaseContext, device->context);
    pthread_mutex_destroy(&device->open_lock);
    text_free(&device->name);
    text_free(&device->identity);
    free(device);
}

/* Adds those of a platform's devices that can be used, and gives the last reason that one could not. */
static slc_status add_platform(const opencl_api *api, cl_platform_id platform, const backend_options *options,
                               backend_device *devices[BACKEND_MAX_DEVICES], size_t *count) {
    cl_device_id ids[BACKEND_MAX_DEVICES];
    cl_uint found = 0;
    slc_status status = check_query("clGetDeviceIDs",
                                    api->GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, BACKEND_MAX_DEVICES, ids, &found));
    if (status) return status;
    for (cl_uint i = 0; i < found && i < BACKEND_MAX_DEVICES && *count < BACKEND_MAX_DEVICES; i++) {
        opencl_device *device = malloc(sizeof *device);
        if (!device) return fail_no_memory();
        *device = (opencl_device){.api = *api,
                                  .platform = platform,
                                  .id = ids[i],
                                  .cache = options->cache,
                                  .memory.lock = PTHREAD_MUTEX_INITIALIZER,
                                  .open_lock = PTHREAD_MUTEX_INITIALIZER};
        slc_status described = describe(device, *count);
        if (described) {
            status = described;
            close_device(&device->base);
            if (status == SLC_NO_MEMORY) break;
        } else {
            devices[(*count)++] = &device->base;
        }
    }
    return status;
}

static slc_status list_devices(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES],
                               size_t *count) {
    *count = 0;
    opencl_api api;
    slc_status status = opencl_load(&api);
    if (status) return status;

    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint found = 0;
    cl_int error = api.GetPlatformIDs(MAX_PLATFORMS, platforms, &found);
    if (error && error != PLATFORM_NOT_FOUND)
        opencl_failure("clGetPlatformIDs", error);
    else if (error || !found)
        error_set("the ICD loader found no driver");
    for (cl_uint i = 0; !error && status != SLC_NO_MEMORY && i < found && i < MAX_PLATFORMS; i++) {
        char name[256] = "";
        api.GetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        status = strcmp(name, "sluice") != 0 ? add_platform(&api, platforms[i], options, devices, count)
                                             : fail(SLC_NO_DEVICE, "it is sluice's own driver");
        if (status) error_set("platform \"%s\": %s", name, error_message());
    }
    if (status != SLC_NO_MEMORY) status = *count ? SLC_OK : SLC_NO_DEVICE;
    while (status && *count) close_device(devices[--*count]);
    return status;
}

static slc_status discover(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES],
                           size_t *count) {
    return gate_discover(&opencl_gate, list_devices, options, devices, count);
}

slc_status opencl_open(opencl_device *device) {
    if (device->context) return SLC_OK;
    cl_int error = CL_SUCCESS;
    pthread_mutex_lock(&device->open_lock);
    if (!device->context) {
        cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform, 0};
        float_mode callers_mode; /* Intel's driver for the CPU would run its kernels in it */
        float_mode_enter(&callers_mode);
        device->context = OPENCL_MAKE(device, CreateContext, &error, properties, 1, &device->id, NULL, NULL);
        float_mode_leave(&callers_mode);
    }
    pthread_mutex_unlock(&device->open_lock);
    return opencl_check("clCreateContext", error);
}

static slc_status start_device(backend_device *base) { return opencl_open(opencl_device_of(base)); }

slc_status opencl_queue_create(opencl_device *device, cl_command_queue_properties properties, cl_command_queue *queue) {
    slc_status status = opencl_open(device);
    if (status) return status;
    cl_int error;
    *queue = OPENCL_MAKE(device, CreateCommandQueue, &error, device->context, device->id, properties);
    return opencl_check("clCreateCommandQueue", error);
}

static const lane_table LANES = {
    .patch = opencl_patch,
    .launch = opencl_launch_prepared,
    .lane_create = opencl_lane_create,
    .lane_free = opencl_lane_free,
    .enqueue = opencl_enqueue,
    .blocks = opencl_blocks,
    .pace = opencl_pace,
    .mark = opencl_mark,
    .await = opencl_await,
    .poll = opencl_poll,
    .alarm = opencl_alarm,
    .mark_time = opencl_mark_time,
    .mark_free = opencl_mark_free,
};

const backend opencl_backend = {
    .languages = 1u << SLC_OPENCL_C | 1u << SLC_SPIRV,
    .discover = discover,
    .start = start_device,
    .close = close_device,

    .buffer_allocate = opencl_buffer_allocate,
    .buffer_alias = opencl_buffer_alias,
    .buffer_free = opencl_buffer_free,
    .allocate = opencl_allocate,
    .free = opencl_free,
    .classify = opencl_classify,

    .build = opencl_build,
    .kernel = opencl_find_kernel,
    .module_free = opencl_module_free,

    .prepare = opencl_prepare,
    .prepared_free = opencl_prepared_free,
    .lanes = &LANES,
};
