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

static void run_each_way(void) {
    set_up_counting();
    slc_buffer *x = new_words(WORDS, 0);
    step(the.queue, x, 0, LABEL("by_itself"));
    CHECK_OK(slc_queue_wait(the.queue));
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), LABEL("as_a_plan")));
    CHECK_OK(slc_queue_wait(the.queue));
    mark();
    for (uint64_t deadline = test_now() + 30 * SECOND; !counted(SLC_REPLAYED_COMMANDS) && test_now() < deadline;) {
        for (uint32_t k = 0; k < 2; k++) step(the.queue, x, k, LABEL("in_a_loop"));
        CHECK_OK(slc_queue_wait(the.queue));
    }
}

/* It profiles only the kernels inside these ranges, and prints the ranges around each as <depth,name>. */
DEVICE_TEST(nsight_compute_shows_the_labels) {
    if (is_child_case()) {
        run_each_way();
        return;
    }
    const char *device = getenv("SLUICE_TEST_DEVICE");
    if (!device || strncmp(device, "cuda:", 5) != 0) SKIP("does not apply: Nsight Compute profiles only CUDA");
    if (!*PROFILER || !*NCU) SKIP("no GPU profiler: NVTX's headers or ncu were not found");
    test_setenv("SLUICE_TEST_CHILD", "1");
    outcome profiled =
        RUN(NCU, "--clock-control=none", "--metrics=launch__grid_size", "--nvtx", "--nvtx-include=by_itself/",
            "--nvtx-include=as_a_plan/", "--nvtx-include=replay: in_a_loop/",
            realpath("/proc/self/exe", test_memory(4096)), __func__);
    if (strstr(profiled.out, "ERR_NVGPUCTRPERM") || strstr(profiled.out, "Failed to initialize the profiler"))
        SKIP("no GPU profiler: this machine does not let ncu run");
    CHECK_CONTAINS(profiled.out, ",by_itself>");
    CHECK_CONTAINS(profiled.out, ",as_a_plan>");
    CHECK_CONTAINS(profiled.out, ",replay: in_a_loop>");
    CHECK_EQ(profiled.status, 0);
}
