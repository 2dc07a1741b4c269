/* Changing a plan between replays. */
#include "support/fixture.h"

typedef struct one_step {
    slc_buffer *x;
    slc_event *node;
    slc_plan *plan;
} one_step;

/* A plan that takes one step with k = 1. */
static one_step set_up_one_step(void) {
    set_up();
    one_step made = {.x = new_words(WORDS, 0)};
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, made.x, 1, EVENT(&made.node));
    keep(made.node);
    made.plan = finish_recording(graph, NULL);
    drop(graph);
    return made;
}

static slc_status set_arg(slc_plan *plan, slc_event *node, size_t index, slc_arg arg) {
    return slc_plan_set_arg(plan, node, index, &arg);
}

static void replay(slc_plan *plan) { CHECK_OK(slc_replay(the.queue, plan, NULL)); }

DEVICE_TEST(a_new_value_changes_later_replays_only) {
    one_step made = set_up_one_step();
    gate *held = hold(the.queue, slc_write(made.x), NULL);
    for (uint32_t k = 0; k < 300; k++) {
        if (k == 100) open_gate(held, 0);
        CHECK_OK(set_arg(made.plan, made.node, 1, slc_i32(k)));
        replay(made.plan);
    }
    CHECK_WORDS(made.x, stepped_through(i, 300));
}

DEVICE_TEST(a_new_buffer_is_tracked_and_the_old_one_is_not) {
    one_step made = set_up_one_step();
    slc_buffer *y = new_words(2 * WORDS, 0);
    replay(made.plan);
    CHECK_OK(set_arg(made.plan, made.node, 0, words_of(y, SLC_WRITE, WORDS, WORDS)));
    step(new_queue_on(the.other, 0), y, 0, NULL);
    gate *held = hold(the.queue, slc_write(made.x), NULL);
    replay(made.plan);
    CHECK_WORDS(y, i < WORDS ? stepped(i, 0) : stepped_through(i, 2));
    open_gate(held, 0);
    CHECK_WORDS(made.x, stepped(i, 1));
}

DEVICE_TEST(a_plan_retains_a_new_buffer_and_lets_go_of_the_old) {
    one_step made = set_up_one_step();
    atomic_int *cleaned = new_count();
    uint32_t *home = host_words(WORDS, 0);
    slc_buffer *y = new_wrap(home, BYTES, &(slc_wrap_options){.cleanup = counting_cleanup(cleaned)});
    CHECK_OK(set_arg(made.plan, made.node, 0, slc_write(y)));
    drop(y);
    replay(made.plan);
    CHECK_OK(set_arg(made.plan, made.node, 0, slc_write(made.x)));
    replay(made.plan);
    EVENTUALLY(*cleaned == 1);
    CHECK_ARRAY(home, 0, WORDS, stepped(i, 1));
}

DEVICE_TEST(replacing_a_released_wrap_makes_its_plan_usable_again) {
    one_step made = set_up_one_step();
    slc_buffer *wrapped = new_wrap(host_words(WORDS, 0), BYTES, NULL);
    CHECK_OK(set_arg(made.plan, made.node, 0, slc_write(wrapped)));
    drop(wrapped);
    CHECK_INVALID(slc_replay(the.queue, made.plan, NULL));
    CHECK_OK(set_arg(made.plan, made.node, 0, slc_write(made.x)));
    replay(made.plan);
    CHECK_WORDS(made.x, stepped(i, 1));
}

DEVICE_TEST(a_range_may_shrink_empty_and_grow_again) {
    one_step made = set_up_one_step();
    const slc_range ranges[] = {slc_range1(7),
                                slc_range1(0),
                                slc_in_groups(slc_range1(96), 32, 1, 1),
                                {1, .size = {33}, .offset = {500}},
                                slc_range1(WORDS)};
    uint32_t *expected = host_words(WORDS, 0);
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        CHECK_OK(slc_plan_set_range(made.plan, made.node, ranges[r]));
        replay(made.plan);
        for (size_t w = ranges[r].offset[0]; w < ranges[r].offset[0] + ranges[r].size[0]; w++)
            expected[w] = stepped(expected[w], 1);
    }
    CHECK_WORDS(made.x, expected[i]);
}

DEVICE_TEST(a_node_whose_range_is_emptied_discards_nothing) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **node = new_slot();
    slc_graph *graph = start_recording(the.queue);
    count_from(the.queue, x, 5, EVENT(node));
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_OK(slc_plan_set_range(plan, *node, slc_range1(0)));
    replay(plan);
    CHECK_WORDS(x, i);
}

