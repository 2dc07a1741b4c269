/* Time, spinning and sleeping, and the start of a runtime thread. */
#ifndef SLUICE_BASE_THREADS_H
#define SLUICE_BASE_THREADS_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

#define FOREVER UINT64_MAX /* as a deadline */

/* Nanoseconds of CLOCK_MONOTONIC. */
uint64_t clock_now(void);

/* For each iteration of a spin loop. */
static inline void spin_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Prefetches a cache line that is about to be written. Without -mprfchw, x86 compilers would prefetch only to read. */
static inline void prefetch_to_write(const void *address) {
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* A futex. Sleeps while *word is `seen`, until `deadline` at the latest. It may return early. */
void word_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t deadline);
void word_wake(_Atomic uint32_t *word, int sleepers);

/* Starts a named thread that takes none of the program's asynchronous signals, and does not inherit its creator's
 * floating-point mode. */
slc_status thread_start(pthread_t *thread, const char *name, void *(*function)(void *), void *data);
/* Whether thread_start made the calling thread. */
bool thread_is_ours(void);

#endif
