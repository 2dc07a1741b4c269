/* A loop's first steps run from the form of one turn. */
#include "simulated/reset.h"
#include "support/loops.h"

enum { LAUNCHES = 10, TURNS = 12 /* fewer than make a segment */ };

/* One launch has another value in each turn, or else all of them. */
static uint32_t value_of(uint32_t launch, bool all_change) {
    return all_change || launch % LAUNCHES == 3 ? launch : launch % LAUNCHES;
}

/* Each round starts at another point of the loop, and so is a batch that has not been seen. */
static void run_rounds(bool all_change, bool refuses_patches) {
    simulated_reset();
    test_setenv("SLUICE_BATCH_SIZE", "1000");
    loop running = set_up_loop(0);
    reset_at_end();
    if (refuses_patches) simulated_fail(SIMULATED_PATCH, 2, SIMULATED_ALWAYS);
    uint32_t launch = 0, expected = 0;
    for (uint32_t round = 0; refuses_patches ? !simulated_failures(SIMULATED_PATCH)
                                             : counted(SLC_REPLAYED_COMMANDS) < (TURNS - 1) * LAUNCHES;
         test_sleep_ms(round++)) {
        CHECK_LE(round, 60);
        mark();
        for (uint32_t end = launch + TURNS * LAUNCHES + round + 1; launch < end; launch++) {
            step(running.queue, running.x, value_of(launch, all_change), NULL);
            expected = stepped(expected, value_of(launch, all_change));
        }
        CHECK_OK(slc_queue_wait(running.queue));
    }
    mark();
    for (uint32_t end = launch + 15; launch < end; launch++) { /* too short to show the loop */
        step(running.queue, running.x, value_of(launch, all_change), NULL);
        expected = stepped(expected, value_of(launch, all_change));
    }
    CHECK_EQ(*(uint32_t *)read_range(running.x, 0, 4), expected);
    if (!refuses_patches) CHECK_GT(counted(SLC_REPLAYED_COMMANDS), 0);
}

DEVICE_TEST(a_batch_that_has_not_been_seen_runs_as_turns) { run_rounds(false, false); }
DEVICE_TEST(a_loop_in_which_every_launch_changes_runs_as_turns) { run_rounds(true, false); }
DEVICE_TEST(a_turn_that_is_refused_goes_launch_by_launch) { run_rounds(false, true); }

/* Gives the submissions of a step that was all replayed and repeated, or else zero. */
static uint64_t take_step(const loop *running, uint32_t launches) {
    mark();
    for (uint32_t i = 0; i < launches; i++) step(running->queue, running->x, i, NULL);
    CHECK_OK(slc_queue_wait(running->queue));
    bool has_settled = counted(SLC_REPLAYED_COMMANDS) == launches && counted(SLC_REPEATED_COMMANDS) == launches;
    return has_settled ? counted(SLC_SUBMISSIONS) : 0;
}

DEVICE_TEST(a_long_step_that_is_waited_for_sends_its_first_launches_ahead) {
    for (uint32_t launches = 20; launches <= 60; launches += 40) {
        loop running = set_up_loop(0);
        uint64_t submissions = 0;
        EVENTUALLY((submissions = take_step(&running, launches)));
        CHECK_EQ(submissions, launches > 20 && slc_device_describe(the.device)->is_gpu ? 2 : 1);
    }
}
