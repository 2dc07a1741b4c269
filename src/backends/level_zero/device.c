/* Finds the devices of every driver that the loader knows, and holds the back end's table. */
#include "backends/level_zero/device.h"

#include "backends/level_zero/lane.h"

#include <stdlib.h>

enum { MAX_DRIVERS = 16, MAX_GROUPS = 16, MAX_MEMORIES = 16 };

/* Fills an array, asking first how many there are: offered more room, Intel's driver reads past its own arrays. */
#define LIST(status, count, array, function, ...)                                                                      \
    do {                                                                                                               \
        (count) = 0;                                                                                                   \
        (status) = ZE(function, __VA_ARGS__, NULL);                                                                    \
        if ((count) > sizeof(array) / sizeof *(array)) (count) = sizeof(array) / sizeof *(array);                      \
        if (!(status) && (count)) (status) = ZE(function, __VA_ARGS__, array);                                         \
    } while (0)

static slc_status find_engines(zero_device *device) {
    ze_command_queue_group_properties_t groups[MAX_GROUPS];
    for (int i = 0; i < MAX_GROUPS; i++)
        groups[i] = (ze_command_queue_group_properties_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
    uint32_t count;
    slc_status status;
    LIST(status, count, groups, zeDeviceGetCommandQueueGroupProperties, device->handle, &count);
    if (status) return status;
    for (uint32_t i = 0; i < count; i++) {
        bool computes = groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
        bool copies = groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        engine_group *group = &device->engines[computes ? ENGINE_COMPUTE : ENGINE_COPY];
        if (copies && !group->count)
            *group = (engine_group){i, groups[i].numQueues, groups[i].maxMemoryFillPatternSize};
    }
    if (device->engines[ENGINE_COMPUTE].count) return SLC_OK;
    return fail(SLC_NO_DEVICE, "%s has no engine that both computes and copies", device->properties.name);
}

static slc_status measure_memory(zero_device *device) {
    ze_device_memory_properties_t memories[MAX_MEMORIES];
    for (int i = 0; i < MAX_MEMORIES; i++)
        memories[i] = (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    ze_device_memory_access_properties_t access = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
    uint32_t count;
    slc_status status;
    LIST(status, count, memories, zeDeviceGetMemoryProperties, device->handle, &count);
    if (!status) status = ZE(zeDeviceGetMemoryAccessProperties, device->handle, &access);
    if (status) return status;
    for (uint32_t i = 0; i < count; i++) device->base.info.memory += memories[i].totalSize;
    device->has_shared_memory = access.sharedSingleDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    return SLC_OK;
}

static slc_status describe(zero_device *device, ze_driver_handle_t driver) {
    ze_api_version_t version;
    slc_status status = ZE(zeDriverGetApiVersion, driver, &version);
    if (status) return status;
    /* An older driver takes the in-order flag and ignores it, so only the version can tell. */
    device->has_in_order_lists = version >= ZE_MAKE_VERSION(1, 7);
    bool gives_frequency = version >= ZE_API_VERSION_1_2;

    ze_device_properties_t *properties = &device->properties;
    properties->stype = gives_frequency ? ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
    device->limits.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES;
    ze_driver_properties_t of_driver = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    ze_device_module_properties_t of_modules = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    status = ZE(zeDriverGetProperties, driver, &of_driver);
    if (!status) status = ZE(zeDeviceGetProperties, device->handle, properties);
    if (!status) status = ZE(zeDeviceGetComputeProperties, device->handle, &device->limits);
    if (!status) status = ZE(zeDeviceGetModuleProperties, device->handle, &of_modules);
    if (status) return status;

    double resolution = (double)properties->timerResolution;
    device->tick_nanoseconds = gives_frequency && resolution ? 1e9 / resolution : resolution;
    device->driver_version = of_driver.driverVersion;
    bool integrated = properties->flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
    device->base.sharing = integrated ? MEMORY_ALIAS_OWNED : MEMORY_OWN;
    device->base.is_accelerator = properties->type == ZE_DEVICE_TYPE_FPGA;
    device->base.info = (slc_device_info){
        .backend = "level_zero",
        .name = properties->name,
        .max_group_size = device->limits.maxTotalGroupSize,
        .local_memory = device->limits.maxSharedLocalMemory,
        .compute_units = properties->numSlices * properties->numSubslicesPerSlice * properties->numEUsPerSubslice,
        .is_gpu = properties->type == ZE_DEVICE_TYPE_GPU,
        .shares_host_memory = integrated,
        .has_double = of_modules.flags & ZE_DEVICE_MODULE_FLAG_FP64,
        .max_group = {device->limits.maxGroupSizeX, device->limits.maxGroupSizeY, device->limits.maxGroupSizeZ},
        .vendor_id = properties->vendorId,
        .clock_mhz = properties->coreClockRate,
    };
    device->rounds_correctly = of_modules.fp32flags & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
    device->base.features =
        lang_features_listed("cl_khr_subgroups") | LANG_SINCE_2_0; /* Level Zero's SPIR-V has them */
    if (device->base.info.has_double) device->base.features |= LANG_HAS_DOUBLE;
    if (of_modules.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) device->base.features |= LANG_HAS_LONG_ATOMICS;
    status = measure_memory(device);
    return status ? status : find_engines(device);
}

static void release_context(zero_context *context) {
    if (atomic_fetch_sub(&context->references, 1) != 1) return;
    if (context->handle) ZE_CALL(zeContextDestroy, context->handle);
    free(context);
}

static void close_device(backend_device *base) {
    zero_device *device = zero_device_of(base);
    event_pool_close(&device->events);
    pthread_mutex_destroy(&device->clock_lock);
    pthread_mutex_destroy(&device->channels_lock);
    release_context(device->context);
    free(device);
}

extern const backend level_zero_backend;

static slc_status open_device(const backend_options *options, ze_driver_handle_t driver, zero_context *context,
                              ze_device_handle_t handle, backend_device **opened) {
    zero_device *device = calloc(1, sizeof *device);
    if (!device) return fail_no_memory();
    device->base.table = &level_zero_backend;
    device->context = context;
    device->handle = handle;
    device->cache = options->cache;
    atomic_fetch_add(&context->references, 1);
    event_pool_open(&device->events, context->handle, handle);
    pthread_mutex_init(&device->clock_lock, NULL);
    pthread_mutex_init(&device->channels_lock, NULL);
    slc_status status = describe(device, driver);
    if (status)
        close_device(&device->base);
    else
        *opened = &device->base;
    return status;
}

/* Adds the driver's devices, as far as they work, and gives the last failure. */
static slc_status open_driver(const backend_options *options, ze_driver_handle_t driver, backend_device **devices,
                              size_t *count) {
    ze_device_handle_t handles[BACKEND_MAX_DEVICES];
    uint32_t found;
    slc_status status;
    LIST(status, found, handles, zeDeviceGet, driver, &found);
    if (status || !found) return status;
    zero_context *context = calloc(1, sizeof *context);
    if (!context) return fail_no_memory();
    context->references = 1;
    status =
        ZE(zeContextCreate, driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context->handle);
    if (status) found = 0;
    for (uint32_t i = 0; i < found && *count < BACKEND_MAX_DEVICES; i++) {
        status = open_device(options, driver, context, handles[i], &devices[*count]);
        if (status) continue;
        devices[*count]->info.index = (uint32_t)*count;
        ++*count;
    }
    release_context(context);
    return status;
}

static slc_status list_devices(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES],
                               size_t *count) {
    ze_driver_handle_t drivers[MAX_DRIVERS];
    uint32_t found = MAX_DRIVERS;
    *count = 0;
    slc_status status = zero_load();
    if (!status) status = zero_list_drivers(&found, drivers);
    if (status) return status;
    for (uint32_t i = 0; i < found; i++) {
        slc_status opened = open_driver(options, drivers[i], devices, count);
        if (opened) status = opened;
    }
    if (*count) return SLC_OK;
    return status ? status : fail(SLC_NO_DEVICE, "none of the %u drivers has a device", found);
}

static slc_status discover(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES],
                           size_t *count) {
    return gate_discover(&zero_gate, list_devices, options, devices, count);
}

