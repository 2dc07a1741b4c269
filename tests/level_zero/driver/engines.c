/* Queues, fences and the engines that run lists.
 *
 * An engine starts commands in order, but does a command's work only once something needs it to have
 * ended, and then the latest first. So a missing event or barrier gives a wrong result every time. */
#include "driver.h"

#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

enum { LAG_NANOSECONDS = 20 * 1000 };

typedef struct fence {
    object base;
    bool signalled;
} fence;

typedef struct submission {
    object *queue;
    fence *fence;
    struct submission *next;
    bool has_visible_event;
    uint32_t count;
    command_list *lists[];
} submission;

typedef struct engine {
    bool has_thread;
    pthread_cond_t wanted;
    submission *oldest, *newest;
    submission *ending; /* all of its commands have started */
    const command **started;
    size_t started_count;
} engine;

typedef struct command_queue {
    object base;
    uint32_t group;
    engine *engine;
} command_queue;

static engine engines[ENGINES];

/* ---- Running, on an engine's thread with the lock held ---- */

static void lag(void) {
    pthread_mutex_unlock(&driver.lock);
    nanosleep(&(struct timespec){.tv_nsec = LAG_NANOSECONDS}, NULL);
    pthread_mutex_lock(&driver.lock);
}

static void move_data(const engine *on, const command *next) {
    if (next->kind == COMMAND_LAUNCH) launch_run(next->launch, (size_t)(on - engines));
    for (size_t row = 0; row < next->rows; row++)
        memcpy(next->to + row * next->to_pitch, next->from + row * next->from_pitch, next->row_size);
    for (size_t at = 0; next->kind == COMMAND_FILL && at < next->row_size; at += next->pattern_size)
        memcpy(next->to + at, next->pattern, next->pattern_size);
}

static event *subject_of(const command *of, size_t index) { return (event *)of->uses[of->wait_count + index]; }

static void write_times(const command *query) {
    uint64_t mask = ((uint64_t)1 << KERNEL_TIMER_BITS) - 1;
    for (size_t i = 0; i < query->subject_count; i++) {
        const event *timed = subject_of(query, i);
        REQUIRE(timed->signalled, "event %zu has no times yet", i);
        ((ze_kernel_timestamp_result_t *)query->to)[i] =
            (ze_kernel_timestamp_result_t){.global = {timed->started & mask, timed->ended & mask}};
    }
}

/* An engine of a lost device stops for good. */
static void stop_if_lost(engine *on) {
    while (driver.lost) pthread_cond_wait(&on->wanted, &driver.lock);
}

static void run(engine *on, const command *next) {
    stop_if_lost(on);
    uint64_t started = timer_now();
    if (next->kind == COMMAND_TIMESTAMP) memcpy(next->to, &started, sizeof started);
    if (next->kind == COMMAND_QUERY_TIMES) write_times(next);
    if (next->kind == COMMAND_RESET) subject_of(next, 0)->signalled = false;
    if (next->kind == COMMAND_LAUNCH || next->kind == COMMAND_COPY || next->kind == COMMAND_FILL) {
        pthread_mutex_unlock(&driver.lock);
        move_data(on, next);
        pthread_mutex_lock(&driver.lock);
        stop_if_lost(on);
    }
    for (size_t i = 0; i < next->use_count; i++) next->uses[i]->pending--;
    if (!next->signal) return;
    REQUIRE(!next->signal->signalled, "an event is signalled again with no reset between");
    next->signal->signalled = true;
    next->signal->promised--;
    next->signal->started = started;
    next->signal->ended = timer_now();
    pthread_cond_broadcast(&driver.progress);
}

static void end_started(engine *on, size_t index) {
    const command *ending = on->started[index];
    memmove(on->started + index, on->started + index + 1, (--on->started_count - index) * sizeof *on->started);
    run(on, ending);
}

static void end_all(engine *on) {
    while (on->started_count) end_started(on, on->started_count - 1);
    submission *ended = on->ending;
    if (!ended) return;
    if (ended->has_visible_event) lag();
    stop_if_lost(on);
    for (uint32_t i = 0; i < ended->count; i++) ended->lists[i]->base.pending--;
    ended->queue->pending--;
    if (ended->fence) {
        ended->fence->base.pending--;
        ended->fence->signalled = true;
    }
    on->ending = NULL;
    free(ended);
    pthread_cond_broadcast(&driver.progress);
}

