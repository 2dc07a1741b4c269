/* Which buffers the core marks as temporaries. The back end destroys the bytes of each, so a wrong mark shows too. */
#include "simulated/reset.h"
#include "support/loops.h"

/* Once the kernels are built, builds fail: so no form is fused, and the back end sees the core's own work. */
static loop set_up_unfused(void) {
    simulated_reset();
    loop running = set_up_loop(0);
    slc_buffer *unused = new_blank(LOOP_WORDS * 4);
    count_from(running.queue, unused, 0, NULL);
    step_into(running.queue, running.x, unused, 0, NULL);
    join(running.queue, running.x, running.y, unused);
    simulated_fail(SIMULATED_BUILD, 0, SIMULATED_ALWAYS);
    reset_at_end();
    return running;
}

/* Runs rounds until one is wholly replayed and has so many. */
static void expect_temporaries(loop *running, loop_body *body, uint32_t turns, uint64_t expected) {
    for (uint64_t round = 0, found = UINT64_MAX; found != expected; round++) {
        if (round == 60) FAIL("a round has %llu temporaries", (unsigned long long)found);
        run_until_replayed(running, body, turns, 100);
        found = simulated_temporaries();
        run_turns(running, body, turns);
        CHECK_OK(slc_queue_wait(running->queue));
        found = simulated_temporaries() - found;
    }
}

static void through(loop *running, slc_buffer *between) {
    step_into(running->queue, running->x, between, 1, NULL);
    step_into(running->queue, between, running->x, 2, NULL);
}

static uint32_t after_turns(uint32_t x, uint32_t turns) {
    while (turns--) x = stepped(stepped(x, 1), 2);
    return x;
}

static void through_kept(loop *running) { through(running, running->y); }

static void through_released(loop *running) {
    slc_buffer *between;
    CHECK_OK(slc_buffer_create(the.context, LOOP_WORDS * 4, NULL, &between));
    through(running, between);
    CHECK_OK(slc_release(between));
}

/* A label keeps a launch out of recorded sequences. */
static void through_released_with_label(loop *running) {
    slc_buffer *between;
    CHECK_OK(slc_buffer_create(the.context, LOOP_WORDS * 4, NULL, &between));
    count_from(running->queue, between, 7, &(slc_submit){.label = "eager"});
    join(running->queue, between, between, running->y);
    CHECK_OK(slc_release(between));
}

DEVICE_TEST(contents_end_at_their_buffers_release) {
    loop running = set_up_unfused();
    expect_temporaries(&running, through_released_with_label, 1, 1);
    CHECK_WORDS(running.y, stepped(7 + i, 7 + i));
}

/* The last reader joins the batch only after the release. */
static void through_held_reader(loop *running) {
    slc_buffer *between;
    CHECK_OK(slc_buffer_create(the.context, LOOP_WORDS * 4, NULL, &between));
    slc_event **task = new_slot();
    gate *closed = hold(running->data, NO_RANGE, EVENT(task));
    count_from(running->queue, between, 7, &(slc_submit){.label = "eager"});
    step_into(running->queue, between, running->x, 1, NULL);
    step_into(running->queue, between, running->y, 2, AFTER(task));
    CHECK_OK(slc_release(between));
    open_gate(closed, 0);
    CHECK_WORDS(running->y, stepped(7 + i, 2));
}

DEVICE_TEST(contents_outlast_a_release_while_a_reader_is_held) {
    loop running = set_up_unfused();
    running.data = new_queue(0);
    while (counted(SLC_REPLAYED_COMMANDS) < 8) {
        CHECK_LE(running.turn, 1000);
        run_turns(&running, through_held_reader, 1);
        test_sleep_ms(running.turn / 100);
    }
}

/* Each turn also discards `x`, which the next one reads. The last contents of both stay. */
DEVICE_TEST(contents_end_at_the_next_discard_of_the_whole) {
    loop running = set_up_unfused();
    expect_temporaries(&running, through_kept, 4, 6);
    CHECK_WORDS(running.x, after_turns(i, running.turn));
    CHECK_WORDS(running.y, stepped(after_turns(i, running.turn - 1), 1));
}

DEVICE_TEST(a_span_that_no_longer_holds_is_patched_away) {
    loop running = set_up_unfused();
    expect_temporaries(&running, through_released_with_label, 1, 1);
    slc_buffer *held = new_blank(LOOP_WORDS * 4);
    count_from(running.queue, held, 7, &(slc_submit){.label = "eager"});
    join(running.queue, held, held, running.y);
    CHECK_OK(slc_queue_wait(running.queue));
    CHECK_WORDS(held, 7 + i);
}

DEVICE_TEST(a_sequence_drops_only_what_has_been_released) {
    loop running = set_up_unfused();
    for (int i = 0; i < 3; i++) run_until_replayed(&running, through_released, 2, 100);
    through_released(&running);
    slc_buffer *held = new_blank(LOOP_WORDS * 4);
    through(&running, held);
    CHECK_OK(slc_queue_wait(running.queue));
    CHECK_WORDS(held, stepped(after_turns(i, running.turn + 1), 1));
}

