/* What every handle starts with: its kind, the caller's references and its context.
 * The runtime's own claims on an object are counted apart, by the object. */
#ifndef SLUICE_CORE_OBJECTS_HANDLE_H
#define SLUICE_CORE_OBJECTS_HANDLE_H

#include "base/error.h"

#include <stdatomic.h>

/* The values are unlikely ones, so that a stray pointer is seldom taken for a handle. */
typedef enum handle_kind {
    HANDLE_CONTEXT = 0x736c6301,
    HANDLE_DEVICE,
    HANDLE_QUEUE,
    HANDLE_BUFFER,
    HANDLE_PROGRAM,
    HANDLE_KERNEL,
    HANDLE_EVENT,
    HANDLE_GRAPH,
    HANDLE_PLAN,
    HANDLE_RELEASED
} handle_kind;

typedef struct handle {
    handle_kind kind;
    uint32_t forks;            /* `process_forks` when it was made */
    size_t number;             /* in the registry, from 1; zero without SLUICE_CHECK */
    _Atomic size_t references; /* the last drop pairs with every earlier one */
    slc_context *context;
    /* Called for the last reference. It ends by calling handle_close, unless it refuses. */
    slc_status (*release)(struct handle *last);
} handle;

/* Changes only in a child process, while that has one thread. */
extern uint32_t process_forks;

/* Gives the handle one reference and, unless it is a device, a hold on its context. */
void handle_open(handle *made, handle_kind kind, slc_context *context, slc_status (*release)(handle *));
/* Marks it released, and returns the context whose hold the caller is to drop last of all. */
slc_context *handle_close(handle *released);

/* Frees the object that it starts, unless the registry keeps it so that a later use can be named. */
void handle_free(void *released);

/* Under SLUICE_CHECK the *registry* records every handle that the process has made. Their memory is never reused, so
 * one that is used after its release is always recognised. With no memory to record one, its number stays zero. */
void registry_add(handle *made);
/* It has been released, or belongs to the runtime and is not the caller's to release. */
void registry_close(const handle *known);
/* SLC_INVALID, with a list of them, if any handles are still open. */
slc_status registry_check_released(void);

void handle_explain(const void *given, handle_kind kind, const char *name, const slc_context *context);

/* `context` may be NULL, for any. */
static inline bool handle_is(const void *given, handle_kind kind, const slc_context *context) {
    const handle *found = given;
    return found && found->kind == kind && found->forks == process_forks && (!context || found->context == context);
}

/* `name` is the argument's, for the message. */
static inline slc_status handle_check(const void *given, handle_kind kind, const char *name,
                                      const slc_context *context) {
    if (handle_is(given, kind, context)) return SLC_OK;
    handle_explain(given, kind, name, context);
    return SLC_INVALID;
}

static inline slc_status check_reserved(const uint64_t *reserved, size_t size, const char *owner) {
    uint64_t any = 0;
    for (size_t i = 0; i < size / sizeof *reserved; i++) any |= reserved[i];
    return any ? fail(SLC_INVALID, "%s.reserved must be zero", owner) : SLC_OK;
}

/* Checks the place for a call's result, and clears it so that a refusal gives NULL. */
#define check_result(result, name) ((result) ? (*(result) = NULL, SLC_OK) : fail(SLC_INVALID, "%s is NULL", name))

/* How every public function returns: a failure's message gains the function's name, and becomes slc_last_error. */
static inline slc_status answer(const char *call, slc_status status) {
    if (!status) return SLC_OK;
    error_set("%s: %s", call, error_message());
    error_publish();
    return status;
}

static inline bool is_handle(const handle *given) {
    return given->kind >= HANDLE_CONTEXT && given->kind < HANDLE_RELEASED;
}

#endif
