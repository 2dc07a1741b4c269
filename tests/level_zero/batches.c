/* Eager commands: lists, fences, events and batch sizes. */
#include "on_test_driver.h"

#include <dlfcn.h>

ON_BOTH_VERSIONS(ten_thousand_launches_need_few_submissions_and_no_visible_event) {
    start();
    slc_buffer *x = resident_words();
    for (uint32_t k = 0; k < 10000; k++) step(the.queue, x, k, NULL);
    settle();
    printf("%llu submissions, %llu lists made, %llu events made\n", (unsigned long long)DRIVER_SAW(submissions),
           (unsigned long long)DRIVER_SAW(lists_made), (unsigned long long)driver_count().events_made);
    CHECK_EQ(DRIVER_SAW(launches), 10000);
    CHECK_LE(DRIVER_SAW(submissions), 200);
    CHECK_EQ(driver_count().host_visible_events_made, 0);
    CHECK_EQ(driver_count().events_made, in_order ? 0 : 2);
    CHECK_ARRAY(read_range(x, 0, BYTES), 0, 4, stepped_through(i, 10000));
}

ON_BOTH_VERSIONS(order_comes_from_the_list_or_from_two_events) {
    test_setenv("SLUICE_REPLAY", "0");
    start();
    slc_buffer *x = resident_words();
    for (uint32_t k = 0; k < 100; k++) step(the.queue, x, k, NULL);
    settle();
    CHECK_EQ(DRIVER_SAW(signals), in_order ? 0 : 100);
    CHECK_EQ(DRIVER_SAW(in_order_lists), in_order ? DRIVER_SAW(lists) : 0);
    CHECK_EQ(driver_count().events_made, in_order ? 0 : 2);
    CHECK_WORDS(x, stepped_through(i, 100));
}

ON_BOTH_VERSIONS(a_batch_with_events_has_one_that_the_host_can_see) {
    test_setenv("SLUICE_REPLAY", "0");
    test_setenv("UR_L0_BATCH_SIZE", "10");
    start_counting();
    slc_buffer *x = resident_words();
    driver_hold(true);
    for (uint32_t k = 0; k < 100; k++) step(the.queue, x, k, EVENT(new_slot()));
    driver_hold(false);
    settle();
    CHECK_EQ(DRIVER_SAW(submissions), 1 + 10); /* the first command found the device idle */
    CHECK_EQ(DRIVER_SAW(host_visible_signals), 11);
}

ON_BOTH_VERSIONS(lists_fences_and_events_are_recycled) {
    test_setenv("SLUICE_REPLAY", "0");
    start();
    slc_buffer *x = resident_words();
    slc_queue *timed = new_queue(SLC_PROFILING);
    for (uint32_t k = 0; k < 300; k++) {
        slc_event *event = NULL;
        step(k % 3 == 2 ? timed : the.queue, x, k, k % 3 ? EVENT(&event) : NULL);
        CHECK_OK(event ? slc_event_wait(event) : slc_queue_wait(the.queue));
        CHECK_OK(slc_release(event));
    }
    settle();
    CHECK_GE(DRIVER_SAW(submissions), 300);
    CHECK_LE(DRIVER_SAW(lists_made), 10);
    CHECK_LE(DRIVER_SAW(fences_made), 10);
    CHECK_LE(DRIVER_SAW(events_made), 20);
    CHECK_WORDS(x, stepped_through(i, 300));
}

/* The first command finds the device idle, and goes ahead of the rest of its batch. */
static uint64_t batches_for_120_launches(const char *unified, const char *older) {
    test_setenv("SLUICE_REPLAY", "0");
    test_setenv("UR_L0_BATCH_SIZE", unified);
    test_setenv("SYCL_PI_LEVEL_ZERO_BATCH_SIZE", older);
    start_counting();
    slc_buffer *x = resident_words();
    driver_hold(true);
    for (uint32_t k = 0; k < 120; k++) step(the.queue, x, k, NULL);
    driver_hold(false);
    settle();
    uint64_t batches = DRIVER_SAW(submissions);
    CHECK_WORDS(x, stepped_through(i, 120));
    return batches;
}

