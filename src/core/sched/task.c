#include "core/sched/task.h"

#include "backends/call.h"
#include "backends/unwritten.h"
#include "core/sched/retire.h"
#include "core/trace/ranges.h"
#include "core/trace/trace.h"

/* ---- Host tasks ---- */

/* A host task from its start to its end, which may come after its function has returned. */
typedef struct running {
    call call;
    command *task;
    slc_context *context;
    runnable ending;
    atomic_bool is_deferred; /* set by slc_call_defer, for slc_call_finish to find on any thread */
    _Atomic int parties; /* the function, and the slc_call_finish that a deferral promises. The last ends the task. */
    _Atomic int result;  /* the first that is not zero */
} running;

static void end_task(command *task, slc_status status) {
    if (task->ended) *task->ended = clock_now();
    domain *held = lock_domain_of(task->queue->handle.context, &task->queue->domain);
    if (status) {
        flush_deferred(held);
        command_fail(task, status);
    }
    command_retire(held, task);
    dispatch_and_unlock(held);
}

static void end_running(runnable *self) {
    running *task = CONTAINER(self, running, ending);
    end_task(task->task, call_close(&task->call, task->result, "its function"));
    free(task);
}

static bool is_last_party(running *task, int result) {
    atomic_compare_exchange_strong(&task->result, &(int){0}, result);
    return atomic_fetch_sub(&task->parties, 1) == 1;
}

static void set_owner(command *task, uint64_t owner) {
    atomic_store_explicit(&task->owner, owner, memory_order_relaxed);
    this_thread()->owned += owner ? 1 : -1;
}

static void run(runnable *self) {
    command *task = CONTAINER(self, command, runnable);
    slc_device *device = task->queue->device;
    running *made = malloc(sizeof *made);
    slc_status status = made ? call_open(&made->call, &task->operation, device, NULL) : fail_no_memory();
    if (status) {
        free(made);
        end_task(task, status);
        return;
    }
    made->call.host_task = made;
    made->task = task;
    made->context = device->handle.context;
    made->ending.run = end_running;
    atomic_init(&made->is_deferred, false);
    atomic_init(&made->parties, 1);
    atomic_init(&made->result, 0);

    unwritten_discard_arguments(&task->operation);
    if (task->started) *task->started = clock_now();
    if (task->traced) trace_start(made->context->trace, task);
    if (made->context->names_ranges) range_push_command(task);
    set_owner(task, this_thread()->id);
    ASSERT(holds_no_lock());
    int result = task->operation.task.function(&made->call.visible);
    set_owner(task, 0);
    if (made->context->names_ranges) range_pop();
    workers_nearly_done(&made->context->tasks);
    if (is_last_party(made, result)) end_running(&made->ending);
}

void task_start(domain *held, command *task) {
    ASSERT_HELD(held);
    task->runnable.run = run;
    workers_post(&held->context->tasks, &task->runnable);
}

void slc_call_defer(const slc_call *visible) {
    running *task = visible ? ((const call *)visible)->host_task : NULL;
    if (task && !atomic_exchange(&task->is_deferred, true)) atomic_fetch_add(&task->parties, 1);
}

void slc_call_finish(const slc_call *visible, int result) {
    running *task = visible ? ((const call *)visible)->host_task : NULL;
    /* A runtime thread ends it: the context waits for those, and this one may be anybody's. */
    if (task && atomic_load(&task->is_deferred) && is_last_party(task, result))
        workers_post(&task->context->background, &task->ending);
}

/* ---- Clean-ups ---- */

static void run_cleanup(runnable *self) {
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
    if (made) *made = (cleanup){.runnable.run = run_cleanup, .callback = callback};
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