/* ---- Pointers ---- */

typedef struct pointer_loop {
    uint32_t *between;
    const slc_submit *options;
    uint32_t ends; /* so many of the temporaries of through_pointer_twice, from the first */
} pointer_loop;

static void launch_step(const loop *running, slc_arg from, slc_arg to, int32_t k) {
    const pointer_loop *its = running->data;
    CHECK_OK(slc_launch(running->queue, kernels.step_into, slc_range1(LOOP_WORDS), SLC_ARGS(from, to, slc_i32(k)),
                        its->options));
}

/* Two launches read it, and one more comes before its end. */
static void use_pointer(loop *running, bool ends) {
    const pointer_loop *its = running->data;
    launch_step(running, slc_read(running->x), slc_temporary(its->between, LOOP_WORDS * 4), 1);
    launch_step(running, slc_pointer(its->between), slc_write(running->y), 3);
    launch_step(running, slc_pointer(its->between), slc_write(running->x), 2);
    launch_step(running, slc_read(running->x), slc_write(running->y), 3);
    if (ends) CHECK_OK(slc_temporary_end(running->queue, its->between));
}

static void through_pointer(loop *running) { use_pointer(running, true); }

/* The last launch keeps a sequence open until the last temporary has ended. */
static void through_pointer_twice(loop *running) {
    const pointer_loop *its = running->data;
    for (uint32_t i = 0; i < 2; i++) use_pointer(running, i < its->ends);
    launch_step(running, slc_read(running->x), slc_write(running->y), 3);
}

DEVICE_TEST(a_pointers_contents_end_only_in_the_turns_that_say_so) {
    for (int is_labelled = 0; is_labelled < 2; is_labelled++) {
        loop running = set_up_unfused();
        running.queue = new_queue(SLC_IN_ORDER);
        slc_submit labelled = {.label = "eager"};
        pointer_loop its = {new_memory(SLC_SHARED_MEMORY, LOOP_WORDS * 4), .options = is_labelled ? &labelled : NULL};
        running.data = &its;
        CHECK_OK(slc_queue_wait(the.queue));
        for (uint32_t round = 0; round < 7; round++) {
            its.ends = 2 - round % 3;
            for (int i = 0; i < 2; i++) expect_temporaries(&running, through_pointer_twice, 1, its.ends);
            CHECK_EQ(counted(SLC_REPEATED_COMMANDS) > 0, !is_labelled);
            CHECK_WORDS(running.x, after_turns(i, 2 * running.turn));
            if (its.ends < 2) CHECK_ARRAY(its.between, 0, LOOP_WORDS, stepped(after_turns(i, 2 * running.turn - 1), 1));
        }
    }
}

/* Three turns are recorded, so two are deferred and then go one by one. */
DEVICE_TEST(a_pointers_contents_end_also_in_a_sequence_that_is_cut_short) {
    loop running = set_up_unfused();
    running.queue = new_queue(SLC_IN_ORDER);
    running.data = &(pointer_loop){new_memory(SLC_DEVICE_MEMORY, LOOP_WORDS * 4), .ends = 2};
    CHECK_OK(slc_queue_wait(the.queue));
    for (uint64_t round = 0, found = 0; found != 2; test_sleep_ms(round++ / 4)) {
        CHECK_LE(round, 60);
        run_until_replayed(&running, through_pointer, 3, 100);
        found = simulated_temporaries();
        run_turns(&running, through_pointer, 2);
        CHECK_OK(slc_queue_wait(running.queue));
        found = simulated_temporaries() - found;
    }
    CHECK_WORDS(running.x, after_turns(i, running.turn));
}

/* The last reader joins a batch only after the end. */
static void through_pointer_with_held_reader(loop *running) {
    const pointer_loop *its = running->data;
    slc_event **task = new_slot();
    gate *closed = hold(the.queue, NO_RANGE, EVENT(task));
    launch_step(running, slc_read(running->x), slc_temporary(its->between, LOOP_WORDS * 4), 1);
    launch_step(running, slc_pointer(its->between), slc_write(running->y), 3);
    CHECK_OK(slc_launch(running->queue, kernels.step_into, slc_range1(LOOP_WORDS),
                        SLC_ARGS(slc_pointer(its->between), slc_write(running->y), slc_i32(2)), AFTER(task)));
    CHECK_OK(slc_temporary_end(running->queue, its->between));
    open_gate(closed, 0);
    CHECK_WORDS(running->y, after_turns(i, 1));
}

DEVICE_TEST(a_pointers_contents_outlast_their_end_while_a_reader_is_held) {
    loop running = set_up_unfused();
    running.queue = new_queue(SLC_IN_ORDER);
    running.data =
        &(pointer_loop){new_memory(SLC_DEVICE_MEMORY, LOOP_WORDS * 4), .options = &(slc_submit){.label = "eager"}};
    while (counted(SLC_REPLAYED_COMMANDS) < 8) {
        CHECK_LE(running.turn, 1000);
        run_turns(&running, through_pointer_with_held_reader, 1);
        test_sleep_ms(running.turn / 100);
    }
}

