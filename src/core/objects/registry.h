/* Under SLUICE_CHECK, a record of every handle that the process has made. Their memory is never
 * reused, so one that is used after its release is always recognised, and those not released can be listed. */
#ifndef SLUICE_CORE_OBJECTS_REGISTRY_H
#define SLUICE_CORE_OBJECTS_REGISTRY_H

#include "core/objects/handle.h"

/* Gives the handle's number, or zero if there is no memory to record it. */
size_t registry_add(handle *made);
/* It has been released, or belongs to the runtime and is not the caller's to release. */
void registry_close(size_t number);
/* Sets the error message for a use of a released one, as the argument `name`. */
void registry_explain(size_t number, const char *name);

/* SLC_INVALID, with a list of them, if any handles are still open. */
slc_status registry_check_released(void);

#endif
