#include "backends/cpu/wake_affinity.h"

void wake_affinity_enter(wake_affinity *own) {
    lock_take(&own->lock);
    own->is_asleep = true;
    lock_give(&own->lock);
}

void wake_affinity_leave(wake_affinity *own) {
    lock_take(&own->lock);
    if (own->is_restricted) sched_setaffinity(0, sizeof own->allowed, &own->allowed);
    own->is_asleep = own->is_restricted = false;
    lock_give(&own->lock);
}

void wake_affinity_exclude(wake_affinity *of, pthread_t sleeper, const cpu_set_t *busy, int doubtful) {
    lock_take(&of->lock);
    if (of->is_asleep && (of->is_restricted || !pthread_getaffinity_np(sleeper, sizeof of->allowed, &of->allowed))) {
        cpu_set_t left;
        CPU_AND(&left, &of->allowed, busy);
        CPU_XOR(&left, &left, &of->allowed);
        if (doubtful >= 0 && CPU_COUNT(&left) > 1) CPU_CLR(doubtful, &left);
        bool is_news = CPU_COUNT(&left) && (of->is_restricted || !CPU_EQUAL(&left, &of->allowed));
        if (is_news && !pthread_setaffinity_np(sleeper, sizeof left, &left)) of->is_restricted = true;
    }
    lock_give(&of->lock);
}
