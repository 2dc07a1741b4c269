/* The thresholds of fusion. They change what is fused and when, never a result. */
#ifndef SLUICE_BACKENDS_FUSION_TUNING_H
#define SLUICE_BACKENDS_FUSION_TUNING_H

enum {
    /* A chain has at most LANG_MOST_MEMBERS launches, and these. Weight is in nodes of the kernels' trees, and keeps a
     * compilation to about a second. The bytes of arguments leave room for padding within the 4,096 that every driver
     * takes. The proof compares each touch with all before it, so it takes some tens of microseconds at the most. */
    FUSION_MOST_WEIGHT = 4000,
    FUSION_MOST_BYTES = 3072,
    FUSION_MOST_TOUCHES = 256,
    /* Terms of one kernel's summary. Each is evaluated some tens of times if the kernel has a loop. */
    FUSION_MOST_TERMS = 512,

    /* Times that a trial runs each way. The quickest of each counts, since the first is cold and any may be disturbed.
     */
    FUSION_LAPS = 3,
    /* A trial ends at once if the fused lap is so many times quicker and yet took so many nanoseconds. Chance seldom
     * does that to a lap so long, and each further one apart would be dear. */
    FUSION_CLEAR_GAIN = 2,
    FUSION_LONG_LAP = 500000,
    /* Runs after which a fusion that lost is tried again. If it is twice as slow, that costs 0.3%. */
    FUSION_RETRIAL = 1024,
    /* Trials that a pool remembers. One that is forgotten is only run again. */
    FUSION_TRIALS = 128,

    /* A driver's prepared work is fused once it has been in use for this many launches and nanoseconds. A compilation
     * takes longer than that, and the end of the context waits for it, so a brief loop could only lose. */
    FUSION_HOT_LAUNCHES = 3,
    FUSION_HOT_TIME = 20000000,
    /* A pool compiles launches once it has spent this many nanoseconds on their chain, since the compiler takes one of
     * its cores for about as long. */
    FUSION_POOL_HOT_TIME = 100000000,
    /* A device may spend this many milliseconds on compiling, and then a part in FUSION_TIME_SHARE of its age. */
    FUSION_FREE_MS = 3000,
    FUSION_TIME_SHARE = 10,
    /* Fused kernels that a device keeps. A loop needs a few, and each takes some tens of kilobytes. */
    FUSION_KERNELS = 128,
    /* Sets of arguments for which a chain remembers its proof, which covers buffers that take turns. */
    FUSION_PROOFS = 8,
    /* Launches in a row that patches have kept from being fused, after which the work is rewritten as it now is; and
     * how often that is done, since each earlier form has to be kept. */
    FUSION_MISSES = 16,
    FUSION_REWRITINGS = 4,

    /* Turns of a grid-stride loop from which each becomes a work-item on a driver. Fewer stay in its caches anyway. The
     * new size is a multiple of the unit, so that loops with different groups get the same. */
    FUSION_SPREAD_TURNS = 1 << 20,
    FUSION_SPREAD_UNIT = 1024,

    /* The most rounds and bytes in one prefetch on a driver. A few such fit a group's cache. Two prefetches with no
     * more than a cache line between them become one. */
    FUSION_PREFETCH_ROUNDS = 16,
    FUSION_PREFETCH_A_GROUP = 32 << 10,
    FUSION_PREFETCH_GAP = 128,

    /* Bytes of its largest array for each thread, from which a pool fuses a launch. Less stays in a core's own cache
     * from one launch to the next, and is run in little more time than the proof takes. */
    FUSION_BYTES_A_THREAD = 256 << 10,
    /* Bytes of each array in a tile. A few such fit the nearest cache. At 2 KiB, calling the kernels added a third. */
    FUSION_TILE_BYTES = 8 << 10,
    /* Bytes of its largest array for each thread, from which a chain fetches a tile ahead. Less is in a cache already.
     */
    FUSION_PREFETCH_BYTES = 1 << 20,
    /* It does so only with this many bytes for each launch, or fewer, which a core can have on their way at once. With
     * more it is bound by memory anyway, and the processor's own prefetching was a sixth faster. */
    FUSION_BURST_BYTES = 2 << 10,
    FUSION_MOST_SWEEPS = 8,
    /* Bytes of a temporary's tile, past which it is left in its buffer. Each thread keeps room for a few. */
    FUSION_MOST_TILE_BYTES = 64 << 10
};

#endif
