#include "core/sched/cleanup.h"

#include "core/sched/lane.h"

static void run(runnable *self) {
    cleanup *due = CONTAINER(self, cleanup, runnable);
    ASSERT(holds_no_lock());
    due->callback.function(due->callback.data);
    workers_nearly_done(&due->queue->handle.context->tasks);
    domain *held = flush_deferred(lock_queue(due->queue));
    list_remove(&due->link);
    queue_review(held, due->queue);
    held->needs_dispatch = held->has_news = true;
    dispatch_and_unlock(held);
    free(due);
}

cleanup *cleanup_create(slc_cleanup callback) {
    cleanup *made = malloc(sizeof *made);
    if (made) *made = (cleanup){.runnable.run = run, .callback = callback};
    return made;
}

void cleanup_post(domain *held, const command *ending) {
    ASSERT_HELD(held);
    cleanup *due = ending->cleanup;
    due->queue = ending->queue;
    due->order = ending->user.order;
    list_append(&due->queue->cleanups, &due->link);
    workers_post(&held->context->tasks, &due->runnable);
}

bool cleanup_is_pending(const slc_queue *queue, uint64_t order) {
    if (thread_is_ours()) return false; /* the caller may be that very clean-up, or hold the thread that it needs */
    LIST_EACH(link, &queue->cleanups)
    if (CONTAINER(link, cleanup, link)->order < order) return true;
    return false;
}
