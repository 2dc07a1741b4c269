/* slc_reduce: one launch for a short array, else one that leaves a result for each stretch in a scratch buffer and
 * one that combines those. How it is cut depends on the count and the device alone, so its bits repeat. */
#ifndef SLUICE_CORE_REDUCE_H
#define SLUICE_CORE_REDUCE_H

#include <sluice.h>
#include <stdatomic.h>

/* The kernels that a context has needed so far: functions, and OpenCL C. Each is set once, by a release. */
typedef struct reducers {
    _Atomic(slc_kernel *) kernels[2][SLC_MAX][SLC_F64];
} reducers;

/* Once no command is left, and before the devices close. */
void reducers_free(reducers *made);

#endif
