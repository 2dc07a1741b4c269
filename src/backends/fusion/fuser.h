/* Fusion runs consecutive launches as one, where the result is sure to be the same.
 *
 *     screen.h      says at a glance which launches cannot be fused, and finds runs of small ones
 *     proof.h       finds a chain of launches, from the kernels' access summaries and the launches' own arguments
 *     trial.h       times launches fused and apart, and keeps the faster
 *     form.h        fuses a driver's prepared work, with kernels that are compiled in the background
 *     rewrite.h     turns that work into steps (step.h), with their registers.h, prefetch.h and proof_cache.h
 *
 * The cpu back end runs a chain on one tile of the range after another (cpu/chain.h), and needs no prepared work.
 * A *fuser* is what one device keeps for all this. */
#ifndef SLUICE_BACKENDS_FUSION_FUSER_H
#define SLUICE_BACKENDS_FUSION_FUSER_H

#include "backends/backend.h"
#include "backends/fusion/trial.h"
#include "base/wait_group.h"
#include "base/workers.h"

/* SLUICE_FUSE. The last fuses all that is proved, at once and whatever it costs, which is for tests. */
typedef enum fusion_mode { FUSE_NEVER, FUSE_IF_FASTER, FUSE_ALWAYS } fusion_mode;

/* What fusion needs of its context. */
typedef struct fusion_host {
    fusion_mode mode;
    workers *background;
    wait_group *builds; /* no kernel is freed while one is under way */
    slc_context *context;
    bool (*knows)(slc_context *context, const void *pointer);
} fusion_host;

/* Whether a launch was fused with the one before it, or why not. docs/fusion.md describes each. */
typedef enum fusion_verdict {
    FUSION_UNRELATED, /* they are not two launches of which the second follows the first */
    FUSION_JOINED,
    FUSION_KERNEL,
    FUSION_GROUP,
    FUSION_RANGE,
    FUSION_MATH,
    FUSION_DEPENDENCE,
    FUSION_POINTER,
    FUSION_LONG,
    FUSION_OBSERVED,
    FUSION_WAITS,
    FUSION_TASK,
    FUSION_SMALL,
    FUSION_UNBUILT,
    FUSION_SLOWER
} fusion_verdict;

const char *fusion_verdict_name(fusion_verdict verdict);

/* For a trace. Nested work is one command there, and keeps the latest reason why launches in it were not fused. */
static inline void fusion_note_verdict(operation *of, fusion_verdict verdict) {
    bool is_kept = of->kind == OPERATION_WORK && verdict <= FUSION_JOINED &&
                   atomic_load_explicit(&of->fusion, memory_order_relaxed);
    if (!is_kept) atomic_store_explicit(&of->fusion, verdict, memory_order_relaxed);
}

typedef struct fused_kernel {
    backend_kernel *native; /* NULL if it could not be built */
    _Atomic size_t users;   /* forms. A release as one is freed pairs with the evicting thread's acquire. */
    uint64_t last_use;
    lang_fusion fusion;
    uint64_t ids[LANG_MOST_MEMBERS]; /* of its members' kernels */
} fused_kernel;

typedef struct fuser {
    backend_device *device;
    const fusion_host *host;
    uint64_t opened;
    atomic_bool is_building; /* relaxed */

    pthread_mutex_t lock; /* owns the rest. A driver's is held while compiling. */
    VECTOR(fused_kernel *) kernels;
    uint64_t clock, compile_time;
    struct {
        uint64_t key, began;
        fusion_trial trial;
    } trials[FUSION_TRIALS]; /* a pool's */
} fuser;

/* Sets the device's `fuser`, if its launches may be fused. */
slc_status fuser_open(backend_device *device, const fusion_host *host);
/* After its prepared work has been freed. */
void fuser_close(backend_device *device);

static inline bool fuser_insists(const fuser *of) { return of && of->host->mode == FUSE_ALWAYS; }

/* A device has one background build at a time. Whoever claims it then either gives it up, or posts a runnable that
 * ends it. The kernels that are being launched stay alive until then. */
static inline bool fuser_claim_build(fuser *of) {
    return !atomic_exchange_explicit(&of->is_building, true, memory_order_relaxed);
}
static inline void fuser_give_up_build(fuser *of) {
    atomic_store_explicit(&of->is_building, false, memory_order_relaxed);
}
void fuser_post_build(fuser *of, runnable *build);
void fuser_end_build(fuser *of);

/* For compiling. It needs the lock. */
static inline bool fuser_has_time_left(const fuser *of) {
    return of->compile_time <= FUSION_FREE_MS * UINT64_C(1000000) + (clock_now() - of->opened) / FUSION_TIME_SHARE;
}

/* These two need the lock. The first gives NULL if the kernel has not been compiled. The second compiles it, and gives
 * NULL if the device has no time or no room left for that. */
fused_kernel *fuser_find(fuser *of, operation *const *launches, const lang_fusion *wanted);
fused_kernel *fuser_compile(fuser *of, operation *const *launches, const lang_fusion *wanted);

#endif
