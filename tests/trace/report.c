/* `sluice report`. Each piece of advice has a control, in which the program has followed it. */
#include "recording.h"

#define NO_ADVICE "Advice\n  None."

static const char *line_with(outcome printed, const char *words) {
    CHECK_CONTAINS(printed.out, words);
    const char *start = strstr(printed.out, words);
    while (start > printed.out && start[-1] != '\n') start--;
    return test_format("%.*s", (int)strcspn(start, "\n"), start);
}

static int sleep_task(const slc_call *call) {
    (void)call;
    test_sleep_ms(20);
    return 0;
}

TEST(a_report_gives_time_by_kernel_bytes_by_buffer_and_the_share_replayed) {
    start_tracing(true);
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(4 * BYTES);
    CHECK_OK(slc_host_task(the.queue, sleep_task, NULL, 0, LABEL("nap\x1b[2J")));
    for (uint32_t k = 0; k < 2000; k++) step(the.queue, x, k, LABEL("a label"));
    count_from(the.queue, y, 0, NULL);
    CHECK_WORDS(y, i);
    CHECK_OK(slc_queue_wait(the.queue));
    double share = 100.0 * (double)counted(SLC_REPLAYED_COMMANDS) / (double)counted(SLC_COMMANDS);
    outcome printed = report();
    CHECK_EQ(number_of(printed, "commands"), 2002);
    CHECK_GT(share, 50);
    CHECK_NEAR(strtod(value_of(printed, "replayed"), NULL), share, 0.06);
    CHECK_CONTAINS(line_with(printed, "cpu:1         take_step"), " 2000 ");
    const char *nap = line_with(printed, "host          nap?[2J");
    CHECK(strtod(nap, NULL) >= 20 && strstr(nap, " ms "));
    CHECK_CONTAINS(printed.out, "     2   16.0 KiB         0 B    16.0 KiB          1  mapping\n"
                                "       1   4.00 KiB    4.00 KiB         0 B          1  a label\n");
    CHECK(!strstr(printed.out, "overwritten") && !strstr(printed.out, "not replayed") &&
          !strstr(printed.out, "drained"));
}

static outcome count_into(slc_access access, size_t items) {
    start_tracing(true);
    slc_buffer *x = new_words(WORDS, 0), *updated = new_words(WORDS, 0);
    CHECK_OK(slc_launch(the.queue, kernels.count_from, slc_range1(items),
                        SLC_ARGS(words_of(x, access, 0, WORDS), slc_i32(0)), NULL));
    step(the.queue, updated, 1, NULL);
    return report();
}

TEST(a_kernel_that_overwrites_what_it_fetched_is_told_to_discard) {
    outcome printed = count_into(SLC_WRITE, WORDS);
    CHECK_CONTAINS(printed.out, "4.00 KiB of buffer 1 were fetched and then wholly overwritten by count_from.");
    CHECK(!strstr(printed.out, "overwritten by take_step"));
    CHECK_CONTAINS(count_into(SLC_DISCARD, WORDS).out, NO_ADVICE);
    CHECK_CONTAINS(count_into(SLC_WRITE, WORDS - 1).out, NO_ADVICE);
}

static outcome overwrite_on_host(slc_access access, size_t words) {
    start_tracing(true);
    slc_buffer *x = new_blank(BYTES);
    void *mapped = NULL;
    count_from(the.queue, x, 0, NULL);
    CHECK_OK(slc_map(x, access, 0, BYTES, &mapped));
    memset(mapped, 0xff, words * 4);
    CHECK_OK(slc_unmap(x, mapped));
    return report();
}

TEST(a_mapping_that_overwrites_what_it_fetched_is_told_to_discard) {
    CHECK_CONTAINS(overwrite_on_host(SLC_WRITE, WORDS).out, "wholly overwritten by mapping.\n  If the old values");
    CHECK_CONTAINS(overwrite_on_host(SLC_DISCARD, WORDS).out, NO_ADVICE);
    CHECK_CONTAINS(overwrite_on_host(SLC_WRITE, WORDS - 1).out, NO_ADVICE);
}

static outcome prefetch_and_fill(bool reads_between) {
    start_tracing(true);
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_prefetch(the.queue, x, 0, BYTES, NULL));
    if (reads_between) step_into(the.queue, x, new_blank(BYTES), 1, NULL);
    fill_words(the.queue, slc_in(x, 0), WORDS, 7, NULL);
    return report();
}

TEST(a_prefetch_that_nothing_reads_is_pointed_out) {
    CHECK_CONTAINS(prefetch_and_fill(false).out, "wholly overwritten by fill.\n  Nothing read them");
    CHECK_CONTAINS(prefetch_and_fill(true).out, NO_ADVICE);
}

