/* Where a lane's stream of commands is cut into batches.
 *
 * The stream is cut into *segments* by its content alone, so that a loop gives the same segments
 * every time round, however the clock falls. A segment ends where the caller waits, or, once it is
 * long enough, where the last 64 shapes are those that it began after. A segment that opens as an
 * earlier, repeated one did is *known*, and is kept whole so that it can be replayed. Any other goes
 * out in batches of a size that adapts. Closing a batch early moves no cut. */
#ifndef SLUICE_CORE_REPLAY_REPLAY_CUT_H
#define SLUICE_CORE_REPLAY_REPLAY_CUT_H

#include "core/objects/context.h"

slc_status batch_size_read(const backend *table, batch_size *read);

enum { CUT_OPENINGS = 256, CUT_SIGNATURES = 1024, MAX_BATCH = 65536 };

typedef struct opening {
    uint32_t hash;
    uint16_t distrust; /* times to come that it will not be held, because holding it only delayed it */
    bool repeats;
} opening;

typedef struct cutter {
    uint64_t window;                            /* a rolling hash of the last 64 shapes */
    uint64_t phase;                             /* the window at which the segment is to end */
    uint64_t opening;                           /* the window after its first command */
    uint64_t signature;                         /* of all of its shapes */
    uint32_t length, since_wait, between_waits; /* the last two count no further than the window */
    bool is_known, is_periodic;
    bool ramps; /* the first segments after a wait are short, so that a driver starts while the rest is submitted */
    bool joins_refrains; /* as many as fit share a segment, where each is not replayed but only costs a fence */
    batch_size rule;
    uint32_t size, closed_full, closed_early;
    opening openings[CUT_OPENINGS];
    uint32_t signatures[CUT_SIGNATURES];
} cutter;

typedef enum cut {
    CUT_NONE,
    CUT_FULL,   /* the batch is full, in the middle of a segment */
    CUT_SEGMENT /* the segment ends here */
} cut;

void cutter_init(cutter *made, batch_size rule, bool ramps);
/* Takes the shape of the next command, which stands for `count`. `batch_length` includes those. */
cut cutter_add(cutter *stream, uint64_t shape, uint32_t count, size_t batch_length);
/* Something waits for the latest command: the segment ends. */
void cutter_wait(cutter *stream);
/* A batch closed before it was full. `was_stalled`: because the caller paused. */
void cutter_closed_early(cutter *stream, size_t batch_length, bool was_stalled);

#endif
