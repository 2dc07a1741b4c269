/* A command whose dependencies are met starts within 200 us, with no further call. The times here are those of clock.h,
 * so they count the progress thread's ticks and do not depend on the machine's load. */
#include "clock.h"
#include "core/objects/context.h"
#include "simulated/simulated.h"
#include "support/fixture.h"

#define US ((uint64_t)1000)
#define PROMISE (200 * US)
#define DEFAULT_LINGER (80 * US)

enum { LOOP_LENGTH = 80, LEARNING_ROUNDS = 6 };

static const char SOURCE[] = "kernel void tally(global uint *x, global volatile uint *started, uint k) {\n"
                             "    x[0] += k;\n"
                             "    ++*started;\n"
                             "}\n";

/* Launches that each depend on the last, and count themselves in host memory. */
static struct {
    slc_kernel *tally;
    slc_buffer *x;
    volatile uint32_t *started;
    uint32_t submitted;
    bool values_change;
} chain;

static void launch_on(slc_queue *queue, slc_buffer *x, const slc_submit *submit) {
    uint32_t k = chain.values_change ? chain.submitted : 1;
    CHECK_OK(slc_launch(queue, chain.tally, slc_range1(1),
                        SLC_ARGS(slc_write(x), slc_pointer((void *)chain.started), slc_i32(k)), submit));
    chain.submitted++;
}

static void launch(uint32_t count) {
    while (count--) launch_on(the.queue, chain.x, NULL);
}

static void resume_lanes(void *unused) {
    (void)unused;
    simulated_pause(false);
}

static void set_up_chain(void) {
    set_up_with((slc_context_options){.cpu_threads = 2});
    test_defer(resume_lanes, NULL);
    chain.tally = kernel_of(new_program(SOURCE), "tally");
    chain.x = new_words(1, 0);
    chain.started = new_memory(SLC_HOST_MEMORY, sizeof *chain.started);
    *chain.started = chain.submitted = 0;
    chain.values_change = false;
    launch(1);
    CHECK_OK(slc_queue_wait(the.queue));
}

static void need_lanes(void) {
    if (!on_backend("simulated")) SKIP("does not apply: it is about devices with lanes");
}

static void check_all_start_within(uint64_t nanoseconds) {
    clock_advance(nanoseconds);
    EVENTUALLY(*chain.started == chain.submitted);
}

static void check_some_still_wait_after(uint64_t nanoseconds) {
    clock_advance(nanoseconds);
    test_sleep_ms(20);
    CHECK_LT(*chain.started, chain.submitted);
}

/* ---- Ways to leave commands with the runtime. Each is given the time that passes before it submits them. ---- */

typedef void leave_commands(uint64_t pause);

/* The first launch goes to the idle device at once, and the others stay in an open batch. */
static void submit_a_burst(uint64_t pause) {
    clock_advance(pause);
    launch(3);
}

static void repeat_the_loop(void) {
    for (int round = 0; round < LEARNING_ROUNDS; round++) {
        launch(LOOP_LENGTH);
        CHECK_OK(slc_queue_wait(the.queue));
    }
}

/* The runtime expects the rest of the loop, and keeps these launches in order to replay them with it. */
static void stop_halfway_through_a_loop(uint64_t pause) {
    repeat_the_loop();
    clock_advance(pause);
    launch(LOOP_LENGTH / 2);
}

static void stop_halfway_through_a_loop_of_changing_values(uint64_t pause) {
    chain.values_change = true;
    stop_halfway_through_a_loop(pause);
}

/* A launch on another device follows one that runs for `pause`. Only polling can tell the runtime that it has ended. */
static void end_what_another_device_waits_for(uint64_t pause) {
    slc_event **first = new_slot();
    slc_queue *elsewhere = new_queue_on(the.other, 0);
    simulated_pause(true);
    launch_on(the.queue, chain.x, EVENT(first));
    launch_on(elsewhere, new_blank(4), AFTER(first));
    clock_advance(pause);
    simulated_pause(false);
    EVENTUALLY(*chain.started >= chain.submitted - 1 && simulated_is_idle());
}

/* The pauses put the commands at each phase of a tick, and then find the progress thread in each of its idle states. */
static void check_promise(leave_commands *leave) {
    static const uint64_t pauses[] = {0,   1,   20,  40,  60,   79,   80,   81,   120,
                                      179, 180, 181, 600, 3000, 5000, 5100, 5200, 5300};
    for (size_t i = 0; i < COUNT_OF(pauses); i++) {
        leave(pauses[i] * US);
        check_all_start_within(PROMISE);
        CHECK_OK(slc_queue_wait(the.queue));
    }
}

/* A control: with a linger of 1 ms the same commands are late, so it is the ticks that start them. */
static void check_promise_is_broken_by_a_long_linger(leave_commands *leave) {
    test_setenv("SLUICE_LINGER_US", "1000");
    set_up_chain();
    leave(0);
    check_some_still_wait_after(PROMISE);
    check_all_start_within(2000 * US - PROMISE);
}

DEVICE_TEST(the_end_of_a_burst_starts_in_time) {
    set_up_chain();
    check_promise(submit_a_burst);
}

DEVICE_TEST(control_a_long_linger_delays_the_end_of_a_burst) {
    need_lanes(); /* a pool may have finished each launch before the next comes, and then takes it at once */
    check_promise_is_broken_by_a_long_linger(submit_a_burst);
}

