/* Which bytes move between memories, and that no others do. */
#include "support/fixture.h"

/* Checks the traffic of the device under test since the last check. */
#define CHECK_MOVED(to_device, from_device)                                                                            \
    do {                                                                                                               \
        CHECK_OK(slc_queue_wait(the.queue));                                                                           \
        CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), if_own_memory(to_device));                                              \
        CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), if_own_memory(from_device));                                          \
        mark();                                                                                                        \
    } while (0)

static void step_tile(slc_queue *queue, slc_buffer *x, size_t first, size_t columns, size_t rows, size_t pitch,
                      uint32_t k) {
    slc_arg tile = slc_tile(x, SLC_WRITE, first * 4, columns * 4, rows, pitch * 4);
    CHECK_OK(slc_launch(queue, kernels.step_tile, slc_range2(columns, rows), SLC_ARGS(tile, slc_i32(pitch), slc_i32(k)),
                        NULL));
}

DEVICE_TEST(bytes_move_once_each_way) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_MOVED(0, 0);
    for (uint32_t k = 0; k < 10; k++) step(the.queue, x, k, NULL);
    CHECK_MOVED(BYTES, 0);
    CHECK_WORDS(x, stepped_through(i, 10));
    CHECK_WORDS(x, stepped_through(i, 10));
    step_into(the.queue, x, new_blank(BYTES), 0, NULL);
    CHECK_MOVED(0, BYTES);
}

DEVICE_TEST(only_the_range_moves) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    step_part(the.queue, x, 3, 7, 1);
    CHECK_MOVED(28, 0);
    read_range(x, 13, 2);
    CHECK_MOVED(0, 2);
    CHECK_WORDS(x, i >= 3 && i < 10 ? stepped(i, 1) : i);
    CHECK_MOVED(0, 26);
}

DEVICE_TEST(only_the_gaps_are_fetched) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    for (size_t first = 0; first < WORDS; first += 128) step_part(the.queue, x, first, 28, 1);
    CHECK_MOVED(8 * 28 * 4, 0);
    step(the.queue, x, 2, NULL);
    CHECK_MOVED(8 * 100 * 4, 0);
    CHECK_WORDS(x, stepped(i % 128 < 28 ? stepped(i, 1) : i, 2));
}

DEVICE_TEST(reading_leaves_every_copy_valid) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *here = new_blank(BYTES), *there = new_blank(BYTES);
    slc_queue *other = new_queue_on(the.other, 0);
    for (uint32_t k = 0; k < 4; k++) {
        step_into(the.queue, x, here, k, NULL);
        step_into(other, x, there, k, NULL);
        CHECK_WORDS(x, i);
    }
    CHECK_OK(slc_queue_wait(other));
    CHECK_EQ(counted_on(the.other, SLC_BYTES_TO_DEVICE), BYTES);
    CHECK_MOVED(BYTES, 0);
}

DEVICE_TEST(a_write_on_the_host_makes_only_its_bytes_stale) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(words_of(x, SLC_WRITE, 500, 5), slc_i32(2)), NULL));
    step(the.queue, x, 3, NULL);
    CHECK_MOVED(BYTES + 20, 20);
    CHECK_WORDS(x, stepped(i >= 500 && i < 505 ? stepped(stepped(i, 1), 2) : stepped(i, 1), 3));
}

DEVICE_TEST(a_buffer_follows_its_kernels_from_device_to_device) {
    set_up();
    slc_queue *queues[] = {the.queue, new_queue_on(the.other, 0), new_queue_on(the.host, 0)};
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 0; k < 30; k++) step(queues[k % 3], x, k, NULL);
    CHECK_WORDS(x, stepped_through(i, 30));
    CHECK_EQ(counted_on(the.other, SLC_BYTES_TO_DEVICE), 10 * BYTES);
    CHECK_EQ(counted_on(the.other, SLC_BYTES_FROM_DEVICE), 10 * BYTES);
    CHECK_EQ(counted_on(the.host, SLC_BYTES_TO_DEVICE) + counted_on(the.host, SLC_BYTES_FROM_DEVICE), 0);
    CHECK_MOVED(10 * BYTES, 10 * BYTES);
}

DEVICE_TEST(a_write_keeps_the_bytes_that_it_leaves_alone) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_launch(the.queue, kernels.count_from, slc_range1(10), SLC_ARGS(slc_write(x), slc_i32(70)), NULL));
    CHECK_WORDS(x, i < 10 ? 70 + i : i);
}

DEVICE_TEST(bytes_that_any_range_of_a_command_reads_are_fetched) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_launch(the.queue, kernels.step_into, slc_range1(100),
                        SLC_ARGS(words_of(x, SLC_READ, 0, 100), slc_discard(x), slc_i32(1)), NULL));
    CHECK_MOVED(400, 0);
    CHECK_ARRAY(read_range(x, 0, 400), 0, 100, stepped(i, 1));
}

DEVICE_TEST(a_prefetch_moves_the_bytes_so_that_the_kernel_need_not) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_prefetch(the.queue, x, 0, 100, NULL));
    CHECK_MOVED(100, 0);
    CHECK_OK(slc_prefetch(the.queue, x, 40, SLC_TO_END, NULL));
    CHECK_MOVED(BYTES - 100, 0);
    CHECK_WORDS(x, i);
    step(the.queue, x, 1, NULL);
    CHECK_MOVED(0, 0);
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_prefetch_waits_for_the_writer) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **fetched = new_slot();
    gate *held = hold(the.queue, slc_write(x), NULL);
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(1)), NULL));
    CHECK_OK(slc_prefetch(the.queue, x, 0, BYTES, EVENT(fetched)));
    CHECK_PENDING(*fetched);
    open_gate(held, 0);
    step(the.queue, x, 2, NULL);
    CHECK_WORDS(x, stepped(stepped(i, 1), 2));
}

