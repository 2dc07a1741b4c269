#include "base/workers.h"

#include <time.h>

enum { SPIN = 20000, STALL = 300000 }; /* ns */

static _Thread_local workers *counted_in; /* the pool whose `available` already counts this thread */

static void *serve(void *data);
static void *serve_in_reserve(void *data);

static slc_status add_thread(workers *pool, void *(*function)(void *)) {
    if (!vector_reserve(&pool->threads, 1)) return fail_no_memory();
    slc_status status = thread_start(&pool->threads.items[pool->threads.count], pool->name, function, pool);
    if (!status) pool->threads.count++;
    return status;
}

/* If no thread can be started, the runnable waits for one of those that there are. */
static void find_thread(workers *pool) {
    if (pool->pending <= pool->available) return;
    if (pool->sleeping) {
        pool->sleeping--;
        pool->wakes++;
        pool->available++;
        pthread_cond_signal(&pool->work);
    } else if (pool->threads.count < pool->eager) {
        pool->available += add_thread(pool, serve) == SLC_OK;
    } else if (pool->reserve_sleeps) {
        pool->reserve_sleeps = false;
        pthread_cond_signal(&pool->backlog);
    } else if (!pool->has_reserve && pool->threads.count < pool->limit) {
        pool->has_reserve = add_thread(pool, serve_in_reserve) == SLC_OK;
    }
}

static void spin_for_work(workers *pool) {
    pool->has_spinner = true;
    pthread_mutex_unlock(&pool->lock);
    for (uint64_t end = clock_now() + SPIN;
         !atomic_load_explicit(&pool->pending, memory_order_relaxed) && clock_now() < end;)
        spin_pause();
    pthread_mutex_lock(&pool->lock);
    pool->has_spinner = false;
}

static void sleep_for_work(workers *pool) {
    pool->available--;
    pool->sleeping++;
    while (!pool->wakes && !pool->stopping) pthread_cond_wait(&pool->work, &pool->lock);
    if (pool->wakes) {
        pool->wakes--;
    } else {
        pool->sleeping--;
        pool->available++;
    }
}

static void *serve(void *data) {
    workers *pool = data;
    pthread_mutex_lock(&pool->lock);
    for (bool has_worked = false; pool->first || !pool->stopping;) {
        runnable *next = pool->first;
        if (!next) {
            if (has_worked && !pool->has_spinner)
                spin_for_work(pool);
            else
                sleep_for_work(pool);
            has_worked = false;
            continue;
        }
        pool->first = next->next;
        pool->pending--;
        pool->available--;
        pool->begun++;
        find_thread(pool);
        pthread_mutex_unlock(&pool->lock);
        counted_in = NULL;
        next->run(next);
        pthread_mutex_lock(&pool->lock);
        pool->available += counted_in != pool;
        has_worked = true;
    }
    pool->available--;
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Stands by until the others seem to be blocked, and then becomes one of them. */
static void *serve_in_reserve(void *data) {
    workers *pool = data;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (!pool->first) {
            pool->reserve_sleeps = true;
            pthread_cond_wait(&pool->backlog, &pool->lock);
            pool->reserve_sleeps = false;
            continue;
        }
        uint64_t begun = pool->begun;
        pthread_mutex_unlock(&pool->lock);
        nanosleep(&(struct timespec){0, STALL}, NULL);
        pthread_mutex_lock(&pool->lock);
        if (pool->first && !pool->available && pool->begun == begun) break;
    }
    pool->has_reserve = false;
    pool->available++;
    pthread_mutex_unlock(&pool->lock);
    return serve(pool);
}

slc_status workers_start(workers *pool, const char *name, size_t eager, size_t limit) {
    *pool = (workers){.name = name, .eager = eager, .limit = limit, .available = 1};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work, NULL);
    pthread_cond_init(&pool->backlog, NULL);
    pthread_mutex_lock(&pool->lock);
    slc_status status = add_thread(pool, serve);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void workers_post(workers *pool, runnable *next) {
    next->next = NULL;
    pthread_mutex_lock(&pool->lock);
    *(pool->first ? &pool->last->next : &pool->first) = next;
    pool->last = next;
    pool->pending++;
    find_thread(pool);
    pthread_mutex_unlock(&pool->lock);
}

void workers_nearly_done(workers *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->available += counted_in != pool;
    counted_in = pool;
    pthread_mutex_unlock(&pool->lock);
}

bool workers_are_idle(workers *pool) {
    pthread_mutex_lock(&pool->lock);
    bool are_idle = !pool->first && pool->available + pool->sleeping + pool->has_reserve == pool->threads.count;
    pthread_mutex_unlock(&pool->lock);
    return are_idle;
}

void workers_stop(workers *pool) {
    if (!pool->name) return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->work);
    pthread_cond_broadcast(&pool->backlog);
    for (size_t i = 0; i < pool->threads.count; i++) {
        pthread_t thread = pool->threads.items[i];
        pthread_mutex_unlock(&pool->lock);
        pthread_join(thread, NULL);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    vector_free(&pool->threads);
    pthread_cond_destroy(&pool->work);
    pthread_cond_destroy(&pool->backlog);
    pthread_mutex_destroy(&pool->lock);
}
