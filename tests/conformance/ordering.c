/* The order that ranges, queues, events and barriers give to commands. */
#include "support/fixture.h"

/* Holds `first` in a task, and checks whether a task on `second`, on another queue, has to wait for it. */
static void check_waits(slc_arg first, slc_arg second, bool waits) {
    gate *held = hold(the.queue, first, NULL);
    slc_event **later = new_slot();
    CHECK_OK(slc_host_task(new_queue(0), empty_task, SLC_ARGS(second), EVENT(later)));
    if (waits) {
        CHECK_PENDING(*later);
        open_gate(held, 0);
    }
    CHECK_OK(slc_event_wait(*later));
    open_gate(held, 0);
    CHECK_OK(slc_queue_wait(the.queue));
}

DEVICE_TEST(accesses_conflict_unless_both_read) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    const slc_access accesses[] = {SLC_READ, SLC_WRITE, SLC_DISCARD};
    for (size_t a = 0; a < 3; a++)
        for (size_t b = 0; b < 3; b++)
            check_waits(slc_part(x, accesses[a], 0, 64), slc_part(x, accesses[b], 0, 64), a || b);
}

DEVICE_TEST(ranges_conflict_by_the_byte) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_arg middle = slc_part(x, SLC_WRITE, 101, 10);
    check_waits(middle, slc_part(x, SLC_WRITE, 0, 101), false);
    check_waits(middle, slc_part(x, SLC_WRITE, 0, 102), true);
    check_waits(middle, slc_part(x, SLC_WRITE, 111, SLC_TO_END), false);
    check_waits(middle, slc_part(x, SLC_WRITE, 110, SLC_TO_END), true);
    check_waits(middle, slc_part(x, SLC_READ, 105, 1), true);
    check_waits(middle, slc_write(new_words(WORDS, 0)), false);
}

DEVICE_TEST(an_empty_range_conflicts_with_nothing) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    check_waits(slc_write(x), slc_part(x, SLC_WRITE, 50, 0), false);
    check_waits(slc_part(x, SLC_WRITE, 50, 0), slc_write(x), false);
    check_waits(slc_write(x), slc_part(x, SLC_WRITE, BYTES, SLC_TO_END), false);
}

DEVICE_TEST(tiles_conflict_only_where_they_meet) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_arg tile = slc_tile(x, SLC_WRITE, 4 * 128 + 32, 32, 4, 128); /* rows 4 to 7, bytes 32 to 63 */
    check_waits(tile, slc_tile(x, SLC_WRITE, 0, 32, 32, 128), false);
    check_waits(tile, slc_tile(x, SLC_WRITE, 0, 33, 32, 128), true);
    check_waits(tile, slc_tile(x, SLC_WRITE, 64, 64, 32, 128), false);
    check_waits(tile, slc_tile(x, SLC_WRITE, 8 * 128 + 32, 32, 4, 128), false);
    check_waits(tile, slc_tile(x, SLC_READ, 7 * 128 + 63, 1, 4, 128), true);
}

DEVICE_TEST(a_tile_meets_plain_ranges_and_other_pitches_by_the_byte) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_arg tile = slc_tile(x, SLC_WRITE, 32, 32, 8, 128);
    check_waits(tile, slc_part(x, SLC_WRITE, 64, 96), false);
    check_waits(tile, slc_part(x, SLC_WRITE, 64, 97), true);
    check_waits(tile, slc_tile(x, SLC_WRITE, 0, 32, 16, 64), false);
    check_waits(tile, slc_tile(x, SLC_WRITE, 0, 8, 8, 100), true);
    check_waits(tile, slc_tile(x, SLC_WRITE, 100, 60, 6, 128), false); /* its rows straddle the tile's */
}

DEVICE_TEST(a_writer_waits_for_every_reader) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    gate *readers[5];
    for (size_t r = 0; r < 5; r++) readers[r] = hold(the.queue, slc_read(x), NULL);
    slc_event **written = new_slot();
    step(the.queue, x, 1, EVENT(written));
    for (size_t r = 0; r < 5; r++)
        if (r != 2) open_gate(readers[r], 0);
    CHECK_PENDING(*written);
    open_gate(readers[2], 0);
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(kernels_on_many_queues_run_in_program_order) {
    set_up();
    slc_queue *queues[] = {the.queue, new_queue(0), new_queue(SLC_IN_ORDER), new_queue(SLC_DISCARD_EVENTS),
                           new_queue(SLC_PROFILING)};
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 0; k < 500; k++) step(queues[k * k % 7 % COUNT_OF(queues)], x, k, NULL);
    CHECK_WORDS(x, stepped_through(i, 500));
}

DEVICE_TEST(a_kernel_does_not_overwrite_what_earlier_kernels_read) {
    set_up();
    slc_buffer *x = new_words(64 * WORDS, 0), *copies[16];
    slc_queue *second = new_queue(0);
    for (uint32_t k = 0; k < 16; k++) {
        step_into(second, x, copies[k] = new_blank(64 * BYTES), 0, NULL);
        step(the.queue, x, k, NULL);
    }
    for (uint32_t k = 0; k < 16; k++) CHECK_WORDS(copies[k], stepped(stepped_through(i, k), 0));
}

