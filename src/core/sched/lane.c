#include "core/sched/lane.h"

#include "core/objects/queue.h"
#include "core/sched/batch.h"
#include "core/sched/handover.h"
#include "core/sched/retire.h"

#include <string.h>

static lane *create(domain *held, slc_device *device) {
    lane *made = aligned_alloc(alignof(lane), sizeof *made);
    if (!made) return NULL;
    memset(made, 0, sizeof *made);
    made->device = device;
    made->domain = held;
    list_init(&made->busy_link);
    list_init(&made->batches);
    list_init(&made->spares);
    const lane_table *lanes = device->table->lanes;
    cutter_init(&made->cutter, device->batch_size, lanes && device->native->info.is_gpu && !lanes->batch_size);
    made->cutter.joins_long = lanes && !device->table->prepare && !lanes->pace;
    list_append(&held->lanes, &made->link);
    lane_disown(held, made);
    return made;
}

void lane_disown(domain *held, lane *of) { list_append(&held->unowned_lanes[of->device->index], &of->unowned_link); }

lane *lane_acquire(domain *held, slc_device *device, bool for_queue) {
    ASSERT_HELD(held);
    lane *found = NULL, *lightest = NULL;
    size_t busy = 0;
    LIST_EACH(link, &held->unowned_lanes[device->index]) {
        lane *each = CONTAINER(link, lane, unowned_link);
        if (list_is_empty(&each->busy_link)) {
            found = each;
            break;
        }
        busy++;
        if (!lightest || each->batch_count < lightest->batch_count) lightest = each;
    }
    if (!found) found = !for_queue && busy >= MAX_UNOWNED_LANES ? lightest : create(held, device);
    if (found && for_queue) {
        list_remove(&found->unowned_link);
        cutter_wait(&found->cutter);
    }
    return found;
}

void lane_urge(domain *held, lane *of) {
    ASSERT_HELD(held);
    held->needs_dispatch = true;
    if (of->is_urgent) return;
    of->is_urgent = true;
    of->next_urgent = held->urgent;
    held->urgent = of;
}

void lane_flush(domain *held, lane *of) {
    ASSERT_HELD(held);
    of->must_close = true;
    lane_urge(held, of);
}

void lane_flush_if_idle(domain *held, lane *of) {
    ASSERT_HELD(held);
    if (!of->batch_count) lane_flush(held, of);
}

/* A pool starts whatever is ready. So it has room unless all of the open batch follows the latest closed one, and then
 * cutting that by the clock would only break up its chains. */
bool lane_has_room(const lane *of) {
    if (of->batch_count <= 1) return true;
    if (device_has_lanes(of->device)) return false;
    const edge *each = of->open && of->open->job.work.single_path ? batch_command(of->open, 0)->in : NULL;
    while (each && !(each->from && each->from->batch == CONTAINER(of->batches.previous, batch, link)))
        each = each->next_in;
    return !each;
}

void lane_recycle_batch(lane *of, batch *retired) {
    if (of->spare_count == MAX_SPARE_BATCHES) {
        batch_free(retired);
        return;
    }
    list_append(&of->spares, &retired->link);
    of->spare_count++;
}

static bool open_batch(domain *held, lane *of, const command *first) {
    batch *next = of->spare_count ? CONTAINER(of->spares.previous, batch, link) : batch_create(of);
    if (!next) return false;
    if (of->spare_count) {
        list_remove(&next->link);
        of->spare_count--;
    }
    batch_reset(next);
    if (!batch_reserve(next, first)) {
        lane_recycle_batch(of, next);
        return false;
    }
    of->open = next;
    of->ticks = of->stalls = of->count_at_tick = 0;
    if (list_is_empty(&of->busy_link)) list_append(&held->busy_lanes, &of->busy_link);
    progress_notice(held->context);
    return true;
}

