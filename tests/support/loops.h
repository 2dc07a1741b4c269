/* Loops that the runtime should replay. A driver may build its graphs on another thread, so replay starts after an
 * unknown number of rounds: these helpers run a loop until it has started, for at most 60 rounds. */
#ifndef SLUICE_TESTS_LOOPS_H
#define SLUICE_TESTS_LOOPS_H

#include "support/fixture.h"

#define LOOP_WORDS ((size_t)64)

typedef struct loop {
    slc_queue *queue;
    slc_buffer *x, *y; /* of LOOP_WORDS each, word i holding i at first */
    uint32_t turn;     /* counts from 0 */
    void *data;
} loop;

typedef void loop_body(loop *running);

/* Sets up a counting context, and a loop on a queue with those flags. */
loop set_up_loop(uint32_t queue_flags);
void run_turns(loop *running, loop_body *body, uint32_t turns);
/* Runs rounds of `turns` turns and a wait, until one has at least `percent` of its commands replayed.
 * Where replay is off, runs two rounds and checks that nothing was. */
void run_until_replayed(loop *running, loop_body *body, uint32_t turns, unsigned percent);

#endif
