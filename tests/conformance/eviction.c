/* More buffers than a device has room for. */
#include "support/fixture.h"

#define BLOCK_WORDS (16 * WORDS)
#define BLOCK (BLOCK_WORDS * 4)

/* Room for `room` blocks, and `count` buffers of one block each. Buffer b starts counting at b. */
static slc_buffer **set_up_blocks(size_t room, uint32_t count) {
    set_up_with((slc_context_options){.memory_limit = room * BLOCK});
    need_own_memory();
    slc_buffer **blocks = test_memory(count * sizeof *blocks);
    for (uint32_t b = 0; b < count; b++) blocks[b] = new_words(BLOCK_WORDS, b);
    return blocks;
}

/* Gives the bytes that this had to move. */
static uint64_t read_on_device(slc_buffer *buffer) {
    uint64_t before = counted(SLC_BYTES_TO_DEVICE);
    CHECK_OK(slc_native_task(the.queue, empty_task, SLC_ARGS(slc_read(buffer)), NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    return counted(SLC_BYTES_TO_DEVICE) - before;
}

DEVICE_TEST(nothing_is_evicted_while_everything_fits) {
    slc_buffer **blocks = set_up_blocks(4, 4);
    for (uint32_t turn = 0; turn < 12; turn++) step(the.queue, blocks[turn % 4], turn / 4, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted(SLC_EVICTIONS), 0);
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), 4 * BLOCK);
}

DEVICE_TEST(the_least_recently_used_buffer_goes_first_and_a_clean_one_for_free) {
    slc_buffer **blocks = set_up_blocks(3, 4);
    for (size_t b = 0; b < 3; b++) CHECK_EQ(read_on_device(blocks[b]), BLOCK);
    CHECK_EQ(read_on_device(blocks[0]), 0);
    CHECK_EQ(read_on_device(blocks[3]), BLOCK);
    CHECK_EQ(counted(SLC_EVICTIONS), 1);
    CHECK_EQ(read_on_device(blocks[0]), 0);
    CHECK_EQ(read_on_device(blocks[2]), 0);
    CHECK_EQ(read_on_device(blocks[1]), BLOCK);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), 0);
}

DEVICE_TEST(an_eviction_saves_only_the_bytes_that_have_no_other_copy) {
    slc_buffer **blocks = set_up_blocks(1, 2);
    read_on_device(blocks[0]);
    step_part(the.queue, blocks[0], 5, 10, 1);
    read_on_device(blocks[1]);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), 40);
    CHECK_WORDS(blocks[0], i >= 5 && i < 15 ? stepped(i, 1) : i);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), 40);
}

DEVICE_TEST(a_device_makes_room_for_all_of_a_buffer_that_it_uses_part_of) {
    slc_buffer **blocks = set_up_blocks(2, 3);
    for (size_t b = 0; b < 3; b++) step_part(the.queue, blocks[b], 0, 1, 1);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted(SLC_EVICTIONS), 1);
}

DEVICE_TEST(a_released_buffer_makes_room_without_an_eviction) {
    slc_buffer **blocks = set_up_blocks(1, 5);
    for (size_t b = 0; b < 5; b++) {
        step(the.queue, blocks[b], 1, NULL);
        CHECK_OK(slc_queue_wait(the.queue));
        drop(blocks[b]);
    }
    CHECK_EQ(counted(SLC_EVICTIONS), 0);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), 0);
}

DEVICE_TEST(a_commands_own_buffers_are_not_evicted_for_each_other) {
    slc_buffer **blocks = set_up_blocks(3, 7);
    uint32_t *expected[7];
    for (uint32_t b = 0; b < 7; b++) expected[b] = host_words(BLOCK_WORDS, b);
    for (size_t turn = 0; turn < 40; turn++) {
        size_t a = turn % 7, b = (a + 1 + turn % 3) % 7, out = (a + 5) % 7;
        join(the.queue, blocks[a], blocks[b], blocks[out]);
        for (size_t w = 0; w < BLOCK_WORDS; w++) expected[out][w] = stepped(expected[a][w], expected[b][w]);
    }
    for (size_t b = 0; b < 7; b++) CHECK_WORDS(blocks[b], expected[b][i]);
}

DEVICE_TEST(a_reduction_of_a_buffer_that_just_fits_is_not_refused) {
    slc_buffer **blocks = set_up_blocks(1, 1);
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(
        slc_reduce(the.queue, SLC_MAX, SLC_U32, slc_in(blocks[0], 0), slc_in(blocks[0], 4), BLOCK_WORDS - 1, NULL));
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
    CHECK_WORDS(blocks[0], i ? i : BLOCK_WORDS - 1);
}

