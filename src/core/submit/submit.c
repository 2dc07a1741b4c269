#include "core/submit/submit.h"

#include "core/deps/order.h"
#include "core/objects/event.h"
#include "core/place/place.h"
#include "core/sched/cleanup.h"
#include "core/sched/hold.h"
#include "core/sched/lane.h"
#include "core/sched/merge.h"
#include "core/sched/wait.h"

const slc_submit NO_OPTIONS;

void submit_enter(submission *next) {
    if (!next->domain) next->domain = flush_deferred(lock_domain_of(next->queue->handle.context, &next->queue->domain));
}

/* Steps 2 and 3, as far as they can fail, for any command. */
static slc_status draw_up(domain **held, const request *given, uint32_t memory, submission *next, ordering *found) {
    slc_queue *queue = next ? next->queue : NULL;
    buffers_join(held, given);
    slc_status status = place_make_room(held, given, memory, queue);
    request bound;
    if (!status && next && next->bind) {
        bound = *given;
        status = next->bind(next->bind_data, &bound, memory);
        given = &bound;
    }
    if (!status) status = order_select(*held, given);
    if (!status) status = place_bring(*held, given, memory, queue);
    if (status) return status;

    command *made = command_create(*held, given, !next ? NULL : next->label ? next->label : next->options->label);
    if (!made) return fail_no_memory();
    made->memory = (uint8_t)memory;
    made->shape = given->shape;
    place_addresses(&made->operation, given->uses, given->use_count, memory);
    *found = order_begin(*held, made);
    order_find(found);
    return SLC_OK;
}

slc_status submit_mapping(domain **held, const request *given, uint32_t memory, command **made) {
    ordering found;
    slc_status status = draw_up(held, given, memory, NULL, &found);
    if (status) return status;
    status = wait_check_deadlock(*held, found.next, NULL);
    if (status) {
        order_abandon(&found);
        return status;
    }
    found.next->is_behind_host = true;
    status = order_accept(&found);
    if (status) return status;
    order_record(&found);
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
        if (!atomic_load_explicit(&event->has_ended, memory_order_acquire))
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
    atomic_fetch_add_explicit(&event->owners, 1, memory_order_relaxed);
    made->event = event;
    if (starts_times) made->started = &event->times.started;
    if (!(role & ROLE_LAST)) return;
    if (!event->untimed) made->ended = &event->times.ended;
    made->ends_event = true;
    event->command = made;
    atomic_store_explicit(&event->domain, next->domain, memory_order_relaxed);
}

/* Before the command can start, which may read the caller's variable. */
void submit_publish(submission *next) {
    if (next->options->event) *next->options->event = next->event;
    next->is_published = true;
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
    if (queue->flags & SLC_IN_ORDER || is_barrier(made->kind)) queue->gate = command_ref(made);
    made->is_counted = made->kind != COMMAND_REPLAY && next->weight;
    if (!next->is_owed) submit_count(next->domain, queue->device, next->weight);
    submit_publish(next);
}

static slc_status accept(submission *next, const request *given, unsigned role) {
    const slc_submit *options = next->options;
    slc_device *device = given->kind == COMMAND_HOST_TASK ? NULL : next->queue->device;
    bool has_options = options != &NO_OPTIONS;
    ordering found;
    slc_status status = has_options && role & ROLE_FIRST ? join_events(next) : SLC_OK;
    if (!status) status = draw_up(&next->domain, given, device ? device->memory : HOST_MEMORY, next, &found);
    if (status) return status;

    command *made = found.next;
    made->device = device;
    made->is_behind_host |= !device;
    if (role & ROLE_FIRST) follow_queue(&found, next->queue, given->kind);
    if (role & ROLE_FIRST && has_options) follow_events(&found, options);
    if (role != ROLE_WHOLE || next->follows) follow_steps(&found, next);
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
    order_record(&found);
    finish(next, made, role);
    hold_or_place(next->domain, made);
    return SLC_OK;
}

slc_status submit_request(submission *next, const request *given, unsigned role) {
    submit_enter(next);
    sink *recorder = next->queue->sink;
    slc_status status = recorder ? recorder->record(recorder, next, given, role) : accept(next, given, role);
    if (recorder && !status && role & ROLE_LAST) submit_publish(next);
    next->follows = NULL;
    next->label = NULL;
    next->times = NULL;
    next->bind = NULL;
    return status;
}

slc_status submit_owed(domain *held, slc_queue *queue, const request *launch) {
    submission next = {.queue = queue, .options = &NO_OPTIONS, .domain = held, .weight = 1, .is_owed = true};
    return accept(&next, launch, ROLE_WHOLE);
}
