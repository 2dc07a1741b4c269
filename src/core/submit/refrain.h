/* A refrain: a passage (passage.h) that has been written down. It has a *cue* for each launch, by which to tell
 * that the caller is making the same one again, and all of them as work with its edges and its footprint.
 *
 * It keeps no buffer or kernel alive. A cue is met only by a launch that names them, which shows that they live,
 * and a buffer's place is checked at the first cue that has it. Once sealed it never changes. */
#ifndef SLUICE_CORE_SUBMIT_REFRAIN_H
#define SLUICE_CORE_SUBMIT_REFRAIN_H

#include "core/replay/prepared.h"
#include "core/submit/passage.h"

/* A launch's range and arguments, byte for byte as the caller gave them. */
typedef struct wording {
    slc_range range;
    slc_arg args[];
} wording;

struct cue {
    uint64_t kernel_id;
    uint64_t hash;    /* of the passage up to here */
    uint32_t wording; /* its place in the refrain's `wordings`, which the turns of a loop share */
    uint16_t argument_count, use_count;
    uint32_t first_new, end_new; /* the stretch of the footprint that no earlier launch names */
};

struct refrain {
    partition whole;
    const slc_device *device;
    bool is_in_order;
    uint64_t shape; /* a hash of its kernels and edges */
    VECTOR(cue) cues;
    VECTOR(unsigned char) wordings;
    VECTOR(unsigned char) launches; /* each is an operation and then its uses */
    VECTOR(use) footprint;          /* each buffer once, with what the launches together need and do */
    VECTOR(char *) addresses;       /* of those buffers on the device */
};

static inline const wording *cue_wording(const refrain *within, const cue *of) {
    return (const wording *)(const void *)(within->wordings.items + of->wording);
}
/* Unused bytes that differ, as in a union that was filled by hand, only cost the caller the refrain. */
static inline bool cue_is_met(const refrain *within, const cue *of, uint64_t kernel_id, const slc_range *range,
                              const slc_arg *args, size_t count) {
    const wording *was = cue_wording(within, of);
    return kernel_id == of->kernel_id && count == of->argument_count && !memcmp(range, &was->range, sizeof *range) &&
           (!count || !memcmp(args, was->args, count * sizeof *args));
}
static inline use *refrain_uses(operation *launch) { return (use *)(void *)((char *)launch + launch->size); }

/* An empty one, or NULL for want of memory. */
refrain *refrain_create(const slc_queue *queue);
/* Under any lock. It ignores NULL. */
void refrain_release(refrain *shared);
/* Writes down a plain launch that has just been accepted. These two give false for want of memory. */
bool refrain_add(refrain *open, command *launch, const slc_range *range, const slc_arg *args, uint64_t hash);
bool refrain_seal(refrain *open);

#endif
