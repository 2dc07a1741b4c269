#include "front/opencl/context.h"

#include <sched.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    FIRST_SLAB = 16 << 10, /* bytes; each slab has twice as many as the one before */
    MOST_SLABS = 24,
    QUARANTINE = 64 /* released objects of a kind that wait before the oldest is used again */
};
#define ONE_HOLD (UINT64_C(1) << 32)

typedef struct pool {
    _Atomic size_t slab_count; /* its release pairs with the acquire in object_is */
    char *slabs[MOST_SLABS];
    size_t object_size;
    alignas(64) atomic_flag is_locked; /* owns the rest, and the writing of the above */
    size_t used;                       /* bytes of the last slab */
    object *oldest, *newest;
    size_t spare_count;
} pool;

static pool pools[KIND_COUNT];

static const struct {
    const char *name;
    cl_int error;
} KINDS[KIND_COUNT] = {{"a platform", CL_INVALID_PLATFORM},
                       {"a device", CL_INVALID_DEVICE},
                       {"a context", CL_INVALID_CONTEXT},
                       {"a command queue", CL_INVALID_COMMAND_QUEUE},
                       {"a memory object", CL_INVALID_MEM_OBJECT},
                       {"a sampler", CL_INVALID_SAMPLER},
                       {"a program", CL_INVALID_PROGRAM},
                       {"a kernel", CL_INVALID_KERNEL},
                       {"an event", CL_INVALID_EVENT},
                       {"a command buffer", -1138}, /* see command_buffer.h */
                       {"a mutable command", -1141}};

/* It is held for a few instructions, twice in each event's life. */
static void lock_pool(pool *of) {
    while (atomic_flag_test_and_set_explicit(&of->is_locked, memory_order_acquire)) sched_yield();
}
static void unlock_pool(pool *of) { atomic_flag_clear_explicit(&of->is_locked, memory_order_release); }

static object *carve(pool *from, size_t size) {
    size_t count = atomic_load_explicit(&from->slab_count, memory_order_relaxed);
    if (!count || from->used + size > (size_t)FIRST_SLAB << (count - 1)) {
        if (count == MOST_SLABS || !(from->slabs[count] = calloc(1, (size_t)FIRST_SLAB << count))) return NULL;
        if (!count) from->object_size = size;
        from->used = 0;
        atomic_store_explicit(&from->slab_count, ++count, memory_order_release);
    }
    from->used += size;
    return (object *)(void *)(from->slabs[count - 1] + from->used - size);
}

void *object_create(object_kind kind, size_t size, cl_context context, void (*destroy)(void *self)) {
    pool *from = &pools[kind];
    lock_pool(from);
    object *made = from->spare_count > QUARANTINE ? from->oldest : NULL;
    if (made) {
        from->oldest = made->next_spare;
        from->spare_count--;
    } else {
        made = carve(from, size);
    }
    unlock_pool(from);
    if (!made) return NULL;
    memset(made + 1, 0, size - sizeof *made);
    made->dispatch = &dispatch_table;
    made->context = context;
    made->destroy = destroy;
    made->kind = kind;
    made->generation++;
    atomic_store_explicit(&made->counts, 1, memory_order_relaxed);
    return made;
}

void object_free(void *unused) {
    object *spare = unused;
    pool *to = &pools[spare->kind];
    lock_pool(to);
    *(to->spare_count++ ? &to->newest->next_spare : &to->oldest) = spare;
    to->newest = spare;
    unlock_pool(to);
}

/* Whether an object of this kind is there, or was. */
static bool is_in_pool(const void *given, object_kind kind) {
    const pool *of = &pools[kind];
    for (size_t i = atomic_load_explicit(&of->slab_count, memory_order_acquire); i--;)
        if ((uintptr_t)given - (uintptr_t)of->slabs[i] <= ((size_t)FIRST_SLAB << i) - of->object_size)
            return (uintptr_t)given % alignof(object) == 0 && ((const object *)given)->dispatch == &dispatch_table;
    return false;
}

bool object_is(const void *given, object_kind kind) {
    return is_in_pool(given, kind) && atomic_load_explicit(&((const object *)given)->counts, memory_order_relaxed);
}

static object_kind kind_of(const void *given) {
    object_kind kind = 0;
    while (kind < KIND_COUNT && !is_in_pool(given, kind)) kind++;
    return kind;
}

cl_int object_refuse(const void *given, object_kind kind, const char *name) {
    object_kind found = kind_of(given);
    if (found == kind) return refuse(KINDS[kind].error, "%s has been released", name);
    const char *what = !given ? "NULL" : found < KIND_COUNT ? KINDS[found].name : "no object of sluice's";
    return refuse(KINDS[kind].error, "%s is %s, but must be %s", name, what, KINDS[kind].name);
}

cl_int object_check_in(cl_context context, const void *given, object_kind kind, const char *name) {
    if (!object_is(given, kind)) return object_refuse(given, kind, name);
    if (((const object *)given)->context == context) return CL_SUCCESS;
    return refuse(CL_INVALID_CONTEXT, "%s belongs to another context", name);
}

cl_int object_retain(const char *call, void *given, object_kind kind) {
    cl_int error = object_check(given, kind, "the argument");
    if (!error) atomic_fetch_add_explicit(&((object *)given)->counts, 1, memory_order_relaxed);
    return answer(call, given, error);
}