/* ---- Plans, and large buffers ---- */

DEVICE_TEST(a_plan_drops_only_what_nothing_else_can_see) {
    enum { RELEASED, HELD, READ_FIRST, KINDS };
    for (int kind = RELEASED; kind < KINDS; kind++) {
        loop running = set_up_unfused();
        slc_buffer *seen = new_words(LOOP_WORDS, 0);
        slc_graph *graph = start_recording(running.queue);
        if (kind == READ_FIRST) step_into(running.queue, running.y, seen, 3, NULL);
        through_kept(&running);
        if (kind != HELD) drop(running.y);
        slc_plan *plan = finish_recording(graph, NULL);
        uint64_t before = simulated_temporaries();
        for (int i = 0; i < 2; i++) CHECK_OK(slc_replay(running.queue, plan, NULL));
        CHECK_WORDS(running.x, after_turns(i, 2));
        CHECK_EQ(simulated_temporaries() - before, kind == RELEASED ? 2 : 0);
        if (kind == READ_FIRST) CHECK_WORDS(seen, stepped(stepped(i, 1), 3));
    }
}

/* No size comes twice, so they go through the pool, which gets three blocks back in another order than it gave them. */
static void through_large(loop *running) {
    slc_buffer *large[3];
    for (size_t i = 0; i < COUNT_OF(large); i++) {
        CHECK_OK(slc_buffer_create(the.context, (2 << 20) - running->turn % 256, NULL, &large[i]));
        step_part(running->queue, large[i], 0, LOOP_WORDS, 1);
    }
    for (size_t i = 0; i < COUNT_OF(large); i++) CHECK_OK(slc_release(large[(i + 1) % COUNT_OF(large)]));
}

DEVICE_TEST(large_temporaries_have_the_same_addresses_in_each_turn) {
    loop running = set_up_unfused();
    run_until_replayed(&running, through_large, 1, 100);
    run_until_replayed(&running, through_large, 1, 100);
    run_until_replayed(&running, through_large, 1, 100);
    CHECK_EQ(simulated_visits(SIMULATED_PATCH), 0);
}

enum { LARGE = 2 << 20 };

static void through_one_large(loop *running) {
    slc_buffer *between;
    CHECK_OK(slc_buffer_create(the.context, LARGE, NULL, &between));
    count_from(running->queue, between, running->turn % 2, NULL);
    CHECK_OK(slc_launch(running->queue, kernels.step_into, slc_range1(LOOP_WORDS),
                        SLC_ARGS(slc_read(between), slc_discard(running->y), slc_i32(1)), NULL));
    CHECK_OK(slc_release(between));
}

static uint64_t repeated_in_a_round(loop *running) {
    mark();
    run_turns(running, through_one_large, 2);
    CHECK_OK(slc_queue_wait(running->queue));
    return counted(SLC_REPEATED_COMMANDS);
}

DEVICE_TEST(a_loop_with_a_large_temporary_is_taken_whole_also_after_that_has_moved) {
    loop running = set_up_unfused();
    if (!slc_device_describe(the.device)->is_gpu) SKIP("does not apply: it is about GPUs");
    for (int round = 0; repeated_in_a_round(&running) < 4; round++) CHECK_LE(round, 8);
    slc_buffer *intruder = new_blank(LARGE - 4); /* it takes the temporary's memory */
    count_from(running.queue, intruder, 9, NULL);
    CHECK_OK(slc_queue_wait(running.queue));
    CHECK_EQ(repeated_in_a_round(&running), 0);
    CHECK_EQ(repeated_in_a_round(&running), 4);
    CHECK_WORDS(running.y, stepped(1 + i, 1));
    CHECK_ARRAY(read_range(intruder, 0, BYTES), 0, WORDS, 9 + i);
}

/* An update shows what the replay before it left in the buffer. */
DEVICE_TEST(a_plan_keeps_the_contents_of_a_buffer_that_is_released_after_finalizing) {
    loop running = set_up_unfused();
    slc_event **first = new_slot();
    slc_graph *graph = start_recording(running.queue);
    count_from(running.queue, running.y, 1, EVENT(first));
    step_into(running.queue, running.y, running.x, 2, NULL);
    slc_plan *plan = finish_recording(graph, NULL);
    drop(graph);
    drop(running.y);
    slc_arg updates[] = {slc_i32(7), slc_discard(new_blank(LOOP_WORDS * 4))};
    for (size_t i = 0; i < COUNT_OF(updates); i++) {
        CHECK_OK(slc_plan_set_arg(plan, *first, 1 - i, &updates[i]));
        CHECK_OK(slc_replay(running.queue, plan, NULL));
    }
    CHECK_WORDS(running.x, stepped(7 + i, 2));
}
