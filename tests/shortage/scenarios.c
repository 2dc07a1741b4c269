/* Scenarios that between them reach every part of the library and of a back end. */
#include "injection.h"

static slc_buffer *scenario_buffer(void) {
    slc_buffer *made;
    MAKE(made, slc_buffer_create(scenario.context, SCENARIO_BYTES, scenario.home, &made));
    return made;
}

static void expect_step(size_t first, size_t count, uint32_t k) {
    for (size_t w = first; w < first + count; w++) scenario.expected[w] = stepped(scenario.expected[w], k);
}

static void submit_step(slc_queue *queue, slc_buffer *x, size_t first, size_t count, uint32_t k,
                        const slc_submit *submit) {
    CALL(slc_launch(queue, scenario.step, slc_range1(count), SLC_ARGS(words_of(x, SLC_WRITE, first, count), slc_i32(k)),
                    submit));
}

static void step_and_expect(slc_queue *queue, slc_buffer *x, size_t first, size_t count, uint32_t k) {
    submit_step(queue, x, first, count, k, NULL);
    expect_step(first, count, k);
}

static void check_result(slc_buffer *x) {
    void *mapped = NULL;
    WAIT(slc_map(x, SLC_READ, 0, SCENARIO_BYTES, &mapped));
    if (!mapped) return;
    CHECK_BYTES(mapped, scenario.expected, SCENARIO_BYTES);
    CHECK_OK(slc_unmap(x, mapped));
}

static void count_cleanup(void *unused) {
    (void)unused;
    scenario.cleanups_due--;
}

static void use_every_command(void) {
    start_scenario(0);
    slc_buffer *x, *y = scenario_buffer();
    slc_event *event;
    slc_submit submit = {.event = &event, .label = "a label", .cleanup = {count_cleanup, NULL}};
    MAKE(x, slc_buffer_wrap(scenario.context, SCENARIO_BYTES, scenario.home, NULL, &x));
    step_and_expect(scenario.queue, x, 0, 200, 1);
    step_and_expect(scenario.other, x, 100, 150, 2);
    MAKE(event,
         slc_host_task(scenario.queue, step_task, SLC_ARGS(words_of(x, SLC_WRITE, 50, 100), slc_i32(3)), &submit));
    scenario.cleanups_due += event != NULL;
    expect_step(50, 100, 3);
    CALL(slc_copy_2d(scenario.other, slc_in(y, 0), 64, slc_in(x, 0), 64, 16, 16, AFTER(&event)));
    CALL(slc_barrier(scenario.queue, NULL));
    CALL(slc_fill(scenario.queue, slc_in(x, 0), 12, "\0\0\0\0\0\0", 6, NULL));
    CALL(slc_prefetch(scenario.queue, y, 0, SCENARIO_BYTES, NULL));
    CALL(slc_native_task(scenario.queue, empty_task, SLC_ARGS(slc_tile(x, SLC_READ, 0, 8, 10, 100)), NULL));
    CALL(slc_copy(scenario.queue, slc_in(x, 0), slc_in(y, 0), 12, NULL));
    CALL(slc_reduce(scenario.queue, SLC_MAX, SLC_U32, slc_in(x, SCENARIO_BYTES - 4), slc_in(x, 0), 4, NULL));
    scenario.expected[SCENARIO_WORDS - 1] = scenario.expected[3];
    WAIT(slc_event_times(event, &(slc_times){0}));
    check_result(x);
    WAIT(slc_queue_wait(scenario.queue));
}

static void use_a_wrap(void) {
    start_scenario(0);
    slc_buffer *x = NULL;
    CALL(slc_buffer_wrap(scenario.context, SCENARIO_BYTES, scenario.home, NULL, &x));
    step_and_expect(scenario.queue, x, 0, 200, 1);
    step_and_expect(scenario.other, x, 100, 150, 2);
    WAIT(slc_queue_wait(scenario.queue));
    WAIT(slc_queue_wait(scenario.other));
    slc_status status = slc_release(x);
    if (status) check_blames_the_shortage("slc_release", status);
    if (!status && !scenario.gave_up) CHECK_BYTES(scenario.home, scenario.expected, SCENARIO_BYTES);
}

