#include "core/place/evict.h"

#include "core/deps/order.h"
#include "core/memory/destroy.h"
#include "core/memory/pool.h"
#include "core/place/place.h"
#include "core/sched/lane.h"
#include "core/sched/merge.h"
#include "core/sched/wait.h"
#include "core/trace/trace.h"

/* Marks the request's buffers, and gives the bytes that they need in the device's own memory. */
static size_t mark_needed(const request *next, const slc_device *device, uint64_t mark) {
    size_t bytes = 0;
    for (const use *each = next->uses; each < next->uses + next->use_count; each++) {
        slc_buffer *buffer = each->buffer;
        const replica *place = &buffer->replicas[device->memory];
        if (buffer->mark == mark || !(each->flags & USE_ADDRESS)) continue;
        buffer->mark = mark;
        bool is_borrowed = place->is_alias || (place->address && !place->block);
        if (is_borrowed || buffer->is_scratch) continue;
        if (__builtin_add_overflow(bytes, buffer->size, &bytes)) bytes = SIZE_MAX;
    }
    return bytes;
}

slc_status evict_check_need(domain *held, const request *next, const slc_device *device) {
    ASSERT_HELD(held);
    size_t bytes = mark_needed(next, device, held->next_mark++), limit = held->context->memory_limit;
    bool is_own_limit = limit < device->native->info.memory || !device->native->info.memory;
    if (!is_own_limit) limit = device->native->info.memory;
    if (bytes <= limit) return SLC_OK;
    error_set("the command's buffers need %zu bytes on %s, but %s is %zu", bytes, device->native->info.name,
              is_own_limit ? "memory_limit" : "its memory", limit);
    const slc_buffer *largest = next->uses[0].buffer;
    for (size_t i = 1; i < next->use_count; i++)
        if (next->uses[i].buffer->size > largest->size) largest = next->uses[i].buffer;
    const char *name = buffer_name(largest);
    if (name) error_set("%s; the largest is \"%s\" (%zu bytes)", error_message(), name, largest->size);
    return SLC_NO_MEMORY;
}

/* From the first shortage on, all domains are one, and their lock serves for the residents too. */
void evict_note_use(slc_device *device, replica *place) {
    if (list_is_empty(&place->link)) return;
    list_remove(&place->link);
    list_append(&device->residents, &place->link);
}

static int by_last_use(const void *a, const void *b) {
    uint64_t first = (*(replica *const *)a)->last_use, second = (*(replica *const *)b)->last_use;
    return (first > second) - (first < second);
}

/* Until now, uses have only left their order behind, which costs a submit less. */
static slc_status sort_residents(slc_device *device) {
    VECTOR(replica *) all = {0};
    LIST_EACH(link, &device->residents) {
        if (vector_push(&all, CONTAINER(link, replica, link))) continue;
        vector_free(&all);
        return fail_no_memory();
    }
    if (all.count) qsort(all.items, all.count, sizeof *all.items, by_last_use);
    for (size_t i = 0; i < all.count; i++) evict_note_use(device, all.items[i]);
    vector_free(&all);
    device->is_short = true;
    return SLC_OK;
}

static replica *find_victim(domain *held, const request *next, slc_device *device) {
    uint64_t needed = held->next_mark++;
    mark_needed(next, device, needed);
    LIST_EACH(link, &device->residents) {
        replica *place = CONTAINER(link, replica, link);
        if (place->buffer->mark == needed) continue;
        if (!buffer_waits_for_host(held, place->buffer)) return place;
        list_remove(link);
        list_append(&device->pinned, link);
        held->pinned_count++;
    }
    return NULL;
}

/* Any number of replicas and spare blocks may be waiting for the host. So those that are found to be are set aside,
 * until enough commands have been submitted or have ended to pay for another look. Gives false if it leaves them. */
static bool review_pinned(domain *held, bool regardless) {
    uint64_t ended = held->next_order - held->outstanding, now = EVICT_LOOKS_EACH * (held->next_order + ended);
    if (!regardless && held->pinned_count > EVICT_FEW_PINNED && held->pinned_count > now - held->pinned_since)
        return false;
    for (slc_device *each = held->context->devices; each < held->context->devices + held->context->device_count; each++)
        if (each->is_short) list_move_all_to_front(&each->residents, &each->pinned);
    pool_unpin(held);
    held->pinned_count = 0;
    held->pinned_since = now;
    return true;
}

static slc_status evict(domain *held, replica *victim, slc_device *device) {
    slc_buffer *buffer = victim->buffer;
    bool is_dead = buffer->is_finished || buffer->is_abandoned || buffer->is_recycled;
    slc_status status = is_dead ? SLC_OK : place_save(held, buffer, device->memory);
    if (buffer->traced) trace_evict(held->context->trace, buffer);
    if (!status && !pool_take_back(held, victim, device->memory)) status = fail_no_memory();
    if (status) return status;
    buffer_invalidate(buffer, buffer_whole(buffer), device->memory);
    backend_count(device->native, SLC_EVICTIONS, 1);
    return SLC_OK;
}

static bool has_fewer_outstanding(domain *held, void *before) { return held->outstanding != *(size_t *)before; }

static void wait_for_devices(domain **held) {
    LIST_EACH(link, &(*held)->busy_lanes) lane_flush(*held, CONTAINER(link, lane, busy_link));
    size_t before = (*held)->outstanding;
    wait_until(
        held,
        &(waiting){.is_over = has_fewer_outstanding, .data = &before, .deadline = deadline_after(EVICT_PATIENCE)});
}

static bool will_do(const slc_device *device, size_t size, size_t coming) {
    size_t limit = device->handle.context->memory_limit;
    return device->held + size > limit ? coming && device->held - coming + size <= limit : coming >= size;
}

/* Evicts until enough is `coming` free, or nothing more can go. */
static slc_status evict_enough(domain *held, const request *next, slc_device *device, size_t size, size_t *coming) {
    slc_status status = SLC_OK;
    for (replica *victim; !status && !will_do(device, size, *coming) && (victim = find_victim(held, next, device));) {
        *coming += victim->block->size;
        status = evict(held, victim, device);
    }
    return status;
}

slc_status evict_for(domain **held, const request *next, replica *place, slc_device *device) {
    ASSERT_HELD(*held);
    slc_context *context = device->handle.context;
    domain_unite(held);
    slc_status status = device->is_short ? SLC_OK : sort_residents(device);
    size_t size = pool_block_size(place->buffer);
    bool has_seen_all = review_pinned(*held, false);
    while (!status && !place->address && !pool_reuse(*held, place, device->memory, NULL, REUSE_RATHER_THAN_EVICT)) {
        size_t before = pool_coming_free(*held, device->memory), coming = before;
        status = pool_allocate(context, place, device->memory, false);
        if (status != SLC_NO_MEMORY) break;

        status = evict_enough(*held, next, device, size, &coming);
        if (status || coming > before) continue;
        if (coming) {
            wait_for_devices(held);
            status = wait_check_interruption(held, context->interruption);
            flush_deferred(*held);
            continue;
        }
        status = pool_allocate(context, place, device->memory, true);
        if (!status || has_seen_all) break;
        has_seen_all = review_pinned(*held, true);
        status = SLC_OK;
    }
    return status;
}

void evict_exempt(slc_device *device, replica *place) {
    lock_take(&device->residents_lock);
    list_remove(&place->link);
    lock_give(&device->residents_lock);
}
