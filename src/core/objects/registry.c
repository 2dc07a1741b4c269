#include "core/objects/registry.h"

#include "core/objects/buffer.h"
#include "core/objects/kernel.h"

#include <stdio.h>

typedef struct registry_entry {
    handle *object;
    handle_kind kind; /* which the handle forgets at its release */
    bool is_open;
} registry_entry;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER; /* a leaf */
static VECTOR(registry_entry) entries;

size_t registry_add(handle *made) {
    pthread_mutex_lock(&registry_lock);
    size_t number = vector_push(&entries, (registry_entry){made, made->kind, true}) ? entries.count : 0;
    pthread_mutex_unlock(&registry_lock);
    return number;
}

void registry_close(size_t number) {
    pthread_mutex_lock(&registry_lock);
    entries.items[number - 1].is_open = false;
    pthread_mutex_unlock(&registry_lock);
}

static void describe(size_t number, text *to) {
    const registry_entry *entry = &entries.items[number - 1];
    text_format(to, "handle %zu, %s", number, handle_kind_name(entry->kind));
    if (entry->kind == HANDLE_BUFFER) text_format(to, " of %zu bytes", ((const slc_buffer *)entry->object)->size);
    if (entry->kind == HANDLE_KERNEL && entry->is_open)
        text_format(to, " named %s", ((const slc_kernel *)entry->object)->named->name);
    text_format(to, " at %p", (void *)entry->object);
}

void registry_explain(size_t number, const char *name) {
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
