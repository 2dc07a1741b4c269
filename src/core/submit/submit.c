#include "core/submit/submit.h"

#include "core/deps/order.h"
#include "core/objects/event.h"
#include "core/place/place.h"
#include "core/sched/hold.h"
#include "core/sched/lane.h"
#include "core/sched/merge.h"
#include "core/sched/task.h"
#include "core/sched/wait.h"

const slc_submit NO_OPTIONS;

void submit_enter(submission *next) {
    if (!next->domain) next->domain = flush_deferred(lock_domain_of(next->queue->handle.context, &next->queue->domain));
}

/* The usual case in a loop that has settled: each range is exactly one interval, and its bytes are where they are
 * needed. Then this does all that `bring_buffers` would. */
static inline bool select_in_place(domain *held, const request *given, uint32_t memory) {
    if (held->pieces.capacity < 2 * (size_t)given->use_count) return false;
    if (memory != HOST_MEMORY && held->context->owners[memory]->is_short) return false;
    interval **piece = held->pieces.items;
    for (const use *each = given->uses, *end = each + given->use_count; each < end; each++) {
        slc_buffer *buffer = each->buffer;
        if (atomic_load_explicit(&buffer->domain, memory_order_acquire) != held) return false;
        interval *state = intervals_exact(&buffer->intervals, &each->region);
        if (!state || !buffer->replicas[memory].address || buffer->is_abandoned) return false;
        if (buffer->is_recycled && !given->was_deferred) return false;
        if (each->flags & USE_FETCHES && interval_is_stale(state, memory)) return false;
        buffer->replicas[memory].last_use = held->next_order;
        *piece++ = state;
        *piece++ = NULL;
    }
    return true;
}

/* Gives the request's buffers room in the memory, selects their intervals, and submits transfers for stale bytes. */
static slc_status bring_buffers(domain **held, const request *given, uint32_t memory, slc_queue *queue) {
    buffers_join(held, given);
    slc_status status = place_make_room(held, given, memory, queue);
    if (!status) status = order_select(*held, given);
    return status ? status : place_bring(*held, given, memory, queue);
}

/* Makes the command and finds the edges that its buffers give it. `next` is NULL for a mapping. */
static inline slc_status create(domain **held, const request *given, uint32_t memory, submission *next,
                                ordering *found) {
    slc_status status =
        select_in_place(*held, given, memory) ? SLC_OK : bring_buffers(held, given, memory, next ? next->queue : NULL);
    request bound;
    if (!status && next && next->bind) {
        bound = *given;
        status = next->bind(next->bind_data, &bound, memory);
        given = &bound;
    }
    if (status) return status;

    command *made = command_create(*held, given, !next ? NULL : next->label ? next->label : next->options->label);
    if (!made) return fail_no_memory();
    made->memory = (uint8_t)memory;
    made->shape = given->shape;
    place_addresses(&made->operation, given->uses, given->use_count, memory);
    *found = order_begin(*held, made);
    order_find(found, given);
    return SLC_OK;
}

slc_status submit_mapping(domain **held, const request *given, uint32_t memory, command **made) {
    ordering found;
    slc_status status = create(held, given, memory, NULL, &found);
    if (status) return status;
    status = wait_check_deadlock(*held, found.next, NULL);
    if (status) {
        order_abandon(&found);
        return status;
    }
    found.next->is_behind_host = true;
    status = order_accept(&found);
    if (status) return status;
    order_record(&found, given);
    *made = found.next;
    hold_or_place(*held, found.next);
    return SLC_OK;
}

static bool is_barrier(command_kind kind) { return kind == COMMAND_BARRIER || kind == COMMAND_STREAM; }

static void follow_queue(ordering *found, slc_queue *queue, command_kind kind) {
    bool is_in_order = queue->flags & SLC_IN_ORDER;
    command *gate = ref_command(queue->gate);
    order_after(found, gate, is_in_order || is_barrier(kind) ? EDGE_QUEUE : EDGE_ORDER);
    if (!is_in_order && !is_barrier(kind)) return;
    if (queue->obstacles[0].cause && queue_obstacle(queue)) {
        outcome_assign(&found->next->outcome, (outcome){queue->obstacles[0].cause, SLC_SKIPPED});
    }
    for (list *link = queue->commands.previous; !is_in_order && link != &queue->commands; link = link->previous) {
        command *earlier = CONTAINER(link, command, link);
        if (earlier == gate) break;
        order_after(found, earlier, earlier->kind == COMMAND_TRANSFER ? EDGE_ORDER : EDGE_QUEUE);
    }
}

static void follow_events(ordering *found, const slc_submit *options) {
    for (size_t i = 0; i < options->after_count; i++) {
        const slc_event *event = options->after[i];
        bool has_ended = atomic_load_explicit(&event->has_ended, memory_order_acquire);
        ASSERT(has_ended || event->command);
        if (!has_ended)
            order_after(found, event->command, EDGE_NEEDS);
        else if (event->outcome.status)
            order_fail(found, (outcome){event->outcome.cause, SLC_SKIPPED});
    }
}

