/* What becomes of fused launches as a program runs: patches, events, failures, trials and the switch. */
#include "rig.h"

enum { LARGE = 1 << 18 /* words: enough for a pool of two threads to fuse */, STEPS = 4 };

static void two_calls(call *calls) {
    slc_kernel *kernel =
        kernel_of(new_program(KERNEL("k") " { int i = get_global_id(0); out[i] = a[i + shift] * c + b[i]; }"), "k");
    calls[0] = (call){kernel, slc_range1(ITEMS), {0, 0}, {3, 0}, {1, 0}, .c = 0.3F};
    calls[1] = (call){kernel, slc_range1(ITEMS), {1, 0}, {3, 0}, {2, 0}, .c = 0.6F};
}

DEVICE_TEST(a_patch_that_breaks_the_proof_unfuses_and_its_undoing_fuses_again) {
    set_up_fusing("2");
    call calls[2];
    two_calls(calls);
    call changes[] = {calls[1], calls[1], calls[1], calls[1]};
    changes[0].shift = 1;
    changes[1].a.first = 4;
    changes[2].out = (operand){0, 4}; /* over what other work-items of the first read */
    changes[3].range = slc_range1(ITEMS / 2);
    for (int has_pointers = 0; has_pointers < 2; has_pointers++) {
        rig *arrays = new_rig(has_pointers);
        rig_record(arrays, calls, 2);
        for (size_t i = 0; i < 4; i++) {
            CHECK_EQ(rig_replay(arrays, calls, 2), 2);
            rig_patch(arrays, 1, &changes[i]);
            CHECK_EQ(rig_replay(arrays, (call[]){calls[0], changes[i]}, 2), 0);
            calls[1].c += 0.1F;
            rig_patch(arrays, 1, &calls[1]);
        }
    }
}

DEVICE_TEST(a_patch_that_outgrows_a_run_unfuses_it) {
    set_up_fusing("2");
    if (on_backend("cpu")) SKIP("does not apply: a pool has only chains");
    call calls[2];
    two_calls(calls);
    calls[0].range = slc_range1(512);
    calls[1].range = slc_range1(256);
    rig *arrays = new_rig(false);
    rig_record(arrays, calls, 2);
    for (size_t items = 256; items <= 768; items += 256) {
        calls[1].range = slc_range1(items);
        rig_patch(arrays, 1, &calls[1]);
        CHECK_EQ(rig_replay(arrays, calls, 2), items <= 512 ? 2 : 0);
    }
}

DEVICE_TEST(a_patch_that_turns_a_member_into_a_tail_unfuses_it) {
    set_up_fusing("2");
    call calls[2];
    two_calls(calls);
    calls[0].kernel = kernel_of(new_program(KERNEL("k") " { out[get_global_id(0)] = get_local_id(0); }"), "k");
    calls[0].range = slc_in_groups(slc_range1(ITEMS), 32, 1, 1);
    calls[1].a.array = 3;
    calls[1].out.array = 0;
    rig *arrays = new_rig(false);
    rig_record(arrays, calls, 2);
    CHECK_EQ(rig_replay(arrays, calls, 2), 2);
    calls[1].range = slc_range1(ITEMS / 32);
    rig_patch(arrays, 1, &calls[1]);
    CHECK_EQ(rig_replay(arrays, calls, 2), 0);
}

