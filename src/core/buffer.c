#include "core/buffer.h"

#include "core/mapping.h"
#include "core/place.h"
#include "core/pool.h"

#include <limits.h>
#include <string.h>

typedef struct listing {
    uint64_t mark;
    ref_vector *users;
} listing;

static bool list_refs(const listing *into, const user_ref *refs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        command *found = ref_command(refs[i]);
        if (!found || found->mark == into->mark) continue;
        found->mark = into->mark;
        if (!vector_push(into->users, refs[i])) return false;
    }
    return true;
}

static bool list_interval(interval *state, rectangle where, void *into) {
    (void)where;
    return list_refs(into, &state->writer, 1) && list_refs(into, state->readers.items, state->readers.count) &&
           list_refs(into, state->arrivals.items, state->arrivals.count);
}

bool buffer_list_users(domain *held, slc_buffer *buffer, ref_vector *users) {
    return !buffer->users || intervals_visit(&buffer->intervals, buffer_whole(buffer), false, list_interval,
                                             &(listing){held->next_mark++, users});
}

static bool forget_users(interval *state, rectangle where, void *data) {
    (void)where, (void)data;
    state->writer = (user_ref){0};
    state->readers.count = state->arrivals.count = 0;
    return true;
}

/* If it can move, it is left with no reference to its domain's commands. */
static bool prepare_to_move(slc_buffer *buffer) {
    enum { MOST_MOVES = 4 };
    if (buffer->users || buffer->moves == MOST_MOVES || buffer->is_abandoned || buffer->handle.references == 0 ||
        atomic_load(&buffer->keepers) > 1)
        return false;
    for (size_t memory = 0; memory < buffer->handle.context->memory_count; memory++) {
        block *own = buffer->replicas[memory].block;
        if (own) refs_drop_ended(&own->users);
        if (own && own->users.count) return false;
    }
    if (!intervals_visit(&buffer->intervals, buffer_whole(buffer), false, forget_users, NULL)) return false;
    buffer->mark = 0;
    buffer->moves++;
    return true;
}

static void join(domain **held, slc_buffer *buffer) {
    domain *own = *held;
    if (atomic_load(&buffer->domain) && !domain_owns(own, &buffer->domain)) {
        domain_leave(own);
        domain *other = domain_enter(own->context, &buffer->domain);
        if (prepare_to_move(buffer)) atomic_store(&buffer->domain, own);
        domain_leave(other);
        *held = domain_lock(own);
    }
    domain_join(held, &buffer->domain);
}

void buffers_join(domain **held, const request *users) {
    for (bool is_settled = false; !is_settled;) { /* while the domain is left, another may take a buffer away */
        is_settled = true;
        for (size_t i = 0; i < users->use_count; i++) {
            slc_buffer *buffer = users->uses[i].buffer;
            if (atomic_load_explicit(&buffer->domain, memory_order_acquire) == *held) continue;
            join(held, buffer);
            is_settled = false;
        }
    }
}

static void call_cleanup(slc_buffer *buffer) {
    slc_cleanup cleanup = buffer->cleanup;
    handle_free(buffer);
    cleanup.function(cleanup.data);
}

static void call_cleanup_as_chore(chore *self) {
    slc_buffer *buffer = CONTAINER(self, slc_buffer, destruction);
    _Atomic uint32_t *due = &buffer->handle.context->buffer_cleanups;
    call_cleanup(buffer);
    if (atomic_fetch_sub(due, 1) == 1) word_wake(due, INT_MAX);
}

/* Gives true if the caller's clean-up is still to be called. */
static bool empty_out(domain *held, slc_buffer *buffer) {
    for (size_t memory = buffer->handle.context->memory_count; memory--;) /* aliases go before the host's replica */
        pool_take_back(held, &buffer->replicas[memory], (uint32_t)memory);
    intervals_free(&buffer->intervals);
    free(buffer->marks);
    if (buffer->cleanup.function) return true;
    handle_free(buffer);
    return false;
}

void buffer_destroy(domain *held, slc_buffer *buffer) {
    if (!empty_out(held, buffer)) return;
    atomic_fetch_add(&held->context->buffer_cleanups, 1);
    workers_post(&held->context->tasks, &buffer->destruction);
}

static bool has_alias(const slc_buffer *buffer) {
    for (size_t memory = 1; memory < buffer->handle.context->memory_count; memory++)
        if (buffer->replicas[memory].is_alias) return true;
    return false;
}

void buffer_unkeep(slc_buffer *buffer) {
    if (atomic_fetch_sub(&buffer->keepers, 1) != 1) return;
    slc_context *context = buffer->handle.context;
    domain *held = domain_enter(context, &buffer->domain);
    /* Nobody is left to tell if this fails, which takes a lost device or no host memory at all. */
    if (buffer->is_wrapped && !buffer->is_abandoned)
        place_fetch(held, buffer, buffer_whole(buffer), buffer->home, NULL);
    /* Its memory can go to a new owner now, whose commands will follow its own. */
    if (buffer->users && !has_alias(buffer))
        for (uint32_t memory = 0; memory < context->memory_count; memory++)
            pool_take_back(held, &buffer->replicas[memory], memory);
    buffer->is_finished = true;
    bool has_cleanup = !buffer->users && empty_out(held, buffer);
    domain_leave(held);
    if (has_cleanup) call_cleanup(buffer);
    context_drop(context);
}

static slc_status release(handle *last) {
    slc_buffer *buffer = (slc_buffer *)last;
    domain *held = domain_enter(last->context, &buffer->domain);
    slc_status status = buffer->is_wrapped && !buffer->cleanup.function ? mapping_give_back(&held, buffer) : SLC_OK;
    if (!status) mappings_end(held, buffer);
    domain_leave(held);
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
    if (context->checks) buffer->marks = calloc(size + 1, 1); /* one that is too large for the host goes without */
    buffer->destruction.run = call_cleanup_as_chore;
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

slc_status buffer_create_scratch(slc_context *context, size_t size, slc_buffer **made) {
    slc_status status = create(context, size, 0, made);
    if (!status) (*made)->is_scratch = true;
    return status;
}

slc_status slc_buffer_create(slc_context *context, size_t size, const void *initial, slc_buffer **buffer) {
    slc_buffer *made = NULL;
    slc_status status = check_result(buffer, "buffer");
    if (!status) status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    if (!status) status = create(context, size, initial ? 1U << HOST_MEMORY : 0, &made);
    if (!status && initial) status = pool_allocate(context, &made->replicas[HOST_MEMORY], HOST_MEMORY, false);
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
    buffer->is_wrapped = true;
    buffer->is_read_only = options->read_only;
    buffer->home = home;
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
