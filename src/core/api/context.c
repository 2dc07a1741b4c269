#include "core/api/context.h"

#include "base/cores.h"
#include "core/api/pointer.h"
#include "core/api/reducers.h"
#include "core/memory/pool.h"
#include "core/memory/recycle.h"
#include "core/sched/dispatch.h"
#include "core/sched/lane.h"
#include "core/sched/merge.h"
#include "core/sched/wait.h"
#include "core/submit/sequencer.h"
#include "core/trace/ranges.h"
#include "core/trace/trace.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <time.h>

enum {
    DEFAULT_TRACE_LIMIT = 250000, /* commands, which make a file that a browser can still open */
    MAX_LINGER_US = 2000000000,
    MAX_CPU_THREADS = 1024,
    MAX_DISCRETE_CPUS = 32,
    MAX_THREADS = 1024 /* for host tasks, and again for background work */
};

/* Leaves `value` alone if the variable is unset or empty. */
static slc_status read_number(const char *variable, uint64_t most, uint64_t *value) {
    const char *given = getenv(variable);
    if (!given || !*given) return SLC_OK;
    char *end;
    errno = 0;
    uint64_t number = strtoull(given, &end, 10);
    while (isspace((unsigned char)*end)) end++;
    if (*end || errno || strchr(given, '-') || number > most)
        return fail(SLC_INVALID, "%s is \"%s\", but must be a whole number from 0 to %llu", variable, given,
                    (unsigned long long)most);
    *value = number;
    return SLC_OK;
}

static slc_status read_count(uint32_t given, const char *field, const char *variable, uint32_t most, uint32_t *count) {
    if (given > most) return fail(SLC_LIMIT, "options.%s is %u, but the limit is %u", field, given, most);
    uint64_t value = given;
    slc_status status = given ? SLC_OK : read_number(variable, most, &value);
    *count = (uint32_t)value;
    return status;
}

static slc_status read_settings(slc_context *context, const slc_context_options *options, backend_options *shared) {
    uint64_t linger = DEFAULT_LINGER_US, replays = 1, checks = 0, fuses = FUSE_IF_FASTER;
    slc_status status = check_reserved(options->reserved, sizeof options->reserved, "options");
    if (!status) status = read_number("SLUICE_LINGER_US", MAX_LINGER_US, &linger);
    if (!status) status = read_number("SLUICE_REPLAY", 1, &replays);
    if (!status) status = read_number("SLUICE_FUSE", FUSE_ALWAYS, &fuses);
    if (!status) status = read_number("SLUICE_CHECK", 1, &checks);
    if (!status)
        status = read_count(options->cpu_threads, "cpu_threads", "SLUICE_CPU_THREADS", MAX_CPU_THREADS,
                            &shared->cpu_threads);
    if (!status)
        status = read_count(options->discrete_cpus, "discrete_cpus", "SLUICE_DISCRETE_CPUS", MAX_DISCRETE_CPUS,
                            &shared->discrete_cpus);
    if (!status) status = cache_open(options->cache_dir, &context->cache);
    if (!shared->cpu_threads) shared->cpu_threads = core_count();
    shared->cache = context->cache;
    context->linger = linger * 1000;
    context->replays = replays;
    context->fusion =
        (fusion_host){checks ? FUSE_NEVER : fuses, &context->background, &context->builds, context, pointer_is_known};
    context->names_ranges = ranges_are_wanted();
    context->checks = shared->checks = checks;
    context->memory_limit = options->memory_limit ? options->memory_limit : SIZE_MAX;
    return status;
}

bool context_is_drained(slc_context *context) {
    size_t outstanding = 0;
    domain *held;
    for (size_t i = 0; (held = lock_next_and_flush(context, &i)); dispatch_and_unlock(held))
        outstanding += held->outstanding;
    return !outstanding;
}

static bool has_no_batches(domain *held, void *data) {
    (void)data;
    return list_is_empty(&held->busy_lanes);
}

/* A command can be seen to end a moment before its batch does. */
static void wait_for_batches(slc_context *context) {
    domain *held;
    for (size_t i = 0; (held = lock_next_and_flush(context, &i)); dispatch_and_unlock(held))
        wait_until(&held, &(waiting){.is_over = has_no_batches, .deadline = FOREVER});
}

void context_destroy(slc_context *context) {
    domain *held;
    wait_for_batches(context);
    workers_stop(&context->tasks);
    for (size_t i = 0; (held = lock_next_and_flush(context, &i)); dispatch_and_unlock(held)) lanes_forget_replays(held);
    workers_stop(&context->background);
    for (size_t i = 0; (held = lock_next_and_flush(context, &i)); dispatch_and_unlock(held)) {
        lanes_close(held);
        recycle_clear(held, false);
        pool_free_unused(held);
    }
    trace_close(context->trace);
    pointers_free_all(context);
    reducers_free(&context->reducers);
    devices_close(context); /* which joins the last threads that can enter a domain */
    for (size_t i = 0; i < DOMAIN_COUNT; i++) {
        sequencer_free(&context->domains[i]);
        lanes_free(&context->domains[i]);
        domain_free(&context->domains[i]);
    }
    free(context->devices);
    cache_close(context->cache);
    failure_log_free(&context->unreported);
    pthread_mutex_destroy(&context->allocations_lock);
    handle_free(context);
}

