/* Transfers: the copies that keep buffers coherent. One follows the bytes' writer, and is never
 * skipped, since failed bytes may lie among good ones. */
#include "base/mix.h"
#include "core/deps/order.h"
#include "core/memory/destroy.h"
#include "core/memory/pool.h"
#include "core/objects/queue.h"
#include "core/place/place.h"
#include "core/sched/hold.h"

#include <string.h>

typedef struct stale_bytes {
    uint64_t source, unless;
    region_vector found;
} stale_bytes;

static bool add_if_stale(interval *state, region where, void *data) {
    stale_bytes *stale = data;
    if (!(state->valid & stale->source) || state->valid & stale->unless) return true;
    return (stale->found.count && region_join(&vector_last(&stale->found), where)) || vector_push(&stale->found, where);
}

/* Joins regions that stand one above another, with others listed between them. */
static void stack(region_vector *found) {
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++) {
        bool is_joined = false;
        for (size_t back = 1; !is_joined && back <= count && back <= JOINING_REACH; back++)
            is_joined = region_join(&found->items[count - back], found->items[i]);
        if (!is_joined) found->items[count++] = found->items[i];
    }
    found->count = count;
}

typedef struct moving {
    ordering found;
    uint32_t from;
} moving;

static bool follow(interval *state, region where, void *data) {
    (void)where;
    moving *move = data;
    order_after(&move->found, ref_command(state->writer), EDGE_ORDER);
    for (size_t i = 0; i < state->arrivals.count; i++) {
        command *earlier = ref_command(state->arrivals.items[i]);
        if (!earlier) continue;
        /* After a failure, some of these bytes may already be on their way to the destination. */
        if (earlier->kind != COMMAND_TRANSFER || earlier->memory == move->found.next->memory)
            order_after(&move->found, earlier, EDGE_ORDER);
        else if (earlier->memory == move->from)
            order_after(&move->found, earlier, EDGE_PART_OF);
    }
    return refs_reserve(&state->arrivals);
}

static bool arrive(interval *state, region where, void *data) {
    (void)where;
    command *transfer = data;
    state->valid |= UINT64_C(1) << transfer->memory;
    if (!state->arrivals.count || vector_last(&state->arrivals).order != transfer->user.order)
        vector_put(&state->arrivals, command_ref(transfer));
    return true;
}

static void describe_copy(operation *copy, const slc_device *device, slc_buffer *buffer, region bytes, uint32_t from,
                          uint32_t to) {
    const replica *host = &buffer->replicas[HOST_MEMORY];
    address_kind host_kind =
        host->block && buffer->handle.context->owners[HOST_MEMORY] == device ? ADDRESS_PINNED : ADDRESS_PAGEABLE;
    /* Any host memory can be copied as if it were pageable. */
    if (!host->block && device->table->classify && device->table->classify(device->native, host->address, &host_kind))
        host_kind = ADDRESS_PAGEABLE;
    copy->kind = OPERATION_COPY;
    copy->copy.to = buffer->replicas[to].address + bytes.offset;
    copy->copy.from = buffer->replicas[from].address + bytes.offset;
    copy->copy.row_size = bytes.size;
    copy->copy.rows = bytes.rows;
    copy->copy.to_pitch = copy->copy.from_pitch = bytes.pitch;
    copy->copy.to_kind = to == HOST_MEMORY ? host_kind : ADDRESS_DEVICE;
    copy->copy.from_kind = from == HOST_MEMORY ? host_kind : ADDRESS_DEVICE;
    copy->copy.aliased = buffer->replicas[device->memory].is_alias;
}

