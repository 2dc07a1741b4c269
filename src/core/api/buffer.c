#include "core/api/buffer.h"

#include "core/api/context.h"
#include "core/memory/destroy.h"
#include "core/memory/pool.h"
#include "core/memory/recycle.h"
#include "core/place/place.h"
#include "core/place/reclaim.h"
#include "core/sched/batch.h"
#include "core/sched/dispatch.h"
#include "core/submit/sequencer.h"
#include "core/trace/trace.h"

#include <string.h>

void buffer_unkeep(slc_buffer *buffer) {
    if (atomic_fetch_sub(&buffer->keepers, 1) != 1) return;
    slc_context *context = buffer->handle.context;
    domain *held = flush_deferred(lock_domain_of(context, &buffer->domain));
    slc_status status = buffer->is_wrapped && !buffer->is_abandoned
                            ? place_fetch(held, buffer, buffer_whole(buffer), buffer->home, NULL)
                            : SLC_OK;
    if (status) { /* only the context is left to report it */
        status = fail_in("a wrapped buffer's memory was left out of date", status);
        failure *why = failure_create(buffer_blame(buffer, status));
        failure_log_add(&context->unreported, why, 0);
        failure_release(why);
    }
    if (buffer->cleanup.function) account_release(&context->accounts[buffer->home], buffer->size);
    batch_end_life(held, buffer);
    bool has_cleanup = buffer_finish(held, buffer);
    dispatch_and_unlock(held);
    if (has_cleanup) buffer_call_cleanup(buffer);
    context_drop(context);
}

static slc_status release(handle *last) {
    slc_buffer *buffer = (slc_buffer *)last;
    domain *held = lock_domain_of(last->context, &buffer->domain);
    if (recycle_add(held, buffer)) {
        if (!sequencer_is_deferring(held)) batch_end_life(held, buffer); /* deferred launches are not among its users */
        slc_context *context = handle_close(last);
        dispatch_and_unlock(held);
        context_drop(context);
        return SLC_OK;
    }
    flush_deferred(held);
    slc_status status = buffer->is_wrapped && !buffer->cleanup.function ? mapping_give_back(&held, buffer) : SLC_OK;
    if (status && status != SLC_DEADLOCK) buffer_blame(buffer, status);
    if (!status) mappings_end(held, buffer);
    dispatch_and_unlock(held);
    if (status == SLC_DEADLOCK) return status;
    handle_close(last);
    buffer_unkeep(buffer);
    return status;
}

static slc_status create(slc_context *context, size_t size, uint64_t valid, slc_buffer **made) {
    if (size > PTRDIFF_MAX / 2) return fail(SLC_NO_MEMORY, "no memory has room for a buffer of %zu bytes", size);
    /* Buffers that are made together may be used by different threads, so they share no line. */
    size_t own_size = sizeof(slc_buffer) + context->memory_count * sizeof(replica);
    slc_buffer *buffer = malloc(own_size + 64);
    if (!buffer) return fail_no_memory();
    memset(buffer, 0, own_size);
    if (!intervals_init(&buffer->intervals, size, valid)) {
        handle_free(buffer);
        return fail_no_memory();
    }
    buffer->size = size;
    buffer->may_drop_host_copy = size >= SMALLEST_DROPPED_COPY && context->memory_count > 1;
    if (context->checks) buffer->marks = calloc(size + 1, 1); /* one that is too large for the host goes without */
    atomic_init(&buffer->keepers, 1);
    list_init(&buffer->mappings);
    for (size_t memory = 0; memory < context->memory_count; memory++) {
        buffer->replicas[memory].buffer = buffer;
        list_init(&buffer->replicas[memory].link);
    }
    handle_open(&buffer->handle, HANDLE_BUFFER, context, release);
    *made = buffer;
    return SLC_OK;
}

slc_status buffer_create(slc_context *context, size_t size, slc_buffer **made) {
    return create(context, size, 0, made);
}

static slc_status allocate_host_copy(slc_context *context, slc_buffer *buffer) {
    replica *host = &buffer->replicas[HOST_MEMORY];
    slc_status status = reclaim_excess(context, HOST_MEMORY, context->interruption);
    if (status || !pool_allocate(context, host, HOST_MEMORY, false)) return status;
    status = reclaim_all(context);
    return status ? status : pool_allocate(context, host, HOST_MEMORY, false);
}