static void use_a_loop(void) {
    start_scenario(0);
    slc_buffer *x = scenario_buffer();
    slc_queue *queue;
    MAKE(queue, slc_queue_create(scenario.device, 0, &queue));
    for (uint32_t k = 0; k < 600; k++) {
        step_and_expect(queue, x, k % 2 * 128, 128, k);
        if (k % 20 == 19) WAIT(slc_queue_wait(queue));
    }
    check_result(x);
}

/* The same launches until they are taken as one, and then only some of them. */
static void use_a_recorded_sequence(void) {
    start_scenario(0);
    slc_buffer *x = scenario_buffer();
    slc_queue *queue;
    MAKE(queue, slc_queue_create(scenario.device, 0, &queue));
    for (uint32_t round = 0; round < 10; round++) {
        for (uint32_t k = 0; k < (round < 9 ? 32 : 20); k++) step_and_expect(queue, x, 0, SCENARIO_WORDS, k);
        WAIT(slc_queue_wait(queue));
    }
    check_result(x);
}

static void use_eviction(void) {
    start_scenario(SCENARIO_BYTES);
    slc_buffer *x = scenario_buffer(), *y = scenario_buffer();
    for (uint32_t k = 0; k < 3; k++) {
        step_and_expect(scenario.queue, x, 10 * k, 100, k);
        submit_step(scenario.queue, y, 0, SCENARIO_WORDS, k, NULL);
    }
    check_result(x);
}

static void use_a_plan_with(const slc_plan_options *options) {
    start_scenario(0);
    slc_buffer *x = scenario_buffer();
    slc_graph *graph;
    slc_plan *plan;
    slc_event *first, *last;
    slc_arg five = slc_i32(5);
    MAKE(graph, slc_graph_create(scenario.device, &graph));
    CALL(slc_graph_record(graph, scenario.queue));
    MAKE(first, slc_launch(scenario.queue, scenario.step, slc_range1(100),
                           SLC_ARGS(words_of(x, SLC_WRITE, 0, 100), slc_i32(1)), EVENT(&first)));
    submit_step(scenario.queue, x, 100, 100, 2, &(slc_submit){.label = "a label"});
    CALL(slc_host_task(scenario.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(3)), NULL));
    MAKE(last, slc_barrier(scenario.queue, EVENT(&last)));
    CALL(slc_graph_add_edge(graph, first, last));
    CALL(slc_graph_stop(graph));
    CALL(slc_graph_write_dot(graph, "/dev/null"));
    MAKE(plan, slc_graph_finalize(graph, options, &plan));
    for (int replay = 0; replay < 3; replay++) {
        if (replay == 1) CALL(slc_plan_set_arg(plan, first, 1, &five));
        if (replay == 2) CALL(slc_plan_update(plan, graph));
        CALL(slc_replay(scenario.queue, plan, NULL));
        expect_step(0, 100, replay == 1 ? 5 : 1);
        expect_step(100, 100, 2);
        expect_step(0, SCENARIO_WORDS, 3);
    }
    WAIT(slc_queue_wait(scenario.queue));
    if (options->profiling) WAIT(slc_plan_node_times(plan, first, &(slc_times){0}));
    check_result(x);
}

static void use_a_plan(void) { use_a_plan_with(&(slc_plan_options){0}); }
static void use_a_timed_plan(void) { use_a_plan_with(&(slc_plan_options){.profiling = true}); }

/* Large enough for a GPU to copy in pieces, and on an engine. */
#define LARGE_WORDS ((size_t)288 << 10)
static uint32_t *large_source, *large_result;

