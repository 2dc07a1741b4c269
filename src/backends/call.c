#include "backends/call.h"

#include "base/clear.h"
#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

slc_status call_open(call *made, const operation *from, slc_device *device, void *local) {
    size_t count = from->argument_count;
    void **addresses = made->addresses;
    size_t *sizes = made->sizes;
    if (count > CALL_INLINE_ARGUMENTS) {
        addresses = malloc(count * (sizeof *addresses + sizeof *sizes));
        if (!addresses) return fail_no_memory();
        sizes = (size_t *)(addresses + count);
    }
    const argument *arguments = operation_arguments(from);
    for (size_t i = 0; i < count; i++) {
        const unsigned char *value = from->data + arguments[i].offset;
        sizes[i] = arguments[i].size;
        if (arguments[i].kind == SLC_ARG_SCALAR || arguments[i].kind == SLC_ARG_BYTES) {
            addresses[i] = (void *)value;
        } else if (arguments[i].kind == SLC_ARG_LOCAL) {
            uint64_t offset;
            memcpy(&offset, value, sizeof offset);
            addresses[i] = local ? (char *)local + offset : NULL;
        } else {
            memcpy(&addresses[i], value, sizeof addresses[i]);
        }
    }
    clear_fixed(&made->visible, sizeof made->visible);
    made->visible.args = addresses;
    made->visible.sizes = sizes;
    made->visible.arg_count = count;
    made->visible.device = device;
    made->message = NULL;
    made->host_task = NULL;
    return SLC_OK;
}

slc_status call_close(call *made, int result, const char *what) {
    if (result && made->message)
        error_set("%s failed: %s", what, made->message);
    else if (result)
        error_set("%s returned %d", what, result);
    if (made->message) free(made->message);
    if (made->visible.args != made->addresses) free((void *)made->visible.args);
    return result ? SLC_TASK_FAILED : SLC_OK;
}

static _Thread_local bool is_on_device;

bool call_is_on_device(void) { return is_on_device; }

static int call_on_device(slc_function *function, const call *made) {
    bool was_on_device = is_on_device;
    ASSERT(holds_no_lock());
    is_on_device = true;
    int result = function(&made->visible);
    is_on_device = was_on_device;
    return result;
}

slc_status call_kernel(backend_device *device, slc_function *function, const operation *launch, const size_t begin[3],
                       const size_t end[3], void *local) {
    call made;
    slc_status status = call_open(&made, launch, device->handle, local);
    if (status) return status;
    memcpy(made.visible.begin, begin, sizeof made.visible.begin);
    memcpy(made.visible.end, end, sizeof made.visible.end);
    return call_close(&made, call_on_device(function, &made), "its function");
}

slc_status call_native(backend_device *device, const operation *task, void *stream) {
    call made;
    slc_status status = call_open(&made, task, device->handle, NULL);
    if (status) return status;
    made.visible.stream = stream;
    bool alone = device->table->lanes != NULL;
    if (alone) pthread_mutex_lock(&device->task_lock);
    int result = call_on_device(task->task.function, &made);
    if (alone) pthread_mutex_unlock(&device->task_lock);
    return call_close(&made, result, "its function");
}

int slc_call_fail(const slc_call *visible, const char *message) {
    call *made = (call *)visible;
    if (made && message) {
        free(made->message);
        made->message = strdup(message);
    }
    return 1;
}
