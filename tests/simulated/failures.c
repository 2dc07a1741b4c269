/* The core's answer to each failure of a driver. A workload is run once for each of a point's first visits, with that
 * visit failing. The back end checks its rules throughout, and that nothing is left when the context ends. */
#include "simulated/reset.h"
#include "support/fixture.h"

enum { CHAINS = 3, TURNS = 4, EACH_UP_TO = 8 /* visits; later ones fail ever further apart */ };

static void set_up_simulated(void) {
    simulated_reset();
    set_up_counting();
    reset_at_end();
}

typedef struct step_work {
    uint32_t *words, k;
    size_t count;
} step_work;

static void step_on_device(const void *data) {
    const step_work *given = data;
    for (size_t i = 0; i < given->count; i++) given->words[i] = stepped(given->words[i], given->k);
}

static int step_on_stream(const slc_call *call) {
    step_work work = {call->args[0], *(const uint32_t *)call->args[1], call->sizes[0] / 4};
    simulated_stream *stream = call->stream;
    return !stream->add(stream, step_on_device, &work, sizeof work);
}

/* ---- A workload that visits every point ---- */

typedef struct workload {
    slc_context *context;
    slc_queue *queues[2];
    slc_kernel *step;
    slc_buffer *chains[CHAINS];
    uint32_t factor[CHAINS], offset[CHAINS]; /* word i of a chain should be factor * i + offset */
    slc_status reported;                     /* the first failure that any call gave */
} workload;

static bool succeeds(workload *run, slc_status status) {
    if (status && !strstr(slc_last_error(), "injected failure"))
        FAIL("%s does not name its cause: %s", slc_status_name(status), slc_last_error());
    if (!run->reported) run->reported = status;
    return !status;
}

static void expect_step(workload *run, size_t chain, uint32_t k) {
    run->factor[chain] = stepped(run->factor[chain], 0);
    run->offset[chain] = stepped(run->offset[chain], k);
}

static bool submit_step(workload *run, slc_queue *queue, size_t chain, uint32_t k, bool as_task) {
    slc_arg args[] = {slc_write(run->chains[chain]), slc_i32(k)};
    return succeeds(run, as_task ? slc_native_task(queue, step_on_stream, args, 2, NULL)
                                 : slc_launch(queue, run->step, slc_range1(WORDS), args, 2, NULL));
}

/* Chains of native tasks, which the core spreads over several lanes, beside a chain of launches on another queue. */
static void run_tasks_beside_launches(workload *run) {
    for (uint32_t k = 0; k < TURNS; k++)
        for (size_t chain = 0; chain < CHAINS; chain++)
            if (submit_step(run, run->queues[chain == 0], chain, k, chain != 0)) expect_step(run, chain, k);
}

/* A plan that is prepared, and then patched before each launch while earlier launches are in flight. */
static void run_patched_plan(workload *run, bool profiling) {
    slc_graph *graph = NULL;
    slc_plan *plan = NULL;
    slc_event *node = NULL;
    CHECK_OK(slc_graph_create(device_under_test(run->context), &graph));
    CHECK_OK(slc_graph_record(graph, run->queues[0]));
    bool is_whole = succeeds(run, slc_launch(run->queues[0], run->step, slc_range1(WORDS),
                                             SLC_ARGS(slc_write(run->chains[0]), slc_i32(0)), EVENT(&node))) &&
                    submit_step(run, run->queues[0], 1, 7, false);
    CHECK_OK(slc_graph_stop(graph));
    is_whole = is_whole && succeeds(run, slc_graph_finalize(graph, &(slc_plan_options){.profiling = profiling}, &plan));
    bool has_replayed = false;
    for (uint32_t k = 0; is_whole && k < TURNS; k++) {
        slc_arg value = slc_i32(k);
        CHECK_OK(slc_plan_set_arg(plan, node, 1, &value));
        has_replayed = succeeds(run, slc_replay(run->queues[0], plan, NULL));
        if (!has_replayed) continue;
        expect_step(run, 0, k);
        expect_step(run, 1, 7);
    }
    if (has_replayed && profiling) succeeds(run, slc_plan_node_times(plan, node, &(slc_times){0}));
    void *handles[] = {node, plan, graph};
    for (size_t i = 0; i < COUNT_OF(handles); i++) CHECK_OK(slc_release(handles[i]));
}

/* Whatever failed, bytes that can be mapped are right. */
static void check_chain(workload *run, size_t chain) {
    void *mapped = NULL;
    if (!succeeds(run, slc_map(run->chains[chain], SLC_READ, 0, BYTES, &mapped))) return;
    CHECK_ARRAY(mapped, 0, WORDS, run->factor[chain] * i + run->offset[chain]);
    CHECK_OK(slc_unmap(run->chains[chain], mapped));
}

/* In a context of its own. Returns the first failure that was reported. */
static slc_status run_workload(void) {
    workload run = {0};
    slc_program *program = NULL;
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = fixture_selector()}, &run.context));
    CHECK_OK(slc_program_create(run.context, &(slc_source){.data = fixture_source}, 1, &program));
    CHECK_OK(slc_program_kernel(program, "take_step", &run.step));
    for (size_t q = 0; q < COUNT_OF(run.queues); q++)
        CHECK_OK(slc_queue_create(device_under_test(run.context), 0, &run.queues[q]));
    for (size_t chain = 0; chain < CHAINS; chain++) {
        CHECK_OK(slc_buffer_create(run.context, BYTES, host_words(WORDS, 0), &run.chains[chain]));
        run.factor[chain] = 1;
    }
    run_tasks_beside_launches(&run);
    run_patched_plan(&run, false);
    run_patched_plan(&run, true);
    for (size_t chain = 0; chain < CHAINS; chain++) {
        check_chain(&run, chain);
        CHECK_OK(slc_release(run.chains[chain]));
    }
    for (size_t q = 0; q < COUNT_OF(run.queues); q++) succeeds(&run, slc_queue_wait(run.queues[q]));
    void *handles[] = {run.queues[0], run.queues[1], run.step, program, run.context};
    for (size_t i = 0; i < COUNT_OF(handles); i++) CHECK_OK(slc_release(handles[i]));
    return run.reported;
}

