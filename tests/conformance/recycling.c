/* A new buffer may be a released one over again, and nobody can tell but by the clock. */
#include "support/loops.h"

enum { SIZE = LOOP_WORDS * 4, TURNS = 40, PATIENCE = 8 /* rounds, within which a sequence must have been learnt */ };

static slc_buffer *create(size_t size) {
    slc_buffer *made;
    CHECK_OK(slc_buffer_create(the.context, size, NULL, &made));
    return made;
}

/* Two temporaries, which are released in the order that they were made. */
static void through_temporaries(loop *running) {
    slc_buffer *first = create(SIZE), *second = create(SIZE);
    step_into(running->queue, running->x, first, 1, NULL);
    step_into(running->queue, first, second, 2, NULL);
    join(running->queue, first, second, running->x);
    CHECK_OK(slc_release(first));
    CHECK_OK(slc_release(second));
}

static uint32_t after_turns(uint32_t x, uint32_t turns) {
    while (turns--) x = stepped(stepped(x, 1), stepped(stepped(x, 1), 2));
    return x;
}

DEVICE_TEST(a_loop_that_makes_and_releases_temporaries_is_taken_whole) {
    loop running = set_up_loop(0);
    if (!replay_is_on()) SKIP("does not apply: replay is off");
    if (the.info->shares_host_memory && !on_backend("cpu")) SKIP("does not apply: an alias is not recycled");
    for (int round = 0; !round || counted(SLC_REPEATED_COMMANDS) != counted(SLC_COMMANDS); round++) {
        if (round == PATIENCE) FAIL("after %d rounds the launches are still taken one by one", PATIENCE);
        mark();
        run_turns(&running, through_temporaries, TURNS);
        CHECK_OK(slc_queue_wait(running.queue));
    }
    CHECK_WORDS(running.x, after_turns(i, running.turn));
}

DEVICE_TEST(a_new_buffer_does_not_wait_for_a_task_on_a_released_one) {
    set_up_counting();
    slc_buffer *old = create(SIZE);
    hold(the.queue, slc_discard(old), NULL);
    CHECK_OK(slc_release(old));
    slc_buffer *fresh = new_blank(SIZE);
    count_from(the.queue, fresh, 5, NULL);
    CHECK_WORDS(fresh, 5 + i);
}

/* The sequence's launches read `x`, and so wait for the task. One that is put in their midst does not. */
DEVICE_TEST(a_new_buffer_does_not_wait_for_deferred_launches_on_a_released_one) {
    set_up_counting();
    slc_buffer *x = new_words(LOOP_WORDS, 0), *y = new_blank(SIZE);
    for (int round = 0; round <= PATIENCE; round++) {
        if (round == PATIENCE) hold(new_queue(0), slc_write(x), NULL);
        CHECK_OK(slc_queue_wait(the.queue));
        slc_buffer *old = create(SIZE);
        step_into(the.queue, x, old, 1, NULL);
        CHECK_OK(slc_release(old));
        slc_buffer *fresh = create(SIZE);
        count_from(the.queue, fresh, 5, NULL);
        if (round == PATIENCE) CHECK_WORDS(fresh, 5 + i);
        step_into(the.queue, fresh, y, 1, NULL);
        CHECK_OK(slc_release(fresh));
        if (round < PATIENCE) CHECK_OK(slc_queue_wait(the.queue));
    }
}

DEVICE_TEST(a_new_buffer_has_neither_the_failure_nor_the_name_nor_the_bytes_of_a_released_one) {
    set_up_counting();
    slc_buffer *old = create(SIZE);
    CHECK_OK(slc_buffer_set_name(old, "old"));
    count_from(the.queue, old, 0, NULL);
    fail_task(the.queue, words_of(old, SLC_DISCARD, 0, 1), NULL);
    CHECK_EQ(slc_queue_wait(the.queue), SLC_TASK_FAILED);
    CHECK_OK(slc_release(old));
    slc_buffer *fresh = new_blank(SIZE);
    CHECK(!*slc_buffer_name(fresh));
    mark();
    read_range(fresh, 0, SIZE);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), 0);
}

DEVICE_TEST(mapping_a_new_buffer_fetches_nothing_that_a_released_one_is_yet_to_be_given) {
    set_up_counting();
    slc_buffer *old = create(SIZE);
    read_range(old, 0, SIZE);
    for (uint32_t i = 0; i < 3; i++) count_from(the.queue, old, i, NULL); /* the last is left in an open batch */
    CHECK_OK(slc_release(old));
    mark();
    read_range(new_blank(SIZE), 0, SIZE);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), 0);
}

/* malloc often gives a buffer the handle of the one before it. The first launch takes any address, but not the rest. */
DEVICE_TEST(a_sequence_checks_the_alignment_of_other_wrapped_memory_under_the_same_handle) {
    set_up_counting();
    need_cpu_backend();
    if (!the.info->shares_host_memory) SKIP("does not apply: the device works on a copy");
    slc_kernel *bytes = kernel_of(new_program("kernel void bytes(global char *x) { x[get_global_id(0)]++; }"), "bytes");
    char *memory = (char *)host_words(LOOP_WORDS + 1, 0);
    for (int round = 0; round < 2 * PATIENCE; round++) {
        bool is_odd = round >= PATIENCE;
        slc_buffer *x;
        CHECK_OK(slc_buffer_wrap(the.context, SIZE, memory + is_odd, NULL, &x));
        read_range(x, 0, SIZE); /* no sequence takes a buffer that has never been used */
        CHECK_OK(slc_launch(the.queue, bytes, slc_range1(1), SLC_ARGS(slc_write(x)), NULL));
        for (int i = 0; i < TURNS; i++)
            CHECK_EQ(
                slc_launch(the.queue, kernels.step, slc_range1(LOOP_WORDS), SLC_ARGS(slc_write(x), slc_i32(1)), NULL),
                is_odd ? SLC_INVALID : SLC_OK);
        CHECK_OK(slc_queue_wait(the.queue));
        CHECK_OK(slc_release(x));
    }
}
