/* The short way of a *plain* launch, which is nearly every launch of a loop that has settled: it has no
 * options, its arguments are whole buffers, pointers and scalars, its data is in place, and nothing has failed.
 * One pass over the arguments checks, packs and orders it, straight into its command.
 *
 * It takes only what the long way (submit.h) would, and makes the same command of it. It reports nothing:
 * at anything else, a mistake included, it gives false with nothing changed. */
#ifndef SLUICE_CORE_SUBMIT_PLAIN_H
#define SLUICE_CORE_SUBMIT_PLAIN_H

#include "core/submit/passage.h"

bool plain_launch(slc_queue *queue, slc_kernel *kernel, const slc_range *range, const slc_arg *args, size_t count);

/* Accepts all of a refrain's launches as one command. Gives false, with nothing changed, if they must go one by one. */
bool plain_accept_refrain(domain *held, slc_queue *queue, refrain *known);

#endif
