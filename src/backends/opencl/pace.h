/* Keeps a CPU driver's backlog short. Such a driver allocates a record of every command, and runs a chain markedly
 * faster while those stay in the cache. So a lane's commands are counted off in *strides*, each ending in a fence, and
 * more are given only once the stride before the latest has ended. The thread that fills the lane owns all of this. */
#ifndef SLUICE_BACKENDS_OPENCL_PACE_H
#define SLUICE_BACKENDS_OPENCL_PACE_H

#include "backends/opencl/device.h"

typedef struct opencl_strides {
    cl_event older, newer; /* their fences, or NULL */
    size_t since;          /* commands */
} opencl_strides;

/* Takes note of an event that follows all commands so far, and has been flushed. */
void opencl_strides_mark(opencl_strides *of, opencl_device *device, cl_event fence);
void opencl_strides_free(opencl_strides *of, opencl_device *device);

void opencl_pace(backend_lane *lane);

#endif
