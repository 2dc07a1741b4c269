/* Gets back memory that has been released, but that commands still use. These run before an allocation, with no lock
 * held, and pause the caller.
 *
 * They wait for work that was already on a device, which ends by itself. A host task or a mapping may be waiting for
 * the caller, so they bear with those only while memory keeps coming free, and otherwise give up after a moment. */
#ifndef SLUICE_CORE_PLACE_RECLAIM_H
#define SLUICE_CORE_PLACE_RECLAIM_H

#include "core/objects/context.h"

/* Pauses if the memory's account is over its allowance. Giving up doubles the account's slack. Both of these fail only
 * if they are interrupted; `unless` may be NULL. */
slc_status reclaim_excess(slc_context *context, uint32_t memory, const interruption *unless);
/* After an allocation has failed, and before it is tried again: pauses for all released bytes, in every memory, since
 * memories may share their hardware. */
slc_status reclaim_all(slc_context *context);

#endif