DEVICE_TEST(a_copys_own_bytes_are_not_counted) {
    set_up();
    slc_buffer *x = new_blank(BYTES), *y = new_blank(BYTES);
    uint32_t *result = test_memory(BYTES);
    CHECK_OK(slc_copy(the.queue, slc_in(x, 0), slc_at(host_words(WORDS, 0)), BYTES, NULL));
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_copy(the.queue, slc_in(y, 0), slc_in(x, 0), BYTES, NULL));
    CHECK_OK(slc_copy(the.queue, slc_at(result), slc_in(y, 0), BYTES, NULL));
    CHECK_MOVED(0, 0);
    CHECK_ARRAY(result, 0, WORDS, stepped(i, 1));
}

DEVICE_TEST(a_fill_fetches_nothing) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    fill_words(the.queue, slc_in(x, 40), 10, 7, NULL);
    CHECK_MOVED(0, 0);
    CHECK_WORDS(x, i >= 10 && i < 20 ? 7 : i);
}

DEVICE_TEST(a_tile_moves_its_own_bytes) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    step_tile(the.queue, x, 2 * 32 + 5, 3, 20, 32, 1);
    CHECK_MOVED(3 * 20 * 4, 0);
    CHECK_WORDS(x, i / 32 >= 2 && i / 32 < 22 && i % 32 >= 5 && i % 32 < 8 ? stepped(i, 1) : i);
    CHECK_MOVED(0, 3 * 20 * 4);
}

DEVICE_TEST(a_halo_column_moves_in_one_transfer) {
    set_up_counting();
    const size_t side = 512;
    slc_buffer *x = new_words(side * side, 0);
    slc_queue *other = new_queue_on(the.other, 0);
    step_tile(the.queue, x, 0, side / 2, side, side, 1);
    step_tile(other, x, side / 2, side / 2, side, side, 1);
    CHECK_OK(slc_queue_wait(other));
    CHECK_MOVED(side * side * 2, 0);
    step_tile(the.queue, x, 0, side / 2 + 1, side, side, 2);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted_on(the.other, SLC_BYTES_FROM_DEVICE), side * 4);
    CHECK_LE(counted(SLC_SUBMISSIONS), 3);
    CHECK_MOVED(side * 4, 0);
    CHECK_WORDS(x, i % side <= side / 2 ? stepped(stepped(i, 1), 2) : stepped(i, 1));
}

DEVICE_TEST(tiles_of_different_pitches_stay_coherent) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    uint32_t *expected = host_words(WORDS, 0);
    slc_queue *queues[] = {the.queue, new_queue_on(the.other, 0)};
    for (uint32_t k = 0; k < 12; k++) {
        size_t pitch = 17 + k % 4 * 9, first = k * 13, columns = 5 + k, rows = 15;
        step_tile(queues[k % 2], x, first, columns, rows, pitch, k);
        for (size_t w = 0; w < rows * columns; w++) {
            uint32_t *word = &expected[first + w / columns * pitch + w % columns];
            *word = stepped(*word, k);
        }
    }
    CHECK_WORDS(x, expected[i]);
}

DEVICE_TEST(a_tile_may_end_at_the_buffers_last_byte_or_have_no_rows) {
    set_up();
    slc_buffer *x = new_words(3 * 32 + 4, 0);
    step_tile(the.queue, x, 0, 4, 4, 32, 1);
    step_tile(the.queue, x, 0, 4, 0, 32, 2);
    step_tile(the.queue, x, 0, 0, 4, 32, 3);
    CHECK_WORDS(x, i % 32 < 4 ? stepped(i, 1) : i);
}

DEVICE_TEST(commands_are_counted_on_their_own_device) {
    set_up_with((slc_context_options){0}); /* a shared one may know these commands already */
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_copy(the.queue, slc_in(y, 0), slc_in(x, 0), BYTES, NULL));
    fill_words(the.queue, slc_in(x, 0), WORDS, 1, NULL);
    CHECK_OK(slc_prefetch(the.queue, y, 0, BYTES, NULL));
    CHECK_OK(slc_barrier(the.queue, NULL));
    CHECK_OK(slc_host_task(the.queue, empty_task, SLC_ARGS(slc_read(x)), NULL));
    CHECK_OK(slc_reduce(the.queue, SLC_SUM, SLC_U32, slc_in(x, 0), slc_in(y, 0), WORDS, NULL));
    CHECK_INVALID(slc_fill(the.queue, slc_in(x, 0), BYTES + 1, "a", 1, NULL));
    step(new_queue_on(the.other, 0), y, 1, NULL);
    CHECK_EQ(counted(SLC_COMMANDS), 7);
    CHECK_WORDS(y, stepped(stepped(i, 1), 1));
    CHECK_EQ(counted(SLC_COMMANDS), 7);
    CHECK_EQ(counted_on(the.other, SLC_COMMANDS), 1);
    CHECK_EQ(counted(SLC_REPLAYED_COMMANDS), 0);
    CHECK_GE(counted(SLC_SUBMISSIONS), 1);
    CHECK_EQ(counted(SLC_EVICTIONS), 0);
}
