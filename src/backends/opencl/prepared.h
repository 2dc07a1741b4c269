/* Prepared work through cl_khr_command_buffer. Each run of launches is one command buffer, and whatever lies between
 * the runs is enqueued as usual. A run that has been patched is launched directly until its arguments hold still,
 * and is then recorded again. */
#ifndef SLUICE_BACKENDS_OPENCL_PREPARED_H
#define SLUICE_BACKENDS_OPENCL_PREPARED_H

#include "backends/backend.h"
#include "backends/opencl/api.h"

typedef struct opencl_device opencl_device;
typedef struct opencl_commands *opencl_commands; /* a cl_command_buffer_khr */

/* The vendors' headers rename these types from version to version, or hide them. Only functions whose
 * signatures never changed are used. */
typedef struct opencl_recorder {
    opencl_commands (*create)(cl_uint queue_count, const cl_command_queue *queues, const cl_properties *properties,
                              cl_int *error);
    cl_int (*add_kernel)(opencl_commands commands, cl_command_queue queue, const cl_properties *properties,
                         cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *size,
                         const size_t *group, cl_uint wait_count, const cl_uint *wait_points, cl_uint *point,
                         void *mutable_handle);
    cl_int (*finalize)(opencl_commands commands);
    cl_int (*enqueue)(cl_uint queue_count, cl_command_queue *queues, opencl_commands commands, cl_uint wait_count,
                      const cl_event *wait_events, cl_event *event);
    cl_int (*release)(opencl_commands commands);
    bool asks_simultaneous_use;
} opencl_recorder;

/* Whether the device has command buffers that are worth using. */
bool opencl_recorder_find(opencl_device *device);

slc_status opencl_prepare(backend_device *base, const work *nodes, backend_prepared **prepared);
slc_status opencl_patch(backend_prepared *prepared, uint32_t node, const operation *changed);
slc_status opencl_launch_prepared(backend_lane *lane, backend_prepared *prepared);
void opencl_prepared_free(backend_prepared *prepared);

#endif
