#include "base/threads.h"

#include <fenv.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { STACK_SIZE = 8 << 20, TIMER_SLACK = 1000 /* ns; the default would double a linger */ };

uint64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void word_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t deadline) {
    struct timespec at = {(time_t)(deadline / 1000000000U), (long)(deadline % 1000000000U)};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, seen, deadline == FOREVER ? NULL : &at, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

void word_wake(_Atomic uint32_t *word, int sleepers) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, sleepers, NULL, NULL, 0);
}

typedef struct start {
    const char *name;
    void *(*function)(void *);
    void *data;
} start;

static _Thread_local bool ours;

static void *enter(void *data) {
    start given = *(start *)data;
    free(data);
    ours = true;
    fesetenv(FE_DFL_ENV);
    prctl(PR_SET_NAME, given.name);
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK);
    return given.function(given.data);
}

slc_status thread_start(pthread_t *thread, const char *name, void *(*function)(void *), void *data) {
    start *given = malloc(sizeof *given);
    if (!given) return fail_no_memory();
    *given = (start){name, function, data};

    sigset_t blocked, before;
    sigfillset(&blocked);
    const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int cause = pthread_create(thread, &attributes, enter, given);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (!cause) return SLC_OK;
    free(given);
    return fail(SLC_NO_MEMORY, "cannot start a thread: %s", strerror(cause));
}

bool thread_is_ours(void) { return ours; }
