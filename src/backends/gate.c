#include "backends/gate.h"

#include "base/threads.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE = 1000000000 /* ns */ };

typedef struct draining {
    void (*drain)(uint64_t deadline);
    uint64_t deadline;
} draining;

slc_status gate_watch_exit(gate *of, void (*handler)(void)) {
    of->process = getpid();
    return atexit(handler) ? fail_no_memory() : SLC_OK;
}

static void *run_drain(void *data) {
    const draining *last = data;
    last->drain(last->deadline);
    return NULL;
}

void gate_close(gate *of, void (*drain)(uint64_t deadline)) {
    atomic_store(&of->is_closed, true);
    if (getpid() != of->process) return;
    draining last = {drain, clock_now() + PATIENCE};
    while (atomic_load(&of->callers) && clock_now() < last.deadline) sched_yield();
    pthread_t thread;
    if (drain && !thread_start(&thread, "sluice exit", run_drain, &last)) pthread_join(thread, NULL);
}
