/* A kernel, as module.c makes it and commands.c launches it. */
#ifndef SLUICE_BACKENDS_LEVEL_ZERO_KERNEL_H
#define SLUICE_BACKENDS_LEVEL_ZERO_KERNEL_H

#include "backends/level_zero/device.h"

typedef struct zero_kernel {
    backend_kernel base;
    ze_kernel_handle_t handle;
    bool takes_range; /* OpenCL C: a lang_device_range follows the arguments */
    bool prints;
    pthread_mutex_t lock; /* from setting the handle's arguments until they are appended */
    uint32_t group[3];    /* as last set; under `lock` */

    struct zero_kernel *next;
    backend_parameter parameters[]; /* SPIR-V */
} zero_kernel;

#endif
