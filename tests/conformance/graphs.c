/* Recording, and replaying what was recorded. */
#include "support/fixture.h"

static void replay(slc_plan *plan) { CHECK_OK(slc_replay(the.queue, plan, NULL)); }

/* A plan of `count` steps, with k = 0, 1... */
static slc_plan *plan_of_steps(slc_buffer *x, uint32_t count, const slc_plan_options *options) {
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t k = 0; k < count; k++) step(the.queue, x, k, NULL);
    return finish_recording(graph, options);
}

DEVICE_TEST(recorded_commands_run_only_when_replayed_and_each_time) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_plan *plan = plan_of_steps(x, 5, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_WORDS(x, i);
    CHECK_EQ(describe(plan).nodes, 5);
    mark();
    for (int r = 0; r < 3; r++) replay(plan);
    CHECK_WORDS(x, stepped_through(stepped_through(stepped_through(i, 5), 5), 5));
    CHECK_EQ(counted(SLC_COMMANDS), 15);
    CHECK_EQ(counted(SLC_REPLAYED_COMMANDS), 15);
}

DEVICE_TEST(every_kind_of_command_can_be_a_node) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    uint32_t *input = test_memory(BYTES), *total = test_memory(4);
    atomic_int *calls = new_count();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_copy(the.queue, slc_in(x, 0), slc_at(input), BYTES, NULL));
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(2)), NULL));
    CHECK_OK(slc_prefetch(the.queue, x, 0, BYTES, NULL));
    fill_words(the.queue, slc_in(y, 0), WORDS, 1, NULL);
    CHECK_OK(slc_barrier(the.queue, NULL));
    CHECK_OK(slc_native_task(the.queue, count_task, SLC_ARGS(slc_pointer(calls), slc_read(y)), NULL));
    CHECK_OK(slc_copy_2d(the.queue, slc_in(y, 0), 128, slc_in(x, 0), 128, 4, 32, NULL));
    CHECK_OK(slc_reduce(the.queue, SLC_SUM, SLC_U32, slc_in(x, 0), slc_in(y, 0), WORDS, NULL));
    CHECK_OK(slc_copy(the.queue, slc_at(total), slc_in(x, 0), 4, NULL));
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_EQ(describe(plan).nodes, 10);
    for (uint32_t r = 1; r <= 4; r++) {
        for (size_t w = 0; w < WORDS; w++) input[w] = r;
        replay(plan);
        CHECK_OK(slc_queue_wait(the.queue));
        CHECK_EQ(*total, WORDS - 32 + 32 * stepped(stepped(r, 1), 2));
        CHECK_EQ(*calls, r);
    }
}

DEVICE_TEST(an_empty_graph_replays) {
    set_up();
    slc_plan *plan = finish_recording(start_recording(the.queue), NULL);
    slc_event **first = new_slot(), **replayed = new_slot();
    CHECK_EQ(describe(plan).nodes, 0);
    gate *held = hold(the.queue, NO_RANGE, EVENT(first));
    CHECK_OK(slc_replay(the.queue, plan, AFTER_AND_EVENT(first, replayed)));
    CHECK_PENDING(*replayed);
    open_gate(held, 0);
    CHECK_OK(slc_event_wait(*replayed));
}

DEVICE_TEST(a_replay_is_ordered_against_eager_commands_by_its_buffers) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    slc_graph *graph = start_recording(the.queue);
    step_into(the.queue, x, y, 1, NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    slc_queue *other = new_queue_on(the.other, 0);
    uint32_t *expected = host_words(WORDS, 0);
    for (uint32_t k = 0; k < 20; k++) {
        replay(plan);
        step_into(k % 3 ? other : the.queue, y, x, k, NULL);
        for (size_t w = 0; w < WORDS; w++) expected[w] = stepped(stepped(expected[w], 1), k);
    }
    CHECK_WORDS(x, expected[i]);
}