cl_int object_release(const char *call, void *given, object_kind kind) {
    object *found = given;
    uint64_t counts = is_in_pool(given, kind) ? atomic_load_explicit(&found->counts, memory_order_relaxed) : 0;
    do {
        if (!(uint32_t)counts) return answer(call, given, object_refuse(given, kind, "the argument"));
    } while (!atomic_compare_exchange_weak(&found->counts, &counts, counts - 1));
    if (counts == 1) found->destroy(found);
    return CL_SUCCESS;
}

cl_uint object_references(const void *of) {
    return (cl_uint)atomic_load_explicit(&((const object *)of)->counts, memory_order_relaxed);
}

void *object_hold(void *kept) {
    if (kept) atomic_fetch_add_explicit(&((object *)kept)->counts, ONE_HOLD, memory_order_relaxed);
    return kept;
}

void object_drop(void *held) {
    object *found = held;
    if (found && atomic_fetch_sub(&found->counts, ONE_HOLD) == ONE_HOLD) found->destroy(found);
}

cl_int holdings_add(holdings *set, void *kept) {
    size_t at = 0;
    for (size_t end = set->count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (set->items[middle] == kept) return CL_SUCCESS;
        if ((uintptr_t)set->items[middle] < (uintptr_t)kept)
            at = middle + 1;
        else
            end = middle;
    }
    void **items = realloc((void *)set->items, (set->count + 1) * sizeof *items);
    if (!items) return refuse_no_memory();
    memmove((void *)(items + at + 1), (void *)(items + at), (set->count++ - at) * sizeof *items);
    items[at] = object_hold(kept);
    set->items = items;
    return CL_SUCCESS;
}

void holdings_drop(holdings *set) {
    for (size_t i = 0; i < set->count; i++) object_drop(set->items[i]);
    free((void *)set->items);
}

/* ---- Errors ---- */

enum { MESSAGE_SIZE = 1024 };
static _Thread_local char message[MESSAGE_SIZE];

void explain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

const char *runtime_message(void) {
    const char *why = slc_last_error(), *colon = strstr(why, ": ");
    return colon && !strncmp(why, "slc_", strlen("slc_")) ? colon + 2 : why;
}

cl_int translate_failure(slc_status status) {
    explain("%s", runtime_message());
    switch (status) {
    case SLC_INVALID: return CL_INVALID_VALUE;
    case SLC_UNSUPPORTED:
    case SLC_DEADLOCK: return CL_INVALID_OPERATION;
    case SLC_NO_MEMORY: return CL_OUT_OF_HOST_MEMORY;
    case SLC_BUILD_FAILED: return CL_INVALID_PROGRAM_EXECUTABLE;
    case SLC_TASK_FAILED:
    case SLC_SKIPPED: return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    default: return CL_OUT_OF_RESOURCES;
    }
}

void report(const char *call, const void *about) {
    object_kind kind = kind_of(about);
    cl_context context = kind < KIND_COUNT && object_is(about, kind) ? ((const object *)about)->context : NULL;
    const char *path = secure_getenv("SLUICE_OPENCL_LOG");
    char sentence[MESSAGE_SIZE + 64];
    snprintf(sentence, sizeof sentence, "%s: %s", call, message);
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) fprintf(log, "%s\n", sentence), fclose(log);
    if (context && context->notify) context->notify(sentence, NULL, 0, context->notify_data);
}

/* ---- Queries, properties and destructors ---- */

cl_int give(query to, const void *bytes, size_t size) {
    if (to.value && to.size < size)
        return refuse(CL_INVALID_VALUE, "param_value_size is %zu, but the answer has %zu bytes", to.size, size);
    if (to.value && size) memcpy(to.value, bytes, size);
    if (to.size_out) *to.size_out = size;
    return CL_SUCCESS;
}

cl_int properties_take(property_list *list, const void *given, const cl_properties *known, cl_int error) {
    *list = (property_list){0};
    size_t count = 0;
    for (const cl_properties *each = given; each && *each; each += 2) {
        const cl_properties *match = known;
        while (*match && *match != *each) match++;
        if (!*match) return refuse(error, "the property 0x%lX is not supported", (unsigned long)*each);
        for (size_t i = 0; i < count; i += 2)
            if (list->items[i] == *each) return refuse(error, "the property 0x%lX comes twice", (unsigned long)*each);
        list->items[count++] = each[0];
        list->items[count++] = each[1];
    }
    list->size = given ? (count + 1) * sizeof *list->items : 0;
    return CL_SUCCESS;
}

cl_properties properties_find(const property_list *list, cl_properties name, cl_properties otherwise) {
    for (const cl_properties *each = list->items; *each; each += 2)
        if (*each == name) return each[1];
    return otherwise;
}

cl_int destructors_add(_Atomic(destructor *) *list, void (*function)(void), void *data) {
    if (!function) return refuse(CL_INVALID_VALUE, "pfn_notify is NULL");
    destructor *added = malloc(sizeof *added);
    if (!added) return refuse_no_memory();
    *added = (destructor){atomic_load(list), function, data};
    while (!atomic_compare_exchange_weak(list, &added->next, added)) continue;
    return CL_SUCCESS;
}