static void use_pointers(void) {
    start_scenario(0);
    slc_queue *queue;
    void *memory[3] = {0};
    MAKE(queue, slc_queue_create(scenario.device, SLC_IN_ORDER, &queue));
    for (slc_memory kind = 0; kind < COUNT_OF(memory); kind++)
        CALL(slc_alloc(scenario.device, kind, LARGE_WORDS * 4, &memory[kind]));
    const void *stops[] = {large_source, memory[0], memory[1], memory[2], memory[0], large_result};
    large_result[0] = large_result[LARGE_WORDS - 1] = ~0u;
    for (size_t i = 1; i < COUNT_OF(stops); i++)
        CALL(slc_copy(queue, slc_at(stops[i]), slc_at(stops[i - 1]), LARGE_WORDS * 4, NULL));
    WAIT(slc_queue_wait(queue));
    if (!scenario.gave_up) CHECK_BYTES(large_result, large_source, LARGE_WORDS * 4);
    CALL(slc_free(scenario.device, memory[0])); /* the others go with the context */
}

/* Native tasks side by side go on lists of their own, and then, since they repeat, into a graph. */
static void use_native_tasks(void) {
    start_scenario(0);
    slc_buffer *x = scenario_buffer(), *y = scenario_buffer();
    slc_queue *queue;
    MAKE(queue, slc_queue_create(scenario.device, 0, &queue));
    for (int round = 0; round < 5; round++) {
        step_and_expect(queue, x, 0, SCENARIO_WORDS, 1);
        CALL(slc_native_task(queue, empty_task, SLC_ARGS(slc_read(x)), &(slc_submit){.flags = SLC_CAPTURABLE}));
        CALL(slc_native_task(queue, empty_task, SLC_ARGS(slc_read(y)), &(slc_submit){.flags = SLC_CAPTURABLE}));
        WAIT(slc_queue_wait(queue));
    }
    check_result(x);
}

static void use_streams(void) {
    start_scenario(0);
    slc_buffer *x = scenario_buffer();
    CALL(slc_queue_after_stream(scenario.queue, NULL));
    step_and_expect(scenario.queue, x, 0, SCENARIO_WORDS, 1);
    CALL(slc_stream_after_queue(NULL, scenario.queue));
    WAIT(slc_queue_wait(scenario.queue));
    check_result(x);
}

#define SCENARIO(name, body)                                                                                           \
    DEVICE_TEST(name) {                                                                                                \
        set_up();                                                                                                      \
        run_with_each_request_failing(body);                                                                           \
    }

SCENARIO(making_a_context_and_a_kernel_survives_a_shortage, create_context_and_kernel)
SCENARIO(every_kind_of_command_survives_a_shortage, use_every_command)
SCENARIO(a_wrap_is_brought_up_to_date_or_its_release_says_why_not, use_a_wrap)
SCENARIO(automatic_replay_survives_a_shortage, use_a_loop)
SCENARIO(a_recorded_sequence_survives_a_shortage, use_a_recorded_sequence)
SCENARIO(eviction_survives_a_shortage, use_eviction)
SCENARIO(a_plan_survives_a_shortage, use_a_plan)
SCENARIO(a_timed_plan_survives_a_shortage, use_a_timed_plan)
SCENARIO(native_tasks_survive_a_shortage, use_native_tasks)

DEVICE_TEST(pointers_survive_a_shortage) {
    set_up();
    for (slc_memory kind = SLC_DEVICE_MEMORY; kind <= SLC_SHARED_MEMORY; kind++) new_memory(kind, 1); /* or it skips */
    large_source = host_words(LARGE_WORDS, 1), large_result = host_words(LARGE_WORDS, 0);
    run_with_each_request_failing(use_pointers);
}

DEVICE_TEST(links_with_a_stream_survive_a_shortage) {
    if (!on_backend("cuda") && !on_backend("hip")) SKIP("does not apply: the back end has no streams to share");
    set_up();
    run_with_each_request_failing(use_streams);
}
