#include "core/place/place.h"

#include "core/memory/pool.h"
#include "core/place/evict.h"
#include "core/place/reclaim.h"
#include "core/place/transfer.h"
#include "core/sched/merge.h"

#include <string.h>

/* For the far end of a transfer. It never leaves the domain. */
static slc_status make_host_room(domain *held, slc_buffer *buffer) {
    replica *host = &buffer->replicas[HOST_MEMORY];
    if (host->address || pool_reuse(held, host, HOST_MEMORY, NULL, REUSE_IF_FREE)) return SLC_OK;
    if (!pool_allocate(held->context, host, HOST_MEMORY, false)) return SLC_OK;
    pool_free_unused(held);
    return pool_allocate(held->context, host, HOST_MEMORY, false);
}

/* Whether the device can work on the buffer's host replica in place. */
static bool can_alias(const slc_buffer *buffer, const slc_device *device) {
    bool wraps_host = buffer->is_wrapped && buffer->home == HOST_MEMORY;
    if (!device || !buffer->size || device->native->sharing == MEMORY_OWN) return false;
    return device->native->sharing == MEMORY_ALIAS_ANY ||
           (!wraps_host && device->handle.context->owners[HOST_MEMORY] == device);
}

static slc_status make_alias(slc_buffer *buffer, slc_device *device) {
    const replica *host = &buffer->replicas[HOST_MEMORY];
    void *address = host->address;
    slc_status status = device->native->sharing == MEMORY_ALIAS_ANY
                            ? device->table->buffer_alias(device->native, host->address, buffer->size, &address)
                            : SLC_OK;
    if (status) return status;
    replica *alias = &buffer->replicas[device->memory];
    alias->address = address;
    alias->block = host->block;
    alias->is_alias = true;
    return SLC_OK;
}

/* One request's search for room. It makes each kind of pause once at most. */
typedef struct room_search {
    const request *next;
    const slc_queue *queue;
    bool has_paused, has_reclaimed_all;
    bool has_left; /* the domain, during the latest step */
} room_search;

/* It may instead only pause, and leave the replica without a block for the search to come back to. */
static slc_status find_block(domain **held, room_search *search, replica *place, uint32_t memory, bool must_be_idle) {
    slc_context *context = (*held)->context;
    if (pool_reuse(*held, place, memory, must_be_idle ? NULL : search->queue, REUSE_IF_FREE)) return SLC_OK;
    bool is_over = account_is_over(&context->accounts[memory]);
    if (is_over && !must_be_idle && pool_reuse(*held, place, memory, NULL, REUSE_RATHER_THAN_PAUSE)) return SLC_OK;

    bool is_first_pause = is_over && !search->has_paused;
    if (!is_first_pause) {
        slc_status status = pool_allocate(context, place, memory, false);
        if (status == SLC_NO_MEMORY && memory != HOST_MEMORY) {
            status = evict_check_need(*held, search->next, context->owners[memory]);
            if (status) return status;
            search->has_left = true;
            status = evict_for(held, search->next, place, context->owners[memory]);
        }
        if (status != SLC_NO_MEMORY || search->has_reclaimed_all) return status;
    }
    domain *left = *held;
    dispatch_and_unlock(left);
    slc_status status = is_first_pause ? reclaim_excess(context, memory, context->interruption) : reclaim_all(context);
    *held = flush_deferred(lock_domain(left));
    search->has_left = search->has_paused = true;
    search->has_reclaimed_all |= !is_first_pause;
    return status;
}

static slc_status make_room(domain **held, room_search *search, slc_buffer *buffer, uint32_t memory,
                            slc_device *owner) {
    if (!can_alias(buffer, owner)) return find_block(held, search, &buffer->replicas[memory], memory, false);
    replica *host = &buffer->replicas[HOST_MEMORY];
    slc_status status = host->address ? SLC_OK : find_block(held, search, host, HOST_MEMORY, true);
    return status || search->has_left ? status : make_alias(buffer, owner);
}

slc_status place_make_room(domain **held, const request *next, uint32_t memory, slc_queue *queue) {
    ASSERT_HELD(*held);
    slc_device *owner = memory == HOST_MEMORY ? NULL : (*held)->context->owners[memory];
    room_search search = {next, queue, false, false, false};
    for (size_t i = 0; i < next->use_count; i++) {
        slc_buffer *buffer = next->uses[i].buffer;
        replica *place = &buffer->replicas[memory];
        if (buffer->is_abandoned)
            return buffer_blame(
                buffer, fail(SLC_INVALID, "a buffer's wrapped memory went back to the caller at its last release"));
        if (!(next->uses[i].flags & USE_ADDRESS)) continue;
        slc_status status = place->address ? SLC_OK : make_room(held, &search, buffer, memory, owner);
        if (status) return buffer_blame(buffer, status);
        if (search.has_left) { /* meanwhile another thread may have evicted an earlier buffer, or taken it away */
            search.has_left = false;
            buffers_join(held, next);
            i = (size_t)-1;
            continue;
        }
        place->last_use = (*held)->next_order;
        if (owner && owner->is_short) evict_note_use(owner, place);
    }
    return SLC_OK;
}

void place_addresses(operation *into, const use *uses, size_t count, uint32_t memory) {
    for (const use *each = uses; each < uses + count; each++)
        if (each->slot && each->flags & USE_ADDRESS)
            use_write_address(each, into, each->buffer->replicas[memory].address);
}

/* Sets of memories. */
typedef struct search {
    uint64_t will_do;
    uint64_t sources; /* those found to hold what none of the first has */
} search;

static bool add_sources(interval *state, region where, void *data) {
    (void)where;
    search *found = data;
    if (!(state->valid & found->will_do)) found->sources |= state->valid;
    return true;
}

slc_status place_fetch(domain *held, slc_buffer *buffer, region where, uint32_t memory, slc_queue *queue) {
    ASSERT_HELD(held);
    const uint64_t host = 1U << HOST_MEMORY, target = UINT64_C(1) << memory;
    search found = {host | target, 0};
    intervals_visit(&buffer->intervals, where, false, add_sources, &found);
    slc_status status = found.sources ? make_host_room(held, buffer) : SLC_OK;
    for (uint32_t source = 1; !status && found.sources >> source; source++)
        if (found.sources >> source & 1)
            status = transfer_stale(held, buffer, where, source, HOST_MEMORY, host | target, queue);
    return status || memory == HOST_MEMORY ? status
                                           : transfer_stale(held, buffer, where, HOST_MEMORY, memory, target, queue);
}

slc_status place_save(domain *held, slc_buffer *buffer, uint32_t memory) {
    ASSERT_HELD(held);
    search found = {~(UINT64_C(1) << memory), 0};
    intervals_visit(&buffer->intervals, buffer_whole(buffer), false, add_sources, &found);
    if (!found.sources) return SLC_OK;
    slc_status status = make_host_room(held, buffer);
    return status ? status
                  : transfer_stale(held, buffer, buffer_whole(buffer), memory, HOST_MEMORY, found.will_do, NULL);
}

slc_status place_bring(domain *held, const request *next, uint32_t memory, slc_queue *queue) {
    ASSERT_HELD(held);
    interval **piece = held->pieces.items;
    for (const use *each = next->uses; each < next->uses + next->use_count; each++, piece++) {
        bool is_stale = false;
        for (; *piece; piece++) is_stale |= interval_is_stale(*piece, memory);
        slc_status status = is_stale && each->flags & USE_FETCHES
                                ? place_fetch(held, each->buffer, each->region, memory, queue)
                                : SLC_OK;
        if (status) return status;
    }
    return SLC_OK;
}
