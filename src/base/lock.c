#include "base/lock.h"

#include "base/threads.h"

#include <sched.h>
#include <time.h>

enum { SPINS = 400, YIELDS = 20, NAP = 20000 /* ns */ };

#ifdef SLUICE_ASSERT
_Thread_local size_t locks_held;
#endif

void lock_contend(lock *wanted) {
    for (unsigned turn = 0;; turn += turn < SPINS + YIELDS) {
        if (!atomic_load_explicit(&wanted->taken, memory_order_relaxed) &&
            !atomic_exchange_explicit(&wanted->taken, true, memory_order_acquire))
            return;
        if (turn < SPINS)
            spin_pause();
        else if (turn < SPINS + YIELDS)
            sched_yield();
        else
            nanosleep(&(struct timespec){0, NAP}, NULL);
    }
}
