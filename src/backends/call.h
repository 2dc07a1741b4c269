/* Calls a user's slc_function with an operation's arguments: every function kernel, native task and host task is
 * called through here. */
#ifndef SLUICE_BACKENDS_CALL_H
#define SLUICE_BACKENDS_CALL_H

#include "backends/backend.h"

enum { CALL_INLINE_ARGUMENTS = 16 };

typedef struct call {
    slc_call visible; /* first, so that the user's slc_call * can be cast to this struct */
    char *message;    /* from slc_call_fail */
    void *host_task;  /* the core's, or NULL if the call cannot be deferred */
    void *addresses[CALL_INLINE_ARGUMENTS];
    size_t sizes[CALL_INLINE_ARGUMENTS];
} call;

/* Fills in the arguments. `local` is the launch's local memory, or NULL. The operation must outlive the call. */
slc_status call_open(call *made, const operation *from, slc_device *device, void *local);
/* Turns the function's result into a status and a message about `what`, and frees what the call holds. */
slc_status call_close(call *made, int result, const char *what);

/* One call of a function kernel, over work-items that include the launch's offset. */
slc_status call_kernel(backend_device *device, slc_function *function, const operation *launch, const size_t begin[3],
                       const size_t end[3], void *local);
/* Calls a native task. On a device with lanes it holds `task_lock` meanwhile. */
slc_status call_native(backend_device *device, const operation *task, void *stream);
/* Whether this thread is inside one of those two. */
bool call_is_on_device(void);

#endif
