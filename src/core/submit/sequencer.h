/* Launches that repeat are ordered only once, and those that repeat exactly are checked only once too.
 *
 * The sequencer watches each run of launches on one queue that nothing else comes between, and divides it into segments
 * (replay/period.h). A segment that keeps coming back is recorded as a sequence (sequence.h). When a later segment
 * opens the same way, the sequencer *follows* that sequence: it only compares each call with its guard, and *defers*
 * the launch. The last one submits them all as one command.
 *
 * At first it looks for exact repeats. If many launches pass without any, it looks for repeats of only kernels and
 * buffers, and the other way round. In a sequence that was found so, a call with other values or ranges is checked as
 * usual, and then takes the place of the recorded launch.
 *
 * A GPU is idle after a wait. So the first launches of a long step, its *head*, are a sequence of their own, which runs
 * while the rest are compared.
 *
 * Any other call first submits the deferred launches one by one. So does flush_deferred (objects/domain.h), which ends
 * the run, and so does the progress thread if the caller pauses. The domain owns all of this. */
#ifndef SLUICE_CORE_SUBMIT_SEQUENCER_H
#define SLUICE_CORE_SUBMIT_SEQUENCER_H

#include "core/submit/sequence.h"
#include "core/submit/submit.h"

/* Locks the submission's domain. Gives true if the call is the next of the sequence that is being followed, and has
 * been accepted as that. Otherwise the caller drafts its request, and calls the next function. */
bool sequencer_defer(submission *next, const launch_call *call);
slc_status sequencer_submit(submission *next, const launch_call *call, const request *launch);

/* For slc_temporary_end on an in-order queue, whose latest launches may or may not be deferred. */
void sequencer_end_pointer_life(domain *held, const slc_queue *queue, uint64_t address);

/* For each tick of the progress thread, which keeps deferred launches from waiting long. */
void sequencer_tick(domain *held);
bool sequencer_is_deferring(const domain *held);
void sequencer_free(domain *unused);

#endif
