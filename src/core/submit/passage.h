/* Launches that repeat exactly are ordered once.
 *
 * A *passage* is plain launches (plain.h) on one queue with nothing else between them. It ends when its domain is
 * entered for anything else, or by its content: see passage_is_over. One that keeps coming back is written down as a
 * refrain (refrain.h). From then on a passage that opens as it does *follows* it: each launch is only compared with its
 * cue, and the last submits them all as one command.
 *
 * So while a refrain is followed, the domain owes the launches so far. Whatever ends the passage early first submits
 * those one by one, and domain_lock sees to that before anyone can look. The domain owns all of this. */
#ifndef SLUICE_CORE_SUBMIT_PASSAGE_H
#define SLUICE_CORE_SUBMIT_PASSAGE_H

#include "core/objects/domain.h"

typedef struct cue cue;
typedef struct refrain refrain;
typedef struct repertoire repertoire;

typedef struct passage {
    slc_queue *queue; /* NULL between passages */
    uint32_t length;
    uint64_t launches_before; /* in all earlier passages */
    bool is_after_wait;       /* nothing has come before it since, and it opens a batch */
    uint64_t opening, hash;   /* of its first launch, and of all so far */
    refrain *followed;        /* the repertoire's */
    const cue *expected;
    refrain *written;               /* its own, while it is being written down */
    uint32_t ticks, length_at_tick; /* of the progress thread, while a refrain is followed */
    repertoire *known;              /* made when first needed */
} passage;

/* Begins one on this queue, with a launch of this hash. It may follow a refrain. */
void passage_begin(domain *held, slc_queue *queue, uint64_t opening);
void passage_end(domain *held);
/* Submits the launches that are owed, one by one. The passage goes on. */
void passage_stop_following(domain *held);
/* The last cue has been met. */
void passage_complete(domain *held);

/* For each tick of the progress thread, which keeps owed launches from waiting long. */
void passage_linger(domain *held);
void passages_forget(domain *held);

enum { PERIODIC_PASSAGE = 128, ANCHORED_PASSAGE = 768, LONGEST_PASSAGE = 1024 };

/* Whether a launch of this hash opens the next one. A short period is unrolled, and ends where it began. A very long
 * one is cut at landmarks, so that the cuts come round too. */
static inline bool passage_is_over(const passage *current, uint64_t next) {
    if (current->length < PERIODIC_PASSAGE) return false;
    return next == current->opening || current->is_after_wait /* the device is idle until it ends */ ||
           current->length == LONGEST_PASSAGE || (current->length >= ANCHORED_PASSAGE && next >> 58 == 0);
}

#endif