DEVICE_TEST(a_replay_waits_only_for_the_bytes_that_its_nodes_touch) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    step_part(the.queue, x, 0, 10, 1);
    step_part(the.queue, x, 20, 10, 1);
    slc_plan *plan = finish_recording(graph, NULL);
    hold(the.queue, words_of(x, SLC_WRITE, 10, 10), NULL);
    replay(plan);
    CHECK_ARRAY(read_range(x, 80, 40), 0, 10, stepped(20 + i, 1));
}

DEVICE_TEST(a_replay_moves_only_what_is_stale) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    step_into(the.queue, x, y, 1, NULL);
    step(the.queue, y, 2, NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    replay(plan);
    replay(plan);
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(words_of(x, SLC_WRITE, 0, 3), slc_i32(0)), NULL));
    replay(plan);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), if_own_memory(BYTES + 12));
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), 0);
    CHECK_WORDS(y, stepped(stepped(i < 3 ? stepped(i, 0) : i, 1), 2));
}

/* Takes a pointer to one word, which no buffer orders, and k. */
static int step_plain_word(const slc_call *call) {
    uint32_t *word = call->args[0], k = *(uint32_t *)call->args[1], before = *word;
    test_sleep_ms(k % 3 == 1 ? 3 : 0);
    *word = stepped(before, k);
    return 0;
}

static void step_word(slc_queue *queue, uint32_t *word, uint32_t k, const slc_submit *submit) {
    CHECK_OK(slc_host_task(queue, step_plain_word, SLC_ARGS(slc_pointer(word), slc_i32(k)), submit));
}

DEVICE_TEST(after_lists_queue_order_and_barriers_become_edges) {
    set_up();
    uint32_t *word = test_memory(4);
    slc_queue *in_order = new_queue(SLC_IN_ORDER | SLC_DISCARD_EVENTS);
    slc_event **node = new_slot();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_graph_record(graph, in_order));
    step_word(in_order, word, 0, NULL);
    step_word(in_order, word, 1, NULL);
    step_word(in_order, word, 2, EVENT(node));
    step_word(the.queue, word, 3, AFTER(node));
    CHECK_OK(slc_barrier(the.queue, NULL));
    step_word(the.queue, word, 4, NULL);
    CHECK_OK(slc_barrier(the.queue, NULL));
    step_word(the.queue, word, 5, NULL);
    replay(finish_recording(graph, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(*word, stepped_through(0, 6));
}

DEVICE_TEST(an_explicit_edge_may_run_against_recording_order) {
    set_up();
    uint32_t *word = test_memory(4);
    slc_event **first = new_slot(), **second = new_slot();
    slc_graph *graph = start_recording(the.queue);
    step_word(the.queue, word, 2, EVENT(second));
    step_word(the.queue, word, 1, EVENT(first));
    CHECK_OK(slc_graph_add_edge(graph, *first, *second));
    CHECK_OK(slc_graph_add_edge(graph, *first, *second));
    replay(finish_recording(graph, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(*word, stepped(stepped(0, 1), 2));
}

DEVICE_TEST(an_edge_that_would_close_a_cycle_is_refused) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **first = new_slot(), **last = new_slot();
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 0, EVENT(first));
    step(the.queue, x, 1, NULL);
    step(the.queue, x, 2, EVENT(last));
    CHECK_ERROR(slc_graph_add_edge(graph, *last, *first), SLC_INVALID, "cycle");
    CHECK_INVALID(slc_graph_add_edge(graph, *first, *first));
    replay(finish_recording(graph, NULL));
    CHECK_WORDS(x, stepped_through(i, 3));
}

DEVICE_TEST(recording_may_start_again_and_queue_order_carries_on) {
    set_up();
    uint32_t *word = test_memory(4);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_graph *graph = start_recording(queue);
    step_word(queue, word, 1, NULL);
    slc_plan *shorter = finish_recording(graph, NULL);
    step_word(queue, word, 0, NULL);
    CHECK_OK(slc_queue_wait(queue));
    CHECK_OK(slc_graph_record(graph, queue));
    step_word(queue, word, 2, NULL);
    slc_plan *longer = finish_recording(graph, NULL);
    drop(graph);
    CHECK_EQ(describe(shorter).nodes, 1);
    CHECK_OK(slc_replay(queue, longer, NULL));
    CHECK_OK(slc_replay(queue, shorter, NULL));
    CHECK_OK(slc_queue_wait(queue));
    CHECK_EQ(*word, stepped(stepped_through(0, 3), 1));
}

DEVICE_TEST(replays_of_one_plan_run_one_after_another) {
    set_up();
    uint32_t *word = test_memory(4);
    slc_graph *graph = start_recording(the.queue);
    step_word(the.queue, word, 1, NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    slc_queue *second = new_queue(0);
    uint32_t expected = 0;
    for (int r = 0; r < 6; r++) {
        CHECK_OK(slc_replay(r % 2 ? second : the.queue, plan, NULL));
        expected = stepped(expected, 1);
    }
    CHECK_OK(slc_queue_wait(second));
    CHECK_EQ(*word, expected);
}

DEVICE_TEST(independent_host_task_nodes_do_not_hold_each_other_up) {
    set_up();
    slc_graph *graph = start_recording(the.queue);
    gate *first = hold(the.queue, NO_RANGE, NULL), *second = hold(the.queue, NO_RANGE, NULL);
    replay(finish_recording(graph, NULL));
    EVENTUALLY(first->entered && second->entered);
}

DEVICE_TEST(a_replay_while_recording_nests_the_plan_as_it_is_then) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **node = new_slot();
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 1, EVENT(node));
    step(the.queue, x, 2, NULL);
    slc_plan *inner = finish_recording(graph, NULL);
    graph = start_recording(the.queue);
    step(the.queue, x, 0, NULL);
    replay(inner);
    step(the.queue, x, 3, NULL);
    slc_arg four = slc_i32(4);
    CHECK_OK(slc_plan_set_arg(inner, *node, 1, &four));
    replay(inner);
    drop(inner);
    replay(finish_recording(graph, NULL));
    CHECK_WORDS(x, stepped(stepped_through(i, 5), 2));
}

