#include "backends/opencl/api.h"

#include "base/library.h"

driver_gate opencl_gate;

slc_status opencl_load(opencl_api *api) {
    static const char *const names[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};
    void *library;
    slc_status status = library_open(names, &library);
    if (status) return status;
#define LOAD(name) library_function(library, "cl" #name, &api->name);
    OPENCL_LATER_FUNCTIONS(LOAD)
#define REQUIRE(name)                                                                                                  \
    if (!status) status = LOAD(name)
    OPENCL_1_2_FUNCTIONS(REQUIRE)
    return status;
}

// clang-format off
#define ERRORS(X)                                                                                                      \
    X(DEVICE_NOT_FOUND) X(DEVICE_NOT_AVAILABLE) X(COMPILER_NOT_AVAILABLE) X(MEM_OBJECT_ALLOCATION_FAILURE)             \
    X(OUT_OF_RESOURCES) X(OUT_OF_HOST_MEMORY) X(PROFILING_INFO_NOT_AVAILABLE) X(MEM_COPY_OVERLAP)                      \
    X(BUILD_PROGRAM_FAILURE) X(MAP_FAILURE) X(MISALIGNED_SUB_BUFFER_OFFSET)                                            \
    X(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) X(INVALID_VALUE) X(INVALID_PLATFORM) X(INVALID_DEVICE)                \
    X(INVALID_CONTEXT) X(INVALID_QUEUE_PROPERTIES) X(INVALID_COMMAND_QUEUE) X(INVALID_HOST_PTR) X(INVALID_MEM_OBJECT)  \
    X(INVALID_BINARY) X(INVALID_BUILD_OPTIONS) X(INVALID_PROGRAM) X(INVALID_PROGRAM_EXECUTABLE) X(INVALID_KERNEL_NAME) \
    X(INVALID_KERNEL) X(INVALID_ARG_INDEX) X(INVALID_ARG_VALUE) X(INVALID_ARG_SIZE) X(INVALID_KERNEL_ARGS)             \
    X(INVALID_WORK_GROUP_SIZE) X(INVALID_WORK_ITEM_SIZE) X(INVALID_EVENT_WAIT_LIST) X(INVALID_EVENT)                   \
    X(INVALID_OPERATION) X(INVALID_BUFFER_SIZE) X(INVALID_GLOBAL_WORK_SIZE)
// clang-format on

static const char *error_name(cl_int error) {
    switch (error) {
#define NAME(name)                                                                                                     \
    case CL_##name: return "CL_" #name;
        ERRORS(NAME)
    default: return "an error";
    }
}

slc_status opencl_failure(const char *function, cl_int error) {
    if (error == OPENCL_GATE_CLOSED) return fail_exiting();
    bool is_memory =
        error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY || error == CL_INVALID_BUFFER_SIZE;
    return fail(is_memory ? SLC_NO_MEMORY : SLC_DEVICE_FAILED, "%s gave %s (%d)", function, error_name(error), error);
}
