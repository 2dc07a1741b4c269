/* Runs a program: sets its context up, makes the calls that observe, and compares what they see with the model. */
#include "runner.h"

#include <stdarg.h>

bool note_problem(runner *run, const char *format, ...) {
    char *problem = run->result.problem;
    if (*problem) return false;
    int length = snprintf(problem, sizeof run->result.problem, "thread %zu, action %zu: ", run->thread, run->position);
    va_list values;
    va_start(values, format);
    vsnprintf(problem + length, sizeof run->result.problem - (size_t)length, format, values);
    va_end(values);
    return false;
}

bool expect_status(runner *run, const char *what, slc_status found, slc_status expected) {
    return found == expected || note_problem(run, "%s gave %s, not %s (%s)", what, slc_status_name(found),
                                             slc_status_name(expected), found ? slc_last_error() : "");
}

static void expect_bytes(runner *run, const char *what, region where, const uint8_t *found, const uint8_t *expected) {
    if (memcmp(found, expected, where.size) == 0) return;
    size_t n = 0;
    while (n + 1 < where.size && found[n] == expected[n]) n++;
    note_problem(run, "%s: byte %zu of store %u is %u, not %u", what, where.offset + n, where.store, found[n],
                 expected[n]);
}

/* A mapping is used as late as can be, so that whatever wrongly overtook it shows. */
static void let_go(runner *run) {
    if (run->mapped) {
        slc_access access = access_of_mapping(&run->mapping);
        if (access != SLC_DISCARD)
            expect_bytes(run, "at the end of a mapping", run->mapping.out, run->mapped, run->bytes_when_mapped);
        if (access != SLC_READ) stir_mapped(&run->mapping, run->mapped);
        EXPECT_OK(run, slc_unmap(run->buffers[run->mapping.out.store], run->mapped));
        run->mapped = NULL;
    }
    pthread_mutex_lock(&run->gate_lock);
    run->gate_openings++;
    pthread_cond_broadcast(&run->gate_opened);
    pthread_mutex_unlock(&run->gate_lock);
}

static void wait_for_queue(runner *run, size_t queue) {
    expect_status(run, "slc_queue_wait", slc_queue_wait(run->queues[queue]), run->expected.unreported[queue]);
    run->expected.unreported[queue] = SLC_OK;
}

/* Follows every report of a failure, since which other queues that sets going again is left open. */
static void settle(runner *run) {
    for (size_t queue = 0; queue < QUEUES; queue++) wait_for_queue(run, queue);
    while (run->downloads) {
        download *done = run->downloads;
        char what[64];
        snprintf(what, sizeof what, "the copy of action %zu", done->position);
        expect_bytes(run, what, (region){PLAIN, 0, WINDOW, 1, 0}, done->found, done->expected);
        run->downloads = done->next;
        free(done);
    }
}

static void map(runner *run, const action *call) {
    region where = call->out;
    slc_access access = access_of_mapping(call);
    slc_buffer *buffer = run->buffers[where.store];
    uint8_t *bytes = run->expected.bytes[where.store] + where.offset;
    bool readable = access == SLC_DISCARD || !model_is_tainted(&run->expected, where);
    /* A buffer that is mapped on a device takes room that other commands may need. */
    bool on_device = (call->queue == THERE || call->queue == IN_ORDER_THERE) && !run->shared->whole->limits_memory;
    void *mapped = NULL;
    slc_status status =
        on_device ? slc_map_on(run->shared->there, buffer, access, offset_in_buffer(run, where), where.size, &mapped)
                  : slc_map(buffer, access, offset_in_buffer(run, where), where.size, &mapped);
    expect_status(run, "the mapping", status, readable ? SLC_OK : SLC_SKIPPED);
    run->mapping = *call;
    run->mapped = mapped;
    if (!mapped) {
        settle(run);
        return;
    }
    if (access != SLC_DISCARD) expect_bytes(run, "at the start of a mapping", where, mapped, bytes);
    memcpy(run->bytes_when_mapped, bytes, where.size);
    if (access == SLC_READ) return;
    stir_mapped(call, bytes);
    model_taint(&run->expected, where, false);
}

static void look_at_event(runner *run, const action *call) {
    slc_event *event = run->events[call->event];
    slc_status expected = run->expected.events[call->event];
    bool ended = false;
    if (!event) return;
    if (call->kind == POLL_EVENT && expected == SLC_OK) {
        EXPECT_OK(run, slc_event_query(event, &ended));
        return;
    }
    let_go(run);
    expect_status(run, "slc_event_wait", slc_event_wait(event), expected);
    if (expected) settle(run);
}

