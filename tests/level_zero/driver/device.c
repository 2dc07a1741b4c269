/* One driver with one device, and contexts. */
#include "driver.h"

static char the_driver, the_device;

#define EXPECT_TYPE(given, name) REQUIRE((given)->stype == ZE_STRUCTURE_TYPE_##name, "stype is not " #name)

static ze_result_t init(ze_init_flags_t flags) {
    (void)flags;
    LOCK();
    const char *version = getenv("TEST_DRIVER_VERSION"), *words = getenv("TEST_DRIVER_DEVICE");
    driver.version = ZE_MAKE_VERSION(1, (version && strlen(version) > 2 ? strtol(version + 2, NULL, 10) : 4));
    driver.integrated = words && strstr(words, "integrated");
    driver.has_double = !words || !strstr(words, "no_double");
    driver.has_copy_engine = !words || !strstr(words, "no_copy_engine");
    return ZE_RESULT_SUCCESS;
}

/* Answers a question for a count of things, and says whether to give the first. */
static bool give_one(uint32_t *count, const void *array) {
    REQUIRE(*count <= 1, "Intel's driver would give %u, however many it has", *count);
    bool wanted = *count && array;
    *count = 1;
    return wanted;
}

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *drivers) {
    if (give_one(count, drivers)) *drivers = (ze_driver_handle_t)&the_driver;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_version(ze_driver_handle_t handle, ze_api_version_t *version) {
    (void)handle;
    ENTER();
    *version = driver.version;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_driver_properties(ze_driver_handle_t handle, ze_driver_properties_t *properties) {
    (void)handle;
    ENTER();
    properties->driverVersion = 1;
    memset(&properties->uuid, 0x5c, sizeof properties->uuid);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_extensions(ze_driver_handle_t handle, uint32_t *count, ze_driver_extension_properties_t *found) {
    (void)handle, (void)found;
    *count = 0;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_devices(ze_driver_handle_t handle, uint32_t *count, ze_device_handle_t *devices) {
    (void)handle;
    ENTER();
    if (give_one(count, devices)) *devices = (ze_device_handle_t)&the_device;
    return ZE_RESULT_SUCCESS;
}

#define ENTER_DEVICE(handle)                                                                                           \
    ENTER();                                                                                                           \
    REQUIRE((handle) == (ze_device_handle_t)&the_device, "not the device")

static ze_result_t get_properties(ze_device_handle_t handle, ze_device_properties_t *found) {
    ENTER_DEVICE(handle);
    bool by_frequency = found->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    *found = (ze_device_properties_t){
        .stype = found->stype,
        .pNext = found->pNext,
        .type = ZE_DEVICE_TYPE_GPU,
        .flags = driver.integrated ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0,
        .maxMemAllocSize = MAX_ALLOCATION,
        .numEUsPerSubslice = 2,
        .numSubslicesPerSlice = 2,
        .numSlices = 1,
        .timerResolution = by_frequency ? TICKS_PER_SECOND : 1000000000 / TICKS_PER_SECOND,
        .timestampValidBits = TIMER_BITS,
        .kernelTimestampValidBits = KERNEL_TIMER_BITS,
        .name = "sluice test driver",
    };
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_compute_properties(ze_device_handle_t handle, ze_device_compute_properties_t *found) {
    ENTER_DEVICE(handle);
    EXPECT_TYPE(found, DEVICE_COMPUTE_PROPERTIES);
    found->maxTotalGroupSize = found->maxGroupSizeX = found->maxGroupSizeY = found->maxGroupSizeZ = MAX_GROUP_SIZE;
    found->maxGroupCountX = found->maxGroupCountY = found->maxGroupCountZ = UINT32_MAX;
    found->maxSharedLocalMemory = LOCAL_MEMORY;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_module_properties(ze_device_handle_t handle, ze_device_module_properties_t *found) {
    ENTER_DEVICE(handle);
    EXPECT_TYPE(found, DEVICE_MODULE_PROPERTIES);
    found->flags = ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS | (driver.has_double ? ZE_DEVICE_MODULE_FLAG_FP64 : 0);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_memories(ze_device_handle_t handle, uint32_t *count, ze_device_memory_properties_t *found) {
    ENTER_DEVICE(handle);
    if (!give_one(count, found)) return ZE_RESULT_SUCCESS;
    EXPECT_TYPE(found, DEVICE_MEMORY_PROPERTIES);
    found->totalSize = DEVICE_MEMORY;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_access(ze_device_handle_t handle, ze_device_memory_access_properties_t *found) {
    ENTER_DEVICE(handle);
    EXPECT_TYPE(found, DEVICE_MEMORY_ACCESS_PROPERTIES);
    found->hostAllocCapabilities = found->deviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    found->sharedSingleDeviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_groups(ze_device_handle_t handle, uint32_t *count, ze_command_queue_group_properties_t *found) {
    ENTER_DEVICE(handle);
    for (uint32_t i = 0; found && i < *count && i <= COMPUTE_GROUP; i++) {
        EXPECT_TYPE(&found[i], COMMAND_QUEUE_GROUP_PROPERTIES);
        bool computes = i == COMPUTE_GROUP;
        found[i].flags = computes || driver.has_copy_engine ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY : 0;
        if (computes) found[i].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
        found[i].numQueues = computes ? COMPUTE_ENGINES : COPY_ENGINES;
        found[i].maxMemoryFillPatternSize = computes ? MAX_PATTERN_SIZE : 1;
    }
    if (!*count || *count > COMPUTE_GROUP) *count = COMPUTE_GROUP + 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_timestamps(ze_device_handle_t handle, uint64_t *on_host, uint64_t *on_device) {
    ENTER_DEVICE(handle);
    *on_device = timer_now();
    *on_host = *on_device * 3; /* the specification does not say of which clock */
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_context(ze_driver_handle_t handle, const ze_context_desc_t *wanted,
                                  ze_context_handle_t *made) {
    (void)handle;
    ENTER();
    EXPECT_TYPE(wanted, CONTEXT_DESC);
    *made = object_create("context", sizeof(context), NULL);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_context(ze_context_handle_t handle) {
    LOCK();
    object_destroy(__func__, &AS(context, handle)->base);
    object_release((object *)handle);
    return ZE_RESULT_SUCCESS;
}

/* Allocations overcommit, as real drivers' do. This is where a shortage shows. */
static ze_result_t make_resident(ze_context_handle_t owner, ze_device_handle_t handle, void *start, size_t size) {
    ENTER_DEVICE(handle);
    allocation *found = allocation_at(start);
    REQUIRE(found && found->base.parent == &AS(context, owner)->base && size <= found->size, "not an allocation");
    return memory_make_resident(found) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

TABLE(Global, global, .pfnInit = init)
TABLE(Driver, driver, .pfnGet = get_drivers, .pfnGetApiVersion = get_version, .pfnGetProperties = get_driver_properties,
      .pfnGetExtensionProperties = get_extensions)
TABLE(Device, device, .pfnGet = get_devices, .pfnGetProperties = get_properties,
      .pfnGetComputeProperties = get_compute_properties, .pfnGetModuleProperties = get_module_properties,
      .pfnGetMemoryProperties = get_memories, .pfnGetMemoryAccessProperties = get_access,
      .pfnGetCommandQueueGroupProperties = get_groups, .pfnGetGlobalTimestamps = get_timestamps)
TABLE(Context, context, .pfnCreate = create_context, .pfnDestroy = destroy_context,
      .pfnMakeMemoryResident = make_resident)