static const char *batch_size(const char **variable) {
    static const char *const names[] = {"UR_L0_BATCH_SIZE", "SYCL_PI_LEVEL_ZERO_BATCH_SIZE"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(*variable = names[i]);
        if (value && *value) return value;
    }
    *variable = names[0];
    return "0:4:64:1:3:8";
}

static const lane_table LANES = {
    .patch = zero_patch,
    .launch = zero_launch,
    .lane_create = zero_lane_create,
    .lane_free = zero_lane_free,
    .enqueue = zero_enqueue,
    .mark = zero_mark,
    .await = zero_await,
    .poll = zero_poll,
    .mark_time = zero_mark_time,
    .mark_free = zero_mark_free,
    .batch_size = batch_size,
};

const backend level_zero_backend = {
    .languages = 1 << SLC_OPENCL_C | 1 << SLC_SPIRV,
    .discover = discover,
    .close = close_device,
    .buffer_allocate = zero_buffer_allocate,
    .buffer_free = zero_buffer_free,
    .allocate = zero_allocate,
    .free = zero_free,
    .classify = zero_classify,
    .build = zero_build,
    .kernel = zero_find_kernel,
    .module_free = zero_module_free,
    .prepare = zero_prepare,
    .node_times = zero_node_times,
    .prepared_free = zero_prepared_free,
    .lanes = &LANES,
};
