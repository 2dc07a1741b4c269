#include "core/objects/handle.h"

#include "core/objects/buffer.h"
#include "core/objects/kernel.h"

uint32_t process_forks;

static const char *const KIND_NAMES[] = {"a context", "a device", "a queue", "a buffer", "a program",
                                         "a kernel",  "an event", "a graph", "a plan"};

/* ---- The registry ---- */

typedef struct registry_entry {
    handle *object;
    handle_kind kind; /* which the handle forgets at its release */
    bool is_open;
} registry_entry;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER; /* a leaf */
static VECTOR(registry_entry) entries;

void registry_add(handle *made) {
    pthread_mutex_lock(&registry_lock);
    made->number = vector_push(&entries, (registry_entry){made, made->kind, true}) ? entries.count : 0;
    pthread_mutex_unlock(&registry_lock);
}

void registry_close(const handle *known) {
    if (!known->number) return;
    pthread_mutex_lock(&registry_lock);
    entries.items[known->number - 1].is_open = false;
    pthread_mutex_unlock(&registry_lock);
}

static void describe(size_t number, text *to) {
    const registry_entry *entry = &entries.items[number - 1];
    text_format(to, "handle %zu, %s", number, KIND_NAMES[entry->kind - HANDLE_CONTEXT]);
    if (entry->kind == HANDLE_BUFFER) text_format(to, " of %zu bytes", ((const slc_buffer *)entry->object)->size);
    if (entry->kind == HANDLE_KERNEL && entry->is_open)
        text_format(to, " named %s", ((const slc_kernel *)entry->object)->named->name);
    text_format(to, " at %p", (void *)entry->object);
}

static void explain_release(size_t number, const char *name) {
    text what = {0};
    pthread_mutex_lock(&registry_lock);
    describe(number, &what);
    pthread_mutex_unlock(&registry_lock);
    error_set("%s has been released: it was %s", name, text_string(&what));
    text_free(&what);
}

slc_status registry_check_released(void) {
    enum { MOST_LISTED = 100 };
    text names = {0};
    size_t count = 0;
    pthread_mutex_lock(&registry_lock);
    for (size_t number = 1; number <= entries.count; number++) {
        if (!entries.items[number - 1].is_open || ++count > MOST_LISTED) continue;
        text_add(&names, "\n  ");
        describe(number, &names);
    }
    pthread_mutex_unlock(&registry_lock);
    if (count)
        error_set("%zu handle%s not been released:%s", count, count == 1 ? " has" : "s have", text_string(&names));
    text_free(&names);
    return count ? SLC_INVALID : SLC_OK;
}

/* ---- One handle ---- */

void handle_open(handle *made, handle_kind kind, slc_context *context, slc_status (*release)(handle *)) {
    made->kind = kind;
    made->forks = process_forks;
    atomic_init(&made->references, 1);
    made->context = context;
    made->release = release;
    made->number = 0;
    if (kind != HANDLE_DEVICE && context->checks) registry_add(made);
    if (kind != HANDLE_DEVICE) context_hold(context);
}

void handle_free(void *released) {
    if (!((handle *)released)->number) free(released);
}

slc_context *handle_close(handle *released) {
    registry_close(released);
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
        explain_release(found->number, name);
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
