/* A refrain: a passage (passage.h) that has been written down. It has a *cue* for each launch, by which to tell
 * that the caller is making the same one again, and all of them as work with its edges and its footprint.
 *
 * It keeps no buffer or kernel alive. A cue is met only by a launch that names them, which shows that they live,
 * and a buffer's place is checked at the first cue that has it. Once sealed it never changes. */
#ifndef SLUICE_CORE_REFRAIN_H
#define SLUICE_CORE_REFRAIN_H

#include "core/prepared.h"

typedef struct cue_argument {
    uint64_t value; /* see cue_value */
    size_t size;
    uint16_t kind, access;
    uint32_t introduces; /* one more than its place in the footprint, if no earlier argument has its buffer */
} cue_argument;

struct cue {
    uint64_t kernel_id;
    slc_range range;
    uint64_t hash; /* of the passage up to here */
    uint32_t argument_count, use_count;
    cue_argument arguments[];
};

struct refrain {
    partition whole;
    const slc_device *device;
    bool is_in_order;
    uint64_t shape; /* a hash of its kernels and edges */
    VECTOR(unsigned char) cues;
    VECTOR(unsigned char) launches; /* each is an operation and then its uses */
    VECTOR(use) footprint;          /* each buffer once, with what the launches together need and do */
    VECTOR(char *) addresses;       /* of those buffers on the device */
};

/* Of a plain launch's argument: a handle, a pointer or a number. */
static inline uint64_t cue_value(const slc_arg *arg) {
    return arg->size == 4 && arg->kind == SLC_ARG_SCALAR ? (uint32_t)arg->value.i32 : (uint64_t)arg->value.i64;
}
static inline const cue *cue_next(const cue *of) {
    return (const cue *)(const void *)(of->arguments + of->argument_count);
}
static inline const cue *refrain_first_cue(const refrain *of) { return (const cue *)(const void *)of->cues.items; }
static inline use *refrain_uses(operation *launch) { return (use *)(void *)((char *)launch + launch->size); }

/* An empty one, or NULL for want of memory. */
refrain *refrain_create(const slc_queue *queue);
/* Under any lock. It ignores NULL. */
void refrain_release(refrain *shared);
/* Writes down a plain launch that has just been accepted. These two give false for want of memory. */
bool refrain_add(refrain *open, command *launch, const slc_range *range, const slc_arg *args, uint64_t hash);
bool refrain_seal(refrain *open);

#endif