/* Rows 0 to `n` of a matrix, in a buffer that ends with the last of them. */
DEVICE_TEST(a_prefetch_stays_within_its_buffer_when_a_patch_shortens_that) {
    set_up_fusing("2");
    slc_kernel *kernel = kernel_of(
        new_program(KERNEL("k") " { int row = get_group_id(0); float s = 0;"
                                "for (int j = get_local_id(0); row < n && j < 200; j += 64) s += a[row * 200 + j];"
                                "s = work_group_reduce_add(s); if (!get_local_id(0)) out[row] = s; }"),
        "k");
    call calls[2];
    two_calls(calls);
    calls[1] = (call){kernel, slc_in_groups(slc_range1(ITEMS), 64, 1, 1), {1, 0}, {3, 0}, {2, 0}, .n = ITEMS / 64};
    calls[0].range = slc_range1(ITEMS / 2);
    rig *arrays = new_rig(false);
    rig_record(arrays, calls, 2);
    rig_replay(arrays, calls, 2);
    calls[1].n = 1;
    for (int room = 3900; room > 0; room -= 3700) {
        calls[1].a.first = FLOATS - room;
        rig_patch(arrays, 1, &calls[1]);
        rig_replay(arrays, calls, 2);
    }
}

DEVICE_TEST(what_is_left_of_a_chain_after_a_lasting_patch_is_fused_anew) {
    set_up_fusing("2");
    call calls[3];
    two_calls(calls);
    calls[2] = calls[1];
    calls[2].a.array = 2;
    calls[2].out.array = 0;
    rig *arrays = new_rig(false);
    rig_record(arrays, calls, 3);
    CHECK_EQ(rig_replay(arrays, calls, 3), 3);
    calls[2].shift = 1;
    rig_patch(arrays, 2, &calls[2]);
    for (int turn = 0; turn < 20; turn++) rig_replay(arrays, calls, 3);
    CHECK_EQ(rig_replay(arrays, calls, 3), 2);
}

/* Array 1 is a temporary of the first two launches, since the third discards it. */
DEVICE_TEST(patches_that_a_temporary_in_registers_would_miss_take_effect) {
    set_up_fusing("2");
    slc_kernel *kernel =
        kernel_of(new_program(KERNEL(
                      "k") " { int i = get_global_id(0); if (i < n && i >= shift) out[i] = a[i - shift] * c + b[i]; }"),
                  "k");
    call calls[3], changed[3];
    calls[0] = (call){kernel, slc_range1(FLOATS), {0, 0}, {0, 0}, {1, 0}, FLOATS, .c = 0.3F, .discards = true};
    calls[1] = (call){kernel, slc_range1(FLOATS), {1, 0}, {0, 0}, {2, 0}, FLOATS, .c = 0.6F};
    calls[2] = (call){kernel, slc_range1(FLOATS), {2, 0}, {0, 0}, {1, 0}, FLOATS, .c = 0.2F, .discards = true};
    for (int change = 0; change < 7; change++) {
        memcpy(changed, calls, sizeof calls);
        switch (change) {
        case 0: changed[1].n = 100; break;
        case 1: changed[1].a.first = changed[1].shift = 4; break; /* the same elements */
        case 2: changed[1].a.array = 3; break;
        case 3: changed[1].b.array = 1; break;
        case 4: changed[1].b.array = 3; break;
        case 5: changed[1].out.array = 1; break;
        default: changed[2].out.array = 3;
        }
        for (int is_patched = 0; is_patched < 2; is_patched++) {
            rig *arrays = new_rig(false);
            rig_record(arrays, is_patched ? calls : changed, 3);
            if (is_patched) CHECK_EQ(rig_replay(arrays, calls, 3), 3);
            for (size_t i = 1; is_patched && i < 3; i++) rig_patch(arrays, i, &changed[i]);
            rig_fill(arrays, 7);
            rig_replay(arrays, changed, 3);
        }
    }
}

DEVICE_TEST(a_long_loop_is_cut_into_chains) {
    set_up_fusing("2");
    call calls[MOST_CALLS];
    two_calls(calls);
    calls[1].out.array = 0;
    for (int discards = 0; discards < 2; discards++) { /* then a temporary is alive at each cut */
        for (size_t i = 0; discards && i < 2; i++) calls[i].discards = true, calls[i].range = slc_range1(FLOATS);
        for (size_t i = 2; i < MOST_CALLS; i++) calls[i] = calls[i - 2];
        rig *arrays = new_rig(false);
        rig_record(arrays, calls, MOST_CALLS);
        CHECK_EQ(rig_replay(arrays, calls, MOST_CALLS), MOST_CALLS);
    }
}