static bool can_end_at_once(slc_context *context, bool may_block) {
    if (thread_is_ours() || !context_is_drained(context)) return false;
    wait_for_batches(context); /* whose retirement may bring clean-ups due */
    /* Most are over in a moment, and the process may be about to exit. But one may need a lock that the caller holds.
     */
    for (uint64_t deadline = clock_now() + CLEANUP_PATIENCE; !may_block && !workers_are_idle(&context->tasks);) {
        if (clock_now() > deadline) return false;
        nanosleep(&(struct timespec){0, DRAIN_POLL_INTERVAL}, NULL);
    }
    return true;
}

/* Only the release of the context's own handle may wait for a clean-up. */
static void drop(slc_context *context, bool may_block) {
    if (atomic_fetch_sub(&context->holds, 1) != 1) return;
    if (!can_end_at_once(context, may_block)) {
        progress_adopt(context);
        return;
    }
    progress_stop(context);
    context_destroy(context);
}

void context_drop(slc_context *context) { drop(context, false); }

/* Waits for each domain in turn, so that threads which keep to their own stay apart. */
static slc_status wait_for_domains(slc_context *context, uint64_t deadline, bool *ended) {
    slc_status status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    bool have_all_ended = true;
    domain *held;
    for (size_t i = 0; !status && (held = lock_next_and_flush(context, &i)); dispatch_and_unlock(held)) {
        status = wait_for_queues(&held, NULL, deadline, ended);
        have_all_ended &= *ended;
    }
    *ended = !status && have_all_ended;
    return *ended ? failure_log_report(&context->unreported) : status;
}

slc_status slc_context_wait(slc_context *context) {
    return answer(__func__, wait_for_domains(context, FOREVER, &(bool){false}));
}

slc_status slc_context_wait_for(slc_context *context, uint64_t nanoseconds, bool *ended) {
    return answer(__func__, ended ? wait_for_domains(context, deadline_after(nanoseconds), ended)
                                  : fail(SLC_INVALID, "ended is NULL"));
}

static slc_status release(handle *last) {
    slc_context *context = (slc_context *)last;
    domain_slot own;
    atomic_init(&own, NULL);
    domain *held = flush_deferred(lock_domain_of(context, &own));
    domain_unite(&held); /* so that a deadlock is found before anything is waited for */
    slc_status status = wait_for_queues(&held, NULL, FOREVER, NULL);
    dispatch_and_unlock(held);
    if (status) return status;
    for (uint32_t due; !thread_is_ours() && (due = atomic_load(&context->buffer_cleanups));)
        word_wait(&context->buffer_cleanups, due, FOREVER);
    if (context->trace) status = trace_flush(context->trace); /* other handles may keep the context for long */
    slc_status unreported = failure_log_report(&context->unreported);
    if (unreported) status = unreported;
    /* Taking the context down may use this thread's message. */
    failure *why = status ? failure_create(status) : NULL;
    drop(handle_close(last), true);
    if (why) error_set("the context is released, but %s", why->message);
    failure_release(why);
    return status;
}

static void count_fork(void) { process_forks++; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, count_fork); }

static slc_status create(const slc_context_options *options, slc_context **made) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    slc_context *context = aligned_alloc(alignof(slc_context), sizeof *context);
    if (!context) return fail_no_memory();
    memset(context, 0, sizeof *context);
    handle_open(&context->handle, HANDLE_CONTEXT, context, release);
    pthread_mutex_init(&context->allocations_lock, NULL);
    list_init(&context->notices.due);
    for (size_t i = 0; i < DOMAIN_COUNT; i++) domain_init(&context->domains[i], context);

    backend_options shared = {0};
    uint64_t trace_limit = DEFAULT_TRACE_LIMIT;
    slc_status status = read_settings(context, options, &shared);
    if (!status && !vector_reserve(&context->unreported.entries, 1)) status = fail_no_memory();
    if (!status) status = devices_open(context, options->devices, &shared);
    if (!status) status = read_number("SLUICE_TRACE_LIMIT", INT32_MAX, &trace_limit);
    if (!status) status = trace_open(context, options->trace_file, trace_limit, &context->trace);
    if (!status) status = workers_start(&context->tasks, "sluice task", EAGER_TASK_THREADS, MAX_THREADS);
    if (!status) status = workers_start(&context->background, "sluice worker", EAGER_TASK_THREADS, MAX_THREADS);
    if (!status) status = progress_start(context);
    if (!status && context->checks) registry_add(&context->handle);
    if (status)
        context_destroy(context);
    else
        *made = context;
    return status;
}

slc_status slc_context_create(const slc_context_options *options, slc_context **context) {
    slc_status status = check_result(context, "context");
    if (!status) status = create(options ? options : &(slc_context_options){0}, context);
    return answer(__func__, status);
}
