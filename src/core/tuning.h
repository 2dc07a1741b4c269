/* The core's thresholds, by the layer that uses each. They change how fast a program runs and how much memory it takes,
 * never its results. Each comment gives the unit and the reason. Limits that callers can rely on are in docs/limits.md.
 *
 * Few are sharp optima. Most are estimates from the following costs, which `make bench` measures (docs/performance.md).
 * On an H100 or H200 and its host:
 *
 *     ordering one command                   0.2 to 0.3 us
 *     one launch through the driver          3.6 us of the caller's time
 *     one node of a replayed graph           0.5 us of the device's time
 *     preparing one node                     9 us, and about 10 KB
 *     a launch and a wait for it             7 us */
#ifndef SLUICE_CORE_TUNING_H
#define SLUICE_CORE_TUNING_H

/* ---- objects ---- */
enum {
    /* Bytes of an operation, and commands of a retiring batch, whose cache lines are asked for ahead of their reuse.
     * That covers a launch with 16 arguments, and the time that a line takes to come from another core. */
    PREFETCH_BYTES = 512,
    PREFETCH_COMMANDS = 4,

    /* Bytes by which a memory's released allocations may exceed the most that has been live: half of that, within these
     * bounds. The least leaves a device some milliseconds of work at its memory's speed, so a pause does not idle it.
     */
    LEAST_SLACK = 4 << 20,
    LEAST_GPU_SLACK = 32 << 20,
    MOST_SLACK = 1 << 30,

    /* In intervals visited. A sweep visits each interval once, so a map is swept when its being in pieces has cost
     * SWEEP_EFFORT_EACH visits for each interval, plus SWEEP_EFFORT. Sweeps then take at most a fifth of the time. */
    SWEEP_EFFORT_EACH = 4,
    SWEEP_EFFORT = 64,
    /* In intervals visited: what copying an interval costs, with its lists of readers. */
    CUT_EFFORT = 8,
    /* Intervals. A write of a whole buffer merges up to this many at once, since the next cuts find spare ones. */
    FEW_INTERVALS = 32,
    /* Intervals that a map keeps for reuse beyond its own count, so that cutting and sweeping in turn never allocate.
     */
    SPARE_INTERVALS = 64,

    /* Commands back that slc_temporary_end looks for the beginning: twice the longest chain, since it may come late. */
    POINTER_LIFE_REACH = 64
};

/* ---- deps ---- */
enum {
    /* Commands. The distance to a command's nearest writer is part of its shape only up to this. Otherwise a buffer
     * that was written once, before a loop, would give each turn of the loop another shape. */
    SHAPE_REACH = 256
};

/* ---- replay ---- */
enum {
    /* Commands in a segment (period.h). A graph's launch costs about as much as ten of its nodes, so a shorter period
     * is unrolled to at least SEGMENT_SHORTEST. The device waits while a segment is submitted, so a longer period is
     * cut at a landmark after SEGMENT_ANCHORED, and in any case at SEGMENT_LONGEST. */
    SEGMENT_SHORTEST = 128,
    SEGMENT_ANCHORED = 384,
    SEGMENT_LONGEST = 512,
    /* One command in 2^5 is a landmark, so the 128 commands before SEGMENT_LONGEST hold one 98 times in 100. */
    LANDMARK_BITS = 5,

    /* Commands since a wait at which a GPU's first segments end: 6, 20 and 48. The device is idle after a wait, and
     * runs a segment in about the time that the host needs to submit one twice as long, plus RAMP_STEP for the launch.
     */
    RAMP_FIRST = 6,
    RAMP_STEP = 8,
    /* Commands that must be expected to follow such a cut, to pay for one more graph launch. */
    RAMP_WORTHWHILE = 10,

    /* Commands. A known segment that stalls before it has this many was only delayed by being held. */
    HOLD_WORTHWHILE = 8,
    /* Sightings for which it is then not held: first and most. A busy host stalls one step in 40 by chance, and a chain
     * whose first launch goes alone is fused only in part. At the most, a pause of 0.1 ms adds under 0.5 us to each. */
    HOLD_BACKOFF = 2,
    HOLD_MOST_BACKOFF = 256,