static uint64_t fused_in_a_plan(const char *mode, bool is_profiled) {
    set_up_fusing(mode);
    slc_buffer *x = new_words(LARGE, 0);
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t k = 0; k < STEPS; k++) step(the.queue, x, k, NULL);
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, &(slc_plan_options){.profiling = is_profiled}), NULL));
    CHECK_WORDS(x, stepped_through(i, STEPS));
    return counted(SLC_FUSED_COMMANDS);
}

DEVICE_TEST(the_switch_profiling_and_checking_each_turn_fusion_off) {
    test_setenv("SLUICE_CPU_THREADS", "2");
    CHECK_EQ(fused_in_a_plan("2", false), STEPS);
    CHECK_EQ(fused_in_a_plan("0", false), 0);
    CHECK_EQ(fused_in_a_plan("2", true), 0);
    test_setenv("SLUICE_CHECK", "1");
    CHECK_EQ(fused_in_a_plan("2", false), 0);
}

/* Runs a turn of an eager loop, and gives how many of its launches were fused. */
static uint64_t take_turn(slc_buffer *x, uint32_t *turns) {
    mark();
    for (uint32_t k = 0; k < STEPS; k++) step(the.queue, x, *turns * STEPS + k, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    ++*turns;
    return counted(SLC_FUSED_COMMANDS);
}

static void check_turns(slc_buffer *x, uint32_t turns) {
    uint32_t of_zero = stepped_through(0, turns * STEPS), factor = stepped_through(1, turns * STEPS) - of_zero;
    CHECK_WORDS(x, of_zero + i * factor);
}

/* A trial begins with a fused lap, so this holds whichever way is faster. */
DEVICE_TEST(an_eager_loop_is_fused_by_default) {
    test_setenv("SLUICE_CPU_THREADS", "2");
    set_up_fusing(NULL);
    slc_buffer *x = new_words(LARGE, 0);
    uint32_t turns = 0;
    EVENTUALLY(take_turn(x, &turns) == STEPS);
    for (int i = 0; i < 20; i++) take_turn(x, &turns);
    check_turns(x, turns);
}

DEVICE_TEST(a_fusion_is_kept_only_if_it_is_faster) {
    for (int is_faster = 0; is_faster < 2; is_faster++) {
        test_setenv("SLUICE_SIMULATED_FUSED_COST", is_faster ? "3" : "5");
        set_up_fusing(NULL);
        if (!on_backend("simulated"))
            SKIP("does not apply: only the simulated back end has a clock that a test controls");
        slc_buffer *x = new_words(WORDS, 0);
        slc_graph *graph = start_recording(the.queue);
        for (uint32_t k = 0; k < STEPS; k++) step(the.queue, x, k, NULL);
        slc_plan *plan = finish_recording(graph, NULL);
        EVENTUALLY(!slc_replay(the.queue, plan, NULL) && !slc_queue_wait(the.queue) && counted(SLC_FUSED_COMMANDS));
        for (int turn = 0; turn < 40; turn++) {
            if (turn == 30) mark();
            CHECK_OK(slc_replay(the.queue, plan, NULL));
            CHECK_OK(slc_queue_wait(the.queue));
        }
        CHECK_EQ(counted(SLC_FUSED_COMMANDS), is_faster * 10 * STEPS);
    }
}

/* Gives how many were fused. */
static uint64_t take_round(slc_buffer *x, uint32_t launches) {
    mark();
    for (uint32_t i = 0; i < launches; i++) step(the.queue, x, 0, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    return counted(SLC_FUSED_COMMANDS);
}

/* Rounds of new lengths run as turns. Then one length gets a form, which runs unfused only for its trial. */
DEVICE_TEST(a_batch_stays_with_fused_turns_until_its_own_form_is_fused) {
    enum { SHORTEST = 64, ROUNDS = 30 };
    test_setenv("SLUICE_BATCH_SIZE", "65536");
    test_setenv("SLUICE_LINGER_US", "1000000");
    set_up_fusing(NULL);
    if (!on_backend("simulated")) SKIP("does not apply: only the simulated back end has a clock that a test controls");
    slc_buffer *x = new_words(WORDS, 0);
    uint32_t length = SHORTEST, unfused = 0;
    EVENTUALLY(take_round(x, ++length));
    for (int round = 0; round < ROUNDS; round++) take_round(x, ++length);
    for (int round = 0; round < ROUNDS; round++) unfused += !take_round(x, SHORTEST);
    CHECK_LE(unfused, 3 + 1); /* its laps, and once if its plain form became ready in the middle of a hand-over */
    EVENTUALLY(take_round(x, SHORTEST - 1) == SHORTEST - 1); /* which turns of 8 cannot be */
}

/* Fusion may be at work in the background at any of these releases. */
DEVICE_TEST(a_program_may_be_released_while_its_loop_is_being_fused) {
    test_setenv("SLUICE_CPU_THREADS", "2");
    set_up_fusing(NULL);
    slc_buffer *x = new_words(WORDS, 0);
    uint32_t steps = 0;
    for (unsigned round = 0; round < 4; round++) {
        slc_program *program = new_program(fixture_source);
        slc_kernel *kernel = kernel_of(program, "take_step");
        for (unsigned turn = 0; turn < 10 + round; turn++) {
            if (turn == 9) test_sleep_ms(25);
            for (int i = 0; i < STEPS; i++, steps++)
                CHECK_OK(
                    slc_launch(the.queue, kernel, slc_range1(WORDS), SLC_ARGS(slc_write(x), slc_i32(steps)), NULL));
            CHECK_OK(slc_queue_wait(the.queue));
        }
        drop(kernel);
        drop(program);
    }
    CHECK_WORDS(x, stepped_through(i, steps));
}

/* ---- On the CPU, where commands end one by one ---- */

static int gate_kernel(const slc_call *given) { return pass_gate(*(gate *const *)given->args[1]); }

/* Holds up what follows `range` inside the pool, so that later launches share a batch. */
static gate *stall(slc_arg range) {
    gate *closed = new_gate();
    CHECK_OK(slc_launch(the.queue, new_function_kernel(gate_kernel, "gate"), slc_range1(1),
                        SLC_ARGS(range, slc_bytes(&closed, sizeof(gate *))), NULL));
    return closed;
}

/* Sends the open batch, by waiting a while for a command behind `busy`. */
static void send_batch(slc_buffer *busy) {
    slc_event **marker = new_slot();
    CHECK_OK(slc_launch(the.queue, new_function_kernel(empty_task, "marker"), slc_range1(1), SLC_ARGS(slc_read(busy)),
                        EVENT(marker)));
    CHECK_PENDING(*marker);
}

static void set_up_pool(void) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:0");
    test_setenv("SLUICE_CPU_THREADS", "4");
    set_up_fusing("2");
}

TEST(a_launch_with_an_event_ends_its_chain) {
    set_up_pool();
    slc_buffer *x = new_words(WORDS, 0);
    gate *closed = stall(slc_write(x));
    for (uint32_t k = 0; k < 4; k++) step(the.queue, x, k, k == 2 ? EVENT(new_slot()) : NULL);
    send_batch(x);
    open_gate(closed, 0);
    CHECK_WORDS(x, stepped_through(i, 4));
    CHECK_EQ(counted(SLC_FUSED_COMMANDS), 3);
}

TEST(launches_on_a_pointer_are_fused_though_it_is_freed_before_they_run) {
    set_up_pool();
    slc_buffer *x = new_words(WORDS, 0);
    void *between;
    CHECK_OK(slc_alloc(the.device, SLC_DEVICE_MEMORY, BYTES, &between));
    gate *closed = stall(slc_write(x));
    slc_arg ends[] = {slc_read(x), slc_pointer(between), slc_discard(x)};
    for (int k = 0; k < 2; k++)
        CHECK_OK(slc_launch(the.queue, kernels.step_into, slc_range1(WORDS), SLC_ARGS(ends[k], ends[k + 1], slc_i32(k)),
                            NULL));
    CHECK_OK(slc_free(the.device, between));
    CHECK_INVALID(slc_free(the.device, between));
    open_gate(closed, 0);
    CHECK_WORDS(x, stepped_through(i, 2));
    CHECK_EQ(counted(SLC_FUSED_COMMANDS), 2);
}

TEST(a_launch_does_not_wait_for_what_only_its_successor_needs) {
    for (int is_in_earlier_batch = 0; is_in_earlier_batch < 2; is_in_earlier_batch++) {
        set_up_pool();
        slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES), *z = new_blank(BYTES), *other = new_words(WORDS, 0);
        gate *busy = is_in_earlier_batch ? NULL : stall(slc_write(other));
        gate *closed = stall(slc_write(y));
        count_from(the.queue, y, 5, NULL);
        if (is_in_earlier_batch) send_batch(y);
        step(the.queue, x, 1, NULL);
        join(the.queue, x, y, z);
        send_batch(z);
        CHECK_WORDS(x, stepped(i, 1));
        open_gate(closed, 0);
        if (busy) open_gate(busy, 0);
        CHECK_WORDS(z, stepped(stepped(i, 1), i + 5));
    }
}