static slc_status transfer(domain *held, slc_buffer *buffer, region bytes, uint32_t from, uint32_t to,
                           slc_queue *queue) {
    slc_device *device = held->context->owners[from == HOST_MEMORY ? to : from];
    operation copy;
    memset(&copy, 0, sizeof copy);
    copy.size = sizeof copy;
    describe_copy(&copy, device, buffer, bytes, from, to);
    request made = {.kind = COMMAND_TRANSFER, .operation = &copy, .uses = &(use){buffer, bytes, 0, 0}, .use_count = 1};
    command *next = command_create(held, &made, NULL);
    if (!next) return fail_no_memory();
    next->device = device;
    next->memory = (uint8_t)to;
    next->shape = mix(COMMAND_COPY, copy.copy.to_kind + 4U * copy.copy.from_kind);

    moving move = {order_begin(held, next), from};
    order_after_block(&move.found, &buffer->replicas[from]);
    order_after_block(&move.found, &buffer->replicas[to]);
    move.found.has_no_memory |= !intervals_visit(&buffer->intervals, bytes, false, follow, &move);
    outcome_assign(&next->outcome, (outcome){0}); /* what it could inherit, its consumer finds for itself */
    slc_status status = order_accept(&move.found);
    if (status) return status;
    intervals_visit(&buffer->intervals, bytes, false, arrive, next);
    buffer->users++;
    buffer->may_drop_host_copy &= to != HOST_MEMORY;
    buffer->replicas[to].is_used = true;
    if (!copy.copy.aliased)
        backend_count(device->native, to == HOST_MEMORY ? SLC_BYTES_FROM_DEVICE : SLC_BYTES_TO_DEVICE,
                      bytes.size * bytes.rows);
    if (queue && queue->device == device)
        queue_enlist(held, queue, next);
    else
        list_append(&held->transfers, &next->link);
    hold_or_place(held, next);
    /* Where it was only the first leg, no second would be made for the consumer to inherit the failure from. */
    return next->outcome.status ? fail(next->outcome.status, "%s", next->outcome.cause->message) : SLC_OK;
}

/* Copies, in as few commands as their layout allows, the bytes of a region that `from` holds and none
 * of the memories in `unless` does. One end is the host, and the buffer has room in both. */
static slc_status transfer_stale(domain *held, slc_buffer *buffer, region where, uint32_t from, uint32_t to,
                                 uint64_t unless, slc_queue *queue) {
    ASSERT_HELD(held);
    stale_bytes stale = {.source = UINT64_C(1) << from, .unless = unless, .found = held->regions};
    slc_status status =
        intervals_visit(&buffer->intervals, where, true, add_if_stale, &stale) ? SLC_OK : fail_no_memory();
    if (status) stale.found.count = 0;
    stack(&stale.found);
    for (size_t i = 0; i < stale.found.count; i++) {
        if (!status) status = transfer(held, buffer, stale.found.items[i], from, to, queue);
        /* An interval may span several of the regions, and the first of their transfers marks all of it as valid. */
        if (status) buffer_invalidate(buffer, stale.found.items[i], to);
    }
    held->regions = (region_vector){stale.found.items, 0, stale.found.capacity};
    return status;
}

/* For the far end of a transfer. It never leaves the domain. */
static slc_status make_host_room(domain *held, slc_buffer *buffer) {
    replica *host = &buffer->replicas[HOST_MEMORY];
    if (host->address || pool_reuse(held, host, HOST_MEMORY, NULL, REUSE_IF_FREE)) return SLC_OK;
    if (!pool_allocate(held->context, host, HOST_MEMORY, false)) return SLC_OK;
    pool_free_unused(held);
    return pool_allocate(held->context, host, HOST_MEMORY, false);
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

/* Copies to the host the bytes that none of the memories in `will_do` holds. The host is one of those. */
static slc_status gather_on_host(domain *held, slc_buffer *buffer, region where, uint64_t will_do, slc_queue *queue) {
    ASSERT_HELD(held);
    search found = {will_do, 0};
    intervals_visit(&buffer->intervals, where, false, add_sources, &found);
    slc_status status = found.sources ? make_host_room(held, buffer) : SLC_OK;
    for (uint32_t source = 1; !status && found.sources >> source; source++)
        if (found.sources >> source & 1)
            status = transfer_stale(held, buffer, where, source, HOST_MEMORY, will_do, queue);
    return status;
}

slc_status place_fetch(domain *held, slc_buffer *buffer, region where, uint32_t memory, slc_queue *queue) {
    uint64_t target = UINT64_C(1) << memory;
    slc_status status = gather_on_host(held, buffer, where, target | 1U << HOST_MEMORY, queue);
    return status || memory == HOST_MEMORY ? status
                                           : transfer_stale(held, buffer, where, HOST_MEMORY, memory, target, queue);
}

slc_status place_save(domain *held, slc_buffer *buffer, uint32_t memory) {
    return gather_on_host(held, buffer, buffer_whole(buffer), ~(UINT64_C(1) << memory), NULL);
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
