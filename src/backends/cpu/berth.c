#include "backends/cpu/berth.h"

void berth_enter(berth *own) {
    lock_take(&own->lock);
    own->is_asleep = true;
    lock_give(&own->lock);
}

void berth_leave(berth *own) {
    lock_take(&own->lock);
    if (own->is_barred) sched_setaffinity(0, sizeof own->allowed, &own->allowed);
    own->is_asleep = own->is_barred = false;
    lock_give(&own->lock);
}

void berth_bar(berth *of, pthread_t sleeper, const cpu_set_t *busy, int doubtful) {
    lock_take(&of->lock);
    if (of->is_asleep && (of->is_barred || !pthread_getaffinity_np(sleeper, sizeof of->allowed, &of->allowed))) {
        cpu_set_t left;
        CPU_AND(&left, &of->allowed, busy);
        CPU_XOR(&left, &left, &of->allowed);
        if (doubtful >= 0 && CPU_COUNT(&left) > 1) CPU_CLR(doubtful, &left);
        bool is_news = CPU_COUNT(&left) && (of->is_barred || !CPU_EQUAL(&left, &of->allowed));
        if (is_news && !pthread_setaffinity_np(sleeper, sizeof left, &left)) of->is_barred = true;
    }
    lock_give(&of->lock);
}