DEVICE_TEST(a_nested_plan_keeps_queue_order_on_both_sides) {
    set_up();
    uint32_t *word = test_memory(4);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_graph *graph = start_recording(queue);
    step_word(queue, word, 1, NULL);
    slc_plan *inner = finish_recording(graph, NULL);
    graph = start_recording(queue);
    step_word(queue, word, 4, NULL);
    CHECK_OK(slc_replay(queue, inner, NULL));
    step_word(queue, word, 2, NULL);
    replay(finish_recording(graph, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(*word, stepped(stepped(stepped(0, 4), 1), 2));
}

DEVICE_TEST(any_number_of_lanes_gives_the_same_result) {
    set_up();
    for (uint32_t lanes = 0; lanes < 100; lanes = lanes * 2 + 1) {
        slc_buffer *x = new_words(WORDS, 0);
        slc_graph *graph = start_recording(the.queue);
        for (uint32_t k = 0; k < 6; k++)
            for (size_t first = 0, width = 64 << k % 3; first < WORDS; first += width)
                step_part(the.queue, x, first, width, k);
        slc_plan *plan = finish_recording(graph, &(slc_plan_options){.lanes = lanes});
        replay(plan);
        replay(plan);
        CHECK_WORDS(x, stepped_through(stepped_through(i, 6), 6));
    }
}

DEVICE_TEST(the_times_of_a_replay_need_a_profiling_plan) {
    set_up();
    slc_queue *queue = new_queue(SLC_PROFILING);
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **plain = new_slot(), **timed = new_slot();
    slc_times times = {0};
    CHECK_OK(slc_replay(queue, plan_of_steps(x, 3, NULL), EVENT(plain)));
    CHECK_ERROR(slc_event_times(*plain, &times), SLC_INVALID, "profiling");
    uint64_t before = test_now();
    CHECK_OK(slc_replay(queue, plan_of_steps(x, 30, &(slc_plan_options){.profiling = true}), EVENT(timed)));
    CHECK_OK(slc_event_times(*timed, &times));
    CHECK(before <= times.submitted && times.submitted <= times.started && times.started < times.ended);
    CHECK_LE(times.ended, test_now() + SECOND / 100);
    slc_plan *plan = NULL;
    CHECK_INVALID(
        slc_graph_finalize(start_recording(queue), &(slc_plan_options){.profiling = true, .lanes = 2}, &plan));
}

DEVICE_TEST(a_replay_fails_as_a_whole) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0), *read_only = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    step_into(the.queue, read_only, x, 1, NULL);
    gate *held = hold(the.queue, slc_discard(y), NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    replay(plan);
    open_gate(held, 1);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, FAILURE_MESSAGE);
    void *mapped = NULL;
    CHECK_STATUS(slc_map(x, SLC_READ, 0, 4, &mapped), SLC_SKIPPED);
    CHECK_STATUS(slc_map(y, SLC_READ, 0, 4, &mapped), SLC_SKIPPED);
    CHECK_WORDS(read_only, i);
    held->result = 0;
    replay(plan);
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_replay_that_reads_tainted_bytes_is_skipped_as_a_whole) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    atomic_int *calls = new_count();
    slc_event **replayed = new_slot();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_host_task(the.queue, count_task, SLC_ARGS(slc_pointer(calls)), NULL));
    step(the.queue, x, 1, NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    gate *held = hold(the.queue, slc_write(x), NULL);
    CHECK_OK(slc_replay(the.queue, plan, EVENT(replayed)));
    open_gate(held, 1);
    CHECK_STATUS(slc_event_wait(*replayed), SLC_SKIPPED);
    CHECK_EQ(*calls, 0);
}

