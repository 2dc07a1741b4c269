#include "core/brief.h"

#include "core/batch.h"
#include "core/retire.h"

static bool is_unattached(const command *of) {
    for (const edge *each = of->in; each; each = each->next_in)
        if (each->from) return false;
    return !of->out && !of->event && !of->cleanup && !of->traced && !of->is_watched && !of->outcome.status;
}

bool brief_run(domain **held, slc_queue *queue) {
    const slc_device *device = queue->device;
    if (!device->table->is_brief || list_is_empty(&queue->commands) ||
        queue->commands.next != queue->commands.previous || !list_is_empty(&queue->cleanups))
        return false;
    command *only = CONTAINER(queue->commands.next, command, link);
    lane *its = only->batch ? only->batch->lane : NULL;
    if (!its || its->open != only->batch || its->open->length != 1 || its->batch_count || !is_unattached(only) ||
        !device->table->is_brief(&only->operation))
        return false;

    lane_take_back(its);
    backend_count(device->native, SLC_SUBMISSIONS, 1);
    domain_leave(*held);
    device->table->run_brief(device->native, &only->operation);
    *held = domain_lock_aside(*held);
    command_end(*held, only);
    command_recycle(*held, only);
    (*held)->passage.order_at_wait = (*held)->next_order;
    return true;
}
