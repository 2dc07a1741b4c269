/* The Level Zero loader's functions, found at run time, and its results as statuses. */
#ifndef SLUICE_BACKENDS_LEVEL_ZERO_DRIVER_H
#define SLUICE_BACKENDS_LEVEL_ZERO_DRIVER_H

#include "backends/gate.h"

#include <level_zero/ze_api.h>

#define ZERO_FUNCTIONS(X)                                                                                              \
    X(zeInit)                                                                                                          \
    X(zeDriverGet)                                                                                                     \
    X(zeDriverGetApiVersion)                                                                                           \
    X(zeDriverGetProperties)                                                                                           \
    X(zeDeviceGet)                                                                                                     \
    X(zeDeviceGetProperties)                                                                                           \
    X(zeDeviceGetComputeProperties)                                                                                    \
    X(zeDeviceGetModuleProperties)                                                                                     \
    X(zeDeviceGetMemoryProperties)                                                                                     \
    X(zeDeviceGetMemoryAccessProperties)                                                                               \
    X(zeDeviceGetCommandQueueGroupProperties)                                                                          \
    X(zeDeviceGetGlobalTimestamps)                                                                                     \
    X(zeContextCreate)                                                                                                 \
    X(zeContextDestroy)                                                                                                \
    X(zeContextMakeMemoryResident)                                                                                     \
    X(zeMemAllocDevice)                                                                                                \
    X(zeMemAllocHost)                                                                                                  \
    X(zeMemAllocShared)                                                                                                \
    X(zeMemFree)                                                                                                       \
    X(zeMemGetAllocProperties)                                                                                         \
    X(zeModuleCreate)                                                                                                  \
    X(zeModuleDestroy)                                                                                                 \
    X(zeModuleGetNativeBinary)                                                                                         \
    X(zeModuleBuildLogGetString)                                                                                       \
    X(zeModuleBuildLogDestroy)                                                                                         \
    X(zeKernelCreate)                                                                                                  \
    X(zeKernelDestroy)                                                                                                 \
    X(zeKernelGetProperties)                                                                                           \
    X(zeKernelSetArgumentValue)                                                                                        \
    X(zeKernelSetGroupSize)                                                                                            \
    X(zeKernelSetIndirectAccess)                                                                                       \
    X(zeCommandQueueCreate)                                                                                            \
    X(zeCommandQueueDestroy)                                                                                           \
    X(zeCommandQueueExecuteCommandLists)                                                                               \
    X(zeCommandQueueSynchronize)                                                                                       \
    X(zeCommandListCreate)                                                                                             \
    X(zeCommandListDestroy)                                                                                            \
    X(zeCommandListClose)                                                                                              \
    X(zeCommandListReset)                                                                                              \
    X(zeCommandListAppendBarrier)                                                                                      \
    X(zeCommandListAppendEventReset)                                                                                   \
    X(zeCommandListAppendLaunchKernel)                                                                                 \
    X(zeCommandListAppendMemoryCopy)                                                                                   \
    X(zeCommandListAppendMemoryCopyRegion)                                                                             \
    X(zeCommandListAppendMemoryFill)                                                                                   \
    X(zeCommandListAppendQueryKernelTimestamps)                                                                        \
    X(zeCommandListAppendWaitOnEvents)                                                                                 \
    X(zeCommandListAppendWriteGlobalTimestamp)                                                                         \
    X(zeFenceCreate)                                                                                                   \
    X(zeFenceDestroy)                                                                                                  \
    X(zeFenceHostSynchronize)                                                                                          \
    X(zeFenceQueryStatus)                                                                                              \
    X(zeFenceReset)                                                                                                    \
    X(zeEventPoolCreate)                                                                                               \
    X(zeEventPoolDestroy)                                                                                              \
    X(zeEventCreate)                                                                                                   \
    X(zeEventDestroy)                                                                                                  \
    X(zeEventHostReset)                                                                                                \
    X(zeEventQueryStatus)

/* ze_init_driver_type_desc_t, which headers before version 1.10 lack. */
typedef struct zero_driver_types {
    uint32_t stype;
    const void *next;
    uint32_t flags;
} zero_driver_types;

typedef struct zero_functions {
    ze_result_t (*init_drivers)(uint32_t *count, ze_driver_handle_t *drivers, zero_driver_types *wanted); /* or NULL */
#define X(name) __typeof__(name) *(name);
    ZERO_FUNCTIONS(X)
#undef X
} zero_functions;

/* Never changes once zero_load has succeeded. */
extern zero_functions zero;
extern driver_gate zero_gate;

/* Loads the loader, once in a process. For one thread at a time. */
slc_status zero_load(void);
/* Starts the drivers and lists them. `count` comes in as the room that there is. */
slc_status zero_list_drivers(uint32_t *count, ze_driver_handle_t *drivers);

/* Sets the message for a result other than success. */
slc_status zero_failure(const char *function, ze_result_t result) __attribute__((cold));

static inline slc_status zero_check(const char *function, ze_result_t result) {
    if (result == ZE_RESULT_SUCCESS) return SLC_OK;
    slc_status status = zero_failure(function, result);
    return status ? status : SLC_DEVICE_FAILED; /* for analyzers, which see only this file */
}

/* These stand around every use of the driver, and may nest. The first gives false once the process has begun to
 * exit, when the loader may be gone. The second passes its argument on. */
bool zero_enter(void);
ze_result_t zero_leave(ze_result_t result);

/* For gated_queue: it bypasses the gate. */
bool zero_queue_is_busy(void *queue);

/* These call the driver. The first gives its result, and the second a status. */
#define ZE_CALL(function, ...) (zero_enter() ? zero_leave(zero.function(__VA_ARGS__)) : ZE_RESULT_ERROR_UNINITIALIZED)
#define ZE(function, ...) zero_check(#function, ZE_CALL(function, __VA_ARGS__))

#endif
