#include "core/place/transfer.h"

#include "base/mix.h"
#include "core/deps/order.h"
#include "core/objects/queue.h"
#include "core/sched/hold.h"

#include <string.h>

enum { STACKING_REACH = 16 }; /* how many rectangles back one looks for the one above it */

typedef struct stale_bytes {
    uint64_t source, unless;
    rectangle_vector found;
} stale_bytes;

static bool add_if_stale(interval *state, rectangle where, void *data) {
    stale_bytes *stale = data;
    if (!(state->valid & stale->source) || state->valid & stale->unless) return true;
    if (!stale->found.count) return vector_push(&stale->found, where);
    rectangle *last = &vector_last(&stale->found);
    if (last->row != where.row || last->rows != where.rows || last->column + last->columns != where.column)
        return vector_push(&stale->found, where);
    last->columns += where.columns;
    return true;
}

/* Joins rectangles that stand one above another. */
static void stack(stale_bytes *stale) {
    size_t kept_count = 0;
    for (size_t i = 0; i < stale->found.count; i++) {
        rectangle next = stale->found.items[i], *above = NULL;
        for (size_t back = 1; !above && back <= kept_count && back <= STACKING_REACH; back++) {
            rectangle *other = &stale->found.items[kept_count - back];
            if (other->column == next.column && other->columns == next.columns && other->row + other->rows == next.row)
                above = other;
        }
        if (above)
            above->rows += next.rows;
        else
            stale->found.items[kept_count++] = next;
    }
    stale->found.count = kept_count;
}

typedef struct moving {
    ordering found;
    uint32_t from;
} moving;

static bool follow(interval *state, rectangle where, void *data) {
    (void)where;
    moving *move = data;
    order_after(&move->found, ref_command(state->writer), EDGE_ORDER);
    order_after_arrivals(&move->found, state, move->from);
    return refs_reserve(&state->arrivals);
}

static bool arrive(interval *state, rectangle where, void *data) {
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

slc_status transfer_stale(domain *held, slc_buffer *buffer, region where, uint32_t from, uint32_t to, uint64_t unless,
                          slc_queue *queue) {
    stale_bytes stale = {.source = UINT64_C(1) << from, .unless = unless, .found = held->rectangles};
    slc_status status =
        intervals_visit(&buffer->intervals, where, true, add_if_stale, &stale) ? SLC_OK : fail_no_memory();
    stack(&stale);
    for (size_t i = 0; !status && i < stale.found.count;) {
        region bytes = intervals_region(&buffer->intervals, stale.found.items[i++]);
        for (; !bytes.pitch && i < stale.found.count; i++) {
            region following = intervals_region(&buffer->intervals, stale.found.items[i]);
            if (following.pitch || following.offset != bytes.offset + bytes.size) break;
            bytes.size += following.size;
        }
        status = transfer(held, buffer, bytes, from, to, queue);
    }
    held->rectangles = (rectangle_vector){stale.found.items, 0, stale.found.capacity};
    return status;
}
