/* The kernels behind slc_reduce. Each takes (from, to, ulong count, ulong stretch), and its nth part combines the
 * nth stretch of elements into to[n], in an order that only those numbers and the group's size decide. A part is a
 * work-item of a function, or a group of the OpenCL C kernel. Minima and maxima pass over NaNs. */
#ifndef SLUICE_CORE_API_REDUCERS_H
#define SLUICE_CORE_API_REDUCERS_H

#include "core/objects/context.h"

enum { REDUCER_LOADS = 8 }; /* that a work-item of the OpenCL C kernel has in flight */

/* The context keeps it, and makes it at the first need. */
slc_status reducer_for(slc_device *device, slc_operation kind, slc_type type, slc_kernel **found);
/* Once no command is left, and before the devices close. */
void reducers_free(reducers *made);

#endif
