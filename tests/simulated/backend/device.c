/* The simulated devices and their tables, and the list of back ends that replaces src/backends/backends.c. */
#include "device.h"

extern const backend cpu_backend;
static const backend host_driver_variant;

enum { DEVICE_COUNT = 2, LOCAL_MEMORY = 48 << 10, COMPUTE_UNITS = 4 };

static uint64_t read_setting(const char *variable, uint64_t otherwise) {
    const char *given = getenv(variable);
    return given && *given ? strtoull(given, NULL, 10) : otherwise;
}

static slc_status open_device(const backend_options *options, uint32_t index, backend_device **opened) {
    sim_device *device = calloc(1, sizeof *device);
    if (!device) return fail_no_memory();
    backend_device *cpus[BACKEND_MAX_DEVICES];
    size_t count;
    slc_status status =
        cpu_backend.discover(&(backend_options){.cache = options->cache, .cpu_threads = 1}, cpus, &count);
    if (status) {
        free(device);
        return status;
    }
    device->cpu = cpus[0];
    device->seed = read_setting("SLUICE_SIMULATED_SEED", 1);
    device->refusal_period = read_setting("SLUICE_SIMULATED_REFUSALS", 0);
    device->fused_cost = read_setting("SLUICE_SIMULATED_FUSED_COST", 1);
    device->base.table = index ? &host_driver_variant : &simulated_backend;
    device->base.features = device->cpu->features;
    device->base.sharing = MEMORY_OWN;
    device->base.info = (slc_device_info){.backend = "simulated",
                                          .name = index ? "simulated host driver" : "simulated GPU",
                                          .memory = device->cpu->info.memory,
                                          .max_group_size = device->cpu->info.max_group_size,
                                          .local_memory = LOCAL_MEMORY,
                                          .compute_units = COMPUTE_UNITS,
                                          .index = index,
                                          .is_gpu = !index,
                                          .has_double = true};
    memcpy(device->base.info.max_group, device->cpu->info.max_group, sizeof device->base.info.max_group);
    pthread_mutex_init(&device->lock, NULL);
    list_init(&device->lanes);
    *opened = &device->base;
    return SLC_OK;
}

static void close_device(backend_device *base) {
    sim_device *device = (sim_device *)base;
    REQUIRE(!device->objects, "a device is closed after all that was made on it has been freed");
    cpu_backend.close(device->cpu);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

static slc_status discover(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES],
                           size_t *count) {
    for (*count = 0; *count < DEVICE_COUNT; ++*count) {
        slc_status status = open_device(options, (uint32_t)*count, &devices[*count]);
        while (status && *count) close_device(devices[--*count]);
        if (status) return status;
    }
    return SLC_OK;
}

#define LANE_ENTRIES                                                                                                   \
    .patches_in_place = true, .stops_to_prepare = true, .patch = sim_patch, .launch = sim_launch,                      \
    .lane_create = sim_lane_create, .lane_free = sim_lane_free, .enqueue = sim_enqueue, .blocks = sim_blocks,          \
    .mark = sim_mark, .await = sim_await, .poll = sim_poll, .mark_time = sim_mark_time, .mark_free = sim_mark_free,    \
    .fusion = &sim_fusion

#define COMMON_ENTRIES                                                                                                 \
    .languages = 1U << SLC_OPENCL_C, .discover = discover, .close = close_device,                                      \
    .buffer_allocate = sim_buffer_allocate, .buffer_free = sim_buffer_free, .allocate = sim_allocate,                  \
    .free = sim_free, .classify = sim_classify, .build = sim_build, .kernel = sim_find_kernel,                         \
    .module_free = sim_module_free, .prepare = sim_prepare, .node_times = sim_node_times,                              \
    .prepared_free = sim_prepared_free

static const lane_table GPU_LANES = {LANE_ENTRIES, .heeds_changes = true, .replays_lone = true,
                                     .mark_nodes = sim_mark_nodes};
static const lane_table HOST_LANES = {LANE_ENTRIES, .pace = sim_pace, .alarm = sim_alarm};

const backend simulated_backend = {COMMON_ENTRIES, .lanes = &GPU_LANES};
static const backend host_driver_variant = {COMMON_ENTRIES, .lanes = &HOST_LANES};

#define LEFT_OUT NULL, "the tests' library leaves it out"
const backend_entry backends[BACKEND_COUNT] = {{"simulated", &simulated_backend, NULL},
                                               {"cuda", LEFT_OUT},
                                               {"level_zero", LEFT_OUT},
                                               {"opencl", LEFT_OUT},
                                               {"cpu", &cpu_backend, NULL}};