static void wait_for(engine *on, const event *awaited) {
    for (size_t i = on->started_count; i-- > 0 && !awaited->signalled;)
        if (on->started[i]->signal == awaited) end_started(on, i);
    if (!awaited->signalled) end_all(on);
    while (stop_if_lost(on), !awaited->signalled) {
        REQUIRE(awaited->promised, "a command waits for an event that nothing submitted will signal");
        pthread_cond_wait(&driver.progress, &driver.lock);
    }
}

static void start(engine *on, const command_list *list, const command *next) {
    if (list->in_order && next > list->commands && on->started_count && on->started[on->started_count - 1] == next - 1)
        end_started(on, on->started_count - 1);
    for (size_t i = 0; i < next->wait_count; i++) wait_for(on, (const event *)next->uses[i]);
    if (next->kind == COMMAND_BARRIER) end_all(on);
    if (next->kind == COMMAND_BARRIER || next->kind == COMMAND_WAIT || next->kind == COMMAND_RESET) {
        run(on, next);
        return;
    }
    on->started = grown(on->started, on->started_count, sizeof *on->started);
    on->started[on->started_count++] = next;
}

static void *work(void *data) {
    engine *on = data;
    memory_reveal();
    prctl(PR_SET_TIMERSLACK, 1);
    LOCK();
    for (;;) {
        if (!on->oldest || driver.held) end_all(on);
        if (!on->oldest || driver.held) {
            while (!on->oldest || driver.held) pthread_cond_wait(&on->wanted, &driver.lock);
            lag();
        }
        stop_if_lost(on);
        submission *next = on->oldest;
        on->oldest = next->next;
        for (uint32_t i = 0; i < next->count; i++)
            for (size_t at = 0; at < next->lists[i]->count; at++)
                start(on, next->lists[i], &next->lists[i]->commands[at]);
        if (on->ending) end_all(on);
        on->ending = next;
    }
    return NULL;
}

void engines_wake(void) {
    for (int i = 0; i < ENGINES; i++)
        if (engines[i].has_thread) pthread_cond_signal(&engines[i].wanted);
}

/* ---- Queues ---- */

static void start_thread(engine *of) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_cond_init(&of->wanted, NULL);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    REQUIRE(pthread_create(&thread, NULL, work, of) == 0, "cannot start an engine");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_detach(thread);
    of->has_thread = true;
}

