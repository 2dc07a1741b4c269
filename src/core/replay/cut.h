/* Decides where a lane's stream of commands is cut into batches.
 *
 * The commands' shapes are divided into segments (period.h), and a segment also ends where the caller waits. A segment
 * that is expected to repeat an earlier one is *known*, and is kept in one batch so that it can be replayed. Any other
 * goes out in batches of a size that adapts. When the clock closes a batch early, the segments stay as they are. */
#ifndef SLUICE_CORE_REPLAY_CUT_H
#define SLUICE_CORE_REPLAY_CUT_H

#include "core/objects/context.h"
#include "core/replay/period.h"

slc_status batch_size_read(const backend *table, batch_size *read);

enum { MAX_BATCH = 65536 };

typedef struct cutter {
    bool is_known;
    bool is_periodic; /* the last segment ended in phase, so this one is expected to repeat it */
    bool ramps; /* the first segments after a wait are short, so that a driver starts while the rest is submitted */
    bool joins_long; /* commands as long as a segment share one, for a driver that does not replay but pays for a fence
                      */
    uint32_t between_waits; /* commands between the last two waits, up to PERIOD_WINDOW */
    batch_size rule;
    uint32_t size, closed_full, closed_early;
    period_detector shapes;
} cutter;

typedef enum cut {
    CUT_NONE,
    CUT_FULL,   /* the batch is full, in the middle of a segment */
    CUT_SEGMENT /* the segment ends here */
} cut;

void cutter_init(cutter *made, batch_size rule, bool ramps);
/* Takes the shape of the next command, which stands for `count`. `batch_length` includes those. A head ends its
 * segment, like a point of the ramp. */
cut cutter_add(cutter *stream, uint64_t shape, uint32_t count, bool is_head, size_t batch_length);
/* Something waits for the latest command: the segment ends. */
void cutter_wait(cutter *stream);
/* A batch closed before it was full. `was_stalled`: because the caller paused. */
void cutter_closed_early(cutter *stream, size_t batch_length, bool was_stalled);

#endif
