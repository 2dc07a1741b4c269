/* The cpu back end's devices and its table. */
#include "backends/cpu/fused.h"
#include "backends/cpu/prepared.h"
#include "backends/cpu/processor.h"
#include "backends/cpu/run.h"
#include "base/cores.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern const backend cpu_backend;

static void close_device(backend_device *device) {
    pool_release(((cpu_device *)device)->pool);
    fused_free_all((cpu_device *)device);
    free(device);
}

static void describe(cpu_device *device, uint32_t index, size_t memory) {
    snprintf(device->name, sizeof device->name, index ? "%s (discrete)" : "%s", processor_name());
    device->base.table = &cpu_backend;
    device->base.features = lang_features_of(LANG_CPU);
    device->base.sharing = index ? MEMORY_OWN : MEMORY_HOST;
    device->base.info = (slc_device_info){.backend = "cpu",
                                          .name = device->name,
                                          .memory = memory,
                                          .max_group_size = CPU_MAX_GROUP_SIZE,
                                          .local_memory = CPU_LOCAL_MEMORY,
                                          .compute_units = device->pool->slot_count,
                                          .index = index,
                                          .shares_host_memory = !index,
                                          .has_double = true,
                                          .max_group = {CPU_MAX_GROUP_SIZE, CPU_MAX_GROUP_SIZE, CPU_MAX_GROUP_SIZE},
                                          .sub_group_size = lang_sub_group_size(LANG_CPU),
                                          .vendor_id = processor_vendor(),
                                          .clock_mhz = processor_clock_mhz()};
}

static slc_status discover(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES],
                           size_t *count) {
    *count = 0;
    if (options->discrete_cpus >= BACKEND_MAX_DEVICES)
        return fail(SLC_LIMIT, "discrete_cpus is %u, but at most %d are supported", options->discrete_cpus,
                    BACKEND_MAX_DEVICES - 1);
    if (options->cpu_threads > POOL_MAX_SLOTS)
        return fail(SLC_LIMIT, "cpu_threads is %u, but at most %d are supported", options->cpu_threads, POOL_MAX_SLOTS);
    uint32_t threads = options->cpu_threads ? options->cpu_threads : core_count();
    pool *shared = pool_create(threads < POOL_MAX_SLOTS ? threads : POOL_MAX_SLOTS);
    if (!shared) return fail_no_memory();
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    for (uint32_t index = 0; index <= options->discrete_cpus; index++) {
        cpu_device *device = calloc(1, sizeof *device);
        if (!device) {
            while (*count) close_device(devices[--*count]);
            break;
        }
        device->pool = pool_retain(shared);
        device->cache = options->cache;
        device->checks = options->checks;
        describe(device, index, memory);
        devices[(*count)++] = &device->base;
    }
    pool_release(shared);
    return *count ? SLC_OK : fail_no_memory();
}

static const pool_table POOL = {
    .build_function = cpu_build_function,
    .schedule = run_schedule,
    .help = pool_help,
    .job_free = run_free,
};

const backend cpu_backend = {
    .languages = 1U << SLC_OPENCL_C,
    .discover = discover,
    .close = close_device,
    .buffer_allocate = cpu_buffer_allocate,
    .buffer_free = cpu_buffer_free,
    .allocate = cpu_allocate,
    .free = cpu_free,
    .unused_memory = cpu_unused_memory,
    .build = cpu_build,
    .kernel = cpu_module_kernel,
    .module_free = cpu_module_free,
    .prepare = cpu_prepare,
    .node_times = cpu_node_times,
    .prepared_free = cpu_prepared_free,
    .pool = &POOL,
};