typedef enum expectation { IS_HIDDEN, MAY_BE_REPORTED, IS_REPORTED } expectation;

static void fail_each_visit(simulated_point point, expectation expected) {
    set_up_simulated();
    CHECK_OK(run_workload());
    uint64_t visits = simulated_visits(point), failed_runs = 0;
    for (uint32_t granted = 0; granted < visits; granted += granted < EACH_UP_TO ? 1 : granted / 4)
        for (int lasts = 0; lasts < 2; lasts++) {
            simulated_reset();
            simulated_fail(point, granted, lasts ? SIMULATED_ALWAYS : 1);
            slc_status status = run_workload();
            bool has_failed = simulated_failures(point); /* timing may have saved the core that visit */
            failed_runs += has_failed;
            if (expected == IS_HIDDEN || !has_failed) CHECK_OK(status);
            if (expected == IS_REPORTED && has_failed) CHECK_NE(status, SLC_OK);
        }
    CHECK_GT(failed_runs, 0);
}

DEVICE_TEST(a_refused_prepare_changes_no_result) { fail_each_visit(SIMULATED_PREPARE, IS_HIDDEN); }
DEVICE_TEST(a_refused_patch_changes_no_result) { fail_each_visit(SIMULATED_PATCH, IS_HIDDEN); }
DEVICE_TEST(a_refused_launch_of_prepared_work_changes_no_result) { fail_each_visit(SIMULATED_LAUNCH, IS_HIDDEN); }
DEVICE_TEST(a_refused_allocation_leaves_no_wrong_bytes) { fail_each_visit(SIMULATED_ALLOCATE, MAY_BE_REPORTED); }
DEVICE_TEST(a_refused_lane_leaves_no_wrong_bytes) { fail_each_visit(SIMULATED_LANE_CREATE, MAY_BE_REPORTED); }
DEVICE_TEST(a_refused_mark_leaves_no_wrong_bytes) { fail_each_visit(SIMULATED_MARK, MAY_BE_REPORTED); }
DEVICE_TEST(a_refused_await_changes_no_result) { fail_each_visit(SIMULATED_AWAIT, IS_HIDDEN); }
DEVICE_TEST(a_refused_build_is_reported) { fail_each_visit(SIMULATED_BUILD, IS_REPORTED); }
DEVICE_TEST(a_refused_enqueue_is_reported) { fail_each_visit(SIMULATED_ENQUEUE, IS_REPORTED); }
DEVICE_TEST(a_refused_fence_is_reported) { fail_each_visit(SIMULATED_FENCE, IS_REPORTED); }
DEVICE_TEST(a_lost_device_is_reported) { fail_each_visit(SIMULATED_RUN, IS_REPORTED); }

/* ---- Single cases ---- */

DEVICE_TEST(a_full_device_evicts_and_loses_nothing) {
    set_up_simulated();
    simulated_limit_memory(3 * BYTES);
    slc_buffer *buffers[8];
    for (uint32_t b = 0; b < COUNT_OF(buffers); b++) buffers[b] = new_words(WORDS, b);
    for (uint32_t k = 0; k < 3; k++)
        for (size_t b = 0; b < COUNT_OF(buffers); b++) step(the.queue, buffers[b], k, NULL);
    for (uint32_t b = 0; b < COUNT_OF(buffers); b++) CHECK_WORDS(buffers[b], stepped_through(b + i, 3));
    CHECK_GT(counted(SLC_EVICTIONS), 0);
}

DEVICE_TEST(a_lost_device_names_the_kernel_and_spares_other_devices) {
    set_up_simulated();
    slc_buffer *lost = new_blank(BYTES), *safe = new_words(WORDS, 0);
    simulated_fail(SIMULATED_RUN, 0, 1);
    count_from(the.queue, lost, 0, NULL);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_DEVICE_FAILED, "count_from");
    step(new_queue_on(the.other, 0), safe, 5, NULL);
    CHECK_WORDS(safe, stepped(i, 5));
}

DEVICE_TEST(a_refused_fence_does_not_end_another_lanes_work_early) {
    set_up_simulated();
    slc_queue *other = new_queue(0);
    slc_event **running = new_slot();
    simulated_pause(true);
    count_from(the.queue, new_blank(BYTES), 0, EVENT(running));
    CHECK_PENDING(*running);
    EVENTUALLY(simulated_visits(SIMULATED_FENCE));
    simulated_fail(SIMULATED_ENQUEUE, 0, 1); /* so that the failing fence has nothing to wait for */
    simulated_fail(SIMULATED_FENCE, 0, 1);
    count_from(other, new_blank(BYTES), 0, NULL);
    CHECK_STATUS(slc_queue_wait(other), SLC_DEVICE_FAILED);
    CHECK_PENDING(*running);
    simulated_pause(false);
    CHECK_STATUS(slc_event_wait(*running), SLC_DEVICE_FAILED);
}
