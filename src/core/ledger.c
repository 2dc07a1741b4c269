#include "core/ledger.h"

#include "core/buffer.h"
#include "core/program.h"

#include <stdio.h>

typedef struct ledger_entry {
    handle *object;
    handle_kind kind; /* which the handle forgets at its release */
    bool is_open;
} ledger_entry;

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER; /* a leaf */
static VECTOR(ledger_entry) entries;

size_t ledger_add(handle *made) {
    pthread_mutex_lock(&ledger_lock);
    size_t number = vector_push(&entries, (ledger_entry){made, made->kind, true}) ? entries.count : 0;
    pthread_mutex_unlock(&ledger_lock);
    return number;
}

void ledger_close(size_t number) {
    pthread_mutex_lock(&ledger_lock);
    entries.items[number - 1].is_open = false;
    pthread_mutex_unlock(&ledger_lock);
}

static void describe(size_t number, text *to) {
    const ledger_entry *entry = &entries.items[number - 1];
    text_format(to, "handle %zu, %s", number, handle_kind_name(entry->kind));
    if (entry->kind == HANDLE_BUFFER) text_format(to, " of %zu bytes", ((const slc_buffer *)entry->object)->size);
    if (entry->kind == HANDLE_KERNEL && entry->is_open)
        text_format(to, " named %s", ((const slc_kernel *)entry->object)->named->name);
    text_format(to, " at %p", (void *)entry->object);
}

void ledger_explain(size_t number, const char *name) {
    text what = {0};
    pthread_mutex_lock(&ledger_lock);
    describe(number, &what);
    pthread_mutex_unlock(&ledger_lock);
    error_set("%s has been released: it was %s", name, text_string(&what));
    text_free(&what);
}

slc_status slc_check_released(void) {
    enum { MOST_LISTED = 100 };
    text names = {0};
    size_t count = 0;
    pthread_mutex_lock(&ledger_lock);
    for (size_t number = 1; number <= entries.count; number++) {
        if (!entries.items[number - 1].is_open || ++count > MOST_LISTED) continue;
        text_add(&names, "\n  ");
        describe(number, &names);
    }
    pthread_mutex_unlock(&ledger_lock);
    if (count)
        error_set("%zu handle%s not been released:%s", count, count == 1 ? " has" : "s have", text_string(&names));
    text_free(&names);
    return answer(__func__, count ? SLC_INVALID : SLC_OK);
}
