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

bool buffer_empty_out(domain *held, slc_buffer *buffer) {
    for (size_t memory = buffer->handle.context->memory_count; memory--;) /* aliases go before the host's replica */
        pool_take_back(held, &buffer->replicas[memory], (uint32_t)memory);
    intervals_free(&buffer->intervals);
    free(buffer->marks);
    if (buffer->cleanup.function) return true;
    handle_free(buffer);
    return false;
}

void buffer_destroy(domain *held, slc_buffer *buffer) {
    if (!buffer_empty_out(held, buffer)) return;
    atomic_fetch_add(&held->context->buffer_cleanups, 1);
    buffer->destruction.run = call_cleanup_on_task_thread;
    workers_post(&held->context->tasks, &buffer->destruction);
}
