#include "backends/cpu/trial.h"

#include <stddef.h>

enum {
    REST_FACTOR = 64, /* times as long as the challenger had, so that trials cost about a hundredth */
    FIRST_LAPS = 2    /* in which caches fill and workers wake */
};

static void change_ways(trial *of) {
    atomic_store_explicit(&of->runs_whole, !trial_runs_whole(of), memory_order_relaxed);
    of->is_challenging = !of->is_challenging;
}

static void begin_laps(trial *of, const void *subject, uint64_t now) {
    atomic_store_explicit(&of->subject, subject, memory_order_relaxed);
    atomic_store_explicit(&of->due, now + TRIAL_LONGEST_LAP, memory_order_relaxed);
    of->launches = 0;
    of->began = of->lap_began = now;
}

/* Their mean, since brief interruptions hurt more when every core is needed. A long one is only bad luck. */
static uint64_t usual_lap(const uint64_t *laps, uint32_t count) {
    uint64_t quickest = UINT64_MAX, sum = 0;
    for (uint32_t i = 0; i < count; i++) quickest = laps[i] < quickest ? laps[i] : quickest;
    for (uint32_t i = 0; i < count; i++) sum += laps[i] < quickest + quickest / 2 ? laps[i] : quickest + quickest / 2;
    return sum / count;
}

static void end_lap(trial *of, const void *subject, uint64_t now) {
    uint32_t count = of->launches / TRIAL_LAP;
    of->laps[count - 1] = now - of->lap_began;
    of->lap_began = now;
    atomic_store_explicit(&of->due, now + TRIAL_LONGEST_LAP, memory_order_relaxed);
    /* Running whole has nobody to wake, so it soon shows what it can do. */
    bool is_hopeless = of->is_challenging && trial_runs_whole(of) && count == FIRST_LAPS &&
                       usual_lap(of->laps, count) > of->to_beat + of->to_beat / 2;
    if (count < TRIAL_LAPS && !is_hopeless) return;
    uint64_t lap = is_hopeless ? UINT64_MAX : usual_lap(of->laps + FIRST_LAPS, count - FIRST_LAPS);
    if (!of->is_challenging) {
        of->to_beat = lap;
        change_ways(of);
        begin_laps(of, subject, now);
        return;
    }
    if (lap >= of->to_beat) change_ways(of);
    of->is_challenging = false;
    atomic_store_explicit(&of->subject, NULL, memory_order_relaxed);
    atomic_store_explicit(&of->due, now + REST_FACTOR * (now - of->began), memory_order_relaxed);
}

static bool is_due(const trial *of, uint64_t now) {
    return now >= atomic_load_explicit(&of->due, memory_order_relaxed);
}

void trial_note(trial *of, const void *kernel, uint64_t now) {
    if (!trial_is_of(of, kernel) && !is_due(of, now)) return;
    if (atomic_exchange_explicit(&of->is_locked, true, memory_order_acquire)) return;
    if (is_due(of, now)) {
        if (of->is_challenging) change_ways(of);
        begin_laps(of, kernel, now);
    } else if (trial_is_of(of, kernel) && now >= of->lap_began && ++of->launches % TRIAL_LAP == 0) {
        end_lap(of, kernel, now);
    }
    atomic_store_explicit(&of->is_locked, false, memory_order_release);
}
