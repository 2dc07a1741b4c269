/* The OpenCL functions that the back end calls, taken from the ICD loader at run time. */
#ifndef SLUICE_BACKENDS_OPENCL_API_H
#define SLUICE_BACKENDS_OPENCL_API_H

#include "backends/gate.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

// clang-format off
#define OPENCL_1_2_FUNCTIONS(X)                                                                                        \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) X(GetExtensionFunctionAddressForPlatform)    \
    X(CreateContext) X(ReleaseContext) X(CreateCommandQueue) X(ReleaseCommandQueue) X(Finish) X(Flush)                 \
    X(CreateBuffer) X(CreateSubBuffer) X(ReleaseMemObject)                                                             \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(GetProgramInfo) X(GetProgramBuildInfo)     \
    X(ReleaseProgram) X(CreateKernel) X(GetKernelWorkGroupInfo) X(SetKernelArg) X(ReleaseKernel)                       \
    X(EnqueueNDRangeKernel) X(EnqueueFillBuffer) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject)                          \
    X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer)                                                    \
    X(EnqueueReadBufferRect) X(EnqueueWriteBufferRect) X(EnqueueCopyBufferRect)                                        \
    X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) X(GetEventInfo) X(GetEventProfilingInfo) X(ReleaseEvent) \
    X(SetEventCallback) X(RetainEvent)

/* NULL where the loader is older than they are. */
#define OPENCL_LATER_FUNCTIONS(X) X(SVMAlloc) X(SVMFree) X(SetKernelArgSVMPointer) X(CreateProgramWithIL)           \
    X(GetDeviceAndHostTimer) X(SetKernelExecInfo)
// clang-format on

typedef struct opencl_api {
#define DECLARE(name) __typeof__(cl##name) *(name);
    OPENCL_1_2_FUNCTIONS(DECLARE)
    OPENCL_LATER_FUNCTIONS(DECLARE)
#undef DECLARE
} opencl_api;

slc_status opencl_load(opencl_api *api);

extern driver_gate opencl_gate;
enum { OPENCL_GATE_CLOSED = CL_INT_MIN }; /* an error that no driver gives */

static inline cl_int opencl_leave(cl_int error) {
    gate_leave(&opencl_gate);
    return error;
}

static inline cl_int opencl_leave_jit(cl_int error) {
    jit_leave();
    return error;
}

static inline void *opencl_leave_with(void *made) {
    gate_leave(&opencl_gate);
    return made;
}

/* Turns a driver's error into a status, and a message that names `function`. */
slc_status opencl_failure(const char *function, cl_int error) __attribute__((cold));

static inline slc_status opencl_check(const char *function, cl_int error) {
    if (error == CL_SUCCESS) return SLC_OK;
    slc_status status = opencl_failure(function, error);
    return status ? status : SLC_DEVICE_FAILED; /* never SLC_OK, in a way that analyzers see */
}

/* Every call of a driver, once it has been found, is one of these. They give what the call gives. */
#define OPENCL_GATED(call) (gate_enter(&opencl_gate) ? opencl_leave(call) : OPENCL_GATE_CLOSED)
#define OPENCL_GATED_MAKE(call) (gate_enter(&opencl_gate) ? opencl_leave_with(call) : NULL)

/* For a function that returns its error. The first gives that, and the second a status. */
#define OPENCL_TRY(device, name, ...) OPENCL_GATED((device)->api.name(__VA_ARGS__))
#define OPENCL_CALL(device, name, ...) opencl_check("cl" #name, OPENCL_TRY(device, name, __VA_ARGS__))
/* For one that returns an object, and takes `error` last. */
#define OPENCL_MAKE(device, name, error, ...)                                                                          \
    (*(error) = OPENCL_GATE_CLOSED, OPENCL_GATED_MAKE((device)->api.name(__VA_ARGS__, error)))
/* For one that enqueues kernels. A driver for the CPU may compile them then: PoCL does, for each new size of group. */
#define OPENCL_LAUNCHING(device, call)                                                                                 \
    (!(device)->is_cpu ? OPENCL_GATED(call) : jit_enter() ? opencl_leave_jit(OPENCL_GATED(call)) : OPENCL_GATE_CLOSED)
/* Once exit has begun, objects are left to the end of the process. */
#define OPENCL_RELEASE(device, name, ...)                                                                              \
    (process_is_exiting() ? (void)0 : (void)OPENCL_GATED(((device)->api.name(__VA_ARGS__), CL_SUCCESS)))

#endif