DEVICE_TEST(a_refused_change_leaves_the_plan_as_it_was) {
    one_step made = set_up_one_step();
    slc_event **foreign = new_slot(), **eager = new_slot();
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, made.x, 1, EVENT(foreign));
    CHECK_OK(slc_graph_stop(graph));
    CHECK_OK(slc_barrier(the.queue, EVENT(eager)));
    const slc_arg wrong[][2] = {{slc_pointer(NULL), slc_i64(1)},
                                {slc_i32(1), slc_read(made.x)},
                                {slc_part(made.x, SLC_WRITE, 4, BYTES), slc_local(4)},
                                {slc_part(made.x, SLC_WRITE, 1, 8), slc_bytes("ab", 2)}};
    for (size_t w = 0; w < COUNT_OF(wrong); w++)
        for (size_t index = 0; index < 2; index++)
            CHECK_INVALID(slc_plan_set_arg(made.plan, made.node, index, &wrong[w][index]));
    CHECK_ERROR(set_arg(made.plan, made.node, 0, slc_local(4)), SLC_INVALID, "it was a buffer, but is given slc_local");
    CHECK_STATUS(set_arg(made.plan, made.node, 2, slc_i32(1)), SLC_INVALID);
    CHECK_STATUS(set_arg(made.plan, *foreign, 1, slc_i32(9)), SLC_INVALID);
    CHECK_STATUS(set_arg(made.plan, *eager, 1, slc_i32(9)), SLC_INVALID);
    CHECK_INVALID(slc_plan_set_range(made.plan, made.node, slc_in_groups(slc_range1(10), 3, 1, 1)));
    replay(made.plan);
    CHECK_WORDS(made.x, stepped(i, 1));
}

DEVICE_TEST(plans_of_one_graph_change_apart) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **node = new_slot(), **added = new_slot();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(1)), EVENT(node)));
    slc_plan *first = finish_recording(graph, NULL);
    CHECK_OK(set_arg(first, *node, 1, slc_i32(0)));
    CHECK_OK(slc_graph_record(graph, the.queue));
    step(the.queue, x, 2, EVENT(added));
    slc_plan *second = finish_recording(graph, NULL);
    CHECK_STATUS(set_arg(first, *added, 1, slc_i32(0)), SLC_INVALID);
    CHECK_INVALID(slc_plan_set_range(first, *node, slc_range1(1)));
    replay(first);
    replay(second);
    CHECK_WORDS(x, stepped_through(i, 3));
}

DEVICE_TEST(buffer_edges_are_derived_again) {
    set_up();
    slc_buffer *x = new_words(64 * WORDS, 0), *y = new_words(64 * WORDS, 0);
    slc_event **second = new_slot();
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 0, NULL);
    step(the.queue, y, 1, EVENT(second));
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_EQ(describe(plan).single_path_partitions, 0);
    CHECK_OK(set_arg(plan, *second, 0, slc_write(x)));
    CHECK_EQ(describe(plan).single_path_partitions, 1);
    replay(plan);
    CHECK_WORDS(x, stepped_through(i, 2));
    CHECK_OK(set_arg(plan, *second, 0, slc_write(y)));
    CHECK_EQ(describe(plan).single_path_partitions, 0);
}

DEVICE_TEST(a_change_that_would_close_a_cycle_is_refused) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_event **first = new_slot(), **second = new_slot();
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 1, EVENT(first));
    step(the.queue, y, 2, EVENT(second));
    CHECK_OK(slc_graph_add_edge(graph, *second, *first));
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_ERROR(set_arg(plan, *second, 0, slc_write(x)), SLC_INVALID, "cycle");
    replay(plan);
    CHECK_WORDS(x, stepped(i, 1));
    CHECK_WORDS(y, stepped(i, 2));
}

/* Fills `count` words of `from` with `value`, copies them to `to` at word `count`, and steps them there twice. */
static slc_graph *record_four_kinds(slc_buffer *to, slc_buffer *from, size_t count, uint32_t value, slc_event **node) {
    slc_graph *graph = start_recording(the.queue);
    slc_arg part = words_of(to, SLC_WRITE, count, count);
    fill_words(the.queue, slc_in(from, 0), count, value, NULL);
    CHECK_OK(slc_copy(the.queue, slc_in(to, count * 4), slc_in(from, 0), count * 4, NULL));
    CHECK_OK(slc_launch(the.queue, kernels.step, slc_range1(count), SLC_ARGS(part, slc_i32(value)), EVENT(node)));
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(part, slc_i32(value)), NULL));
    CHECK_OK(slc_graph_stop(graph));
    return graph;
}

