/* Stories that between them reach every part of the library and of a back end. */
#include "telling.h"

static slc_buffer *story_buffer(void) {
    slc_buffer *made;
    MAKE(made, slc_buffer_create(story.context, STORY_BYTES, story.home, &made));
    return made;
}

static void expect_step(size_t first, size_t count, uint32_t k) {
    for (size_t w = first; w < first + count; w++) story.expected[w] = stepped(story.expected[w], k);
}

static void submit_step(slc_queue *queue, slc_buffer *x, size_t first, size_t count, uint32_t k,
                        const slc_submit *submit) {
    CALL(slc_launch(queue, story.step, slc_range1(count), SLC_ARGS(words_of(x, SLC_WRITE, first, count), slc_i32(k)),
                    submit));
}

static void tell_step(slc_queue *queue, slc_buffer *x, size_t first, size_t count, uint32_t k) {
    submit_step(queue, x, first, count, k, NULL);
    expect_step(first, count, k);
}

static void check_result(slc_buffer *x) {
    void *mapped = NULL;
    WAIT(slc_map(x, SLC_READ, 0, STORY_BYTES, &mapped));
    if (!mapped) return;
    CHECK_BYTES(mapped, story.expected, STORY_BYTES);
    CHECK_OK(slc_unmap(x, mapped));
}

static void count_cleanup(void *unused) {
    (void)unused;
    story.cleanups_due--;
}

static void tell_of_every_command(void) {
    start_story(0);
    slc_buffer *x, *y = story_buffer();
    slc_event *event;
    slc_submit submit = {.event = &event, .label = "a label", .cleanup = {count_cleanup, NULL}};
    MAKE(x, slc_buffer_wrap(story.context, STORY_BYTES, story.home, NULL, &x));
    tell_step(story.queue, x, 0, 200, 1);
    tell_step(story.other, x, 100, 150, 2);
    MAKE(event, slc_host_task(story.queue, step_task, SLC_ARGS(words_of(x, SLC_WRITE, 50, 100), slc_i32(3)), &submit));
    story.cleanups_due += event != NULL;
    expect_step(50, 100, 3);
    CALL(slc_copy_2d(story.other, slc_in(y, 0), 64, slc_in(x, 0), 64, 16, 16, AFTER(&event)));
    CALL(slc_barrier(story.queue, NULL));
    CALL(slc_fill(story.queue, slc_in(x, 0), 12, "\0\0\0\0\0\0", 6, NULL));
    CALL(slc_prefetch(story.queue, y, 0, STORY_BYTES, NULL));
    CALL(slc_native_task(story.queue, empty_task, SLC_ARGS(slc_tile(x, SLC_READ, 0, 8, 10, 100)), NULL));
    CALL(slc_copy(story.queue, slc_in(x, 0), slc_in(y, 0), 12, NULL));
    CALL(slc_reduce(story.queue, SLC_MAX, SLC_U32, slc_in(x, STORY_BYTES - 4), slc_in(x, 0), 4, NULL));
    story.expected[STORY_WORDS - 1] = story.expected[3];
    WAIT(slc_event_times(event, &(slc_times){0}));
    check_result(x);
    WAIT(slc_queue_wait(story.queue));
}

static void tell_of_a_wrap(void) {
    start_story(0);
    slc_buffer *x = NULL;
    CALL(slc_buffer_wrap(story.context, STORY_BYTES, story.home, NULL, &x));
    tell_step(story.queue, x, 0, 200, 1);
    tell_step(story.other, x, 100, 150, 2);
    WAIT(slc_queue_wait(story.queue));
    WAIT(slc_queue_wait(story.other));
    slc_status status = slc_release(x);
    if (status) check_blames_the_shortage("slc_release", status);
    if (!status && !story.gave_up) CHECK_BYTES(story.home, story.expected, STORY_BYTES);
}

static void tell_of_a_loop(void) {
    start_story(0);
    slc_buffer *x = story_buffer();
    slc_queue *queue;
    MAKE(queue, slc_queue_create(story.device, 0, &queue));
    for (uint32_t k = 0; k < 600; k++) {
        tell_step(queue, x, k % 2 * 128, 128, k);
        if (k % 20 == 19) WAIT(slc_queue_wait(queue));
    }
    check_result(x);
}

/* The same launches until they are taken as one, and then only some of them. */
static void tell_of_a_refrain(void) {
    start_story(0);
    slc_buffer *x = story_buffer();
    slc_queue *queue;
    MAKE(queue, slc_queue_create(story.device, 0, &queue));
    for (uint32_t round = 0; round < 10; round++) {
        for (uint32_t k = 0; k < (round < 9 ? 32 : 20); k++) tell_step(queue, x, 0, STORY_WORDS, k);
        WAIT(slc_queue_wait(queue));
    }
    check_result(x);
}

static void tell_of_eviction(void) {
    start_story(STORY_BYTES);
    slc_buffer *x = story_buffer(), *y = story_buffer();
    for (uint32_t k = 0; k < 3; k++) {
        tell_step(story.queue, x, 10 * k, 100, k);
        submit_step(story.queue, y, 0, STORY_WORDS, k, NULL);
    }
    check_result(x);
}

