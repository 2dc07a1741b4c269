/* Each story is told once for every allocation and thread start that it makes, with that one failing: first
 * alone, then with all that follow. A call that is refused says why and changes nothing, so it is simply made
 * again. A command that fails later is reported by a wait. Nothing leaks or hangs, and no result is wrong. */
#include "shortage.h"
#include "support/fixture.h"

#define STORY_WORDS ((size_t)256)
#define STORY_BYTES (STORY_WORDS * 4)

/* The fixture's helpers allocate and check, so a story keeps its own handles. */
static struct {
    void *handles[32];
    size_t count;
    bool lasts;
    bool gave_up; /* after which calls are left out */
    atomic_int cleanups_due;
    const char *selector;
    slc_context *context;
    slc_queue *queue, *other;
    slc_kernel *step;
    uint32_t expected[STORY_WORDS], home[STORY_WORDS];
} story;

static void check_blames_the_shortage(const char *call, slc_status status) {
    if (!shortage_has_struck() || (status != SLC_NO_MEMORY && status != SLC_SKIPPED) || !*slc_last_error())
        FAIL("%s\n  gave %s: %s", call, slc_status_name(status), slc_last_error());
}

/* For a call that does not wait. */
#define CALL(call)                                                                                                     \
    for (int attempt = 0; !story.gave_up; attempt++) {                                                                 \
        slc_status status = (call);                                                                                    \
        if (status == SLC_OK) break;                                                                                   \
        check_blames_the_shortage(#call, status);                                                                      \
        if (attempt > 0) FAIL("%s\n  failed again: %s", #call, slc_last_error());                                      \
        story.gave_up = story.lasts;                                                                                   \
    }
/* For one that makes `handle`. */
#define MAKE(handle, call)                                                                                             \
    do {                                                                                                               \
        (handle) = NULL;                                                                                               \
        CALL(call);                                                                                                    \
        story.handles[story.count++] = (handle);                                                                       \
    } while (0)
/* For one that may pass on a command's failure. */
#define WAIT(call)                                                                                                     \
    do {                                                                                                               \
        slc_status status = story.gave_up ? SLC_OK : (call);                                                           \
        if (status) check_blames_the_shortage(#call, status), story.gave_up = true;                                    \
    } while (0)

static void start_story(size_t memory_limit) {
    slc_context_options options = {story.selector, .memory_limit = memory_limit, .cpu_threads = 2, .discrete_cpus = 2};
    slc_program *program;
    MAKE(story.context, slc_context_create(&options, &story.context));
    MAKE(story.queue, slc_queue_create(device_under_test(story.context), SLC_PROFILING, &story.queue));
    MAKE(story.other, slc_queue_create(find_device(story.context, "cpu", 2), SLC_IN_ORDER, &story.other));
    const slc_source source = {.data = "kernel void take_step(global uint *x, uint k) {\n"
                                       "    x[get_global_id(0)] = x[get_global_id(0)] * FACTOR + k;\n"
                                       "}\n",
                               .flags = "-DFACTOR=31u"};
    MAKE(program, slc_program_create(story.context, &source, 1, &program));
    MAKE(story.step, slc_program_kernel(program, "take_step", &story.step));
}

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
    CALL(slc_native_task(story.queue, empty_task, SLC_ARGS(slc_tile(x, SLC_READ, 8, 8, 10, 100)), NULL));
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
    MAKE(queue, slc_queue_create(device_under_test(story.context), 0, &queue));
    for (uint32_t k = 0; k < 600; k++) {
        tell_step(queue, x, k % 2 * 128, 128, k);
        if (k % 20 == 19) WAIT(slc_queue_wait(queue));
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

static void tell_of_a_plan(void) {
    start_story(0);
    slc_buffer *x = story_buffer();
    slc_graph *graph;
    slc_plan *plan;
    slc_event *first, *last;
    slc_arg five = slc_i32(5);
    MAKE(graph, slc_graph_create(device_under_test(story.context), &graph));
    CALL(slc_graph_record(graph, story.queue));
    MAKE(first, slc_launch(story.queue, story.step, slc_range1(100),
                           SLC_ARGS(words_of(x, SLC_WRITE, 0, 100), slc_i32(1)), EVENT(&first)));
    submit_step(story.queue, x, 100, 100, 2, &(slc_submit){.label = "a label"});
    CALL(slc_host_task(story.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(3)), NULL));
    MAKE(last, slc_barrier(story.queue, EVENT(&last)));
    CALL(slc_graph_add_edge(graph, first, last));
    CALL(slc_graph_stop(graph));
    CALL(slc_graph_write_dot(graph, "/dev/null"));
    MAKE(plan, slc_graph_finalize(graph, NULL, &plan));
    for (int replay = 0; replay < 3; replay++) {
        if (replay == 1) CALL(slc_plan_set_arg(plan, first, 1, &five));
        if (replay == 2) CALL(slc_plan_update(plan, graph));
        CALL(slc_replay(story.queue, plan, NULL));
        expect_step(0, 100, replay == 1 ? 5 : 1);
        expect_step(100, 100, 2);
        expect_step(0, STORY_WORDS, 3);
    }
    check_result(x);
}

/* Returns whether the story came to the request that fails. */
static bool tell_once(void (*tell)(void), size_t granted, bool lasts) {
    story.count = 0, story.gave_up = false, story.lasts = lasts;
    for (uint32_t w = 0; w < STORY_WORDS; w++) story.expected[w] = story.home[w] = w;
    shortage_begin(granted, lasts);
    tell();
    while (story.count > 0) {
        slc_status status = slc_release(story.handles[--story.count]);
        if (status) check_blames_the_shortage("slc_release", status);
    }
    shortage_end();
    CHECK_EQ(story.cleanups_due, 0);
    return shortage_has_struck();
}

static void tell_with_each_failing(void (*tell)(void)) {
    if (!on_backend("cpu")) SKIP("does not apply: a driver is too slow to start hundreds of times");
    story.selector = fixture_selector();
    CHECK(!tell_once(tell, SIZE_MAX, false) && !story.gave_up);
    size_t size = 0, kept_for_good = shortage_live_blocks(&size), granted = 0;
    for (bool struck = true; struck; granted++) {
        struck = false;
        for (int lasts = 0; lasts < 2; lasts++) {
            printf("request %zu fails%s\n", granted, lasts ? ", and all after it" : "");
            struck |= tell_once(tell, granted, lasts);
            if (shortage_live_blocks(&size) > kept_for_good) FAIL("a block of %zu bytes has leaked", size);
        }
    }
    CHECK_GT(granted, 20);
}

DEVICE_TEST(every_kind_of_command_survives_a_shortage) { tell_with_each_failing(tell_of_every_command); }
DEVICE_TEST(a_wrap_is_brought_up_to_date_or_its_release_says_why_not) { tell_with_each_failing(tell_of_a_wrap); }
DEVICE_TEST(automatic_replay_survives_a_shortage) { tell_with_each_failing(tell_of_a_loop); }
DEVICE_TEST(eviction_survives_a_shortage) { tell_with_each_failing(tell_of_eviction); }
DEVICE_TEST(a_plan_survives_a_shortage) { tell_with_each_failing(tell_of_a_plan); }