    /* The cache of prepared batches: entries for a lane, and nodes for a device, which on CUDA is about 320 MB. */
    REPLAY_ENTRIES = 128,
    REPLAY_DEVICE_NODES = 32768,
    /* Forms of one batch, each with other arguments. Four cover double and triple buffering with no patch. */
    REPLAY_FORMS = 4,
    /* Sets of arguments that an entry remembers, to tell those that come round again from those that never do. */
    REPLAY_RECENT_VALUES = 8,
    /* Sightings of a batch that the cutter did not expect, before it is prepared. One or two may be chance. */
    REPLAY_UNEXPECTED_SIGHTINGS = 3,
    /* The allowance for forms (allowance.h), in direct launches. Preparing a node keeps the driver from
     * two launches, so one for 40 adds 5% to their time. A form costs as much as ALLOWANCE_FORM_NODES more. A command
     * that is replayed earns half of what it saves. A new lane can afford a turn and a short step, which pay
     * for themselves within a few uses. */
    ALLOWANCE_FOR_NODE = 40,
    ALLOWANCE_FORM_NODES = 4,
    ALLOWANCE_FOR_REPLAY = 8,
    ALLOWANCE_FIRST_NODES = 44,
    /* Nanoseconds of a direct launch; and the most launches that one slow command counts as, so that an idle lane earns
     * little. */
    ALLOWANCE_LAUNCH_TIME = 4000,
    ALLOWANCE_LONGEST_COMMAND = 32,
    /* Nodes in the form of one turn of a loop. Launching a form costs about as much as one direct launch, and a longer
     * turn is not much sooner built than its batch. */
    TURN_SHORTEST = 8,
    TURN_LONGEST = 40,
    /* A turn in which no more than one node in so many needs a patch is preferred to a shorter one. */
    TURN_NODES_A_PATCH = 4,
    /* After REPLAY_RESTLESS patches, in launches that each patched REPLAY_MANY_PATCHES nodes or more and one in
     * REPLAY_PATCHED_SHARE, a form that is made for changing arguments is worth building. Loading its kernels takes
     * about as long as those did. In it, every node takes the device about a quarter of what a patch takes the host. */
    REPLAY_MANY_PATCHES = 4,
    REPLAY_PATCHED_SHARE = 4,
    REPLAY_RESTLESS = 1024,
    /* Sightings to let pass after a build that a driver refused, or that was evicted unused: first and most. Preparing
     * a node costs two or three launches, so at the most the waste is about 1% of the launches' time. A refusal is
     * seldom temporary, so it may wait longer. */
    REPLAY_BACKOFF = 4,
    REPLAY_WASTE_BACKOFF = 256,
    REPLAY_REFUSAL_BACKOFF = 1 << 20
};

/* ---- memory ---- */
enum {
    /* Spare blocks that a domain keeps, and their bytes. Allocating on a GPU takes as long as some tens of launches. */
    POOL_SPARE_BLOCKS = 256,
    POOL_SPARE_BYTES = 256 << 20,
    /* Blocks that a search for one to reuse looks at, and busy ones that trimming steps over. Both keep it constant. */
    POOL_SEARCH_DEPTH = 64,
    POOL_BUSY_PASSED = 8,
    /* Released buffers that a domain keeps whole; the bytes of a small one, and of all small ones, which are too few to
     * matter to any memory; and the part of a GPU's memory that large ones may hold. Elsewhere a kernel on a large
     * buffer takes far longer than making it, and is not replayed for any gain. */
    MOST_RECYCLED = 64,
    LARGEST_SMALL_RECYCLED = 1 << 20,
    SMALL_RECYCLED_BYTES = 8 << 20,
    RECYCLED_SHARE = 32,
    /* Bytes. A smaller buffer keeps its host copy after an upload, since fetching it again would be mostly latency. */
    SMALLEST_DROPPED_COPY = 256 << 10
};

/* ---- sched ---- */
enum {
    /* Bytes. A copy this large takes about as long as a launch and its wait, so it is worth overlapping with another
     * queue's kernels. */
    BULK_BYTES = 256 << 10,
    /* Driver lists that a batch of native tasks is spread over, and lanes for transfers that belong to no queue. CUDA
     * has eight hardware queues by default, so more would not overlap. */
    LANE_WIDTH = 8,
    MAX_UNOWNED_LANES = 8,
    /* Retired batches that a lane keeps for reuse: a usual backlog in batches of 64, so a loop allocates nothing. */
    MAX_SPARE_BATCHES = 64,
    /* Times that an idle buffer moves to another thread's domain. One that is passed on more is shared, and merging
     * the domains is then cheaper than taking two locks each time. */
    MOST_MOVES = 4,

