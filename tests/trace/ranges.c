/* NVTX ranges. NVTX looks for a profiler once in a process, so the case runs in one of its own. */
#include "recording.h"

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

static void run_labelled_commands(void) {
    set_up_counting();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_host_task(the.queue, empty_task, SLC_ARGS(slc_read(x)), LABEL("look")));
    for (uint32_t k = 0; k < 200; k++) {
        step(the.queue, x, k, LABEL("advance"));
        step(the.queue, x, k, NULL);
        step(the.queue, x, k, LABEL("advance"));
        CHECK_OK(slc_queue_wait(the.queue));
    }
    test_write_file(test_format("%s.replayed", getenv("TEST_RANGES")), counted(SLC_REPLAYED_COMMANDS) ? "yes" : "no");
}

DEVICE_TEST(nvtx_ranges_carry_the_labels) {
    if (!*PROFILER) SKIP("NVTX's headers were not found");
    if (is_child_case()) {
        run_labelled_commands();
        return;
    }
    const char *path = test_format("%s/ranges", test_folder());
    test_setenv("TEST_RANGES", path);
    test_setenv("NVTX_INJECTION64_PATH", PROFILER);
    CHECK_EQ(run_child_case(__func__), 0);
    const char *ranges = test_read_file(path, NULL);
    CHECK_CONTAINS(ranges, "+look\n-\n");
    CHECK_EQ(occurrences(ranges, "+"), occurrences(ranges, "-\n"));
    if (on_backend("cpu")) return; /* no driver is called */
    CHECK_CONTAINS(ranges, "+advance\n-\n+take_step\n-\n");
    if (*test_read_file(test_format("%s.replayed", path), NULL) == 'y')
        CHECK_CONTAINS(ranges, "+replay: advance, take_step\n-\n");
}
