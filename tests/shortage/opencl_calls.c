/* What OpenCL's functions do, for driver_calls.c. */
#include "driver_calls.h"

enum { OUT_OF_RESOURCES = -5, OUT_OF_HOST_MEMORY = -6 };

/* In both, the argument that is meant is the last. */
#define CREATES(name, kind, arguments)                                                                                 \
    { name, CALL_MAKES, .object = (kind), .gives_pointer = true, .error_at = (arguments) }
#define SIGNALS(name, arguments)                                                                                       \
    { name, CALL_MAKES, .object = "event", .object_at = (arguments) }

static const call_rule OPENCL[] = {
    {"clGetExtensionFunctionAddressForPlatform", CALL_FINDS, .object_at = 2, .gives_pointer = true},
    CREATES("clCreateContext", "context", 6),
    CREATES("clCreateCommandQueue?(WithProperties)", "queue", 4),
    CREATES("clCreate?(Sub)Buffer", "memory object", 5),
    CREATES("clCreateProgramWithSource", "program", 5),
    CREATES("clCreateProgramWithBinary", "program", 7),
    CREATES("clCreateProgramWithIL*", "program", 4),
    CREATES("clCreateKernel", "kernel", 3),
    CREATES("clCreateCommandBufferKHR", "command buffer", 4),
    CREATES("clSVMAlloc", "shared memory", 0),
    {"clReleaseContext", CALL_FREES, .object = "context"},
    {"clReleaseCommandQueue", CALL_FREES, .object = "queue"},
    {"clReleaseMemObject", CALL_FREES, .object = "memory object"},
    {"clReleaseProgram", CALL_FREES, .object = "program"},
    {"clReleaseKernel", CALL_FREES, .object = "kernel"},
    {"clReleaseCommandBufferKHR", CALL_FREES, .object = "command buffer"},
    {"clRetainEvent", CALL_MAKES, .object = "event"},
    {"clReleaseEvent", CALL_FREES, .object = "event"},
    {"clSVMFree", CALL_FREES, .object = "shared memory", .is_spared = true},
    SIGNALS("clEnqueue@(Marker|Barrier)WithWaitList", 4),
    SIGNALS("clEnqueue@(NDRangeKernel|@(Fill|Read|Write|Copy)Buffer)", 9),
    SIGNALS("clEnqueue@(UnmapMemObject|CommandBufferKHR)", 6),
    SIGNALS("clEnqueue@(Read|Write)BufferRect", 14),
    SIGNALS("clEnqueueCopyBufferRect", 13),
    {"clEnqueueMapBuffer", CALL_MAKES, .object = "event", .object_at = 9, .gives_pointer = true, .error_at = 10},
    {"cl@(Finish|WaitForEvents|GetEventInfo)", .role = CALL_WAITS},
    {"cl[A-Z]*", .role = CALL_DOES},
    {0}};

const driver_rules opencl_rules = {"opencl", OPENCL, OUT_OF_HOST_MEMORY, OUT_OF_RESOURCES,
                                   "*CL_OUT_OF_@(HOST_MEMORY|RESOURCES)*"};
