/* How every entry of a whole program begins, in its first turn, when nothing else runs: it times its first steps, and
 * then goes on until whatever it does in the background has been done. The turns would leave too little time for that.
 */
#ifndef BENCH_SETTLE_H
#define BENCH_SETTLE_H

#include "common/trial.h"

enum { FIRST_STEPS = 100 };

/* Takes that many steps, and waits for them. The number is even. */
typedef void step_taker(void *data, size_t steps);

/* Does nothing after the first pass. The first steps include whatever is built for them, but for their kernels. */
void settle(const trial *t, step_taker *take_steps, void *data);

#endif