DEVICE_TEST(one_commands_ranges_may_overlap) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_launch(the.queue, kernels.step_into, slc_range1(WORDS),
                        SLC_ARGS(slc_read(x), slc_discard(x), slc_i32(1)), NULL));
    CHECK_OK(slc_launch(new_queue_on(the.other, 0), kernels.join, slc_range1(WORDS),
                        SLC_ARGS(slc_read(x), slc_read(x), slc_write(x)), NULL));
    CHECK_WORDS(x, stepped(stepped(i, 1), stepped(i, 1)));
}

DEVICE_TEST(an_out_of_order_queue_passes_a_blocked_task) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    hold(the.queue, slc_write(x), NULL);
    step(the.queue, x, 1, NULL);
    step(the.queue, y, 2, NULL);
    CHECK_WORDS(y, stepped(i, 2));
}

DEVICE_TEST(an_in_order_queue_passes_nothing) {
    set_up();
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_event **stepped_x = new_slot();
    gate *held = hold(queue, NO_RANGE, NULL);
    step(queue, x, 1, EVENT(stepped_x));
    step(the.queue, y, 2, NULL);
    CHECK_WORDS(y, stepped(i, 2));
    CHECK_PENDING(*stepped_x);
    open_gate(held, 0);
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(after_orders_across_queues_and_devices) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_event **first = new_slot(), **second = new_slot(), **third = new_slot();
    gate *held = hold(the.queue, NO_RANGE, EVENT(first));
    step(new_queue_on(the.other, 0), x, 1, AFTER_AND_EVENT(first, second));
    step(new_queue(0), y, 2, AFTER_AND_EVENT(second, third));
    CHECK_PENDING(*third);
    open_gate(held, 0);
    CHECK_OK(slc_event_wait(*third));
    bool ended = false;
    CHECK_OK(slc_event_query(*second, &ended));
    CHECK(ended);
}

DEVICE_TEST(after_waits_for_all_that_it_names) {
    set_up();
    slc_event *events[40], **last = new_slot();
    gate *gates[20];
    for (size_t e = 0; e < 20; e++) {
        gates[e] = hold(the.queue, NO_RANGE, EVENT(&events[e]));
        events[20 + e] = keep(events[e]);
    }
    step(the.queue, new_words(WORDS, 0), 1, &(slc_submit){.after = events, .after_count = 40, .event = last});
    for (size_t e = 0; e < 20; e++)
        if (e != 13) open_gate(gates[e], 0);
    CHECK_PENDING(*last);
    open_gate(gates[13], 0);
    CHECK_OK(slc_event_wait(*last));
}

DEVICE_TEST(an_event_may_replace_the_one_that_it_follows) {
    set_up();
    slc_event **chain = new_slot();
    gate *held = hold(the.queue, NO_RANGE, EVENT(chain));
    keep(*chain);
    step(the.queue, new_words(WORDS, 0), 1, AFTER_AND_EVENT(chain, chain));
    CHECK_PENDING(*chain);
    open_gate(held, 0);
    CHECK_OK(slc_event_wait(*chain));
}

DEVICE_TEST(a_barrier_parts_its_own_queue_only) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0);
    slc_event **barrier = new_slot(), **later = new_slot();
    gate *held = hold(the.queue, NO_RANGE, NULL);
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_barrier(the.queue, EVENT(barrier)));
    step(the.queue, new_words(WORDS, 0), 1, EVENT(later));
    step(new_queue(0), y, 2, NULL);
    CHECK_WORDS(y, stepped(i, 2));
    CHECK_PENDING(*barrier);
    CHECK_PENDING(*later);
    open_gate(held, 0);
    CHECK_OK(slc_event_wait(*later));
}

DEVICE_TEST(a_barrier_carries_another_queues_event) {
    set_up();
    slc_event **first = new_slot(), **later = new_slot();
    gate *held = hold(new_queue(0), NO_RANGE, EVENT(first));
    CHECK_OK(slc_barrier(the.queue, AFTER(first)));
    step(the.queue, new_words(WORDS, 0), 1, EVENT(later));
    CHECK_PENDING(*later);
    open_gate(held, 0);
    CHECK_OK(slc_event_wait(*later));
}

DEVICE_TEST(a_barrier_on_an_idle_queue_ends) {
    set_up();
    slc_event **barrier = new_slot();
    CHECK_OK(slc_barrier(the.queue, EVENT(barrier)));
    CHECK_OK(slc_event_wait(*barrier));
}

DEVICE_TEST(a_queue_wait_covers_its_own_commands_only) {
    set_up();
    slc_queue *second = new_queue(0);
    atomic_int *calls = new_count();
    hold(second, NO_RANGE, NULL);
    for (int t = 0; t < 100; t++) CHECK_OK(slc_host_task(the.queue, count_task, SLC_ARGS(slc_pointer(calls)), NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(*calls, 100);
}

DEVICE_TEST(results_are_the_same_for_any_batch_size) {
    const char *sizes[] = {"1", "3", "0", "0:2:16:2:1:2"};
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        test_setenv("SLUICE_BATCH_SIZE", sizes[s]);
        set_up_with((slc_context_options){0});
        slc_buffer *x = new_words(WORDS, 0);
        for (uint32_t k = 0; k < 100; k++) step(the.queue, x, k, NULL);
        CHECK_WORDS(x, stepped_through(i, 100));
    }
}
