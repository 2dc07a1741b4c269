/* What a new buffer must not take over from a released one, where only a full device or its inside shows it. */
#include "core/api/binding.h"
#include "core/objects/buffer.h"
#include "simulated/reset.h"
#include "support/fixture.h"

DEVICE_TEST(a_new_buffer_can_be_evicted_though_a_released_one_was_anchored) {
    reset_at_end();
    set_up_counting();
    simulated_limit_memory(BYTES);
    slc_buffer *old = new_blank(BYTES);
    count_from(the.queue, old, 0, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    buffer_anchor(old, the.device);
    drop(old);
    slc_buffer *first = new_blank(BYTES), *second = new_blank(BYTES);
    count_from(the.queue, first, 1, NULL);
    count_from(the.queue, second, 2, NULL);
    CHECK_WORDS(first, 1 + i);
}

DEVICE_TEST(names_do_not_pile_up_on_a_recycled_buffer) {
    set_up_counting();
    slc_buffer *old = new_blank(BYTES);
    CHECK_OK(slc_buffer_set_name(old, ""));
    drop(old);
    CHECK(!new_blank(BYTES)->name);
}

DEVICE_TEST(a_refused_command_leaves_a_new_buffer_without_the_failure_of_a_released_one) {
    reset_at_end();
    set_up_counting();
    simulated_limit_memory(BYTES);
    slc_buffer *old = new_blank(BYTES), *large = new_blank(2 * BYTES);
    fail_task(the.queue, slc_discard(old), NULL);
    CHECK_EQ(slc_queue_wait(the.queue), SLC_TASK_FAILED);
    drop(old);
    slc_buffer *fresh = new_blank(BYTES);
    CHECK_EQ(slc_native_task(the.queue, empty_task, SLC_ARGS(slc_discard(fresh), slc_discard(large)), NULL),
             SLC_NO_MEMORY);
    read_range(fresh, 0, BYTES);
}
