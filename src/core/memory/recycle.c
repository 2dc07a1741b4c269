#include "core/memory/recycle.h"

#include "core/memory/destroy.h"
#include "core/memory/pool.h"

static bool is_large(const slc_buffer *buffer) { return buffer->size > LARGEST_SMALL_RECYCLED; }

/* The bytes that buffers of its kind may hold while they wait, or zero if it is not to wait. Checks and traces tell
 * buffers apart by their handles. Where room is scarce, the pool must have every block. One that is anchored on a
 * device cannot be evicted. */
static size_t room_for(const slc_buffer *buffer) {
    const slc_context *context = buffer->handle.context;
    if (buffer->is_wrapped || buffer->is_scratch || buffer->home != HOST_MEMORY || buffer->keepers != 1 ||
        !list_is_empty(&buffer->mappings) || context->checks || context->trace || context->memory_limit != SIZE_MAX)
        return 0;
    size_t on_gpu = 0;
    for (size_t memory = 1; memory < context->memory_count; memory++) {
        const slc_device *owner = context->owners[memory];
        if (buffer->replicas[memory].is_alias || owner->is_short) return 0;
        if (buffer->replicas[memory].block && owner->native->info.is_gpu) on_gpu = owner->native->info.memory;
    }
    return !is_large(buffer) ? SMALL_RECYCLED_BYTES : buffer->replicas[HOST_MEMORY].block ? 0 : on_gpu / RECYCLED_SHARE;
}

bool recycle_add(domain *held, slc_buffer *released) {
    ASSERT_HELD(held);
    size_t room = room_for(released), *bytes = &held->recycled_bytes[is_large(released)];
    if (released->size >= room) return false;
    if (held->recycled_count >= MOST_RECYCLED || *bytes + released->size > room) recycle_clear(held, false);
    if (!*bytes) progress_notice(held->context); /* which frees their memory when things go quiet */
    *bytes += released->waiting_bytes = released->size;
    held->recycled_count++;
    list_append(&held->recycled, &released->link);
    released->is_recycled = true;
    return true;
}

static void unlist(domain *held, slc_buffer *waiting) {
    list_remove(&waiting->link);
    held->recycled_count--;
    held->recycled_bytes[is_large(waiting)] -= waiting->waiting_bytes;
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
    unlist(held, lowest);
    lowest->has_come_back = true;
    if (lowest->name) buffer_free_names(lowest);
    return lowest;
}

static bool forget_interval(interval *state, region where, void *data) {
    state->valid = 0;
    failure_assign(&state->failure, NULL);
    return interval_forget_users(state, where, data);
}

static bool forget(domain *held, slc_buffer *buffer, bool gives_memory) {
    for (uint32_t memory = 0; gives_memory && memory < held->context->memory_count; memory++)
        if (!pool_take_back(held, &buffer->replicas[memory], memory)) return false;
    buffer->life = (life){0};
    buffer->first_order = held->next_order;
    return intervals_visit(&buffer->intervals, buffer_whole(buffer), false, forget_interval, NULL);
}

bool recycle_forget(domain *held, slc_buffer *buffer) {
    ASSERT_HELD(held);
    return forget(held, buffer, buffer->users);
}

/* A sequence that is being recorded may name a handle that is kept. So for want of memory it keeps its blocks too. */
static void give_up(domain *held, slc_buffer *waiting, bool keeps_handle) {
    if (keeps_handle) {
        forget(held, waiting, true);
        held->recycled_bytes[is_large(waiting)] -= waiting->waiting_bytes;
        waiting->waiting_bytes = 0;
    } else {
        unlist(held, waiting);
        buffer_finish(held, waiting);
    }
}

void recycle_clear(domain *held, bool keeps_handles) {
    ASSERT_HELD(held);
    if (keeps_handles ? !recycle_holds_memory(held) : !held->recycled_count) return;
    flush_deferred(held);
    LIST_EACH(link, &held->recycled) {
        slc_buffer *each = CONTAINER(link, slc_buffer, link);
        give_up(held, each, keeps_handles && each->has_come_back);
    }
}

bool recycle_make_way(domain *held, const slc_buffer *needy) {
    ASSERT_HELD(held);
    if (!is_large(needy) || !held->recycled_bytes[true]) return false;
    LIST_EACH(link, &held->recycled) {
        slc_buffer *each = CONTAINER(link, slc_buffer, link);
        if (is_large(each)) give_up(held, each, true);
    }
    return true;
}
