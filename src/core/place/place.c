#include "core/place/place.h"

#include "core/memory/pool.h"
#include "core/place/evict.h"
#include "core/place/transfer.h"

#include <string.h>

static slc_status make_host_room(domain *held, slc_buffer *buffer, slc_queue *queue) {
    replica *host = &buffer->replicas[HOST_MEMORY];
    if (host->address || pool_reuse(held, host, HOST_MEMORY, queue, false)) return SLC_OK;
    if (!pool_allocate(held->context, host, HOST_MEMORY, false)) return SLC_OK;
    pool_free_unused(held);
    return pool_allocate(held->context, host, HOST_MEMORY, false);
}

/* Leaves the replica without an address if the device cannot share this buffer's host memory. */
static slc_status make_alias(domain *held, slc_buffer *buffer, slc_device *device) {
    bool wraps_host = buffer->is_wrapped && buffer->home == HOST_MEMORY;
    memory_sharing sharing = device->native->sharing;
    if (sharing == MEMORY_ALIAS_OWNED && (wraps_host || held->context->owners[HOST_MEMORY] != device)) return SLC_OK;
    slc_status status = make_host_room(held, buffer, NULL);
    const replica *host = &buffer->replicas[HOST_MEMORY];
    void *address = host->address;
    if (!status && sharing == MEMORY_ALIAS_ANY)
        status = device->table->buffer_alias(device->native, host->address, buffer->size, &address);
    if (status) return status;
    replica *alias = &buffer->replicas[device->memory];
    alias->address = address;
    alias->block = host->block;
    alias->is_alias = true;
    return SLC_OK;
}

static slc_status make_room(domain *held, const request *next, slc_buffer *buffer, uint32_t memory, slc_queue *queue,
                            bool *is_short) {
    if (memory == HOST_MEMORY) return make_host_room(held, buffer, queue);
    slc_device *device = held->context->owners[memory];
    replica *place = &buffer->replicas[memory];
    slc_status status =
        device->native->sharing == MEMORY_OWN || !buffer->size ? SLC_OK : make_alias(held, buffer, device);
    if (status || place->address || pool_reuse(held, place, memory, queue, false)) return status;
    status = pool_allocate(held->context, place, memory, false);
    *is_short = status == SLC_NO_MEMORY;
    return *is_short ? evict_check_need(held, next, device) : status;
}

slc_status place_make_room(domain **held, const request *next, uint32_t memory, slc_queue *queue) {
    slc_device *owner = memory == HOST_MEMORY ? NULL : (*held)->context->owners[memory];
    for (size_t i = 0; i < next->use_count; i++) {
        slc_buffer *buffer = next->uses[i].buffer;
        replica *place = &buffer->replicas[memory];
        if (buffer->is_abandoned)
            return fail(SLC_INVALID, "a buffer's wrapped memory went back to the caller at its last release");
        if (!(next->uses[i].flags & USE_ADDRESS)) continue;
        if (!place->address) {
            bool is_short = false;
            slc_status status = make_room(*held, next, buffer, memory, queue, &is_short);
            if (!status && is_short) status = evict_for(held, next, place, owner);
            if (status) return status;
            if (is_short) { /* the domain was left, so another thread may have evicted an earlier one */
                i = (size_t)-1;
                continue;
            }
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

static bool add_sources(interval *state, rectangle where, void *data) {
    (void)where;
    search *found = data;
    if (!(state->valid & found->will_do)) found->sources |= state->valid;
    return true;
}

slc_status place_fetch(domain *held, slc_buffer *buffer, region where, uint32_t memory, slc_queue *queue) {
    const uint64_t host = 1U << HOST_MEMORY, target = UINT64_C(1) << memory;
    search found = {host | target, 0};
    intervals_visit(&buffer->intervals, where, false, add_sources, &found);
    slc_status status = found.sources ? make_host_room(held, buffer, NULL) : SLC_OK;
    for (uint32_t source = 1; !status && found.sources >> source; source++)
        if (found.sources >> source & 1)
            status = transfer_stale(held, buffer, where, source, HOST_MEMORY, host | target, queue);
    return status || memory == HOST_MEMORY ? status
                                           : transfer_stale(held, buffer, where, HOST_MEMORY, memory, target, queue);
}

slc_status place_save(domain *held, slc_buffer *buffer, uint32_t memory) {
    search found = {~(UINT64_C(1) << memory), 0};
    intervals_visit(&buffer->intervals, buffer_whole(buffer), false, add_sources, &found);
    if (!found.sources) return SLC_OK;
    slc_status status = make_host_room(held, buffer, NULL);
    return status ? status
                  : transfer_stale(held, buffer, buffer_whole(buffer), memory, HOST_MEMORY, found.will_do, NULL);
}

slc_status place_bring(domain *held, const request *next, uint32_t memory, slc_queue *queue) {
    interval **piece = held->pieces.items;
    for (const use *each = next->uses; each < next->uses + next->use_count; each++, piece++) {
        bool is_stale = false; /* bytes that no memory holds were never written, and are not moved */
        for (; *piece; piece++) is_stale |= (*piece)->valid && !((*piece)->valid >> memory & 1);
        slc_status status = is_stale && each->flags & USE_FETCHES
                                ? place_fetch(held, each->buffer, each->region, memory, queue)
                                : SLC_OK;
        if (status) return status;
    }
    return SLC_OK;
}