static void tell_of_a_plan_with(const slc_plan_options *options) {
    start_story(0);
    slc_buffer *x = story_buffer();
    slc_graph *graph;
    slc_plan *plan;
    slc_event *first, *last;
    slc_arg five = slc_i32(5);
    MAKE(graph, slc_graph_create(story.device, &graph));
    CALL(slc_graph_record(graph, story.queue));
    MAKE(first, slc_launch(story.queue, story.step, slc_range1(100),
                           SLC_ARGS(words_of(x, SLC_WRITE, 0, 100), slc_i32(1)), EVENT(&first)));
    submit_step(story.queue, x, 100, 100, 2, &(slc_submit){.label = "a label"});
    CALL(slc_host_task(story.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(3)), NULL));
    MAKE(last, slc_barrier(story.queue, EVENT(&last)));
    CALL(slc_graph_add_edge(graph, first, last));
    CALL(slc_graph_stop(graph));
    CALL(slc_graph_write_dot(graph, "/dev/null"));
    MAKE(plan, slc_graph_finalize(graph, options, &plan));
    for (int replay = 0; replay < 3; replay++) {
        if (replay == 1) CALL(slc_plan_set_arg(plan, first, 1, &five));
        if (replay == 2) CALL(slc_plan_update(plan, graph));
        CALL(slc_replay(story.queue, plan, NULL));
        expect_step(0, 100, replay == 1 ? 5 : 1);
        expect_step(100, 100, 2);
        expect_step(0, STORY_WORDS, 3);
    }
    WAIT(slc_queue_wait(story.queue));
    if (options->profiling) WAIT(slc_plan_node_times(plan, first, &(slc_times){0}));
    check_result(x);
}

static void tell_of_a_plan(void) { tell_of_a_plan_with(&(slc_plan_options){0}); }
static void tell_of_a_timed_plan(void) { tell_of_a_plan_with(&(slc_plan_options){.profiling = true}); }

/* Large enough for a GPU to copy in pieces, and on an engine. */
#define LARGE_WORDS ((size_t)288 << 10)
static uint32_t *large_source, *large_result;

static void tell_of_pointers(void) {
    start_story(0);
    slc_queue *queue;
    void *memory[3] = {0};
    MAKE(queue, slc_queue_create(story.device, SLC_IN_ORDER, &queue));
    for (slc_memory kind = 0; kind < COUNT_OF(memory); kind++)
        CALL(slc_alloc(story.device, kind, LARGE_WORDS * 4, &memory[kind]));
    const void *stops[] = {large_source, memory[0], memory[1], memory[2], memory[0], large_result};
    large_result[0] = large_result[LARGE_WORDS - 1] = ~0u;
    for (size_t i = 1; i < COUNT_OF(stops); i++)
        CALL(slc_copy(queue, slc_at(stops[i]), slc_at(stops[i - 1]), LARGE_WORDS * 4, NULL));
    WAIT(slc_queue_wait(queue));
    if (!story.gave_up) CHECK_BYTES(large_result, large_source, LARGE_WORDS * 4);
    CALL(slc_free(story.device, memory[0])); /* the others go with the context */
}

/* Native tasks side by side go on lists of their own, and then, since they repeat, into a graph. */
static void tell_of_native_tasks(void) {
    start_story(0);
    slc_buffer *x = story_buffer(), *y = story_buffer();
    slc_queue *queue;
    MAKE(queue, slc_queue_create(story.device, 0, &queue));
    for (int round = 0; round < 5; round++) {
        tell_step(queue, x, 0, STORY_WORDS, 1);
        CALL(slc_native_task(queue, empty_task, SLC_ARGS(slc_read(x)), &(slc_submit){.flags = SLC_CAPTURABLE}));
        CALL(slc_native_task(queue, empty_task, SLC_ARGS(slc_read(y)), &(slc_submit){.flags = SLC_CAPTURABLE}));
        WAIT(slc_queue_wait(queue));
    }
    check_result(x);
}

static void tell_of_streams(void) {
    start_story(0);
    slc_buffer *x = story_buffer();
    CALL(slc_queue_after_stream(story.queue, NULL));
    tell_step(story.queue, x, 0, STORY_WORDS, 1);
    CALL(slc_stream_after_queue(NULL, story.queue));
    WAIT(slc_queue_wait(story.queue));
    check_result(x);
}

#define STORY(name, tell)                                                                                              \
    DEVICE_TEST(name) {                                                                                                \
        set_up();                                                                                                      \
        tell_with_each_failing(tell);                                                                                  \
    }

STORY(making_a_context_and_a_kernel_survives_a_shortage, tell_of_the_start)
STORY(every_kind_of_command_survives_a_shortage, tell_of_every_command)
STORY(a_wrap_is_brought_up_to_date_or_its_release_says_why_not, tell_of_a_wrap)
STORY(automatic_replay_survives_a_shortage, tell_of_a_loop)
STORY(a_refrain_survives_a_shortage, tell_of_a_refrain)
STORY(eviction_survives_a_shortage, tell_of_eviction)
STORY(a_plan_survives_a_shortage, tell_of_a_plan)
STORY(a_timed_plan_survives_a_shortage, tell_of_a_timed_plan)
STORY(native_tasks_survive_a_shortage, tell_of_native_tasks)

DEVICE_TEST(pointers_survive_a_shortage) {
    set_up();
    for (slc_memory kind = SLC_DEVICE_MEMORY; kind <= SLC_SHARED_MEMORY; kind++) new_memory(kind, 1); /* or it skips */
    large_source = host_words(LARGE_WORDS, 1), large_result = host_words(LARGE_WORDS, 0);
    tell_with_each_failing(tell_of_pointers);
}

DEVICE_TEST(links_with_a_stream_survive_a_shortage) {
    if (!on_backend("cuda") && !on_backend("hip")) SKIP("does not apply: the back end has no streams to share");
    set_up();
    tell_with_each_failing(tell_of_streams);
}
