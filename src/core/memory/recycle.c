#include "core/memory/recycle.h"

#include "core/memory/destroy.h"
#include "core/memory/pool.h"

/* Checks and traces tell buffers apart by their handles. Where room is scarce, the pool must have every block. */
static bool is_recyclable(const slc_buffer *buffer) {
    const slc_context *context = buffer->handle.context;
    if (buffer->size > LARGEST_RECYCLED || buffer->is_wrapped || buffer->is_scratch || buffer->keepers != 1 ||
        !list_is_empty(&buffer->mappings) || context->checks || context->trace || context->memory_limit != SIZE_MAX)
        return false;
    for (size_t memory = 1; memory < context->memory_count; memory++)
        if (buffer->replicas[memory].is_alias || context->owners[memory]->is_short) return false;
    return true;
}

bool recycle_add(domain *held, slc_buffer *released) {
    ASSERT_HELD(held);
    if (!is_recyclable(released)) return false;
    if (held->recycled_count >= MOST_RECYCLED || held->recycled_bytes + released->size > MOST_RECYCLED_BYTES)
        recycle_clear(held);
    if (!held->recycled_count++) progress_notice(held->context); /* which clears them when things go quiet */
    held->recycled_bytes += released->size;
    list_append(&held->recycled, &released->link);
    released->is_recycled = true;
    return true;
}

/* The choice does not depend on the order of the releases, so each turn of a loop makes the same ones. */
slc_buffer *recycle_take(domain *held, size_t size) {
    ASSERT_HELD(held);
    slc_buffer *lowest = NULL;
    LIST_EACH(link, &held->recycled) {
        slc_buffer *each = CONTAINER(link, slc_buffer, link);
        if (each->size == size && (!lowest || (uintptr_t)each < (uintptr_t)lowest)) lowest = each;
    }
    if (!lowest) return NULL;
    list_remove(&lowest->link);
    held->recycled_count--;
    held->recycled_bytes -= size;
    if (buffer_name(lowest)) buffer_free_names(lowest);
    return lowest;
}

void recycle_clear(domain *held) {
    ASSERT_HELD(held);
    if (!held->recycled_count) return;
    flush_deferred(held);
    LIST_EACH(link, &held->recycled) buffer_finish(held, CONTAINER(link, slc_buffer, link));
    list_init(&held->recycled);
    held->recycled_count = held->recycled_bytes = 0;
}

static bool forget_interval(interval *state, region where, void *data) {
    state->valid = 0;
    failure_assign(&state->failure, NULL);
    return interval_forget_users(state, where, data);
}

bool recycle_forget(domain *held, slc_buffer *buffer) {
    ASSERT_HELD(held);
    for (uint32_t memory = 0; buffer->users && memory < held->context->memory_count; memory++)
        if (!pool_take_back(held, &buffer->replicas[memory], memory)) return false;
    buffer->life = (life){0};
    buffer->first_order = held->next_order;
    return intervals_visit(&buffer->intervals, buffer_whole(buffer), false, forget_interval, NULL);
}