    /* A known segment is held for KNOWN_TICKS ticks of the progress thread. After that it is held only while it grows
     * by FAST_GROWTH commands a tick, which is about a third of what a driver could launch one by one in that time. */
    KNOWN_TICKS = 3,
    FAST_GROWTH = 8,
    /* Cutting a known batch of this many library calls costs a new capture, which takes milliseconds. So the caller
     * may stall for this many ticks before that counts as a pause. */
    TASK_BATCH_WORTH_HOLDING = 32,
    TASK_BATCH_STALLS = 4,

    /* Which thread calls the driver. With no more than SHALLOW_LANE batches and SHALLOW_NODES launches in flight, a
     * driver's own queue (1,024 launches on CUDA) cannot be full, so the call cannot block. A caller passes a batch of
     * LONG_BATCH direct launches to a background thread, and goes on submitting. The progress thread sends up to
     * SHORT_BATCH itself, which takes less than one of its ticks. */
    SHALLOW_LANE = 3,
    SHALLOW_NODES = 512,
    LONG_BATCH = 64,
    SHORT_BATCH = 16,

    /* Nanoseconds for which a wait spins, since a sleep costs tens of microseconds: on a GPU, as drivers' own waits do,
     * and elsewhere, where the core is wanted for the work. It then sleeps for an eighth of the time so far, within the
     * next two. One that a driver will wake still looks after the last, for clean-ups and a driver's failure. */
    WAIT_GPU_SPIN = 2000000,
    WAIT_HOST_SPIN = 20000,
    WAIT_SHORTEST_NAP = 20000,
    WAIT_LONGEST_NAP = 200000,
    WAIT_LONGEST_SLEEP = 5000000,
    /* Nanoseconds between looks in the rare waits that nothing wakes: about the shortest sleep that Linux gives. */
    DRAIN_POLL_INTERVAL = 50000
};

/* ---- place ---- */
enum {
    /* Regions. Stale regions are joined into one transfer if they are listed no further apart than this, which covers
     * a tile cut into as many columns, and keeps joining linear. */
    JOINING_REACH = 16,
    /* Nanoseconds that an eviction waits for a command to end, before it looks whether other threads have made room. */
    EVICT_PATIENCE = 10000000,
    /* Eviction sets aside replicas that wait for the host. It looks again each time while there are few, and otherwise
     * after one command for each EVICT_LOOKS_EACH of them, which keeps it linear. */
    EVICT_FEW_PINNED = 64,
    EVICT_LOOKS_EACH = 16,

    /* Milliseconds in a pause for released memory: between looks; without a free before it gives up on host tasks and
     * mappings, which may be waiting for the caller; the same when an allocation has failed; and before it gives up on
     * a device, whose kernel may be waiting for the caller against the rules. */
    RECLAIM_LOOK_MS = 1,
    RECLAIM_HOST_MS = 100,
    RECLAIM_LAST_RESORT_MS = 1000,
    RECLAIM_DEVICE_MS = 10000,
    /* Doublings of the slack after pauses that gave up. By then it is above any memory. */
    MOST_STALLS = 24
};

/* ---- submit ---- */
enum {
    /* Commands in a queue's backlog. A submit pauses past the first, which is milliseconds of work for any device, and
     * a few megabytes. If none ends in BACKLOG_STALL nanoseconds, the allowance doubles, up to the second. */
    USUAL_BACKLOG = 4096,
    MAX_BACKLOG = 1 << 18,
    BACKLOG_STALL = 25000000,