TEST(batch_sizes_follow_the_variables_of_dpcpp) {
    use_driver("1.7", "");
    CHECK_EQ(batches_for_120_launches(NULL, "12"), 1 + 10);
    CHECK_EQ(batches_for_120_launches("30", "12"), 1 + 4);
    CHECK_EQ(batches_for_120_launches("1", NULL), 120);
    /* Nine full batches of 4, nine of 5, six of 6, and the 2 commands left. */
    CHECK_EQ(batches_for_120_launches(NULL, NULL), 1 + 25);
    /* Two of 10, two of 20, and then 30 at the most. */
    CHECK_EQ(batches_for_120_launches("0:10:30:10:3:1", NULL), 1 + 6);
}

TEST(a_malformed_batch_size_is_named) {
    use_driver("1.7", "");
    test_setenv("SYCL_PI_LEVEL_ZERO_BATCH_SIZE", "many");
    slc_context *context = NULL;
    CHECK_ERROR(slc_context_create(&(slc_context_options){.devices = "level_zero:*"}, &context), SLC_INVALID,
                "SYCL_PI_LEVEL_ZERO_BATCH_SIZE");
}

ON_BOTH_VERSIONS(queues_that_feed_each_other_wait_on_the_device) {
    start();
    slc_queue *second = new_queue(SLC_IN_ORDER);
    slc_buffer *a = new_words(WORDS, 0), *b = new_words(WORDS, 0), *both = new_blank(BYTES);
    for (uint32_t k = 0; k < 200; k++) {
        if (k % 20 == 0) driver_hold(k % 40 == 0);
        step(the.queue, a, k, NULL);
        step(second, b, k, NULL);
        join(k % 2 ? second : the.queue, a, b, both);
    }
    CHECK_OK(slc_queue_wait(second));
    settle();
    CHECK_EQ(driver_count().host_visible_events_made, 0);
    CHECK_WORDS(both, stepped(stepped_through(i, 200), stepped_through(i, 200)));
}

/* The driver's timer wraps 50 ms after its first reading. */
ON_BOTH_VERSIONS(times_are_the_hosts_also_when_the_timer_wraps) {
    start();
    slc_queue *timed = new_queue(SLC_PROFILING);
    slc_buffer *x = resident_words();
    for (int round = 0; round < 12; round++) {
        slc_event **event = new_slot();
        slc_times times;
        driver_hold(true);
        step(timed, x, 1, EVENT(event));
        test_sleep_ms(10);
        uint64_t let_go = test_now(), slack = SECOND / 1000;
        driver_hold(false);
        CHECK_OK(slc_event_times(*event, &times));
        CHECK_GE(times.started + slack, let_go);
        CHECK_GT(times.ended, times.started);
        CHECK_LE(times.ended, test_now() + slack);
    }
    settle();
}

static int append_a_fill(const slc_call *call) {
    __typeof__(zeCommandListAppendMemoryFill) *append;
    *(void **)&append = dlsym(dlopen("libze_loader.so.1", RTLD_NOW), "zeCommandListAppendMemoryFill");
    return (int)append(call->stream, call->args[0], call->args[1], 4, call->sizes[0], NULL, 0, NULL);
}

ON_BOTH_VERSIONS(a_native_task_appends_to_the_list_in_its_turn) {
    start();
    slc_buffer *x = resident_words();
    driver_hold(true);
    for (int round = 0; round < 3; round++) {
        step(the.queue, x, 1, NULL);
        CHECK_OK(slc_native_task(the.queue, append_a_fill, SLC_ARGS(slc_write(x), slc_i32(7)), NULL));
        step(the.queue, x, 2, NULL);
    }
    driver_hold(false);
    settle();
    CHECK_WORDS(x, stepped(7, 2));
}
