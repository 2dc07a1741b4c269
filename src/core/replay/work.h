/* What batches and plans both need to know about, or do to, a flat array of operations. */
#ifndef SLUICE_CORE_REPLAY_WORK_H
#define SLUICE_CORE_REPLAY_WORK_H

#include "core/objects/context.h"

#include <string.h>

/* Whether handing it over may run the caller's code, or wait for the device. */
bool work_calls_back(const operation *next);
bool work_may_block(const slc_device *device, const operation *next);

/* Of everything in it that a patch could change. */
static inline uint64_t work_hash_values(const operation *of) {
    uint64_t sum = 0, word;
    for (size_t at = offsetof(operation, kind); at < sizeof *of + of->block_size; at += sizeof word) {
        memcpy(&word, (const char *)of + at, sizeof word);
        sum = (sum << 7 | sum >> 57) + word;
    }
    return sum;
}

/* Whether patches alone could turn the prepared form of `held` into that of `nodes`. `kernel_ids` are
 * those of `held`, or NULL if its kernels are known to be alive. */
bool work_fits(const slc_device *device, const work *held, const uint64_t *kernel_ids, const work *nodes);

/* How many nodes there are once nested work is flattened. */
static inline uint32_t operation_length(const operation *of) {
    return of->kind == OPERATION_WORK ? of->work.nodes->count : 1;
}
uint32_t work_length(const work *nodes);
/* What follows nested work then follows all of its nodes. The caller frees `flat->nodes`, unless this gives false
 * for want of memory. */
bool work_flatten(const work *nodes, work *flat);

/* Whether each node has an edge from the one before it, whatever `single_path` says. */
bool work_is_single_path(const work *nodes);

enum { MAX_LISTS = 64 };
/* Spreads the nodes over at most `most` in-order lists, keeping chains together. Gives how many it used. */
uint32_t work_spread(const work *nodes, uint32_t most, uint8_t *list_of);

#endif
