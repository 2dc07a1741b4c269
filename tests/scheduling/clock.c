#include "clock.h"

#include "base/lock.h"
#include "base/threads.h"

#include <string.h>
#include <sys/prctl.h>

enum { YIELD_TIME = 10000 }; /* ns that pass in each turn of a spinning loop */

static struct {
    pthread_mutex_t lock; /* owns the rest */
    pthread_cond_t changed;
    uint64_t now;
    bool has_seen_wake; /* word_wake has been called since the progress thread last slept */

    /* What the progress thread is waiting for. While it spins there is no word, and any wake ends its wait. */
    bool is_asleep;
    _Atomic uint32_t *word;
    uint32_t seen;
    uint64_t deadline;
} the = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .now = 1000000000};

static _Thread_local bool is_contending;

static bool is_progress_thread(void) {
    static _Thread_local char name[16];
    if (!name[0]) prctl(PR_GET_NAME, name);
    return strcmp(name, "sluice progress") == 0;
}

static bool has_reason_to_wake(void) {
    return the.now >= the.deadline || (the.word ? *the.word != the.seen : the.has_seen_wake);
}

static void sleep_until(_Atomic uint32_t *word, uint32_t seen, uint64_t deadline) {
    pthread_mutex_lock(&the.lock);
    the.is_asleep = true;
    the.word = word;
    the.seen = seen;
    the.deadline = deadline;
    pthread_cond_broadcast(&the.changed);
    while (!has_reason_to_wake()) pthread_cond_wait(&the.changed, &the.lock);
    the.is_asleep = the.has_seen_wake = false;
    pthread_mutex_unlock(&the.lock);
}

uint64_t clock_advance(uint64_t nanoseconds) {
    uint64_t deadlines = 0;
    pthread_mutex_lock(&the.lock);
    for (uint64_t end = the.now + nanoseconds;;) {
        while (!the.is_asleep || has_reason_to_wake()) pthread_cond_wait(&the.changed, &the.lock);
        if (the.now == end) break;
        deadlines += the.deadline <= end;
        the.now = the.deadline < end ? the.deadline : end;
        pthread_cond_broadcast(&the.changed);
    }
    pthread_mutex_unlock(&the.lock);
    return deadlines;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names. */
uint64_t __real_clock_now(void);
void __real_word_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t deadline);
void __real_word_wake(_Atomic uint32_t *word, int sleepers);
int __real_sched_yield(void);
void __real_lock_contend(lock *wanted);

uint64_t __wrap_clock_now(void) {
    if (!is_progress_thread()) return __real_clock_now();
    pthread_mutex_lock(&the.lock);
    uint64_t now = the.now;
    pthread_mutex_unlock(&the.lock);
    return now;
}

void __wrap_word_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t deadline) {
    if (is_progress_thread())
        sleep_until(word, seen, deadline);
    else
        __real_word_wait(word, seen, deadline);
}

void __wrap_word_wake(_Atomic uint32_t *word, int sleepers) {
    __real_word_wake(word, sleepers);
    pthread_mutex_lock(&the.lock);
    the.has_seen_wake = true;
    pthread_cond_broadcast(&the.changed);
    pthread_mutex_unlock(&the.lock);
}

int __wrap_sched_yield(void) {
    if (!is_progress_thread() || is_contending) return __real_sched_yield();
    sleep_until(NULL, 0, __wrap_clock_now() + YIELD_TIME);
    return 0;
}

/* Waiting for a lock takes no time on this clock, or a loaded machine would change the results. */
void __wrap_lock_contend(lock *wanted) {
    is_contending = true;
    __real_lock_contend(wanted);
    is_contending = false;
}
/* NOLINTEND(bugprone-reserved-identifier) */
