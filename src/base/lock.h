/* A lock for short holds by a thread that takes it millions of times a second. Releasing it is a
 * plain store and never a system call; the price is that a thread which finds it taken must poll. */
#ifndef SLUICE_BASE_LOCK_H
#define SLUICE_BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct lock {
    atomic_bool taken; /* acquired by the exchange, released by the store */
} lock;

void lock_contend(lock *wanted);

static inline void lock_take(lock *wanted) {
    if (atomic_exchange_explicit(&wanted->taken, true, memory_order_acquire)) lock_contend(wanted);
}

static inline void lock_give(lock *held) { atomic_store_explicit(&held->taken, false, memory_order_release); }

#endif