DEVICE_TEST(half_of_a_repeated_loop_starts_in_time) {
    set_up_chain();
    check_promise(stop_halfway_through_a_loop);
}

DEVICE_TEST(control_a_long_linger_delays_half_of_a_repeated_loop) {
    check_promise_is_broken_by_a_long_linger(stop_halfway_through_a_loop);
}

DEVICE_TEST(half_of_a_loop_of_changing_values_starts_in_time) {
    set_up_chain();
    check_promise(stop_halfway_through_a_loop_of_changing_values);
}

DEVICE_TEST(control_a_long_linger_delays_half_of_a_loop_of_changing_values) {
    check_promise_is_broken_by_a_long_linger(stop_halfway_through_a_loop_of_changing_values);
}

DEVICE_TEST(a_command_held_for_another_device_starts_in_time) {
    need_lanes();
    set_up_chain();
    check_promise(end_what_another_device_waits_for);
}

DEVICE_TEST(control_a_command_held_for_another_device_needs_the_clock) {
    need_lanes();
    set_up_chain();
    CHECK_OK(slc_kernel_build(chain.tally, the.other, NULL));
    end_what_another_device_waits_for(3000 * US);
    check_some_still_wait_after(0);
    check_all_start_within(PROMISE);
}

/* ---- The progress thread ticks less often while a caller waits for the CPU's pool. ---- */

static gate *blocker;

static int block_the_pool(const slc_call *call) {
    (void)call;
    return pass_gate(blocker);
}

static void wait_or_check(size_t index, void *blocked_queue) {
    if (index) {
        CHECK_OK(slc_queue_wait(blocked_queue));
        return;
    }
    EVENTUALLY(blocker->entered && atomic_load(&the.context->waiters));
    check_promise(stop_halfway_through_a_loop);
    open_gate(blocker, 0);
}

DEVICE_TEST(commands_start_in_time_while_another_thread_waits_for_the_pool) {
    set_up_chain();
    slc_queue *blocked = new_queue_on(the.other, 0);
    blocker = new_gate();
    CHECK_OK(slc_launch(blocked, new_function_kernel(block_the_pool, "block"), slc_range1(1), NULL, 0, NULL));
    run_threads(2, wait_or_check, blocked);
}

/* ---- A caller that goes on submitting ---- */

/* While a known loop keeps growing the runtime waits for more of it, but only for four lingers if it grows slowly. */
DEVICE_TEST(a_slowly_submitted_loop_starts_within_four_lingers) {
    enum { LAUNCHES_PER_LINGER = 2 };
    set_up_chain();
    for (int values_change = 0; values_change < 2; values_change++) {
        chain.values_change = values_change;
        repeat_the_loop();
        uint32_t before = chain.submitted;
        /* Those that come after a wait go early, so that a GPU has work. */
        launch(LOOP_LENGTH / 4 + 1);
        uint32_t first_part = chain.submitted;
        for (int i = 0; i < 4 * LAUNCHES_PER_LINGER; i++) {
            if (i == LAUNCHES_PER_LINGER) CHECK_LT(*chain.started, first_part);
            if (on_backend("simulated")) EVENTUALLY(simulated_is_idle()); /* the promise is for a device with room */
            clock_advance(DEFAULT_LINGER / LAUNCHES_PER_LINGER);
            launch(1);
        }
        EVENTUALLY(*chain.started >= first_part);
        launch(LOOP_LENGTH - (chain.submitted - before));
        CHECK_OK(slc_queue_wait(the.queue));
    }
}

/* Gives the batches that 12 launches on `x` make, while two batches on the chain's own buffer are stuck. */
static uint64_t submit_slowly_behind_a_blocker(slc_buffer *x) {
    blocker = new_gate();
    CHECK_OK(slc_launch(the.queue, new_function_kernel(block_the_pool, "block"), slc_range1(1),
                        SLC_ARGS(slc_write(chain.x)), NULL));
    launch(1);
    clock_advance(PROMISE);
    mark();
    for (int i = 0; i < 12; i++) {
        launch_on(the.queue, x, NULL);
        clock_advance(DEFAULT_LINGER / 2);
    }
    uint64_t batches = counted(SLC_SUBMISSIONS);
    open_gate(blocker, 0);
    if (x == chain.x) check_all_start_within(PROMISE); /* or else they race to count themselves */
    CHECK_OK(slc_queue_wait(the.queue));
    return batches;
}

DEVICE_TEST(the_clock_cuts_a_pools_batch_only_if_it_could_start) {
    set_up_chain();
    if (!on_backend("cpu")) SKIP("does not apply: it is about pools");
    CHECK_EQ(submit_slowly_behind_a_blocker(chain.x), 0);
    CHECK_GT(submit_slowly_behind_a_blocker(new_blank(4)), 0);
}

/* ---- The cost of the promise ---- */

DEVICE_TEST(an_idle_context_sets_no_timer) {
    set_up_chain();
    submit_a_burst(0);
    CHECK_OK(slc_queue_wait(the.queue));
    uint64_t ticks_while_alert = clock_advance(SECOND);
    CHECK_GT(ticks_while_alert, 0); /* the control: it ticks for 2 ms after a submit */
    CHECK_LE(ticks_while_alert, 2000 * US / DEFAULT_LINGER + 5);
    CHECK_EQ(clock_advance(3600 * SECOND), 0);
}
