/* A batch: commands that go to a back end in one hand-over. Its lane's domain owns all that is not marked. */
#ifndef SLUICE_CORE_OBJECTS_BATCH_H
#define SLUICE_CORE_OBJECTS_BATCH_H

#include "core/objects/command.h"

typedef struct replay_entry replay_entry;

/* Why a batch went command by command, for the trace. */
typedef enum replay_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_OFF,
    OBSTACLE_DEVICE,
    OBSTACLE_ALONE,
    OBSTACLE_BLOCKS,
    OBSTACLE_TIMES,
    OBSTACLE_SKIPPED,
    OBSTACLE_STREAM,
    OBSTACLE_TASK,
    OBSTACLE_UNSEEN,
    OBSTACLE_UNBUILT,
    OBSTACLE_REFUSED
} replay_obstacle;

typedef enum close_reason {
    CLOSE_CUT,    /* the cutter said so */
    CLOSE_WAITED, /* something needs a command in it: the segment ends too */
    CLOSE_EARLY,  /* the device has room */
    CLOSE_STALLED /* the caller has paused */
} close_reason;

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
    slc_device *device;
    list link; /* in the lane's batches, once closed */
    size_t capacity, edge_capacity, edge_bound;
    uint64_t *reach; /* scratch for closing */
    slc_times *times;
    VECTOR(job_edge) outside;
    const slc_queue *queue; /* of all of its commands that have one, unless `is_mixed` */
    uint64_t signature;     /* of its shapes and edges */
    uint32_t length;        /* the sum of its commands' */
    uint32_t counted;       /* of those, the commands that count as the caller's */
    bool is_mixed, has_events, has_tasks, has_times, may_block;
    bool is_visible; /* at its close, the caller held an event in it */
    bool is_known;   /* it is the whole of a segment that was expected */
    bool is_to_scan;
    bool wakes_sleepers; /* once it has been handed over */
    uint8_t closed_by;   /* a close_reason */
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

static inline command *batch_command(const batch *of, size_t index) { return command_of(of->job.work.nodes[index]); }

#endif