static void release_wrap(runner *run) {
    /* It may be the first to report why bytes are tainted. */
    slc_status status = slc_release(run->buffers[WRAPPED]);
    if (status == SLC_TASK_FAILED && model_is_tainted(&run->expected, (region){WRAPPED, 0, WINDOW, 1, 0}))
        settle(run);
    else
        EXPECT_OK(run, status);
    for (uint32_t n = 0; n < WINDOW; n++)
        if (!run->expected.tainted[WRAPPED][n])
            expect_bytes(run, "after a release", (region){WRAPPED, n, 1, 1, 0}, run->home + n,
                         run->expected.bytes[WRAPPED] + n);
}

static void wrap(runner *run) {
    memcpy(run->home, run->expected.bytes[WRAPPED], WINDOW);
    EXPECT_OK(run, slc_buffer_wrap(run->shared->context, WINDOW, run->home, NULL, &run->buffers[WRAPPED]));
}

/* Leaves its bytes unspecified. Plans would go on naming the old one. */
static void replace_buffer(runner *run, uint32_t store) {
    if (run->mapped && run->mapping.out.store == store) let_go(run);
    if (store < SHARED_BUFFERS && (run->graph || run->plans[0] || run->plans[1])) release_plans(run);
    EXPECT_OK(run, slc_release(run->buffers[store]));
    EXPECT_OK(run, slc_buffer_create(run->shared->context, WINDOW, NULL, &run->buffers[store]));
}

static void renew(runner *run, const action *call) {
    uint32_t store = call->out.store;
    if (store == WRAPPED) {
        let_go(run);
        release_wrap(run);
        wrap(run);
        model_taint(&run->expected, call->out, false);
        return;
    }
    replace_buffer(run, store);
    for (uint32_t size = call->k % 2 ? WINDOW : WINDOW / 2, at = 0; at < WINDOW; at += size)
        run_command(run, &(action){FILL, call->queue, .out = {store, at, size, 1, 0}, .k = call->k, .variant = 4,
                                   .after = NO_SLOT, .event = NO_SLOT, .discards = true});
}

static void perform(runner *run, const action *next) {
    if (next->renews && next->out.store != WRAPPED) replace_buffer(run, next->out.store);
    if (next->kind <= REPLAY) {
        (next->is_node ? record_node : run_command)(run, next);
        return;
    }
    if (next->kind <= WAIT_FOR_QUEUE) let_go(run);
    switch (next->kind) {
    case LET_GO: break;
    case MAP: map(run, next); break;
    case WAIT_FOR_QUEUE:
        if (run->expected.unreported[next->queue]) settle(run);
        wait_for_queue(run, next->queue);
        break;
    case WAIT_FOR_EVENT:
    case POLL_EVENT: look_at_event(run, next); break;
    case RENEW: renew(run, next); break;
    case FINALIZE: finalize_plan(run, next); break;
    default: change_plan(run, next);
    }
}

/* Maps each stretch of readable bytes, and the first and last byte of each stretch of tainted ones. */
static void check_buffer(runner *run, uint32_t store) {
    const bool *tainted = run->expected.tainted[store];
    for (uint32_t first = 0, end = 0; first < WINDOW; first = end) {
        while (end < WINDOW && tainted[end] == tainted[first]) end++;
        perform(run, &(action){MAP, .out = {store, first, tainted[first] ? 1 : end - first, 1, 0}});
        perform(run, &(action){MAP, .out = {store, end - 1, 1, 1, 0}});
    }
    let_go(run);
}

static action whole_copy(uint32_t to, uint32_t from) {
    return (action){COPY,
                    IN_ORDER_HERE,
                    {from, 0, WINDOW, 1, 0},
                    {to, 0, WINDOW, 1, 0},
                    .after = NO_SLOT,
                    .event = NO_SLOT,
                    .discards = true};
}

static void start_thread(runner *run) {
    const world *shared = run->shared;
    slc_device *devices[QUEUES] = {shared->here,  shared->here,  shared->here,
                                   shared->there, shared->there, shared->host};
    const uint32_t flags[QUEUES] = {0, SLC_IN_ORDER, SLC_PROFILING, SLC_IN_ORDER, 0, 0};
    for (size_t q = 0; q < QUEUES; q++) CHECK_OK(slc_queue_create(devices[q], flags[q], &run->queues[q]));
    memcpy(run->buffers, shared->buffers, sizeof shared->buffers);
    CHECK_OK(slc_buffer_create(shared->context, WINDOW, run->expected.bytes[TEMPORARY], &run->buffers[TEMPORARY]));
    wrap(run);
    slc_status status = slc_alloc(shared->here, SLC_DEVICE_MEMORY, WINDOW, (void **)&run->pointer);
    if (status != SLC_UNSUPPORTED) CHECK_OK(status);
    action upload = whole_copy(POINTER, PLAIN);
    run_command(run, &upload);
}