DEVICE_TEST(an_update_takes_every_argument_range_place_and_size) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0), *scratch = new_blank(BYTES);
    slc_event **node = new_slot(), **newer = new_slot();
    slc_plan *plan = NULL;
    CHECK_OK(slc_graph_finalize(record_four_kinds(x, scratch, 10, 1, node), NULL, &plan));
    gate *held = hold(the.queue, slc_write(x), NULL);
    replay(keep(plan));
    slc_graph *graph = record_four_kinds(y, new_blank(BYTES), 300, 2, newer);
    CHECK_OK(slc_plan_update(plan, graph));
    drop(graph);
    CHECK_OK(set_arg(plan, *node, 1, slc_i32(3)));
    CHECK_STATUS(set_arg(plan, *newer, 1, slc_i32(4)), SLC_INVALID);
    replay(plan);
    open_gate(held, 0);
    CHECK_WORDS(x, i / 10 == 1 ? stepped(stepped(1, 1), 1) : i);
    CHECK_WORDS(y, i / 300 == 1 ? stepped(stepped(2, 3), 2) : i);
}

typedef enum difference {
    SAME,
    OTHER_KERNEL,
    OTHER_FUNCTION,
    OTHER_KIND,
    ONE_MORE,
    EXTRA_EDGE,
    DIFFERENCES
} difference;

static slc_graph *record_with(difference made, slc_buffer *x, slc_buffer *y) {
    slc_event **first = new_slot(), **second = new_slot();
    slc_graph *graph = start_recording(the.queue);
    if (made == OTHER_KIND)
        fill_words(the.queue, slc_in(x, 0), WORDS, 0, NULL);
    else
        (made == OTHER_KERNEL ? count_from : step)(the.queue, x, made + 1, EVENT(first));
    CHECK_OK(slc_host_task(the.queue, made == OTHER_FUNCTION ? empty_task : step_task,
                           SLC_ARGS(slc_write(y), slc_i32(made + 1)), EVENT(second)));
    if (made == ONE_MORE) CHECK_OK(slc_barrier(the.queue, NULL));
    if (made == EXTRA_EDGE) CHECK_OK(slc_graph_add_edge(graph, *first, *second));
    CHECK_OK(slc_graph_stop(graph));
    return graph;
}

DEVICE_TEST(an_update_from_a_graph_of_another_form_is_refused) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_plan *plan = NULL;
    CHECK_OK(slc_graph_finalize(record_with(SAME, x, y), NULL, &plan));
    keep(plan);
    for (difference made = OTHER_KERNEL; made < DIFFERENCES; made++)
        CHECK_INVALID(slc_plan_update(plan, record_with(made, x, y)));
    replay(plan);
    CHECK_WORDS(x, stepped(i, 1));
    CHECK_WORDS(y, stepped(i, 1));
}

DEVICE_TEST(a_pointer_argument_may_change) {
    set_up();
    uint32_t *memory = new_memory(SLC_DEVICE_MEMORY, BYTES);
    slc_event **node = new_slot();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_launch(the.queue, kernels.count_from, slc_range1(64), SLC_ARGS(slc_pointer(memory), slc_i32(0)),
                        EVENT(node)));
    slc_plan *plan = finish_recording(graph, NULL);
    for (size_t first = 0; first < WORDS; first += 64) {
        CHECK_OK(set_arg(plan, *node, 0, slc_pointer(memory + first)));
        replay(plan);
    }
    CHECK_ARRAY(read_memory(memory, BYTES), 0, WORDS, i % 64);
}

DEVICE_TEST(a_node_may_change_after_its_other_buffers_are_released) {
    set_up();
    slc_buffer *in = new_words(WORDS, 0), *out = new_blank(BYTES);
    slc_event **node = new_slot();
    slc_graph *graph = start_recording(the.queue);
    step_into(the.queue, in, out, 1, EVENT(node));
    slc_plan *plan = finish_recording(graph, NULL);
    drop(in);
    CHECK_OK(set_arg(plan, *node, 2, slc_i32(7)));
    CHECK_OK(slc_plan_set_range(plan, *node, slc_range1(WORDS)));
    CHECK_ERROR(set_arg(plan, *node, 0, slc_read(in)), SLC_INVALID, "released"); /* the plan keeps its memory */
    replay(plan);
    CHECK_WORDS(out, stepped(i, 7));
}