DEVICE_TEST(plans_retain_their_buffers_and_kernels_and_replays_their_plans) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_program *program = new_program(fixture_source);
    slc_kernel *kernel = kernel_of(program, "step_into");
    atomic_int *cleaned = new_count();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_launch(the.queue, kernel, slc_range1(WORDS), SLC_ARGS(slc_read(x), slc_discard(y), slc_i32(1)),
                        &(slc_submit){.cleanup = counting_cleanup(cleaned)}));
    drop(x), drop(kernel), drop(program);
    slc_plan *plan = finish_recording(graph, NULL);
    drop(graph);
    replay(plan);
    CHECK_OK(slc_queue_wait(the.queue));
    gate *held = hold(the.queue, slc_write(y), NULL);
    replay(plan);
    drop(plan);
    test_sleep_ms(10);
    CHECK_EQ(*cleaned, 0);
    open_gate(held, 0);
    CHECK_WORDS(y, stepped(i, 1));
    EVENTUALLY(*cleaned == 1);
}

DEVICE_TEST(a_plan_that_names_a_released_wrap_cannot_be_replayed) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    slc_buffer *x = new_wrap(home, BYTES, NULL);
    slc_plan *plan = plan_of_steps(x, 2, NULL);
    replay(plan);
    drop(x);
    CHECK_ARRAY(home, 0, WORDS, stepped_through(i, 2));
    CHECK_INVALID(slc_replay(the.queue, plan, NULL));
}

DEVICE_TEST(a_plan_keeps_a_wrap_with_a_cleanup_usable) {
    set_up();
    uint32_t *home = host_words(WORDS, 0);
    atomic_int *cleaned = new_count();
    slc_buffer *x = new_wrap(home, BYTES, &(slc_wrap_options){.cleanup = counting_cleanup(cleaned)});
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 1, NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    drop(x), drop(graph);
    replay(plan);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(*cleaned, 0);
    drop(plan);
    EVENTUALLY(*cleaned == 1);
    CHECK_ARRAY(home, 0, WORDS, stepped(i, 1));
}

