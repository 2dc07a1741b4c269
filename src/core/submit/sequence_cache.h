/* A domain's recorded sequences, by their openings. It is bounded in launches, and evicts the least recently used.
 * A sequence has credit, which each completion raises and each mismatch lowers. At zero it is dropped. */
#ifndef SLUICE_CORE_SUBMIT_SEQUENCE_CACHE_H
#define SLUICE_CORE_SUBMIT_SEQUENCE_CACHE_H

#include "core/replay/period.h"
#include "core/submit/sequence.h"

typedef struct sequence_cache { /* zero is empty */
    sequence *slots[PERIOD_OPENINGS];
    size_t launches;
    uint64_t clock;
} sequence_cache;

/* NULL if none opens so. */
sequence *sequence_cache_find(sequence_cache *known, uint64_t opening_hash);
/* Whether a sequence that opens so could be added. One that it would evict loses a credit each time that this is asked.
 */
bool sequence_cache_make_room(sequence_cache *known, uint64_t opening_hash);
/* Takes over the reference. */
void sequence_cache_add(sequence_cache *known, sequence *sealed);
/* Gives false if that was its last credit, and it has been dropped. */
bool sequence_cache_charge(sequence_cache *known, sequence *mismatched);
/* Gives true if it has all the credit that it can have. */
bool sequence_cache_credit(sequence *completed);
void sequence_cache_clear(sequence_cache *known);

#endif
