#include "core/api/pointer.h"

#include "core/objects/queue.h"
#include "core/place/reclaim.h"
#include "core/sched/deferred_free.h"
#include "core/submit/sequencer.h"

#include <search.h>

struct allocation {
    char *start;
    size_t size;
    slc_device *device;
    slc_memory kind;
    bool is_freed; /* by the caller. It stays listed for the commands that are still to use it. */
    deferred freeing;
};

/* Ranges that overlap are equal, so that any byte finds its allocation. */
static int compare(const void *first, const void *second) {
    const allocation *a = first, *b = second;
    if ((uintptr_t)a->start < (uintptr_t)b->start) return (uintptr_t)b->start - (uintptr_t)a->start < a->size ? 0 : -1;
    return (uintptr_t)a->start - (uintptr_t)b->start < b->size ? 0 : 1;
}

static allocation *find_listed(slc_context *context, const void *pointer) {
    allocation key;
    key.start = (char *)pointer;
    key.size = 1;
    allocation **found = tfind(&key, &context->allocations, compare);
    return found ? *found : NULL;
}

static allocation *find(slc_context *context, const void *pointer) {
    allocation *found = find_listed(context, pointer);
    return found && !found->is_freed ? found : NULL;
}

static void destroy(void *data) {
    allocation *unused = data;
    unused->device->table->free(unused->device->native, unused->kind, unused->start, unused->size);
    free(unused);
}

static uint32_t memory_of(const allocation *of) {
    return of->kind == SLC_HOST_MEMORY ? HOST_MEMORY : of->device->memory;
}

static void destroy_when_due(deferred *due) {
    slc_context *context = due->context;
    allocation *unused = CONTAINER(due, allocation, freeing);
    account *its = &context->accounts[memory_of(unused)];
    size_t size = unused->size;
    pthread_mutex_lock(&context->allocations_lock);
    tdelete(unused, &context->allocations, compare);
    pthread_mutex_unlock(&context->allocations_lock);
    destroy(unused);
    account_free(its, size);
    wait_pulse(context, false);
}

void pointers_free_all(slc_context *context) { tdestroy(context->allocations, destroy); }

static slc_status allocate(slc_device *device, slc_memory kind, size_t size, void **pointer) {
    if (size > PTRDIFF_MAX) return fail(SLC_NO_MEMORY, "no device has %zu bytes", size);
    allocation *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    void *start;
    made->size = size ? size : 1;
    made->device = device;
    made->kind = kind;
    slc_context *context = device->handle.context;
    slc_status status = reclaim_excess(context, memory_of(made), context->interruption);
    if (!status) status = device->table->allocate(device->native, kind, made->size, &start);
    if (status == SLC_NO_MEMORY && !(status = reclaim_all(context)))
        status = device->table->allocate(device->native, kind, made->size, &start);
    if (status) {
        free(made);
        return status;
    }
    made->start = start;

    pthread_mutex_lock(&context->allocations_lock);
    bool is_listed = tsearch(made, &context->allocations, compare) != NULL;
    pthread_mutex_unlock(&context->allocations_lock);
    if (!is_listed) {
        destroy(made);
        return fail_no_memory();
    }
    account_allocate(&context->accounts[memory_of(made)], made->size);
    *pointer = start;
    return SLC_OK;
}

slc_status slc_alloc(slc_device *device, slc_memory kind, size_t size, void **pointer) {
    slc_status status = check_result(pointer, "pointer");
    if (!status) status = handle_check(device, HANDLE_DEVICE, "device", NULL);
    if (!status && (unsigned)kind > SLC_SHARED_MEMORY)
        status = fail(SLC_INVALID, "kind is %d, which is no slc_memory", (int)kind);
    if (!status) status = allocate(device, kind, size, pointer);
    return answer(__func__, status);
}

slc_status slc_free(slc_device *device, void *pointer) {
    slc_status status = handle_check(device, HANDLE_DEVICE, "device", NULL);
    if (status || !pointer) return answer(__func__, status);
    slc_context *context = device->handle.context;
    pthread_mutex_lock(&context->allocations_lock);
    allocation *found = find(context, pointer);
    if (!found || found->start != pointer)
        status = fail(SLC_INVALID, "%p is not a pointer from slc_alloc in this context, or has been freed", pointer);
    else if (found->device != device)
        status = fail(SLC_INVALID, "%p was allocated on another device", pointer);
    else
        found->is_freed = true;
    pthread_mutex_unlock(&context->allocations_lock);
    if (status) return answer(__func__, status);
    account_release(&context->accounts[memory_of(found)], found->size);
    defer(context, &found->freeing, destroy_when_due);
    return SLC_OK;
}

slc_status slc_pointer_describe(slc_context *context, const void *pointer, slc_allocation *described) {
    if (!described) return answer(__func__, fail(SLC_INVALID, "allocation is NULL"));
    *described = (slc_allocation){0};
    slc_status status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    if (status) return answer(__func__, status);
    pthread_mutex_lock(&context->allocations_lock);
    const allocation *found = find(context, pointer);
    if (found) *described = (slc_allocation){found->start, found->size, found->device, found->kind, {0}};
    pthread_mutex_unlock(&context->allocations_lock);
    return SLC_OK;
}

slc_status slc_temporary_end(slc_queue *queue, const void *pointer) {
    slc_status status = handle_check(queue, HANDLE_QUEUE, "queue", NULL);
    if (status || !(queue->flags & SLC_IN_ORDER) || !queue->device->native->fuser) return answer(__func__, status);
    domain *held = lock_queue(queue);
    if (!queue->sink) sequencer_end_pointer_life(held, queue, (uintptr_t)pointer);
    unlock_domain(held);
    return SLC_OK;
}

bool pointer_is_known(slc_context *context, const void *pointer) {
    pthread_mutex_lock(&context->allocations_lock);
    bool is_known = find_listed(context, pointer) != NULL;
    pthread_mutex_unlock(&context->allocations_lock);
    return is_known;
}

slc_status pointer_classify(slc_device *device, const void *pointer, size_t size, uint8_t *kind) {
    if (size > UINTPTR_MAX - (uintptr_t)pointer)
        return fail(SLC_INVALID, "%zu bytes from %p overflow the address space", size, pointer);
    slc_context *context = device->handle.context;
    slc_status status = SLC_OK;
    pthread_mutex_lock(&context->allocations_lock);
    const allocation *found = find(context, pointer);
    if (found && size > found->size - (size_t)((const char *)pointer - found->start))
        status = fail(SLC_INVALID, "%zu bytes from %p reach past the end of its allocation (%zu bytes at %p)", size,
                      pointer, found->size, (void *)found->start);
    else if (found && found->kind == SLC_DEVICE_MEMORY && found->device->table != device->table &&
             device_has_lanes(found->device))
        status = fail(SLC_INVALID, "%p is device memory of %s, which %s cannot reach", pointer,
                      found->device->native->info.backend, device->native->info.backend);
    pthread_mutex_unlock(&context->allocations_lock);
    address_kind told = ADDRESS_PAGEABLE;
    if (!status && device->table->classify) status = device->table->classify(device->native, pointer, &told);
    *kind = told;
    return status;
}