static slc_status join_events(submission *next) {
    if (next->options->event && next->queue->flags & SLC_DISCARD_EVENTS)
        return fail(SLC_INVALID, "an event was asked for, but the queue has SLC_DISCARD_EVENTS");
    for (size_t i = 0; i < next->options->after_count; i++) {
        slc_event *event = next->options->after[i];
        if (event->graph)
            return fail(SLC_INVALID, "submit.after[%zu] names a node of a graph, but the queue is not recording", i);
        if (!atomic_load_explicit(&event->has_ended, memory_order_acquire)) domain_join(&next->domain, &event->domain);
    }
    return SLC_OK;
}

static void follow_steps(ordering *found, const submission *next) {
    if (next->failed.status) order_fail(found, next->failed);
    if (!next->follows) order_after(found, ref_command(next->previous), EDGE_PART_OF);
    for (size_t i = 0; next->follows && i < next->follows_count; i++)
        order_after(found, ref_command(next->follows[i].ref), next->follows[i].kind);
}

static void attach_event(submission *next, command *made, unsigned role) {
    slc_event *event = next->event;
    bool starts_times = !event->untimed && role & ROLE_FIRST;
    if (!starts_times && !(role & ROLE_LAST)) return;
    if (!next->is_published) event_own(event);
    made->event = event;
    if (starts_times) made->started = &event->times.started;
    if (!(role & ROLE_LAST)) return;
    if (!event->untimed) made->ended = &event->times.ended;
    made->ends_event = true;
    atomic_store_explicit(&event->domain, next->domain, memory_order_relaxed);
    for (; event; event = event->next) event->command = made;
}

static void finish(submission *next, command *made, unsigned role) {
    slc_queue *queue = next->queue;
    queue_enlist(next->domain, queue, made);
    if (made->outcome.status) queue_obstruct(queue, made->outcome.cause);
    if (next->times) {
        made->started = &next->times->started;
        made->ended = &next->times->ended;
    }
    if (next->event) attach_event(next, made, role);
    next->previous = command_ref(made);
    if (!(role & ROLE_LAST)) {
        if (outcome_outranks(made->outcome, next->failed)) outcome_assign(&next->failed, made->outcome);
        return;
    }
    if (queue->flags & SLC_IN_ORDER || (is_barrier(made->kind) && !(next->options->flags & SLC_MARKER)))
        queue->gate = command_ref(made);
    made->is_counted = made->kind != COMMAND_REPLAY && next->weight;
    if (!next->is_published) submit_publish(next, next->weight);
}

/* As one command, each launch waits for whatever any of them follows, and is skipped if any would be. Nobody can tell
 * only if all of those are ahead of it on its lane anyway, and cannot fail. */
static bool may_go_as_one(const domain *held, const command *launches, const slc_queue *queue) {
    for (const edge *each = launches->in; each; each = each->next_in)
        if (held->fallible || !each->from->batch || each->from->batch->lane != queue->current) return false;
    return !launches->outcome.status;
}

static slc_status accept(submission *next, const request *given, unsigned role) {
    const slc_submit *options = next->options;
    slc_device *device = next->queue->device;
    bool is_on_host = given->kind == COMMAND_HOST_TASK, has_options = options != &NO_OPTIONS;
    ordering found;
    slc_status status = has_options && role & ROLE_FIRST ? join_events(next) : SLC_OK;
    if (!status) status = create(&next->domain, given, is_on_host ? HOST_MEMORY : device->memory, next, &found);
    if (status) return status;

    command *made = found.next;
    made->device = is_on_host ? NULL : device;
    made->is_behind_host |= is_on_host;
    if (role & ROLE_FIRST) follow_queue(&found, next->queue, given->kind);
    if (role & ROLE_FIRST && has_options) follow_events(&found, options);
    if (role != ROLE_WHOLE || next->follows) follow_steps(&found, next);
    if (given->operation->kind == OPERATION_WORK) made->stands_alone = true;
    if (given->kind == COMMAND_LAUNCHES) {
        if (!may_go_as_one(next->domain, made, next->queue)) {
            order_abandon(&found);
            return SLC_SKIPPED;
        }
        made->length = given->operation->work.nodes->count;
        made->stands_alone = !device_has_lanes(device);
        made->is_head = given->is_head;
        found.nearest_writer = 0; /* its shape is its launches' alone */
    }
    cleanup *later = NULL;
    if (role & ROLE_LAST && options->cleanup.function) {
        later = cleanup_create(options->cleanup);
        found.has_no_memory |= !later;
    }
    status = order_accept(&found);
    if (status) {
        free(later);
        return status;
    }
    made->cleanup = later;
    order_record(&found, given);
    finish(next, made, role);
    hold_or_place(next->domain, made);
    return SLC_OK;
}

slc_status submit_request(submission *next, const request *given, unsigned role) {
    submit_enter(next);
    sink *recorder = next->queue->sink;
    if (recorder && next->options->flags & SLC_MARKER) return fail(SLC_INVALID, "SLC_MARKER cannot be recorded");
    slc_status status = recorder ? recorder->record(recorder, next, given, role) : accept(next, given, role);
    if (recorder && !status && role & ROLE_LAST) submit_publish(next, 0);
    next->follows = NULL;
    next->label = NULL;
    next->times = NULL;
    next->bind = NULL;
    return status;
}

slc_status submit_deferred(domain *held, slc_queue *queue, const request *launches, slc_event *events) {
    submission next = {
        .queue = queue, .options = &NO_OPTIONS, .event = events, .domain = held, .weight = 1, .is_published = true};
    slc_status status = accept(&next, launches, ROLE_WHOLE);
    ASSERT(next.domain == held);
    return status;
}
