/* A loop in its steady state allocates no memory, on any thread. */
#include "shortage.h"
#include "support/loops.h"

static size_t requests_in_a_round(loop *running, loop_body *body) {
    shortage_forget_requests();
    shortage_follow();
    shortage_begin((shortage){HOST_SOURCE, SIZE_MAX, false});
    run_turns(running, body, 256);
    CHECK_OK(slc_queue_wait(running->queue));
    shortage_end();
    return shortage_requests(HOST_SOURCE);
}

/* What a loop keeps grows to its deepest backlog, which is a matter of timing, so it is given several rounds. */
static void check_comes_to_allocate_nothing(loop_body *body) {
    if (on_backend("simulated")) SKIP("does not apply: the simulated back end allocates for every operation");
    loop running = set_up_loop(0);
    size_t requests = requests_in_a_round(&running, body);
    CHECK(requests > 0);
    for (int round = 0, clean = 0; clean < 3; round++) {
        if (round == 60) FAIL("a round still makes %zu requests for memory", requests);
        requests = requests_in_a_round(&running, body);
        clean = requests ? 0 : clean + 1;
    }
}

static void the_same_step(loop *running) { step(running->queue, running->x, 1, NULL); }

static void changing_steps_on_parts(loop *running) {
    step_into(running->queue, running->y, running->x, running->turn, NULL);
    step_part(running->queue, running->x, running->turn % 4 * 16, 16, running->turn);
}

static void step_and_read(loop *running) {
    void *mapped;
    step(running->queue, running->x, running->turn, NULL);
    if (running->turn % 16) return;
    CHECK_OK(slc_map(running->x, SLC_READ, 0, 4, &mapped));
    CHECK_OK(slc_unmap(running->x, mapped));
}

DEVICE_TEST(a_loop_of_the_same_launch_allocates_nothing) { check_comes_to_allocate_nothing(the_same_step); }
DEVICE_TEST(a_loop_of_changing_launches_allocates_nothing) { check_comes_to_allocate_nothing(changing_steps_on_parts); }
DEVICE_TEST(a_loop_that_reads_results_allocates_nothing) { check_comes_to_allocate_nothing(step_and_read); }