TEST(a_launch_that_is_skipped_is_not_run_by_its_chain) {
    set_up_pool();
    uint32_t *words = host_words(WORDS, 0);
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0), *z = new_wrap(words, BYTES, NULL);
    gate *failing = stall(slc_write(y)), *later = stall(slc_write(x));
    step(the.queue, x, 1, NULL);
    join(the.queue, x, y, z);
    send_batch(z);
    open_gate(failing, 1);
    test_sleep_ms(20);
    open_gate(later, 0);
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_TASK_FAILED);
    CHECK_WORDS(x, stepped(i, 1));
    CHECK_ARRAY(words, 0, WORDS, i);
}

static int first_word(const slc_call *given) {
    **(uint32_t *const *)given->args[1] = *(const uint32_t *)given->args[0];
    return 0;
}

/* The pool gives a released buffer's memory to the next of its size, which shows what was left there. */
TEST(a_temporary_reaches_memory_only_if_something_else_may_see_it) {
    for (int is_seen = 0; is_seen < 2; is_seen++) {
        set_up_pool();
        uint32_t left = 0, *to = &left;
        slc_buffer *x = new_words(WORDS, 0), *between = new_words(WORDS, 77);
        gate *closed = stall(slc_write(x));
        step_into(the.queue, x, between, 1, NULL);
        step_into(the.queue, between, x, 2, NULL);
        if (is_seen) count_from(the.queue, new_blank(2 * BYTES), 0, NULL), join(the.queue, x, between, x);
        drop(between);
        slc_buffer *heir = new_blank(BYTES);
        CHECK_OK(slc_launch(the.queue, new_function_kernel(first_word, "first word"), slc_range1(1),
                            SLC_ARGS(slc_write(heir), slc_bytes(&to, sizeof to)), NULL));
        open_gate(closed, 0);
        CHECK_OK(slc_queue_wait(the.queue));
        CHECK_EQ(left, is_seen ? stepped(0, 1) : 77);
        CHECK_WORDS(x, is_seen ? stepped(stepped(stepped(i, 1), 2), stepped(i, 1)) : stepped(stepped(i, 1), 2));
    }
}