    /* Launches in a recorded sequence, as for a segment above. Comparing a launch is four times as quick as ordering
     * it, so a sequence can be longer for the same wait of the device's. */
    SEQUENCE_UNROLLED = SEGMENT_SHORTEST,
    SEQUENCE_ANCHORED = 768,
    SEQUENCE_LONGEST = 1024,
    /* Several short sequences in a batch, each of which may or may not be recorded yet, would keep the batch from
     * matching earlier ones. Only one comes first after a wait, and that is when the device is idle. */
    SEQUENCE_SHORTEST = 64,
    SEQUENCE_SHORTEST_AFTER_WAIT = 1,
    /* Launches between waits from which the first few, the *head*, go ahead, so that the device works while the rest
     * are compared and patched. Not if one has more work-items than this: a cut would cost such a chain more than that.
     */
    SEQUENCE_HEAD_WORTHWHILE = 44,
    SEQUENCE_HEAD_MOST_ITEMS = 1 << 18,
    /* Launches in the head. So many small kernels keep a GPU busy for 20 us, which a host that shares its core needs
     * for the rest of such a step. With half as many, a small decoder took a seventh longer there. */
    SEQUENCE_HEAD = 12,
    /* Launches, and work-items in each. A thread pool follows the edges of single commands, and a sequence would hide
     * what could overlap it. So a pool gets only long chains of launches that are too small to split among threads. */
    SEQUENCE_SHORTEST_FOR_POOL = 32,
    SEQUENCE_MOST_ITEMS_FOR_POOL = 1024,
    /* Bytes of a launch's packed form, past which it is not recorded. With SEQUENCE_CACHE_LAUNCHES it bounds a cache's
     * memory: 16 MB with usual launches, and some 100 MB at worst. */
    SEQUENCE_MOST_BYTES = 2048,
    SEQUENCE_CACHE_LAUNCHES = 16384,
    /* Launches. What comes back less often belongs to a loop that would not fit the cache, and would only evict others.
     */
    SEQUENCE_HORIZON = SEQUENCE_CACHE_LAUNCHES / 2,
    /* Launches back that a guard looks for one with the same call. Sharing keeps a loop's guards in the L1 cache. */
    SEQUENCE_SHARING_REACH = 64,
    /* Snapshots that a sequence keeps for reuse: those of a full backlog, and of the prepared forms that hold some. */
    SEQUENCE_SNAPSHOTS = 80,
    /* Launches that no sequence takes before the sequencer tries its other way of comparing them.
     * SEQUENCE_HITS_PER_MISS launches that are taken make up for one that is not. A loop is recorded at its third turn,
     * so the number doubles each time that both ways have failed. */
    SEQUENCE_PATIENCE = 2048,
    SEQUENCE_HITS_PER_MISS = 4,
    /* Sequences that are sometimes completed and sometimes not make a loop's batches differ, which costs it automatic
     * replay. That is likelier when only kernels and buffers are compared. So that way is given up after a few
     * mismatches, and a loop that it does not suit ends up spending under 2% of its launches on trying it. */
    SEQUENCE_LOOSE_MISMATCHES = 4,
    SEQUENCE_LOOSE_DOUBLINGS = 3,
    SEQUENCE_EXACT_DOUBLINGS = 9,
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
    PASSED_LAUNCH_BITS = 5,

    /* A reduction on the CPU has parts of at least this many bytes, about a microsecond's worth, and at most this many
     * parts. On a GPU it has several waves of groups for each compute unit, so that the last leaves little idle. Its
     * scratch buffer has few sizes, from the last up, so that the memory is reused. */
    REDUCE_FUNCTION_BYTES = 16 << 10,
    REDUCE_FUNCTION_PARTS = 4096,
    REDUCE_GROUPS_PER_UNIT = 32,
    REDUCE_SMALLEST_SCRATCH = 256,

    /* Microseconds between the progress thread's ticks. A batch waits one to two, so work starts within 200 us. */
    DEFAULT_LINGER_US = 80,
    /* Nanoseconds. The progress thread keeps ticking for PROGRESS_ALERT after the last submit, so that the next need
     * not wake it, and for less while every core is computing. It frees spare memory after PROGRESS_QUIET. When a held
     * command waits for a GPU it spins for PROGRESS_SPIN, and then sleeps for between the shortest tick and the longest
     * nap. With work running that nothing waits for, it looks at least every PROGRESS_LONGEST_IDLE. */
    PROGRESS_ALERT = 2000000,
    PROGRESS_CROWDED_ALERT = 500000,
    PROGRESS_QUIET = 100000000,
    PROGRESS_SPIN = 200000,
    PROGRESS_SHORTEST_TICK = 10000,
    PROGRESS_LONGEST_NAP = 100000,
    PROGRESS_LONGEST_IDLE = 5000000,
    /* Threads for host tasks that start as soon as there is a task for them. More start only when those are blocked. */
    EAGER_TASK_THREADS = 8,
    /* Nanoseconds that the last release of any handle waits for running clean-ups, before it leaves the context's end
     * to the progress thread. */
    CLEANUP_PATIENCE = 10000000
};

#endif
