/* An OpenCL device: what its driver offers, and the context that it gets at its first use. */
#ifndef SLUICE_BACKENDS_OPENCL_DEVICE_H
#define SLUICE_BACKENDS_OPENCL_DEVICE_H

#include "backends/backend.h"
#include "backends/opencl/api.h"
#include "backends/opencl/memory.h"
#include "backends/opencl/prepared.h"

struct opencl_device {
    backend_device base;
    backend table;         /* opencl_backend, less the optional entries that this device has no use for */
    lane_table lane_table; /* likewise */
    opencl_api api;
    cl_platform_id platform;
    cl_device_id id;
    cache *cache;
    text name;
    text identity;    /* all that a program binary depends on, besides its source and flags */
    unsigned version; /* major * 10 + minor */
    cl_device_svm_capabilities svm;
    size_t max_group[3];
    size_t max_parameters_size, max_constant_size;
    size_t alignment; /* in bytes, of a sub-buffer's start */
    bool is_cpu, takes_spirv, rounds_correctly;
    opencl_recorder recorder;
    opencl_memory memory;

    pthread_mutex_t open_lock;
    _Atomic(cl_context) context; /* stored once, under `open_lock`; whoever has opened the device may read it */
};

static inline opencl_device *opencl_device_of(backend_device *device) { return (opencl_device *)device; }

/* Makes the context, unless it has been made. */
slc_status opencl_open(opencl_device *device);
slc_status opencl_queue_create(opencl_device *device, cl_command_queue_properties properties, cl_command_queue *queue);

/* Adds a property that is a string or an array, as its bytes. */
slc_status opencl_device_property(const opencl_device *device, cl_device_info which, text *value);

#endif