static void finish_thread(runner *run) {
    let_go(run);
    for (uint32_t store = 0; store < POINTER && !*run->result.problem; store++) check_buffer(run, store);
    settle(run);
    action last_download = whole_copy(PLAIN, POINTER);
    run_command(run, &last_download);
    settle(run);
    release_plans(run);
    release_wrap(run);
    slc_release(run->buffers[TEMPORARY]);
    if (run->pointer) EXPECT_OK(run, slc_free(run->shared->here, run->pointer));
    for (size_t e = 0; e < EVENT_SLOTS; e++) slc_release(run->events[e]);
    for (size_t q = 0; q < QUEUES; q++) slc_release(run->queues[q]);
}

static void run_thread(size_t thread, void *runners) {
    runner *run = (runner *)runners + thread;
    const script *own = &run->shared->whole->scripts[thread];
    start_thread(run);
    for (; run->position < own->count && !*run->result.problem; run->position++)
        perform(run, &own->actions[run->position]);
    finish_thread(run);
}

static void set_number(const char *name, uint32_t value) {
    char text[16];
    snprintf(text, sizeof text, "%u", value);
    CHECK_EQ(value ? setenv(name, text, 1) : unsetenv(name), 0);
}

static void make_world(world *made, const runner *runners) {
    size_t threads = made->whole->threads;
    set_number("SLUICE_LINGER_US", made->whole->lingers ? 10000000 : 0);
    set_number("SLUICE_BATCH_SIZE", made->whole->batch_size);
    slc_context_options options = {.devices = fixture_selector(), .cpu_threads = 3, .discrete_cpus = 2};
    options.memory_limit = made->whole->limits_memory ? RESIDENT_BUFFERS * threads * WINDOW : 0;
    CHECK_OK(slc_context_create(&options, &made->context));
    made->here = device_under_test(made->context);
    made->there = find_device(made->context, "cpu", 2);
    made->host = find_device(made->context, "cpu", 0);
    CHECK_OK(slc_program_create(made->context, &(slc_source){.data = stir_source}, 1, &made->code));
    CHECK_OK(slc_program_kernel(made->code, "stir_0", &made->stirs[0]));
    CHECK_OK(slc_program_kernel(made->code, "stir_1", &made->stirs[1]));
    CHECK_OK(slc_function_kernel(made->context, stir_items, "stir_items", &made->stir_function));
    for (size_t store = 0; store < SHARED_BUFFERS; store++) {
        uint8_t initial[MOST_THREADS][WINDOW];
        for (size_t t = 0; t < threads; t++) memcpy(initial[t], runners[t].expected.bytes[store], WINDOW);
        CHECK_OK(slc_buffer_create(made->context, threads * WINDOW, initial, &made->buffers[store]));
    }
}

static void release_world(world *released, verdict *total) {
    for (size_t d = 0; d < slc_device_count(released->context); d++) {
        slc_device *device = slc_device_at(released->context, d);
        total->commands += slc_device_counter(device, SLC_COMMANDS);
        total->replayed += slc_device_counter(device, SLC_REPLAYED_COMMANDS);
        total->repeated += slc_device_counter(device, SLC_REPEATED_COMMANDS);
        total->evictions += slc_device_counter(device, SLC_EVICTIONS);
    }
    for (size_t store = 0; store < SHARED_BUFFERS; store++) CHECK_OK(slc_release(released->buffers[store]));
    void *handles[] = {released->stirs[0], released->stirs[1], released->stir_function, released->code,
                       released->context};
    for (size_t h = 0; h < COUNT_OF(handles); h++) CHECK_OK(slc_release(handles[h]));
}

verdict run_program(const program *run) {
    world shared = {.whole = run};
    runner *runners = calloc(run->threads, sizeof *runners);
    CHECK(runners);
    for (size_t t = 0; t < run->threads; t++) {
        runners[t] =
            (runner){&shared, t, .gate_lock = PTHREAD_MUTEX_INITIALIZER, .gate_opened = PTHREAD_COND_INITIALIZER};
        model_start(&runners[t].expected, t);
    }
    make_world(&shared, runners);
    run_threads(run->threads, run_thread, runners);
    verdict total = {0};
    memcpy(shared.buffers, runners->buffers, sizeof shared.buffers); /* a lone thread may have replaced them */
    release_world(&shared, &total);
    for (runner *one = runners; one < runners + run->threads; one++) {
        if (one->cleanups_due) note_problem(one, "%zd clean-ups are still due", (ssize_t)one->cleanups_due);
        if (!*total.problem) memcpy(total.problem, one->result.problem, sizeof total.problem);
        total.skipped += one->result.skipped;
    }
    free(runners);
    return total;
}
