/* Step 4, second half: lanes and their batches. A lane is one in-order stream of batches on one device.
 * Each queue has one; a few more carry transfers that belong to no queue. Lanes are reused, with what
 * they have learnt, and last as long as their context. Their domain owns all that is not marked. */
#ifndef SLUICE_CORE_SCHED_LANE_H
#define SLUICE_CORE_SCHED_LANE_H

#include "core/objects/command.h"
#include "core/replay/cut.h"
#include "core/replay/replay.h"
#include "core/sched/dispatch.h"

struct lane {
    slc_device *device;
    domain *domain; /* or one that it has been merged from; never changes */
    list link, busy_link;
    list unowned_link; /* while no queue owns it */

    batch *open;
    list batches; /* closed and not retired, oldest first */
    size_t batch_count;
    size_t outstanding; /* commands in those and the open one */
    batch *unsent;      /* the first of those that has not been handed over */
    batch *to_scan;
    list spares;
    size_t spare_count;

    bool is_urgent, must_close, must_look, is_new; /* for lane_attend */
    bool is_handing_over;
    bool is_direct; /* its last batch had no form of its own */
    lane *next_urgent, *next_claimed;
    runnable handover;
    uint32_t ticks, stalls, count_at_tick; /* of the open batch */
    bool has_closed_since_tick;
    cutter cutter;

    /* Owned by the thread that `is_handing_over`; on a pool, by the domain. */
    batch *sending;
    backend_lane *lists[LANE_WIDTH];
    replay_cache replays;

    /* A pool thread pushes a finished batch, and then reads `watched`; the core counts a watched command, and
     * then takes the news. All sequentially consistent, so one of them sees the other. */
    alignas(64) _Atomic(batch *) news;
    _Atomic size_t watched;
};

/* An idle lane that no queue owns, or a new one. NULL for want of memory. A queue gives its own back at its end. */
lane *lane_acquire(domain *held, slc_device *device, bool for_queue);
void lane_disown(domain *held, lane *of);
/* Frees it if the caller has released it and nothing else needs it. */
void queue_review(domain *held, slc_queue *queue);
/* Gives false for want of memory. For a command that stands alone, no batch may be open. */
bool lane_append(domain *held, lane *to, command *next);
void lane_close(domain *held, lane *of, close_reason reason);
void lane_recycle_batch(lane *of, batch *retired);

static inline batch *lane_oldest(const lane *of) {
    return of->batch_count ? CONTAINER(of->batches.next, batch, link) : NULL;
}
/* Whether a known sequence is to be held for another tick of the progress thread, though its lane has room. After the
 * first few it is only while it grows faster than a driver could launch it, which its length puts an end to. */
static inline bool lane_holds_known(uint32_t ticks, uint32_t growth) {
    return ticks < KNOWN_TICKS || growth >= FAST_GROWTH;
}
/* Whether the device could soon use another batch. */
bool lane_has_room(const lane *of);
static inline bool lane_ends_with(const lane *of, const batch *last) {
    return of->open ? of->open == last : of->batches.previous == &last->link;
}

/* These ask dispatch to look at the lane: at all; to end its segment there; or to do that if it has run dry. */
void lane_urge(domain *held, lane *of);
void lane_flush(domain *held, lane *of);
void lane_flush_if_idle(domain *held, lane *of);
/* Does so for the next urgent lane. */
void lane_attend(domain *held);

/* The steps of a context's end, in order: before its background threads stop, before its devices close, and after. */
void lanes_forget_replays(domain *held);
void lanes_close(domain *held);
void lanes_free(domain *unused);

#endif
