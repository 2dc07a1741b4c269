#include "on_test_driver.h"

driver_counts marked;

static void check_nothing_is_left(void *unused) {
    (void)unused;
    EVENTUALLY(driver_count().live_objects == 0);
}

void use_driver(const char *version, const char *device) {
    test_setenv("TEST_DRIVER_VERSION", version);
    test_setenv("TEST_DRIVER_DEVICE", device);
    test_setenv("SLUICE_TEST_DEVICE", "level_zero:0");
    test_defer(check_nothing_is_left, NULL);
}

void mark_both(void) {
    mark();
    marked = driver_count();
}

void start(void) {
    set_up_with((slc_context_options){0});
    CHECK_OK(slc_kernel_build(kernels.step, the.device, NULL));
    mark_both();
}

void start_counting(void) {
    test_setenv("SLUICE_LINGER_US", "10000000");
    start();
}

void settle(void) {
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted(SLC_SUBMISSIONS), DRIVER_SAW(submissions));
    CHECK_EQ(counted(SLC_NATIVE_EVENTS), DRIVER_SAW(signals));
    CHECK_EQ(counted(SLC_HOST_VISIBLE_EVENTS), DRIVER_SAW(host_visible_signals));
    EVENTUALLY(counted(SLC_EVENT_QUERIES) == DRIVER_SAW(queries));
}

slc_buffer *resident_words(void) {
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_prefetch(the.queue, x, 0, BYTES, NULL));
    settle();
    mark_both();
    return x;
}
