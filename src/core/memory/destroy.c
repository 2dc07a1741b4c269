#include "core/memory/destroy.h"

#include "core/memory/pool.h"
#include <limits.h>

void buffer_call_cleanup(slc_buffer *buffer) {
    slc_cleanup cleanup = buffer->cleanup;
    handle_free(buffer);
    cleanup.function(cleanup.data);
}

static void call_cleanup_on_task_thread(runnable *self) {
    slc_buffer *buffer = CONTAINER(self, slc_buffer, destruction);
    _Atomic uint32_t *due = &buffer->handle.context->buffer_cleanups;
    buffer_call_cleanup(buffer);
    if (atomic_fetch_sub(due, 1) == 1) word_wake(due, INT_MAX);
}

/* Gives true if buffer_call_cleanup is still to be called; otherwise it is freed. */
static bool empty_out(domain *held, slc_buffer *buffer) {
    ASSERT_HELD(held);
    ASSERT(buffer->is_finished && !buffer->users);
    for (size_t memory = buffer->handle.context->memory_count; memory--;) /* aliases go before the host's replica */
        pool_take_back(held, &buffer->replicas[memory], (uint32_t)memory);
    if (buffer->cleanup.function) account_free(&held->context->accounts[buffer->home], buffer->size);
    intervals_free(&buffer->intervals);
    free(buffer->marks);
    buffer_free_names(buffer);
    if (buffer->cleanup.function) return true;
    handle_free(buffer);
    return false;
}

bool buffer_finish(domain *held, slc_buffer *buffer) {
    if (buffer->users) pool_take_all(held, buffer);
    buffer->is_finished = true;
    return !buffer->users && empty_out(held, buffer);
}

void buffer_destroy(domain *held, slc_buffer *buffer) {
    ASSERT_HELD(held);
    if (!empty_out(held, buffer)) return;
    atomic_fetch_add(&held->context->buffer_cleanups, 1);
    buffer->destruction.run = call_cleanup_on_task_thread;
    workers_post(&held->context->tasks, &buffer->destruction);
}

/* A transfer that has not ended may yet fail. */
static bool is_safe_on_device(interval *state, region where, void *data) {
    (void)where, (void)data;
    refs_drop_ended(&state->arrivals);
    return state->valid != 1U << HOST_MEMORY && !state->arrivals.count;
}

void buffer_drop_host_copy(domain *held, slc_buffer *buffer) {
    ASSERT_HELD(held);
    replica *host = &buffer->replicas[HOST_MEMORY];
    /* Deferred launches on the host's own device have been checked against its address. */
    if (!host->block || !list_is_empty(&buffer->mappings) || (host->is_used && held->flush)) return;
    /* An alias needs the host's replica, and so will an eviction. */
    for (size_t memory = 1; memory < held->context->memory_count; memory++)
        if (buffer->replicas[memory].is_alias || held->context->owners[memory]->is_short)
            buffer->may_drop_host_copy = false;
    if (!buffer->may_drop_host_copy ||
        !intervals_visit(&buffer->intervals, buffer_whole(buffer), false, is_safe_on_device, NULL))
        return;
    buffer->may_drop_host_copy = false;
    host->block->is_surplus = true;
    if (pool_take_back(held, host, HOST_MEMORY)) buffer_invalidate(buffer, buffer_whole(buffer), HOST_MEMORY);
}

static bool forget_memory(interval *state, region where, void *memory) {
    (void)where;
    state->valid &= ~(UINT64_C(1) << *(uint32_t *)memory);
    return true;
}

void buffer_invalidate(slc_buffer *buffer, region where, uint32_t memory) {
    intervals_visit(&buffer->intervals, where, false, forget_memory, &memory);
}
