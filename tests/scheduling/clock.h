/* A clock for the progress thread that moves only when the test moves it. Every other thread keeps real time.
 *
 * A test submits work, advances the clock by the promised time and leaves it stopped. If the work then starts, however
 * slow the machine, the runtime needed no more than that time. The linker sends the library's calls for time and
 * sleep to clock.c. Only one context may exist at a time. */
#ifndef SLUICE_TESTS_SCHEDULING_CLOCK_H
#define SLUICE_TESTS_SCHEDULING_CLOCK_H

#include <stdint.h>

/* Stops at each deadline that the progress thread sets on the way, and lets the thread run until it sleeps again.
 * Returns the number of those deadlines. */
uint64_t clock_advance(uint64_t nanoseconds);

#endif
