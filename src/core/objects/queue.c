#include "core/objects/queue.h"

void queue_clear_obstacles(slc_queue *queue) {
    failure_assign(&queue->obstacles[0].cause, NULL);
    failure_assign(&queue->obstacles[1].cause, NULL);
}

failure *queue_obstacle(slc_queue *queue) {
    for (obstacle *each = queue->obstacles; each < queue->obstacles + 2; each++)
        if (each->cause && atomic_load(&each->cause->reports) != each->reports) queue_clear_obstacles(queue);
    return queue->obstacles[0].cause;
}

void queue_obstruct(slc_queue *queue, failure *cause) {
    failure_log_add(&queue->handle.context->unreported, cause, queue->id);
    obstacle *slot = &queue->obstacles[queue_obstacle(queue) != NULL];
    failure_assign(&slot->cause, cause);
    slot->reports = atomic_load(&cause->reports);
}

void queue_note_failure(slc_queue *queue, outcome ended, uint64_t order) {
    if (outcome_outranks(queue->first_failure, ended)) return;
    if (!outcome_outranks(ended, queue->first_failure) && order > queue->first_failure_order) return;
    outcome_assign(&queue->first_failure, ended);
    queue->first_failure_order = order;
}

uint64_t queues_oldest_order(domain *held, uint64_t enough) {
    uint64_t oldest = UINT64_MAX;
    list passed;
    list_init(&passed);
    LIST_EACH(link, &held->queues) {
        const slc_queue *each = CONTAINER(link, slc_queue, link);
        bool has_commands = !list_is_empty(&each->commands);
        uint64_t order = has_commands ? CONTAINER(each->commands.next, command, link)->user.order : UINT64_MAX;
        if (order < oldest) oldest = order;
        if (oldest < enough) break;
        list_remove(link);
        if (has_commands || !list_is_empty(&each->cleanups)) list_append(&passed, link);
    }
    list_move_all(&held->queues, &passed); /* so that the next look starts where this one stopped */
    return oldest;
}
