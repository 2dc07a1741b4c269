#include "backends/level_zero/driver.h"

#include "base/library.h"

#include <pthread.h>
#include <stdlib.h>

zero_functions zero;

driver_gate zero_gate;

/* The validation layer keeps its handles and events in tables with no lock, so under it calls go one at a time. */
static bool is_validated;
static pthread_mutex_t validation_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

bool zero_enter(void) {
    if (!gate_enter(&zero_gate)) return false;
    if (is_validated) pthread_mutex_lock(&validation_lock);
    return true;
}

bool zero_queue_is_busy(void *queue) {
    if (is_validated) pthread_mutex_lock(&validation_lock);
    bool is_busy = zero.zeCommandQueueSynchronize(queue, 0) == ZE_RESULT_NOT_READY;
    if (is_validated) pthread_mutex_unlock(&validation_lock);
    return is_busy;
}

ze_result_t zero_leave(ze_result_t result) {
    if (is_validated) pthread_mutex_unlock(&validation_lock);
    gate_leave(&zero_gate);
    return result;
}

static slc_status load(void) {
    void *library;
    slc_status status = library_open((const char *const[]){"libze_loader.so.1", NULL}, &library);
#define X(name)                                                                                                        \
    if (!status) status = library_function(library, #name, &zero.name);
    ZERO_FUNCTIONS(X)
#undef X
    if (status) return status;
    if (library_function(library, "zeInitDrivers", &zero.init_drivers)) zero.init_drivers = NULL;
    const char *validation = getenv("ZE_ENABLE_VALIDATION_LAYER");
    is_validated = validation && *validation && *validation != '0';
    return SLC_OK;
}

slc_status zero_load(void) {
    static bool loaded;
    slc_status status = loaded ? SLC_OK : load();
    loaded = !status;
    return status;
}

/* A process must not use both zeInitDrivers and zeDriverGet, and other libraries use the first wherever they can. It
 * finds only drivers of version 1.10 or later, so if it finds none, the second mixes with nothing that is in use. */
slc_status zero_list_drivers(uint32_t *count, ze_driver_handle_t *drivers) {
    enum { INIT_DRIVER_TYPE_DESC = 0x00020021, EVERY_TYPE = -1 };
    zero_driver_types wanted = {INIT_DRIVER_TYPE_DESC, NULL, EVERY_TYPE};
    uint32_t found = 0;
    bool is_modern = zero.init_drivers && !ZE_CALL(init_drivers, &found, NULL, &wanted) && found;
    if (!is_modern) {
        ze_result_t result = ZE_CALL(zeInit, 0);
        if (result == ZE_RESULT_ERROR_UNINITIALIZED)
            return fail(SLC_NO_DEVICE, "the loader found no driver with a device");
        found = 0;
        slc_status status = result ? zero_check("zeInit", result) : ZE(zeDriverGet, &found, NULL);
        if (status) return status;
    }
    if (found < *count) *count = found;
    if (!*count) return SLC_OK;
    return is_modern ? zero_check("zeInitDrivers", ZE_CALL(init_drivers, count, drivers, &wanted))
                     : ZE(zeDriverGet, count, drivers);
}

slc_status zero_failure(const char *function, ze_result_t result) {
#define RESULT(name, status)                                                                                           \
    case ZE_RESULT_ERROR_##name: return fail(status, "%s gave ZE_RESULT_ERROR_" #name, function)
    switch (result) {
        RESULT(OUT_OF_HOST_MEMORY, SLC_NO_MEMORY);
        RESULT(OUT_OF_DEVICE_MEMORY, SLC_NO_MEMORY);
        RESULT(MODULE_BUILD_FAILURE, SLC_BUILD_FAILED);
        RESULT(MODULE_LINK_FAILURE, SLC_BUILD_FAILED);
        RESULT(INVALID_MODULE_UNLINKED, SLC_BUILD_FAILED);
        RESULT(INVALID_NATIVE_BINARY, SLC_BUILD_FAILED);
        RESULT(INVALID_ARGUMENT, SLC_INVALID);
        RESULT(INVALID_SIZE, SLC_INVALID);
        RESULT(INVALID_KERNEL_NAME, SLC_INVALID);
        RESULT(INVALID_KERNEL_ARGUMENT_INDEX, SLC_INVALID);
        RESULT(INVALID_KERNEL_ARGUMENT_SIZE, SLC_INVALID);
        RESULT(INVALID_GROUP_SIZE_DIMENSION, SLC_INVALID);
        RESULT(INVALID_GLOBAL_WIDTH_DIMENSION, SLC_INVALID);
        RESULT(UNSUPPORTED_FEATURE, SLC_UNSUPPORTED);
        RESULT(UNSUPPORTED_VERSION, SLC_UNSUPPORTED);
        RESULT(UNSUPPORTED_SIZE, SLC_UNSUPPORTED);
        RESULT(DEPENDENCY_UNAVAILABLE, SLC_UNSUPPORTED);
        RESULT(DEVICE_LOST, SLC_DEVICE_FAILED);
        RESULT(UNINITIALIZED, SLC_DEVICE_FAILED);
        RESULT(INSUFFICIENT_PERMISSIONS, SLC_DEVICE_FAILED);
        RESULT(HANDLE_OBJECT_IN_USE, SLC_DEVICE_FAILED);
        RESULT(UNKNOWN, SLC_DEVICE_FAILED);
    default: return fail(SLC_DEVICE_FAILED, "%s gave the result 0x%x", function, (unsigned)result);
    }
#undef RESULT
}
