/* A lock for short holds by a thread that takes it millions of times a second. Releasing it is a
 * plain store and never a system call; the price is that a thread which finds it taken must poll. */
#ifndef SLUICE_BASE_LOCK_H
#define SLUICE_BASE_LOCK_H

#include "base/assert.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct lock {
    atomic_bool taken; /* acquired by the exchange, released by the store */
#ifdef SLUICE_ASSERT
    _Atomic(const size_t *) owner; /* the holder's `locks_held`. Relaxed: a thread only asks whether it is its own. */
#endif
} lock;

/* For ASSERT alone, since only builds with assertions keep track. */
#ifdef SLUICE_ASSERT
extern _Thread_local size_t locks_held;
static inline bool holds_no_lock(void) { return !locks_held; }
static inline bool holds_lock(const lock *asked) {
    return atomic_load_explicit(&asked->owner, memory_order_relaxed) == &locks_held;
}
static inline void lock_note_owner(lock *held, bool is_mine) {
    atomic_store_explicit(&held->owner, is_mine ? &locks_held : NULL, memory_order_relaxed);
    locks_held = is_mine ? locks_held + 1 : locks_held - 1;
}
#else
static inline bool holds_no_lock(void) { return true; }
static inline bool holds_lock(const lock *asked) { return asked; }
static inline void lock_note_owner(lock *held, bool is_mine) { (void)held, (void)is_mine; }
#endif

void lock_contend(lock *wanted);

static inline void lock_take(lock *wanted) {
    ASSERT(!holds_lock(wanted));
    if (atomic_exchange_explicit(&wanted->taken, true, memory_order_acquire)) lock_contend(wanted);
    lock_note_owner(wanted, true);
}

static inline void lock_give(lock *held) {
    ASSERT(holds_lock(held));
    lock_note_owner(held, false);
    atomic_store_explicit(&held->taken, false, memory_order_release);
}

#endif
