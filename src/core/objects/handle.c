#include "core/objects/handle.h"

#include "core/objects/context.h"
#include "core/objects/registry.h"

uint32_t process_forks;

static const char *const KIND_NAMES[] = {"a context", "a device", "a queue", "a buffer", "a program",
                                         "a kernel",  "an event", "a graph", "a plan"};

void handle_open(handle *made, handle_kind kind, slc_context *context, slc_status (*release)(handle *)) {
    made->kind = kind;
    made->forks = process_forks;
    atomic_init(&made->references, 1);
    made->context = context;
    made->release = release;
    made->number = kind != HANDLE_DEVICE && context->checks ? registry_add(made) : 0;
    if (kind != HANDLE_DEVICE) context_hold(context);
}

void handle_free(void *released) {
    if (!((handle *)released)->number) free(released);
}

const char *handle_kind_name(handle_kind kind) { return KIND_NAMES[kind - HANDLE_CONTEXT]; }

slc_context *handle_close(handle *released) {
    if (released->number) registry_close(released->number);
    released->kind = HANDLE_RELEASED;
    atomic_store_explicit(&released->references, 0, memory_order_relaxed);
    return released->context;
}

void handle_explain(const void *given, handle_kind kind, const char *name, const slc_context *context) {
    const handle *found = given;
    const char *expected = kind == HANDLE_RELEASED ? "a handle" : KIND_NAMES[kind - HANDLE_CONTEXT];
    if (!found)
        error_set("%s is NULL, but must be %s", name, expected);
    else if (found->kind == HANDLE_RELEASED && found->number)
        registry_explain(found->number, name);
    else if (found->kind == HANDLE_RELEASED)
        error_set("%s has been released", name);
    else if (!is_handle(found))
        error_set("%s is not %s, or has been released", name, expected);
    else if (found->forks != process_forks)
        error_set("%s was made before fork; a child process must make a context of its own", name);
    else if (found->kind != kind)
        error_set("%s is %s, but must be %s", name, KIND_NAMES[found->kind - HANDLE_CONTEXT], expected);
    else if (found->context != context)
        error_set("%s belongs to another context", name);
}