static outcome loop_waiting_every(uint32_t period, unsigned pause_ms) {
    start_tracing(true);
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 1; k <= (pause_ms ? 20 * period : 2000); k++) {
        step(the.queue, x, k, NULL);
        if (k % period) continue;
        CHECK_OK(slc_queue_wait(the.queue));
        if (pause_ms) test_sleep_ms(pause_ms);
    }
    return report();
}

TEST(a_loop_that_fails_to_replay_is_told_why) {
    CHECK_CONTAINS(loop_waiting_every(1, 0).out,
                   "take_step ran 2000 times on cpu:1, but 2000 of them were not replayed.\n  It is alone");
    CHECK(!strstr(loop_waiting_every(20, 0).out, "not replayed"));
    test_setenv("SLUICE_REPLAY", "0");
    CHECK_CONTAINS(loop_waiting_every(20, 0).out, "SLUICE_REPLAY=0 turns replay off");
}

TEST(a_loop_that_never_repeats_is_told_so) {
    start_tracing(true);
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    for (uint32_t k = 0, random = 1; k < 2000; k++, random = random * 1664525 + 1013904223)
        random >> 31 ? step(the.queue, x, k, NULL) : step_into(the.queue, x, y, k, NULL);
    CHECK_CONTAINS(report().out, "The commands around it never repeat");
}

TEST(a_wait_that_drains_the_device_is_named) {
    CHECK_CONTAINS(loop_waiting_every(50, 2).out, "slc_queue_wait drained cpu:1 ");
    CHECK(!strstr(loop_waiting_every(2000, 0).out, "drained"));
}

TEST(a_file_that_is_no_trace_gets_its_cause) {
    start_tracing(true);
    step(the.queue, new_words(WORDS, 0), 1, NULL);
    size_t size;
    char *whole = test_read_file(stop_tracing(), &size), *nested = memset(test_memory(100001), '[', 100000);
    for (size_t cut = size - 3; cut > 97; cut -= 97)
        REFUSE(1, "the trace is cut short", TOOL, "report",
               file_holding("cut.json", test_format("%.*s", (int)cut, whole)));
    REFUSE(1, "is empty", TOOL, "report", file_holding("a.json", ""));
    REFUSE(1, "a.json:2: this is not a trace: expected a colon", TOOL, "report", file_holding("a.json", "{\n\"a\" 1}"));
    REFUSE(1, "maximum parsing depth", TOOL, "report", file_holding("a.json", test_format("{\"a\":%s", nested)));
    REFUSE(1, "not a trace that sluice wrote", TOOL, "report", file_holding("a.json", "{\"traceEvents\":[]}"));
    REFUSE(1, "missing.json", TOOL, "report", "missing.json");
    REFUSE(2, "expected one trace", TOOL, "report");
}

TEST(a_report_gives_a_reason_for_a_plan_that_is_not_all_fused) {
    for (int has_other_range = 0; has_other_range < 2; has_other_range++) {
        test_setenv("SLUICE_FUSE", "2");
        start_tracing(true);
        slc_buffer *x = new_words(WORDS, 0);
        slc_graph *graph = start_recording(the.queue);
        if (has_other_range) step_part(the.queue, x, 0, WORDS / 2, 1);
        for (uint32_t k = 0; k < 2; k++) step(the.queue, x, k, NULL);
        slc_plan *plan = finish_recording(graph, NULL);
        CHECK_OK(slc_replay(the.queue, plan, LABEL("loop")));
        CHECK_OK(slc_queue_wait(the.queue));
        void *handles[] = {plan, graph};
        for (size_t i = 0; i < COUNT_OF(handles); i++) drop(handles[i]);
        CHECK_CONTAINS(report().out, has_other_range ? "loop: their ranges or groups differ" : "loop: fused");
    }
}

TEST(a_report_says_which_launches_were_fused_and_why_others_were_not) {
    test_setenv("SLUICE_FUSE", "2");
    start_tracing(true);
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES), *z = new_blank(BYTES);
    for (uint32_t turn = 0; turn < 20; turn++) {
        step(the.queue, x, turn, NULL);
        step_into(the.queue, x, y, turn, NULL);
        CHECK_OK(slc_launch(the.queue, kernels.join, slc_range1(WORDS / 2),
                            SLC_ARGS(slc_read(x), slc_read(y), slc_write(z)), NULL));
        CHECK_OK(slc_queue_wait(the.queue));
    }
    uint64_t pairs = counted(SLC_FUSED_COMMANDS) / 2;
    outcome printed = report();
    CHECK_GT(pairs, 10);
    CHECK_EQ(strtod(line_with(printed, "step_into: fused"), NULL), pairs);
    CHECK_CONTAINS(printed.out, "join: their ranges or groups differ");
    CHECK_CONTAINS(line_with(printed, "%  cpu:1         step_into"), " ~");
}
