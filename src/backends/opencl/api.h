/* The OpenCL functions that the back end calls, taken from the ICD loader at run time. */
#ifndef SLUICE_BACKENDS_OPENCL_API_H
#define SLUICE_BACKENDS_OPENCL_API_H

#include "base/error.h"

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
    X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) X(GetEventInfo) X(GetEventProfilingInfo) X(ReleaseEvent)

/* NULL where the loader is older than they are. */
#define OPENCL_LATER_FUNCTIONS(X) X(SVMAlloc) X(SVMFree) X(SetKernelArgSVMPointer) X(CreateProgramWithIL)           \
    X(GetDeviceAndHostTimer)
// clang-format on

typedef struct opencl_api {
#define DECLARE(name) __typeof__(cl##name) *(name);
    OPENCL_1_2_FUNCTIONS(DECLARE)
    OPENCL_LATER_FUNCTIONS(DECLARE)
#undef DECLARE
} opencl_api;

slc_status opencl_load(opencl_api *api);

/* Drivers tear themselves down in exit handlers, and a program's own may come later and release a context. From a
 * handler that runs before the drivers', what is still held is left to the end of the process. */
void opencl_watch_exit(void);
bool opencl_is_exiting(void);
/* Later still: the drivers' handlers may have run, so work is neither given to them nor asked about. */
bool opencl_is_gone(void);
/* For that handler: waits, until the deadline at most, for what the drivers have already been given. */
void opencl_drain_lanes(uint64_t deadline);
/* Around each call of a driver. The first gives false once it is gone. */
bool opencl_call_begin(void);
cl_int opencl_call_end(cl_int result);
#define fail_gone() fail(SLC_DEVICE_FAILED, "the process is exiting")
#define OPENCL_RELEASE(device, name, ...) (opencl_is_exiting() ? (void)0 : (void)(device)->api.name(__VA_ARGS__))

/* Turns a driver's error into a status, and a message that names `function`. */
slc_status opencl_failure(const char *function, cl_int error) __attribute__((cold));

static inline slc_status opencl_check(const char *function, cl_int error) {
    if (error == CL_SUCCESS) return SLC_OK;
    slc_status status = opencl_failure(function, error);
    return status ? status : SLC_DEVICE_FAILED; /* never SLC_OK, in a way that analyzers see */
}

/* Calls a function that returns its error, and gives a status. */
#define OPENCL_CALL(device, name, ...)                                                                                 \
    (opencl_call_begin() ? opencl_check("cl" #name, opencl_call_end((device)->api.name(__VA_ARGS__))) : fail_gone())

#endif