DEVICE_TEST(eviction_does_not_block_a_submit_behind_a_host_task) {
    slc_buffer **blocks = set_up_blocks(1, 3);
    gate *held = hold(the.queue, slc_write(blocks[0]), NULL);
    for (uint32_t turn = 0; turn < 6; turn++) step(the.queue, blocks[turn % 3], turn / 3, NULL);
    open_gate(held, 0);
    for (uint32_t b = 0; b < 3; b++) CHECK_WORDS(blocks[b], stepped_through(b + i, 2));
}

DEVICE_TEST(a_buffer_mapped_on_a_device_is_not_evicted) {
    slc_buffer **blocks = set_up_blocks(2, 4);
    void *mapped = NULL;
    slc_status status = slc_map_on(the.device, blocks[0], SLC_READ, 0, BLOCK, &mapped);
    if (status == SLC_UNSUPPORTED && on_backend("opencl")) SKIP("does not apply: %s", slc_last_error());
    CHECK_OK(status);
    for (size_t b = 1; b < 4; b++) step(the.queue, blocks[b], 1, NULL);
    CHECK_ARRAY(read_memory(mapped, BLOCK), 0, BLOCK_WORDS, i);
    CHECK_OK(slc_unmap(blocks[0], mapped));
    CHECK_EQ(read_on_device(blocks[0]), 0);
}

DEVICE_TEST(a_buffer_mapped_on_the_host_may_be_evicted) {
    slc_buffer **blocks = set_up_blocks(1, 2);
    void *mapped = NULL;
    step(the.queue, blocks[0], 1, NULL);
    CHECK_OK(slc_map(blocks[0], SLC_WRITE, 0, 4, &mapped));
    step(the.queue, blocks[1], 1, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_OK(slc_unmap(blocks[0], memset(mapped, 0, 4)));
    CHECK_WORDS(blocks[0], i ? stepped(i, 1) : 0);
}

DEVICE_TEST(a_plan_replays_after_its_buffers_were_evicted) {
    slc_buffer **blocks = set_up_blocks(2, 5);
    slc_graph *graph = start_recording(the.queue);
    step_into(the.queue, blocks[0], blocks[1], 0, NULL);
    step_into(the.queue, blocks[1], blocks[0], 1, NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    for (uint32_t round = 0; round < 3; round++) {
        CHECK_OK(slc_replay(the.queue, plan, NULL));
        for (size_t b = 2; b < 5; b++) step(the.queue, blocks[b], round, NULL);
    }
    CHECK_WORDS(blocks[0], stepped_through(stepped_through(stepped_through(i, 2), 2), 2));
    CHECK_WORDS(blocks[4], stepped_through(4 + i, 3));
}

DEVICE_TEST(tainted_bytes_stay_tainted_through_an_eviction_and_others_survive) {
    slc_buffer **blocks = set_up_blocks(1, 2);
    slc_event **failed = new_slot();
    step(the.queue, blocks[0], 1, NULL);
    gate *held = hold(the.queue, NO_RANGE, EVENT(failed));
    fill_words(the.queue, slc_in(blocks[0], 0), 10, 0, AFTER(failed));
    step(the.queue, blocks[1], 1, NULL);
    open_gate(held, 1);
    CHECK_WORDS(blocks[1], stepped(1 + i, 1));
    CHECK_ARRAY(read_range(blocks[0], 40, 400), 0, 100, stepped(10 + i, 1));
    void *mapped = NULL;
    CHECK_STATUS(slc_map(blocks[0], SLC_READ, 0, 40, &mapped), SLC_SKIPPED);
}

static int fail_and_open_gate(const slc_call *call) {
    open_gate(call->args[0], 0);
    return failing_task(call);
}

static int outlast_the_gate(const slc_call *call) {
    int result = pass_gate(call->args[0]);
    test_sleep_ms(20);
    return result;
}

DEVICE_TEST(a_replay_fails_as_a_whole_though_its_task_failed_while_it_waited_for_room) {
    need_cpu_backend(); /* whose native tasks can be made to last */
    slc_buffer **blocks = set_up_blocks(1, 1), *smaller = new_words(WORDS, 0);
    slc_queue *in_order = new_queue(SLC_IN_ORDER);
    atomic_int *calls = new_count();
    gate *failed = new_gate();
    slc_graph *graph = start_recording(in_order);
    CHECK_OK(slc_host_task(in_order, fail_and_open_gate, SLC_ARGS(slc_pointer(failed)), NULL));
    CHECK_OK(slc_native_task(in_order, count_task, SLC_ARGS(slc_pointer(calls), slc_read(smaller)), NULL));
    slc_plan *plan = finish_recording(graph, NULL);

    CHECK_OK(slc_native_task(new_queue(0), outlast_the_gate, SLC_ARGS(slc_pointer(failed), slc_read(blocks[0])), NULL));
    slc_event **replayed = new_slot();
    CHECK_OK(slc_replay(the.queue, plan, EVENT(replayed)));
    CHECK_ERROR(slc_event_wait(*replayed), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK_EQ(*calls, 0);
}
