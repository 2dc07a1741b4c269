/* A mapping is a command that runs on the host and lasts until the caller ends it. */
#include "backends/unwritten.h"
#include "core/api/binding.h"
#include "core/api/buffer.h"
#include "core/api/submission.h"
#include "core/deps/order.h"
#include "core/memory/pool.h"
#include "core/place/place.h"
#include "core/sched/dispatch.h"
#include "core/sched/lane.h"
#include "core/sched/retire.h"
#include "core/sched/wait.h"
#include "core/trace/trace.h"

#include <string.h>

static void *mapped_address(const command *mapping) {
    void *address;
    memcpy(&address, mapping->operation.data, sizeof address);
    return address;
}

static void end_mapping(domain *held, command *mapping) {
    if (mapping->owner == this_thread()->id) this_thread()->owned--;
    command_retire(held, mapping);
}

void mappings_end(domain *held, slc_buffer *buffer) {
    LIST_EACH(link, &buffer->mappings) end_mapping(held, CONTAINER(link, command, link));
}

static bool is_unused(domain *held, void *buffer) {
    (void)held;
    return !((slc_buffer *)buffer)->users;
}

/* A command whose range is empty counts as a user, but no interval names it. */
static void list_all_users(domain *held, slc_buffer *buffer, ref_vector *users) {
    if (!buffer->users || !buffer_list_users(held, buffer, users)) return;
    if (buffer->size && !atomic_load_explicit(&buffer->has_had_empty_range, memory_order_relaxed)) return;
    LIST_EACH(queue, &held->queues) {
        LIST_EACH(link, &CONTAINER(queue, slc_queue, link)->commands) {
            command *each = CONTAINER(link, command, link);
            for (const use *range = command_uses(each), *end = range + each->use_count; range < end; range++)
                if (range->buffer == buffer && !range->region.size && !vector_push(users, command_ref(each))) return;
        }
    }
}

static bool is_at_home(interval *state, region where, void *home) {
    (void)where;
    return state->failure || !interval_is_stale(state, *(uint32_t *)home);
}

static bool has_no_news(interval *state, region where, void *unreported) {
    (void)where;
    *(failure **)unreported = state->failure && state->failure->is_unreported ? state->failure : NULL;
    return !*(failure **)unreported;
}

/* Bytes are out of date if their writer failed, or their transfer: with its device, or for want of memory. */
static slc_status check_at_home(slc_buffer *buffer) {
    failure *unreported = NULL;
    intervals_visit(&buffer->intervals, buffer_whole(buffer), false, has_no_news, &unreported);
    if (unreported) {
        slc_status status = outcome_report((outcome){unreported, unreported->status});
        return fail_in("the buffer is released, but its wrapped memory was not written", status);
    }
    if (intervals_visit(&buffer->intervals, buffer_whole(buffer), false, is_at_home, &buffer->home)) return SLC_OK;
    const slc_context *context = buffer->handle.context;
    const failure *lost = NULL;
    for (size_t i = 0; !lost && i < context->device_count; i++) lost = atomic_load(&context->devices[i].lost);
    return fail(lost ? lost->status : SLC_NO_MEMORY,
                "the buffer is released, but its wrapped memory is out of date: %s",
                lost ? lost->message : "there was no memory to fetch it with");
}

slc_status mapping_give_back(domain **held, slc_buffer *buffer) {
    ref_vector users = {0};
    slc_status status = SLC_OK;
    list_all_users(*held, buffer, &users); /* with no memory for the list, the wait is only slower */
    for (size_t i = 0; !status && i < users.count; i++)
        status = wait_check_deadlock(*held, (command *)users.items[i].who, buffer);
    if (!status) {
        mappings_end(*held, buffer);
        buffer->is_abandoned = true;
        place_fetch(*held, buffer, buffer_whole(buffer), buffer->home, NULL);
        users.count = 0;
        list_all_users(*held, buffer, &users);
        waiting until = {.is_over = is_unused, .data = buffer, .deadline = FOREVER, .name = "slc_release"};
        for (size_t i = 0; i < users.count; i++) wait_include(*held, &until, (command *)users.items[i].who);
        wait_until(held, &until);
        for (size_t memory = 1; buffer->home == HOST_MEMORY && memory < buffer->handle.context->memory_count; memory++)
            pool_drop_alias(buffer, (uint32_t)memory);
        status = check_at_home(buffer);
    }
    vector_free(&users);
    return status;
}

static bool is_ready(domain *held, void *mapping) {
    (void)held;
    return ((command *)mapping)->is_ready;
}

static slc_status wait_until_ready(domain **held, command *mapping, const interruption *unless) {
    waiting until = {.is_over = is_ready, .data = mapping, .deadline = deadline_for(unless), .name = "slc_map"};
    wait_include(*held, &until, mapping);
    slc_status status = wait_in_periods(held, &until, unless);
    return status ? status : outcome_report(mapping->outcome);
}

