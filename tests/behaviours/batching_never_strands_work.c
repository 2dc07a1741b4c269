/* Kernel A on one queue and kernel B on another, each behind its own upload: B runs while the caller waits
 * on A, or sleeps. The test only watches B's flag. In the control B depends on A, and the flag stays down. */
#include "spinner.h"

typedef struct pair {
    spinner *a, *b; /* B only raises its flag */
    slc_queue *queue_a, *queue_b;
} pair;

static pair set_up_pair(uint32_t queue_flags) {
    set_up_with((slc_context_options){.cpu_threads = 4});
    pair made = {new_spinner(), new_spinner(), new_queue(queue_flags), new_queue(queue_flags)};
    stop(made.b);
    /* Elsewhere a device may run one kernel at a time, and so A has to end by itself. */
    if (!on_backend("cpu") && !on_backend("cuda") && !on_backend("hip") && !on_backend("simulated")) stop(made.a);
    return made;
}

static void spin_behind_an_upload(spinner *which, slc_queue *queue) {
    slc_buffer *data = new_blank(64 * BYTES);
    CHECK_OK(slc_copy(queue, slc_in(data, 0), slc_at(host_words(64 * WORDS, 0)), 64 * BYTES, NULL));
    spin(which, queue, data, NULL);
}

static void wait_or_watch(size_t index, void *data) {
    pair *both = data;
    if (index == 0) {
        CHECK_OK(slc_queue_wait(both->queue_a));
        return;
    }
    EVENTUALLY(has_started(both->b));
    stop(both->a);
}

DEVICE_TEST(b_runs_while_the_caller_waits_on_a) {
    for (uint32_t flags = 0; flags <= SLC_IN_ORDER; flags++) {
        pair both = set_up_pair(flags);
        spin_behind_an_upload(both.a, both.queue_a);
        spin_behind_an_upload(both.b, both.queue_b);
        run_threads(2, wait_or_watch, &both);
    }
}

DEVICE_TEST(b_runs_while_the_caller_sleeps) {
    pair both = set_up_pair(SLC_IN_ORDER);
    spin_behind_an_upload(both.a, both.queue_a);
    spin_behind_an_upload(both.b, both.queue_b);
    EVENTUALLY(has_started(both.a) && has_started(both.b));
}

DEVICE_TEST(b_runs_behind_a_transfer_that_the_runtime_adds) {
    pair both = set_up_pair(0);
    slc_buffer *from_elsewhere = new_blank(BYTES);
    spin(both.a, both.queue_a, new_words(WORDS, 0), NULL);
    count_from(new_queue_on(the.other, 0), from_elsewhere, 0, NULL);
    spin(both.b, both.queue_b, from_elsewhere, NULL);
    EVENTUALLY(has_started(both.b));
}

DEVICE_TEST(b_runs_once_its_host_task_or_mapping_ends) {
    pair both = set_up_pair(0);
    slc_buffer *data = new_words(WORDS, 0);
    void *mapped = NULL;
    CHECK_OK(slc_map(data, SLC_WRITE, 0, 4, &mapped));
    gate *held = hold(the.queue, slc_write(data), NULL);
    spin(both.b, both.queue_b, data, NULL);
    spin(both.a, both.queue_a, new_words(WORDS, 0), NULL);
    EVENTUALLY(has_started(both.a));
    CHECK_OK(slc_unmap(data, mapped));
    EVENTUALLY(held->entered);
    CHECK(!has_started(both.b));
    open_gate(held, 0);
    EVENTUALLY(has_started(both.b));
}

DEVICE_TEST(control_b_stays_behind_a_when_it_depends_on_it) {
    set_up_with((slc_context_options){.cpu_threads = 4});
    spinner *a = new_spinner(), *b = new_spinner();
    slc_buffer *data = new_words(WORDS, 0);
    spin(a, new_queue(0), data, NULL);
    spin(b, the.queue, data, NULL);
    EVENTUALLY(has_started(a));
    test_sleep_ms(30);
    CHECK(!has_started(b));
    stop(a);
    EVENTUALLY(has_started(b));
}