bool lane_append(domain *held, lane *to, command *next) {
    ASSERT_HELD(held);
    ASSERT(next->device == to->device && !next->batch && !next->blockers && !(next->stands_alone && to->open));
    bool is_first = !to->open;
    if (is_first ? !open_batch(held, to, next) : !batch_reserve(to->open, next)) return false;
    batch *open = to->open;
    batch_add(open, next);
    to->outstanding++;
    if (next->is_watched) retire_watch_placed(held, next);
    if (next->is_awaited) lane_flush(held, to);
    if (next->stands_alone) {
        lane_close(held, to, CLOSE_WAITED);
        return true;
    }

    cut ends = cutter_add(&to->cutter, next->shape, next->length, next->is_head, open->length);
    if (is_first) open->is_known = to->cutter.is_known && to->cutter.shapes.length <= open->length;
    /* Native tasks are spread over lists that join at the batch's end, so their batches stay long. */
    if (ends == CUT_SEGMENT || (ends && !open->has_tasks)) {
        lane_close(held, to, CLOSE_CUT);
    } else if (is_first && !to->cutter.is_known) {
        to->is_new = true;
        lane_urge(held, to);
    }
    return true;
}

void lane_close(domain *held, lane *of, close_reason reason) {
    ASSERT_HELD(held);
    batch *closing = of->open;
    if (closing && reason != CLOSE_CUT) cutter_closed_early(&of->cutter, closing->length, reason == CLOSE_STALLED);
    if (reason == CLOSE_WAITED) cutter_wait(&of->cutter);
    if (!closing) return;
    closing->closed_by = reason;
    of->open = NULL;
    of->must_look = of->batch_count || !device_has_lanes(of->device);
    of->has_closed_since_tick = true;
    list_append(&of->batches, &closing->link);
    of->batch_count++;
    batch_seal(closing);
    lane_urge(held, of);
    if (!device_has_lanes(of->device))
        handover_to_pool(held, closing);
    else if (!of->unsent)
        of->unsent = closing;
}

void lane_attend(domain *held) {
    ASSERT_HELD(held);
    lane *of = held->urgent;
    held->urgent = of->next_urgent;
    if (of->must_close) lane_close(held, of, CLOSE_WAITED);
    /* Looking at a pool costs one load. A driver is asked only when a batch has closed behind others. */
    if (of->must_look || !device_has_lanes(of->device)) retire_look(held, of);
    if (of->is_new && !of->batch_count && of->open && !of->cutter.is_known) lane_close(held, of, CLOSE_EARLY);
    if (of->unsent && !of->is_handing_over) handover_start(held, of);
    of->is_urgent = of->must_close = of->must_look = of->is_new = false;
    if (of->to_scan) lane_urge(held, of);
}

void lanes_forget_replays(domain *held) {
    ASSERT_HELD(held);
    LIST_EACH(link, &held->lanes) {
        lane *each = CONTAINER(link, lane, link);
        replay_clear(&each->replays, each->device);
    }
}

void lanes_close(domain *held) {
    ASSERT_HELD(held);
    LIST_EACH(link, &held->lanes) {
        lane *each = CONTAINER(link, lane, link);
        for (size_t i = 0; i < LANE_WIDTH; i++)
            if (each->lists[i]) each->device->table->lanes->lane_free(each->lists[i]);
        LIST_EACH(spare, &each->spares) batch_free(CONTAINER(spare, batch, link));
    }
}

void lanes_free(domain *unused) { LIST_EACH(link, &unused->lanes) free(CONTAINER(link, lane, link)); }

void queue_review(domain *held, slc_queue *queue) {
    ASSERT_HELD(held);
    if (!queue->is_released || queue->sink || !list_is_empty(&queue->commands) || !list_is_empty(&queue->cleanups))
        return;
    if (queue->home) lane_disown(held, queue->home);
    list_remove(&queue->link);
    queue_clear_obstacles(queue);
    failure_release(queue->first_failure.cause);
    handle_free(queue);
}
