#include "core/objects/thread.h"

#include "backends/gate.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

static _Atomic size_t threads_at[DOMAIN_COUNT]; /* living threads, by index; only a guide, so any order will do */
static pthread_key_t exit_key;
static bool has_exit_key;

thread_state *this_thread(void) {
    static _Atomic uint64_t last_id;
    static _Thread_local thread_state state;
    if (state.id) return &state;
    state.id = atomic_fetch_add(&last_id, 1) + 1;
    gate_watch_thread();
    return &state;
}

static void give_index_back(void *count) { atomic_fetch_sub((_Atomic size_t *)count, 1); }
static void create_exit_key(void) { has_exit_key = !pthread_key_create(&exit_key, give_index_back); }

size_t thread_domain_index(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local _Atomic size_t *own;
    while (!own) {
        _Atomic size_t *fewest = threads_at;
        for (size_t i = 1; i < DOMAIN_COUNT; i++)
            if (threads_at[i] < *fewest) fewest = &threads_at[i];
        size_t count = *fewest;
        if (!atomic_compare_exchange_strong(fewest, &count, count + 1)) continue;
        own = fewest;
        pthread_once(&once, create_exit_key);
        if (has_exit_key) pthread_setspecific(exit_key, (void *)own);
    }
    return (size_t)(own - threads_at);
}
