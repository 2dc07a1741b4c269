#include "core/objects/context.h"

#include <limits.h>

void progress_wake(progress *state) {
    atomic_fetch_add(&state->calls, 1);
    word_wake(&state->calls, 1);
}

void progress_quicken(slc_context *context, progress_pace needed) {
    progress *state = &context->progress;
    int pace = atomic_load_explicit(&state->pace, memory_order_relaxed);
    while (pace < (int)needed)
        if (atomic_compare_exchange_weak(&state->pace, &pace, needed)) {
            progress_wake(state);
            return;
        }
}

void wait_pulse(slc_context *context, bool caller_is_waiter) {
    if (atomic_load(&context->waiters) <= caller_is_waiter) return;
    atomic_fetch_add(&context->pulse, 1);
    if (atomic_load(&context->sleepers)) word_wake(&context->pulse, INT_MAX);
}
