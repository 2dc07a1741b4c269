/* The two back ends that this folder makes. They differ in their driver and in the languages they take. */
#include "backends/cuda/lane.h"
#include "backends/cuda/module.h"
#include "backends/cuda/prepared.h"

#define GPU_BACKEND(vendor, native_languages, has_quick_graphs, node_marker, fusion_entries)                           \
    extern const backend vendor##_backend;                                                                             \
    static slc_status list_##vendor(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES],      \
                                    size_t *count) {                                                                   \
        const gpu_driver *driver;                                                                                      \
        slc_status status = vendor##_driver_load(&driver);                                                             \
        return status ? status : gpu_discover(&vendor##_backend, driver, options, devices, count);                     \
    }                                                                                                                  \
    static slc_status discover_##vendor(const backend_options *options, backend_device *devices[BACKEND_MAX_DEVICES],  \
                                        size_t *count) {                                                               \
        return gate_discover(&vendor##_gate, list_##vendor, options, devices, count);                                  \
    }                                                                                                                  \
    static const lane_table vendor##_lanes = {.patches_in_place = true,                                                \
                                              .stops_to_prepare = true,                                                \
                                              .heeds_changes = true,                                                   \
                                              .replays_lone = (has_quick_graphs),                                      \
                                              .patch = gpu_patch,                                                      \
                                              .launch = gpu_launch_prepared,                                           \
                                              .mark_nodes = (node_marker),                                             \
                                              .fusion = (fusion_entries),                                              \
                                              .lane_create = gpu_lane_create,                                          \
                                              .lane_free = gpu_lane_free,                                              \
                                              .enqueue = gpu_enqueue,                                                  \
                                              .blocks = gpu_blocks,                                                    \
                                              .mark = gpu_mark,                                                        \
                                              .await = gpu_await,                                                      \
                                              .poll = gpu_poll,                                                        \
                                              .mark_time = gpu_mark_time,                                              \
                                              .mark_free = gpu_mark_free,                                              \
                                              .link_create = gpu_link_create,                                          \
                                              .link_follow = gpu_link_follow,                                          \
                                              .link_free = gpu_link_free};                                             \
    const backend vendor##_backend = {.languages = 1U << SLC_OPENCL_C | 1U << SLC_CUDA_C | (native_languages),         \
                                      .discover = discover_##vendor,                                                   \
                                      .start = gpu_start,                                                              \
                                      .close = gpu_close,                                                              \
                                      .buffer_allocate = gpu_buffer_allocate,                                          \
                                      .buffer_free = gpu_buffer_free,                                                  \
                                      .allocate = gpu_allocate,                                                        \
                                      .free = gpu_free,                                                                \
                                      .unused_memory = gpu_unused_memory,                                              \
                                      .classify = gpu_classify,                                                        \
                                      .build = gpu_build,                                                              \
                                      .kernel = gpu_find_kernel,                                                       \
                                      .module_free = gpu_module_free,                                                  \
                                      .prepare = gpu_prepare,                                                          \
                                      .node_times = gpu_node_times,                                                    \
                                      .prepared_free = gpu_prepared_free,                                              \
                                      .lanes = &vendor##_lanes}

#ifdef SLUICE_HAS_CUDA
GPU_BACKEND(cuda, 1U << SLC_PTX | 1U << SLC_CUBIN, true, gpu_mark_nodes, &gpu_fusion);
#endif
#ifdef SLUICE_HAS_HIP
GPU_BACKEND(hip, 0, false, NULL, NULL);
#endif