/* Gives one that this thread's domain has recycled, or NULL. */
static slc_buffer *find_recycled(slc_context *context, size_t size) {
    domain *own = &context->domains[thread_domain_index()];
    if (!atomic_load(&own->is_used)) return NULL;
    domain *held = lock_domain(own);
    slc_buffer *found = recycle_take(held, size);
    if (found) handle_open(&found->handle, HANDLE_BUFFER, context, release);
    unlock_domain(held);
    return found;
}

slc_status slc_buffer_create(slc_context *context, size_t size, const void *initial, slc_buffer **buffer) {
    slc_buffer *made = NULL;
    slc_status status = check_result(buffer, "buffer");
    if (!status) status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    if (!status && !initial) made = find_recycled(context, size);
    if (!status && !made) status = create(context, size, initial ? 1U << HOST_MEMORY : 0, &made);
    if (!status && initial) status = allocate_host_copy(context, made);
    if (status) {
        slc_release(made);
        return answer(__func__, status);
    }
    if (initial) memcpy(made->replicas[HOST_MEMORY].address, initial, size);
    *buffer = made;
    return SLC_OK;
}

static slc_status wrap(slc_context *context, size_t size, void *memory, const slc_wrap_options *options,
                       slc_buffer **made) {
    static char nothing;
    slc_status status = check_reserved(options->reserved, sizeof options->reserved, "options");
    if (!status && options->device) status = handle_check(options->device, HANDLE_DEVICE, "options.device", context);
    if (status) return status;
    if (!memory && size) return fail(SLC_INVALID, "memory is NULL");
    if (size > UINTPTR_MAX - (uintptr_t)memory)
        return fail(SLC_INVALID, "%zu bytes from %p overflow the address space", size, memory);

    uint32_t home = options->device ? options->device->memory : HOST_MEMORY;
    status = create(context, size, UINT64_C(1) << home, made);
    if (status) return status;
    slc_buffer *buffer = *made;
    if (options->cleanup.function) { /* the caller's memory then waits for commands as the runtime's own does */
        reclaim_excess(context, home, NULL);
        account_allocate(&context->accounts[home], size);
    }
    buffer->is_wrapped = true;
    buffer->may_drop_host_copy = false;
    buffer->is_read_only = options->read_only;
    buffer->home = home;
    buffer->wrapped_address = (uintptr_t)memory;
    buffer->cleanup = options->cleanup;
    buffer->replicas[home].address = memory ? memory : &nothing;
    return SLC_OK;
}

slc_status slc_buffer_wrap(slc_context *context, size_t size, void *memory, const slc_wrap_options *options,
                           slc_buffer **buffer) {
    slc_status status = check_result(buffer, "buffer");
    if (!status) status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    if (!status) status = wrap(context, size, memory, options ? options : &(slc_wrap_options){0}, buffer);
    return answer(__func__, status);
}

size_t slc_buffer_size(slc_buffer *buffer) {
    return answer(__func__, handle_check(buffer, HANDLE_BUFFER, "buffer", NULL)) ? 0 : buffer->size;
}

slc_status slc_buffer_set_name(slc_buffer *buffer, const char *name) {
    slc_status status = handle_check(buffer, HANDLE_BUFFER, "buffer", NULL);
    if (status) return answer(__func__, status);
    if (!name) return answer(__func__, fail(SLC_INVALID, "name is NULL"));
    if (strlen(name) > MAX_NAME_BYTES)
        return answer(__func__,
                      fail(SLC_LIMIT, "name has %zu bytes, but the limit is %d", strlen(name), MAX_NAME_BYTES));
    domain *held = lock_domain_of(buffer->handle.context, &buffer->domain);
    status = buffer_rename(buffer, name) ? SLC_OK : fail_no_memory();
    if (buffer->traced) trace_rename(held->context->trace, buffer);
    dispatch_and_unlock(held);
    return answer(__func__, status);
}

const char *slc_buffer_name(slc_buffer *buffer) {
    const char *name =
        answer(__func__, handle_check(buffer, HANDLE_BUFFER, "buffer", NULL)) ? NULL : buffer_name(buffer);
    return name ? name : "";
}
