/* With no `event` pointer, no event is made. The controls hold events, or profile. */
#include "support/fixture.h"

#define LAUNCHES 1000

typedef enum asking { NO_EVENTS, RELEASED_EVENTS, ONE_EVENT, HELD_EVENTS } asking;

/* Runs a chain of launches. With `behind_a_task`, none is handed over until all have been submitted. */
static void run_chain(uint32_t queue_flags, asking ask, bool behind_a_task) {
    set_up_counting();
    slc_queue *queue = new_queue(queue_flags);
    slc_buffer *x = new_words(64, 0), *ticket = new_blank(64 * 4);
    count_from(the.queue, x, 0, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    gate *held = hold(the.queue, slc_read(ticket), NULL);
    if (behind_a_task) step_into(queue, x, ticket, 0, NULL);
    mark();
    for (uint32_t k = 0; k < LAUNCHES; k++) {
        slc_event *event = NULL;
        step(queue, x, k, ask == NO_EVENTS || (ask == ONE_EVENT && k != LAUNCHES / 2) ? NULL : EVENT(&event));
        if (ask == RELEASED_EVENTS) CHECK_OK(slc_release(event));
        if (ask != RELEASED_EVENTS && event) keep(event);
    }
    open_gate(held, 0);
    CHECK_OK(slc_queue_wait(queue));
    CHECK_WORDS(x, stepped_through(i, LAUNCHES));
}

static void check_no_events(void) {
    CHECK_EQ(counted(SLC_HOST_VISIBLE_EVENTS), 0);
    /* An old Level Zero driver needs events to keep a list in order. */
    if (!on_backend("level_zero")) CHECK_EQ(counted(SLC_NATIVE_EVENTS), 0);
}

DEVICE_TEST(launches_with_no_event_pointer_make_no_events) {
    const uint32_t flags[] = {0, SLC_IN_ORDER, SLC_IN_ORDER | SLC_DISCARD_EVENTS};
    for (size_t f = 0; f < COUNT_OF(flags); f++) {
        run_chain(flags[f], NO_EVENTS, false);
        check_no_events();
    }
}

DEVICE_TEST(an_event_released_before_hand_over_costs_nothing) {
    run_chain(SLC_IN_ORDER, RELEASED_EVENTS, true);
    check_no_events();
}

DEVICE_TEST(held_events_that_end_with_their_batch_cost_nothing) {
    run_chain(SLC_IN_ORDER | SLC_BATCH_EVENTS, HELD_EVENTS, true);
    check_no_events();
}

DEVICE_TEST(control_one_held_event_makes_one_that_the_host_can_see) {
    run_chain(SLC_IN_ORDER, ONE_EVENT, true);
    CHECK_EQ(counted(SLC_HOST_VISIBLE_EVENTS), 1);
    CHECK_GE(counted(SLC_NATIVE_EVENTS), 1);
}

DEVICE_TEST(control_held_events_cost_one_a_batch_not_one_a_command) {
    run_chain(SLC_IN_ORDER, HELD_EVENTS, true);
    CHECK_GE(counted(SLC_HOST_VISIBLE_EVENTS), 1);
    CHECK_LE(counted(SLC_HOST_VISIBLE_EVENTS), counted(SLC_SUBMISSIONS));
    CHECK_LE(counted(SLC_HOST_VISIBLE_EVENTS), LAUNCHES / 3);
}

DEVICE_TEST(control_profiling_needs_an_event_for_each_command) {
    test_setenv("SLUICE_REPLAY", "0"); /* a replayed chain is timed by kernels */
    run_chain(SLC_IN_ORDER | SLC_PROFILING, HELD_EVENTS, true);
    CHECK_GE(counted(SLC_NATIVE_EVENTS), LAUNCHES);
}
