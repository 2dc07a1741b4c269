#include "core/task.h"

#include "backends/call.h"
#include "backends/unwritten.h"
#include "core/ranges.h"
#include "core/retire.h"
#include "core/submit.h"
#include "core/trace.h"
#include "core/wait.h"

/* A host task from its start to its end, which may come after its function has returned. */
typedef struct running {
    call call;
    command *task;
    slc_context *context;
    chore ending;
    atomic_bool is_deferred; /* set by slc_call_defer, for slc_call_finish to find on any thread */
    _Atomic int parties; /* the function, and the slc_call_finish that a deferral promises. The last ends the task. */
    _Atomic int result;  /* the first that is not zero */
} running;

static void end_task(command *task, slc_status status) {
    if (task->ended) *task->ended = clock_now();
    domain *held = domain_enter_aside(task->queue->handle.context, &task->queue->domain);
    if (status) {
        domain_end_passage(held);
        command_fail(task, status);
    }
    command_end(held, task);
    command_recycle(held, task);
    domain_leave(held);
}

static void end_running(chore *self) {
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

static void run(chore *self) {
    command *task = CONTAINER(self, command, chore);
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
    int result = task->operation.task.function(&made->call.visible);
    set_owner(task, 0);
    if (made->context->names_ranges) range_pop();
    workers_nearly_done(&made->context->tasks);
    if (is_last_party(made, result)) end_running(&made->ending);
}

void task_start(domain *held, command *task) {
    task->chore.run = run;
    workers_post(&held->context->tasks, &task->chore);
}

void slc_call_defer(const slc_call *visible) {
    running *task = visible ? ((const call *)visible)->host_task : NULL;
    if (task && !atomic_exchange(&task->is_deferred, true)) atomic_fetch_add(&task->parties, 1);
}

void slc_call_finish(const slc_call *visible, int result) {
    running *task = visible ? ((const call *)visible)->host_task : NULL;
    /* A runtime thread ends it: the context waits for those, and this one may be anybody's. */
    if (task && atomic_load(&task->is_deferred) && is_last_party(task, result))
        workers_post(&task->context->chores, &task->ending);
}

static slc_status submit_task(slc_queue *queue, command_kind kind, slc_function *function, const slc_arg *args,
                              size_t count, const slc_submit *submit) {
    submission next;
    draft made;
    draft_init(&made);
    slc_status status = submit_begin(&next, queue, submit, kind == COMMAND_NATIVE_TASK ? SLC_CAPTURABLE : 0);
    if (!status)
        status = draft_task(&made, queue->device, kind, function, next.options->flags & SLC_CAPTURABLE, args, count);
    return submit_draft(&next, &made, status);
}

slc_status slc_host_task(slc_queue *queue, slc_function *function, const slc_arg *args, size_t count,
                         const slc_submit *submit) {
    return answer(__func__, submit_task(queue, COMMAND_HOST_TASK, function, args, count, submit));
}

slc_status slc_native_task(slc_queue *queue, slc_function *function, const slc_arg *args, size_t count,
                           const slc_submit *submit) {
    return answer(__func__, submit_task(queue, COMMAND_NATIVE_TASK, function, args, count, submit));
}
