#include "core/place/place.h"

#include "core/memory/pool.h"
#include "core/memory/recycle.h"
#include "core/objects/queue.h"
#include "core/place/evict.h"
#include "core/place/reclaim.h"
#include "core/sched/lane.h"
#include "core/sched/merge.h"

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
    do
        if (pool_reuse(*held, place, memory, must_be_idle ? NULL : search->queue, REUSE_IF_FREE)) return SLC_OK;
    while (recycle_make_way(*held, place->buffer));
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

/* It will follow the buffer's last users, so those must be ahead of it on its lane anyway. Some may be deferred, and so
 * the test is that the domain has nothing else that they could be waiting for. */
bool place_may_resume(const domain *held, const request *next, const use *first, const slc_queue *queue) {
    return queue && next->kind != COMMAND_HOST_TASK &&
           held->outstanding == (queue->current ? queue->current->outstanding : 0) && life_begins(next, first);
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
        if (buffer->is_recycled && !next->was_deferred && !place_may_resume(*held, next, &next->uses[i], queue)) {
            if (!recycle_forget(*held, buffer)) return fail_no_memory();
            buffer->is_recycled = false;
        }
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
    /* The rest are resumed only now, since a request that is refused discards nothing. */
    for (size_t i = 0; !next->was_deferred && i < next->use_count; i++) next->uses[i].buffer->is_recycled = false;
    return SLC_OK;
}

void place_addresses(operation *into, const use *uses, size_t count, uint32_t memory) {
    for (const use *each = uses; each < uses + count; each++)
        if (each->slot && each->flags & USE_ADDRESS)
            use_write_address(each, into, each->buffer->replicas[memory].address);
}
