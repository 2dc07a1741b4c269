/* The kernels behind slc_reduce. Each takes (from, to, ulong count, ulong stretch), and its nth part combines the
 * nth stretch of elements into to[n], in an order that only those numbers and the group's size decide. A part is a
 * work-item of a function, or a group of the OpenCL C kernel. Minima and maxima pass over NaNs. */
#ifndef SLUICE_CORE_API_REDUCERS_H
#define SLUICE_CORE_API_REDUCERS_H

#include "base/text.h"

enum { REDUCER_LOADS = 8 }; /* that a work-item of the OpenCL C kernel has in flight */

slc_function *reducer_function(slc_operation operation, slc_type type);
/* Adds the source of a kernel named "reduce". */
void reducer_source(slc_operation operation, slc_type type, text *source);

#endif