/* It keeps the order until its turn comes. */
static void abandon_mapping(domain *held, command *mapping) {
    atomic_store_explicit(&mapping->owner, 0, memory_order_relaxed);
    this_thread()->owned--;
    mapping->is_abandoned = true;
    for (const edge *each = mapping->in; each; each = each->next_in)
        if (each->from) retire_watch(held, each->from, false);
}

/* The device is often idle until the batch that this fetch ends has gone out. So that goes first, and the mapping is
 * drawn up while it runs. If the fetch cannot be made, the mapping's own attempt says why. */
static void send_fetch_ahead(domain **held, slc_buffer *buffer, region where, holder_kind as) {
    const interval *state = buffer->intervals.whole;
    const command *writer = state ? ref_command(state->writer) : NULL;
    if (!writer || !writer->batch || !device_has_lanes(writer->device) || state->valid >> HOST_MEMORY & 1 ||
        !buffer->replicas[HOST_MEMORY].address || buffer->is_abandoned || buffer->is_recycled || !where.size)
        return;
    lane *its = writer->batch->lane;
    if (its->open != writer->batch || place_fetch(*held, buffer, where, HOST_MEMORY, NULL)) return;
    lane_flush(*held, its);
    (*held)->holder = as;
    dispatch_and_unlock(*held);
    *held = flush_deferred(lock_domain_of(buffer->handle.context, &buffer->domain));
}

slc_status mapping_open(slc_device *device, slc_buffer *buffer, slc_access access, size_t offset, size_t size,
                        const interruption *unless, void **pointer) {
    draft made;
    draft_init(&made);
    slc_arg range = slc_part(buffer, access, offset, size);
    slc_status status = draft_start(&made, COMMAND_MAPPING, sizeof(void *), 0, 1);
    if (!status) status = draft_use(&made, device ? device->handle.context : NULL, &range, offsetof(operation, data));
    if (status) return status;
    /* If it is refused for bytes that failed, the rest must stay readable: so it does not take their writer's place. */
    if (access == SLC_WRITE) made.request.uses->flags &= ~(uint32_t)USE_PRODUCES;

    domain *held = flush_deferred(lock_domain_of(buffer->handle.context, &buffer->domain));
    if (!device && access != SLC_DISCARD)
        send_fetch_ahead(&held, buffer, made.request.uses->region, unless ? HOLDER_CALLER : HOLDER_WAITER);
    command *mapping;
    status = submit_mapping(&held, &made.request, device ? device->memory : HOST_MEMORY, &mapping);
    if (!status) {
        atomic_store_explicit(&mapping->owner, this_thread()->id, memory_order_relaxed);
        this_thread()->owned++;
        status = wait_until_ready(&held, mapping, unless);
        if (!mapping->is_ready) {
            abandon_mapping(held, mapping);
        } else if (status) {
            buffer_blame(buffer, status);
            end_mapping(held, mapping);
        } else {
            list_append(&buffer->mappings, &mapping->link);
            *pointer = mapped_address(mapping);
            if (mapping->traced) trace_start(held->context->trace, mapping);
        }
    }
    dispatch_and_unlock(held);
    if (!status && access == SLC_DISCARD && (!device || !device_has_lanes(device)))
        unwritten_discard(*pointer, buffer_declare(made.request.uses, access));
    return status;
}

slc_status slc_map(slc_buffer *buffer, slc_access access, size_t offset, size_t size, void **pointer) {
    slc_status status = check_result(pointer, "pointer");
    if (!status) status = mapping_open(NULL, buffer, access, offset, size, NULL, pointer);
    return answer(__func__, status);
}

slc_status slc_map_on(slc_device *device, slc_buffer *buffer, slc_access access, size_t offset, size_t size,
                      void **pointer) {
    slc_status status = check_result(pointer, "pointer");
    if (!status) status = handle_check(device, HANDLE_DEVICE, "device", NULL);
    if (!status && device->table->buffer_alias)
        status = fail(SLC_UNSUPPORTED, "a buffer on %s has no address that another library could use",
                      device->native->info.backend);
    if (!status) status = mapping_open(device, buffer, access, offset, size, NULL, pointer);
    return answer(__func__, status);
}

slc_status slc_unmap(slc_buffer *buffer, void *pointer) {
    slc_status status = handle_check(buffer, HANDLE_BUFFER, "buffer", NULL);
    if (status) return answer(__func__, status);
    domain *held = flush_deferred(lock_domain_of(buffer->handle.context, &buffer->domain));
    list *link = buffer->mappings.previous;
    while (link != &buffer->mappings && mapped_address(CONTAINER(link, command, link)) != pointer)
        link = link->previous;
    if (link == &buffer->mappings)
        status = buffer_blame(buffer, fail(SLC_INVALID, "no open mapping of this buffer gave the pointer %p", pointer));
    else
        end_mapping(held, CONTAINER(link, command, link));
    dispatch_and_unlock(held);
    return answer(__func__, status);
}