static ze_result_t create_queue(ze_context_handle_t owner, ze_device_handle_t device,
                                const ze_command_queue_desc_t *wanted, ze_command_queue_handle_t *handle) {
    ENTER();
    bool computes = wanted->ordinal == COMPUTE_GROUP;
    REQUIRE(wanted->stype == ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC && device, "a bad description");
    REQUIRE(computes || (wanted->ordinal == COPY_GROUP && driver.has_copy_engine), "no group %u", wanted->ordinal);
    REQUIRE(wanted->index < (computes ? COMPUTE_ENGINES : COPY_ENGINES), "no engine %u", wanted->index);
    REQUIRE(!wanted->index || (wanted->flags & ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY), "an index needs EXPLICIT_ONLY");
    REQUIRE(wanted->mode == ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS, "in another mode a submission may block");
    command_queue *made = object_create("command_queue", sizeof *made, AS(context, owner));
    made->group = wanted->ordinal;
    made->engine = &engines[(computes ? COPY_ENGINES : 0) + wanted->index];
    if (!made->engine->has_thread) start_thread(made->engine);
    *handle = (ze_command_queue_handle_t)made;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_queue(ze_command_queue_handle_t handle) {
    LOCK();
    object_destroy(__func__, &AS(command_queue, handle)->base);
    object_release((object *)handle);
    return ZE_RESULT_SUCCESS;
}

static void take_command(submission *into, const command *taken, uint32_t group) {
    driver_counts *counts = &driver.counts;
    for (size_t i = 0; i < taken->use_count; i++) {
        REQUIRE(!taken->uses[i]->destroyed, "a command names a destroyed %s", taken->uses[i]->kind);
        taken->uses[i]->pending++;
    }
    if (taken->signal) {
        taken->signal->promised++;
        counts->signals++;
        counts->host_visible_signals += taken->signal->host_visible;
        into->has_visible_event |= taken->signal->host_visible;
    }
    counts->launches += taken->kind == COMMAND_LAUNCH;
    counts->barriers += taken->kind == COMMAND_BARRIER;
    counts->fills += taken->kind == COMMAND_FILL;
    uint64_t bytes = taken->rows * taken->row_size;
    if (taken->to_device && !taken->from_device) counts->bytes_to_device += bytes;
    if (taken->from_device && !taken->to_device) counts->bytes_from_device += bytes;
    if (group == COPY_GROUP) counts->copy_engine_bytes += bytes;
}

static ze_result_t execute(ze_command_queue_handle_t handle, uint32_t count, ze_command_list_handle_t *lists,
                           ze_fence_handle_t to_signal) {
    ENTER();
    command_queue *queue = AS(command_queue, handle);
    REQUIRE(count, "no list is given");
    if (driver.lost) return ZE_RESULT_ERROR_DEVICE_LOST;
    submission *made = new_bytes(sizeof *made + count * sizeof *made->lists);
    made->queue = &queue->base;
    made->count = count;
    queue->base.pending++;
    if (to_signal) {
        made->fence = AS(fence, to_signal);
        REQUIRE(made->fence->base.parent == &queue->base, "the fence is another queue's");
        REQUIRE(!made->fence->signalled && !made->fence->base.pending, "the fence was not reset");
        made->fence->base.pending++;
    }
    for (uint32_t i = 0; i < count; i++) {
        command_list *list = made->lists[i] = AS(command_list, lists[i]);
        REQUIRE(list->closed && list->group == queue->group, "list %u is open, or of another group", i);
        REQUIRE(!list->base.pending, "list %u is in flight", i);
        list->base.pending++;
        for (size_t at = 0; at < list->count; at++) take_command(made, &list->commands[at], queue->group);
        driver.counts.lists++;
        driver.counts.in_order_lists += list->in_order;
    }
    driver.counts.submissions++;
    engine *on = queue->engine;
    *(on->oldest ? &on->newest->next : &on->oldest) = made;
    on->newest = made;
    pthread_cond_signal(&on->wanted);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t wait_until_idle(const object *awaited, uint64_t timeout) {
    REQUIRE(!timeout || timeout == UINT64_MAX, "only queries, and waits with no time limit, are implemented");
    if (!timeout && awaited->pending && !driver.lost) return ZE_RESULT_NOT_READY;
    while (awaited->pending && !driver.lost) pthread_cond_wait(&driver.progress, &driver.lock);
    return driver.lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

static ze_result_t wait_for_queue(ze_command_queue_handle_t handle, uint64_t timeout) {
    LOCK();
    return wait_until_idle(&AS(command_queue, handle)->base, timeout);
}

/* ---- Fences ---- */

static ze_result_t create_fence(ze_command_queue_handle_t queue, const ze_fence_desc_t *wanted,
                                ze_fence_handle_t *handle) {
    ENTER();
    REQUIRE(wanted->stype == ZE_STRUCTURE_TYPE_FENCE_DESC && !wanted->flags, "a bad description");
    *handle = object_create("fence", sizeof(fence), AS(command_queue, queue));
    driver.counts.fences_made++;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_fence(ze_fence_handle_t handle) {
    LOCK();
    object_destroy(__func__, &AS(fence, handle)->base);
    object_release((object *)handle);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t query_fence(ze_fence_handle_t handle) {
    LOCK();
    driver.counts.queries++;
    if (driver.lost) return ZE_RESULT_ERROR_DEVICE_LOST;
    return AS(fence, handle)->signalled ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

static ze_result_t wait_for_fence(ze_fence_handle_t handle, uint64_t timeout) {
    LOCK();
    return wait_until_idle(&AS(fence, handle)->base, timeout);
}

static ze_result_t reset_fence(ze_fence_handle_t handle) {
    ENTER();
    REQUIRE(!AS(fence, handle)->base.pending, "the fence is in flight");
    ((fence *)handle)->signalled = false;
    return ZE_RESULT_SUCCESS;
}

TABLE(CommandQueue, command_queue, .pfnCreate = create_queue, .pfnDestroy = destroy_queue,
      .pfnExecuteCommandLists = execute, .pfnSynchronize = wait_for_queue)
TABLE(Fence, fence, .pfnCreate = create_fence, .pfnDestroy = destroy_fence, .pfnQueryStatus = query_fence,
      .pfnHostSynchronize = wait_for_fence, .pfnReset = reset_fence)
