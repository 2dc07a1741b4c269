/* Finds the loops in a stream of hashes. The cutter (cut.h) gives it the shapes of a lane's commands, and the sequencer
 * (submit/sequencer.h) the hashes of whole launches.
 *
 * It divides the stream into *segments* by content alone, so that each turn of a loop gives the same segments. A
 * segment is *in phase* when its last 64 hashes are those that came just before it: it then holds a whole number of
 * periods. A period that is too long for that is divided at *landmarks*, where those 64 hashes happen to have a rare
 * value.
 *
 * It also remembers which segments have come twice. It knows them by their *opening*, which is their first hash
 * together with the 63 before it, so that it can tell at a segment's start whether to expect a repeat. */
#ifndef SLUICE_CORE_REPLAY_PERIOD_H
#define SLUICE_CORE_REPLAY_PERIOD_H

#include "base/mix.h"
#include "core/replay/backoff.h"
#include "core/tuning.h"

#include <stddef.h>

enum { PERIOD_WINDOW = 64, PERIOD_OPENINGS = 256, PERIOD_SIGHTINGS = 1024 };

typedef struct opening {
    uint32_t hash;
    bool repeats; /* the last segment that opened so had been seen before */
    backoff backoff;
} opening;

typedef struct period_detector { /* zero is empty */
    uint64_t window;             /* a rolling hash of the last PERIOD_WINDOW hashes */
    uint64_t phase;              /* the window at which this segment is in phase */
    uint64_t opening;            /* the window after this segment's first hash */
    uint64_t signature;          /* of all of this segment's hashes */
    uint32_t length;             /* of this segment */
    uint32_t since_restart;      /* counts no further than PERIOD_WINDOW */
    uint32_t clock;              /* the length of all earlier segments */
    opening openings[PERIOD_OPENINGS];
    struct {
        uint32_t hash, when;
    } sightings[PERIOD_SIGHTINGS];
} period_detector;

/* The window after an item that stands for `count`. */
static inline uint64_t period_roll(uint64_t window, uint64_t hash, uint32_t count) {
    return (count < PERIOD_WINDOW ? window << count : 0) + hash;
}

static inline void period_add(period_detector *stream, uint64_t hash, uint32_t count) {
    stream->window = period_roll(stream->window, hash, count);
    stream->signature = mix(stream->signature, hash);
    if (!stream->length) stream->opening = stream->window;
    stream->length += count;
    if (stream->since_restart < PERIOD_WINDOW && (stream->since_restart += count) >= PERIOD_WINDOW) {
        stream->since_restart = PERIOD_WINDOW;
        stream->phase = stream->window;
    }
}

static inline bool period_is_in_phase(const period_detector *stream, uint32_t shortest) {
    return stream->length >= shortest && stream->window == stream->phase;
}

static inline bool period_is_too_long(const period_detector *stream, uint32_t anchored, uint32_t longest) {
    return stream->length >= anchored && (stream->length >= longest || !(stream->window >> (64 - LANDMARK_BITS)));
}

/* The first of two places. With one, two segments of a loop that met there would keep each other from being learnt. */
static inline size_t period_slot(uint64_t opening_hash) { return mix(0, opening_hash) % (PERIOD_OPENINGS / 2) * 2; }

/* What is known of an opening, or NULL. */
static inline opening *period_find(period_detector *stream, uint64_t opening_hash) {
    opening *found = &stream->openings[period_slot(opening_hash)];
    found += found->hash != (uint32_t)opening_hash;
    return found->hash == (uint32_t)opening_hash ? found : NULL;
}

/* After a segment's first item: whether to expect a repeat. It counts as an opportunity for the opening's back-off. */
static inline bool period_expects_repeat(period_detector *stream) {
    opening *known = period_find(stream, stream->opening);
    return known && backoff_allows(&known->backoff) && known->repeats;
}

/* At a segment's end: remembers it, and says whether it was also seen within the last `horizon` items. */
static inline bool period_remember(period_detector *stream, uint32_t horizon) {
    opening *its = period_find(stream, stream->opening);
    if (!its) {
        its = &stream->openings[period_slot(stream->opening)];
        its[1] = its[0];
        *its = (opening){.hash = (uint32_t)stream->opening};
    }
    __auto_type seen = &stream->sightings[stream->signature % (PERIOD_SIGHTINGS / 2) * 2];
    if (seen[1].hash == stream->signature >> 32)
        seen++;
    else if (seen->hash != stream->signature >> 32)
        seen[1] = seen[0];
    its->repeats = seen->hash == stream->signature >> 32 && stream->clock - seen->when <= horizon;
    seen->hash = (uint32_t)(stream->signature >> 32);
    seen->when = stream->clock;
    return its->repeats;
}

static inline void period_end_segment(period_detector *stream) {
    stream->clock += stream->length;
    stream->phase = stream->window;
    stream->signature = stream->length = 0;
}

/* Between segments: what came before no longer counts. Streams that restart with different seeds open differently. */
static inline void period_restart(period_detector *stream, uint64_t seed) {
    stream->window = seed;
    stream->since_restart = 0;
}

#endif
