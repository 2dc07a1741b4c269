/* The core's thresholds, by the layer that uses each. They change how fast a program runs and how much memory it takes,
 * never its results. Each comment gives the unit and the reason. Limits that callers can rely on are in docs/limits.md.
 *
 * Most follow from a few costs, which `make bench` measures (docs/performance.md). On an H100 or H200 and its host:
 *
 *     ordering one command                   0.2 to 0.3 us
 *     one launch through the driver          3.6 us of the caller's time
 *     one node of a replayed graph           0.5 us of the device's time
 *     preparing one node                     9 us, and about 10 KB
 *     a launch and a wait for it             7 us */
#ifndef SLUICE_CORE_TUNING_H
#define SLUICE_CORE_TUNING_H

/* ---- objects/intervals ---- */
enum {
    /* In intervals visited. A sweep visits each interval once, so a map is swept when its being in pieces has cost
     * SWEEP_EFFORT_EACH visits for each interval, plus SWEEP_EFFORT. Sweeps then take at most a fifth of the time. */
    SWEEP_EFFORT_EACH = 4,
    SWEEP_EFFORT = 256,
    /* In intervals visited: what copying an interval costs, with its lists of readers. */
    CUT_EFFORT = 8,
    /* Intervals. A write of a whole buffer merges up to this many at once, since the next cuts find spare ones. */
    FEW_INTERVALS = 32,
    /* Intervals that a map keeps for reuse beyond its own count, so that cutting and sweeping in turn never allocate. */
    SPARE_INTERVALS = 64
};

/* ---- deps ---- */
enum {
    /* Commands. The distance to a command's nearest writer is part of its shape only up to this. Otherwise a buffer
     * that was written once, before a loop, would give each turn of the loop another shape. */
    SHAPE_REACH = 256
};

/* ---- replay ---- */
enum {
    /* Commands in a segment (period.h). A graph's launch costs about as much as ten of its nodes, so a shorter period is
     * unrolled to at least SEGMENT_SHORTEST. The device waits while a segment is submitted, so a longer period is cut at
     * a landmark after SEGMENT_ANCHORED, and in any case at SEGMENT_LONGEST. */
    SEGMENT_SHORTEST = 128,
    SEGMENT_ANCHORED = 384,
    SEGMENT_LONGEST = 512,
    /* One command in 2^5 is a landmark, so the 128 commands before SEGMENT_LONGEST hold one 98 times in 100. */
    LANDMARK_BITS = 5,

    /* Commands since a wait at which a GPU's first segments end: 6, 20 and 48. The device is idle after a wait, and
     * runs a segment in about the time that the host needs to submit one twice as long, plus RAMP_STEP for the launch. */
    RAMP_FIRST = 6,
    RAMP_STEP = 8,
    /* Commands that must be expected to follow such a cut, to pay for one more graph launch. */
    RAMP_WORTHWHILE = 10,

    /* Commands. A known segment that stalls before it has this many was only delayed by being held. It is then not held
     * for its next HOLD_BACKOFF sightings, so a pause of 0.1 ms adds under 0.5 us to each. */
    HOLD_WORTHWHILE = 8,
    HOLD_BACKOFF = 256,

    /* The cache of prepared batches: entries for a lane, and nodes for a device, which on CUDA is about 320 MB. */
    REPLAY_ENTRIES = 128,
    REPLAY_DEVICE_NODES = 32768,
    /* Forms of one batch, each with other arguments. Four cover double and triple buffering with no patch. */
    REPLAY_FORMS = 4,
    /* Sets of arguments that an entry remembers, to tell those that come round again from those that never do. */
    REPLAY_RECENT_VALUES = 8,
    /* Sightings of a batch that the cutter did not expect, before it is prepared. One or two may be chance. */
    REPLAY_UNEXPECTED_SIGHTINGS = 3,
    /* After REPLAY_RESTLESS launches that each patched REPLAY_MANY_PATCHES nodes or more, a form that is made for
     * changing arguments is worth building. */
    REPLAY_MANY_PATCHES = 4,
    REPLAY_RESTLESS = 8,
    /* Sightings to let pass after a build that a driver refused, or that was evicted unused: first and most. Preparing
     * a node costs two or three launches, so at the most the waste is about 1% of the launches' time. A refusal is
     * seldom temporary, so it may wait longer. */
    REPLAY_BACKOFF = 4,
    REPLAY_WASTE_BACKOFF = 256,
    REPLAY_REFUSAL_BACKOFF = 1 << 20
};

/* ---- memory ---- */

/* ---- sched ---- */

/* ---- place ---- */
enum {
    /* Regions. Stale regions are joined into one transfer if they are listed no further apart than this, which covers
     * a tile cut into as many columns, and keeps joining linear. */
    JOINING_REACH = 16,
    /* Nanoseconds that an eviction waits for a command to end, before it looks whether other threads have made room. */
    EVICT_PATIENCE = 10000000
};

/* ---- submit ---- */
enum {
    /* Launches in a recorded sequence, as for a segment above. Comparing a launch is four times as quick as ordering
     * it, so a sequence can be longer for the same wait of the device's. */
    SEQUENCE_UNROLLED = SEGMENT_SHORTEST,
    SEQUENCE_ANCHORED = 768,
    SEQUENCE_LONGEST = 1024,
    /* Several short sequences in a batch, each of which may or may not be recorded yet, would keep the batch from
     * matching earlier ones. Only one comes first after a wait, and that is when the device is idle. */
    SEQUENCE_SHORTEST = 64,
    SEQUENCE_SHORTEST_AFTER_WAIT = 2,
    /* Launches, and work-items in each. A thread pool follows the edges of single commands, and a sequence would hide
     * what could overlap it. So a pool gets only long chains of launches that are too small to split among threads. */
    SEQUENCE_SHORTEST_FOR_POOL = 32,
    SEQUENCE_MOST_ITEMS_FOR_POOL = 1024,
    /* Bytes of a launch's packed form, past which it is not recorded. With SEQUENCE_CACHE_LAUNCHES it bounds a cache's
     * memory: 16 MB with usual launches, and some 100 MB at worst. */
    SEQUENCE_MOST_BYTES = 2048,
    SEQUENCE_CACHE_LAUNCHES = 16384,
    /* Launches. What comes back less often belongs to a loop that would not fit the cache, and would only evict others. */
    SEQUENCE_HORIZON = SEQUENCE_CACHE_LAUNCHES / 2,
    /* Launches back that a guard looks for one with the same call. Sharing keeps a loop's guards in the L1 cache. */
    SEQUENCE_SHARING_REACH = 64,
    /* A sequence's credit: at first, for each completion, and at most. Each mismatch costs one, and at zero it is
     * dropped. A long loop ends in a mismatch, which must not cost it its sequence. */
    SEQUENCE_FIRST_CREDIT = 4,
    SEQUENCE_COMPLETION_CREDIT = 2,
    SEQUENCE_MOST_CREDIT = 16,
    /* Sightings to let pass before recording again after that: first and most. Recording costs a few submits for each
     * launch, so at the most the waste is under 0.1%. */
    SEQUENCE_BACKOFF = 1,
    SEQUENCE_MOST_BACKOFF = 4096
};

/* ---- api ---- */
enum {
    /* Work-items in a group that the runtime picks, which fills a GPU's multiprocessors with most kernels; and in a
     * warp, below which a smaller group saves nothing. */
    USUAL_GROUP = 256,
    WARP = 32,
    /* A kernel remembers 2 x 2^5 launches that have passed the access check, which covers the levels of a multigrid
     * cycle or the layers of a network. */
    PASSED_LAUNCH_BITS = 5
};

#endif
