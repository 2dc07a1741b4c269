/* Step 4, second half: lanes and their batches. A lane is one in-order stream of batches on one device.
 * Each queue has one; a few more carry transfers that belong to no queue. Lanes are reused, with what
 * they have learnt, and last as long as their context. Their domain owns all that is not marked. */
#ifndef SLUICE_CORE_LANE_H
#define SLUICE_CORE_LANE_H

#include "core/command.h"
#include "core/replay.h"

enum { LANE_WIDTH = 8 }; /* driver lists that one batch of native tasks may be spread over */

/* A mark that a batch has put on a driver's lane, and where its time goes, if it is one of time. */
typedef struct stamp {
    backend_mark *mark;
    uint64_t *time;
} stamp;

/* A batch's `first_watched`, where no one index says whose end is wanted first. */
#define NONE_WATCHED UINT32_MAX
#define SEVERAL_WATCHED (UINT32_MAX - 1)

struct batch {
    job job; /* its work, in the form that a thread pool takes */
    lane *lane;
    list link; /* in the lane's batches, once closed */
    size_t capacity, edge_capacity, edge_bound;
    uint64_t *reach; /* scratch for closing */
    slc_times *times;
    VECTOR(job_edge) outside;
    const slc_queue *queue; /* of all of its commands that have one, unless `is_mixed` */
    uint64_t signature;     /* of its shapes and edges */
    uint32_t length;        /* with each refrain spelt out */
    uint32_t counted;       /* of those, the commands that count as the caller's */
    bool is_mixed, has_events, has_tasks, has_times, may_block;
    bool is_visible; /* at its close, the caller held an event in it */
    bool is_known;   /* it is the whole of a segment that was expected */
    bool is_to_scan;
    bool wakes_dozers; /* once it has been handed over */
    uint8_t closed_by; /* a close_reason */
    uint32_t watch_count;
    _Atomic uint32_t first_watched; /* tells a pool thread, relaxed, that a report is worth taking the lock for */
    batch *next_news, *next_to_scan;

    /* Whoever hands it over owns these until it sets `is_handed_over`, under the lock. */
    bool is_handed_over;
    backend_mark *fence;
    VECTOR(stamp) stamps;
    replay_entry *replay;
    replay_obstacle obstacle;
};

struct lane {
    slc_device *device;
    domain *domain; /* or one that it has been merged from; never changes */
    list link, busy_link;
    list unowned_link; /* while no queue owns it */

    batch *open;
    list batches; /* closed and not retired, oldest first */
    size_t batch_count;
    batch *unsent; /* the first of those that has not been handed over */
    batch *to_scan;
    list spares;
    size_t spare_count;

    bool is_urgent, must_close, must_look, is_new; /* for lane_attend */
    bool is_handing_over;
    bool is_direct; /* its last batch was not replayed */
    lane *next_urgent, *next_claimed;
    chore handover;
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

typedef enum close_reason {
    CLOSE_CUT,    /* the cutter said so */
    CLOSE_WAITED, /* something needs a command in it: the segment ends too */
    CLOSE_EARLY,  /* the device has room */
    CLOSE_STALLED /* the caller has paused */
} close_reason;

/* An idle lane that no queue owns, or a new one. NULL for want of memory. A queue gives its own back at its end. */
lane *lane_acquire(domain *held, slc_device *device, bool for_queue);
void lane_disown(domain *held, lane *of);
/* A plan's partition is a batch already, and so is a refrain on a pool. */
static inline bool command_stands_alone(const command *of) {
    return of->operation.kind == OPERATION_WORK && (of->kind != COMMAND_REFRAIN || !device_has_lanes(of->device));
}
/* Gives false for want of memory. For a command that stands alone, no batch may be open. */
bool lane_append(domain *held, lane *to, command *next);
void lane_close(domain *held, lane *of, close_reason reason);
/* Takes the only command of an otherwise idle lane back out of its open batch. It is then held again. */
void lane_take_back(lane *of);
void lane_recycle_batch(lane *of, batch *retired);

static inline batch *lane_oldest(const lane *of) {
    return of->batch_count ? CONTAINER(of->batches.next, batch, link) : NULL;
}
/* Whether a known sequence is to be held for another tick of the progress thread, though its lane has room. After the
 * first few it is only while it grows faster than a driver could launch it, which its length puts an end to. */
enum { KNOWN_TICKS = 3, BRISK_GROWTH = 8 };
static inline bool lane_holds_known(uint32_t ticks, uint32_t growth) {
    return ticks < KNOWN_TICKS || growth >= BRISK_GROWTH;
}
static inline bool lane_has_room(const lane *of) { return of->batch_count <= 1 || !device_has_lanes(of->device); }
static inline bool lane_ends_with(const lane *of, const batch *last) {
    return of->open ? of->open == last : of->batches.previous == &last->link;
}

/* These ask domain_settle to look at the lane: at all; to end its segment there; or to do that if it has run dry. */
void lane_urge(domain *held, lane *of);
void lane_flush(domain *held, lane *of);
void lane_flush_if_idle(domain *held, lane *of);
/* Does so for the next urgent lane. */
void lane_attend(domain *held);

/* The steps of a context's end, in order: before its chores stop, before its devices close, and after. */
void lanes_forget_replays(domain *held);
void lanes_close(domain *held);
void lanes_free(domain *unused);

#endif
