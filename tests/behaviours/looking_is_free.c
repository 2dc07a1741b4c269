/* A query closes a batch only if its command is in that batch, and the cost of a query or of clean-up does not
 * depend on how many commands are outstanding. The control queries a command of the open batch. */
#include "spinner.h"

typedef struct busy_device {
    spinner *running;
    slc_buffer *x;
    slc_event **ended, **spinning;
} busy_device;

static bool query(slc_event *event) {
    bool ended = false;
    CHECK_OK(slc_event_query(event, &ended));
    return ended;
}

/* One command has ended, and the next, which writes `x`, runs until it is stopped. */
static busy_device set_up_busy_device(const char *batch_size) {
    test_setenv("SLUICE_BATCH_SIZE", batch_size);
    test_setenv("SLUICE_REPLAY", "0");
    set_up_counting();
    busy_device made = {new_spinner(), new_words(64, 0), new_slot(), new_slot()};
    step(the.queue, made.x, 0, EVENT(made.ended));
    CHECK_OK(slc_queue_wait(the.queue));
    spin(made.running, the.queue, made.x, EVENT(made.spinning));
    EVENTUALLY(!query(*made.spinning) && has_started(made.running));
    mark();
    return made;
}

DEVICE_TEST(a_query_of_another_command_leaves_the_batch_open) {
    busy_device busy = set_up_busy_device("64");
    for (uint32_t k = 1; k <= 20; k++) {
        step(the.queue, busy.x, k, NULL);
        CHECK(query(*busy.ended));
        CHECK(!query(*busy.spinning));
    }
    CHECK_EQ(counted(SLC_SUBMISSIONS), 0);
    stop(busy.running);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted(SLC_SUBMISSIONS), 1);
    CHECK_WORDS(busy.x, stepped_through(i, 21));
}

DEVICE_TEST(control_a_query_of_a_command_in_the_batch_closes_it) {
    busy_device busy = set_up_busy_device("64");
    for (uint32_t k = 1; k <= 5; k++) {
        slc_event **latest = new_slot();
        step(the.queue, busy.x, k, EVENT(latest));
        CHECK(!query(*latest));
        CHECK(!query(*latest));
        EVENTUALLY(counted(SLC_SUBMISSIONS) == k);
    }
}

DEVICE_TEST(clean_up_leaves_the_batch_open) {
    busy_device busy = set_up_busy_device("64");
    slc_submit submit = {.cleanup = counting_cleanup(new_count())};
    for (uint32_t k = 0; k < 20; k++) {
        slc_buffer *temporary = new_blank(64 * 4);
        submit.event = new_slot();
        step_into(the.queue, busy.x, temporary, k, &submit);
        drop(*submit.event);
        drop(temporary);
    }
    drop(*busy.ended);
    CHECK_EQ(counted(SLC_SUBMISSIONS), 0);
}

/* The driver is asked this much for a query, a submit and a release. The least of some tries leaves out
 * what the runtime's own thread happens to ask meanwhile. */
static uint64_t questions_for_one_look(const busy_device *busy) {
    uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < 20; attempt++) {
        slc_event *event = NULL;
        mark();
        CHECK(!query(*busy->spinning));
        step(the.queue, busy->x, 0, EVENT(&event));
        CHECK_OK(slc_release(event));
        uint64_t questions = counted(SLC_EVENT_QUERIES);
        if (questions < least) least = questions;
        test_sleep_ms(1);
    }
    return least;
}

DEVICE_TEST(a_look_polls_no_more_with_100000_commands_outstanding_than_with_100) {
    busy_device busy = set_up_busy_device("16");
    atomic_int *cleaned = new_count();
    slc_submit submit = {.cleanup = counting_cleanup(cleaned)};
    for (uint32_t k = 0; k < 100; k++) step(the.queue, busy.x, k, &submit);
    uint64_t with_few = questions_for_one_look(&busy);
    /* Behind a host task, since a submitter that outruns the device itself is paused. They are skipped in the end. */
    slc_queue *held_queue = new_queue(SLC_IN_ORDER);
    gate *held = hold(held_queue, NO_RANGE, NULL);
    slc_buffer *y = new_words(64, 0);
    for (uint32_t k = 0; k < 100000; k++) step(held_queue, y, k, &submit);
    uint64_t with_many = questions_for_one_look(&busy);
    CHECK_LE(with_many, 4);
    CHECK_LE(with_many, with_few + 1);
    CHECK_EQ(*cleaned, 0);
    stop(busy.running);
    open_gate(held, 1);
    CHECK_OK(slc_queue_wait(the.queue));
    slc_queue_wait(held_queue);
    CHECK_EQ(*cleaned, 100100);
}
