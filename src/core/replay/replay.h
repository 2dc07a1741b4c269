/* Automatic replay: a lane's cache of prepared batches. A batch is prepared at its second sighting,
 * in the background, and later ones with the same shapes and edges launch that, patched. A shape whose
 * arguments come round again gets a few forms, so that alternating buffers need no patch. One whose
 * arguments keep changing gets a form that is made for that, where the back end has such a thing.
 * Where building stops a driver's launches, forms are built only as the lane's allowance permits.
 * The cache is bounded for the lane and for the device, and gives up what was used longest ago. */
#ifndef SLUICE_CORE_REPLAY_REPLAY_H
#define SLUICE_CORE_REPLAY_REPLAY_H

#include "core/objects/batch.h"
#include "core/replay/allowance.h"
#include "core/replay/backoff.h"
#include "core/replay/prepared.h"

enum { REPLAY_SIGHTINGS = 4 * REPLAY_ENTRIES };

typedef struct replay_cache {
    uint64_t keys[REPLAY_ENTRIES]; /* apart from the entries, to be searched quickly */
    replay_entry *entries[REPLAY_ENTRIES];
    size_t count;
    uint64_t clock;
    uint64_t latest_turn; /* its key */
    allowance allowance;
    backoff
        wasted; /* after evicting a form that was never used, so that a stream which defeats the cache runs directly */
    uint64_t sighting_keys[REPLAY_SIGHTINGS];
    uint8_t sighting_counts[REPLAY_SIGHTINGS];
} replay_cache;

/* One at most is set. With neither, the batch's commands go one by one. */
typedef struct replay_forms {
    prepared *whole; /* is ready, and fits the batch */
    prepared *turn;  /* of the loop that the batch is (turn.h); it may not be ready yet */
} replay_forms;

/* It sets `next->obstacle`. With a form, `next->replay` is set, and replay_end must be called once the batch has ended.
 */
replay_forms replay_find(replay_cache *known, batch *next);
void replay_end(replay_entry *used);
void replay_clear(replay_cache *known, slc_device *device);

#endif