DEVICE_TEST(a_graphs_last_release_ends_its_recording) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_queue *released = new_queue(0);
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_graph_record(graph, released));
    step(released, x, 1, NULL);
    drop(released);
    step(the.queue, x, 1, NULL);
    drop(graph);
    step(the.queue, x, 2, NULL);
    CHECK_WORDS(x, stepped(i, 2));
}

DEVICE_TEST(a_nodes_event_serves_only_its_own_graph) {
    set_up();
    slc_queue *second = new_queue(0), *eager = new_queue(0);
    slc_event **real = new_slot(), **node = new_slot(), **foreign = new_slot();
    CHECK_OK(slc_barrier(eager, EVENT(real)));
    slc_graph *graph = start_recording(the.queue);
    start_recording(second);
    CHECK_OK(slc_barrier(the.queue, EVENT(node)));
    CHECK_OK(slc_barrier(second, EVENT(foreign)));
    CHECK_INVALID(slc_barrier(the.queue, AFTER(real)));
    CHECK_INVALID(slc_barrier(the.queue, AFTER(foreign)));
    CHECK_INVALID(slc_barrier(eager, AFTER(node)));
    CHECK_INVALID(slc_graph_add_edge(graph, *node, *foreign));
    CHECK_INVALID(slc_graph_add_edge(graph, *real, *node));
    bool ended = false;
    CHECK_INVALID(slc_event_wait(*node));
    CHECK_INVALID(slc_event_wait_for(*node, 0, &ended));
    CHECK_INVALID(slc_event_query(*node, &ended));
    CHECK_INVALID(slc_event_times(*node, &(slc_times){0}));
    CHECK_INVALID(slc_queue_wait_for(the.queue, 0, &ended));
    CHECK_EQ(describe(finish_recording(graph, NULL)).nodes, 1);
}

DEVICE_TEST(a_queue_records_into_one_graph_of_its_own_device) {
    set_up();
    slc_queue *other = new_queue_on(the.other, 0);
    slc_graph *graph = start_recording(the.queue), *second = start_recording(new_queue(0));
    CHECK_INVALID(slc_graph_record(second, the.queue));
    CHECK_INVALID(slc_graph_record(graph, other));
    CHECK_INVALID(slc_replay(other, finish_recording(graph, NULL), NULL));
}

TEST(dot_output_shows_labels_as_text_and_edges) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 1, &(slc_submit){.label = "say \"when\""});
    CHECK_OK(
        slc_host_task(the.queue, empty_task, SLC_ARGS(slc_read(x)), &(slc_submit){.label = "report \xed\xa0\x80"}));
    const char *path = test_format("%s/graph.dot", test_folder());
    CHECK_OK(slc_graph_write_dot(graph, path));
    const char *dot = test_read_file(path, NULL),
               *parts[] = {"digraph", "say \\\"when\\\"", "report \\\\xed", "->", "take_step"};
    for (size_t p = 0; p < COUNT_OF(parts); p++) CHECK_CONTAINS(dot, parts[p]);
    CHECK_ERROR(slc_graph_write_dot(graph, test_format("%s/below", path)), SLC_IO_FAILED, path);
    CHECK_STATUS(slc_graph_write_dot(graph, "/dev/full"), SLC_IO_FAILED);
}

DEVICE_TEST(a_replay_behind_an_open_batch_is_a_batch_of_its_own) {
    set_up_counting();
    slc_buffer *x = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t k = 3; k < 5; k++) step(the.queue, x, k, NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    uint32_t *expected = host_words(WORDS, 0);
    for (int round = 0; round < 20; round++) {
        for (uint32_t k = 0; k < 3; k++) step(the.queue, x, k, NULL);
        mark();
        CHECK_OK(slc_replay(the.queue, plan, NULL));
        CHECK_OK(slc_queue_wait(the.queue));
        if (round == 19 && replay_is_on())
            CHECK_EQ(counted(SLC_SUBMISSIONS), 2); /* by now the steps are held until whole */
        for (size_t w = 0; w < WORDS; w++) expected[w] = stepped_through(expected[w], 5);
    }
    CHECK_WORDS(x, expected[i]);
}
