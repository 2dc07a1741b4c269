/* The trace file. */
#include "recording.h"

#include <sys/wait.h>
#include <unistd.h>

#define COUNT_SLICES(condition) "select count(*) from slice where " condition
#define ARGUMENT(name) "extract_arg(arg_set_id, 'args." name "')"
#define COUNT_ARROWS(from, to)                                                                                         \
    "select count(*) from flow join slice a on a.id = slice_out join slice b on b.id = slice_in where " from " and"    \
    " " to
#define TRACKS                                                                                                         \
    "from slice join thread_track on thread_track.id = track_id join thread using(utid) join process using(upid)"

static void run_a_bit_of_everything(void) {
    slc_queue *second = new_queue(SLC_IN_ORDER | SLC_PROFILING);
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES), *z = new_words(WORDS, 0);
    step(the.queue, x, 1, LABEL("first"));
    CHECK_OK(slc_queue_wait(the.queue));
    step_into(second, x, y, 2, &(slc_submit){.label = "a \"quoted\"\n\\ \xff caf\xc3\xa9", .event = new_slot()});
    gate *gates[] = {hold(the.queue, slc_read(y), LABEL("held")), hold(the.queue, slc_read(y), LABEL("held"))};
    EVENTUALLY(gates[0]->entered && gates[1]->entered);
    open_gate(gates[0], 0);
    open_gate(gates[1], 0);
    CHECK_OK(slc_barrier(the.queue, NULL));
    for (uint32_t k = 0; k < 300; k++) {
        for (int i = 0; i < 10; i++) step(the.queue, z, k, LABEL("loop"));
        CHECK_OK(slc_queue_wait(the.queue));
    }
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t k = 0; k < 3; k++) step(the.queue, x, k, NULL);
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
    CHECK_WORDS(x, stepped_through(stepped(i, 1), 3));
}

DEVICE_TEST(perfetto_loads_a_trace_and_finds_what_happened) {
    if (!*PERFETTO) SKIP("Perfetto's trace processor, or Node.js to run it, was not found");
    start_tracing(false);
    run_a_bit_of_everything();
    uint64_t to_device = counted(SLC_BYTES_TO_DEVICE), to_host = counted(SLC_BYTES_FROM_DEVICE);
    uint64_t replayed = counted(SLC_REPLAYED_COMMANDS);
    const char *device = test_format("%s:%u %s", the.info->backend, the.info->index, the.info->name);
    const char *path = stop_tracing();
    /* Node.js is not this build's, and must not get its sanitizers' or drivers' libraries. */
    test_setenv("LD_LIBRARY_PATH", NULL);
    outcome found =
        SUCCEED(NODE, LOADER, PERFETTO, path,
                "faults=select ifnull(group_concat(name), 'none') from stats where value > 0 and severity != 'info'",
                "launches=" COUNT_SLICES("category = 'launch'"), "nested=" COUNT_SLICES("depth > 0"),
                "device=select group_concat(distinct process.name) " TRACKS " where category = 'launch'",
                "queues=select count(distinct thread.name) " TRACKS " where process.name = 'queues'",
                "task rows=select count(distinct track_id) from slice where category = 'host task'",
                "label=select hex(name) from slice where category = 'launch' and " ARGUMENT("kernel") " = 'step_into'",
                "up=select total(" ARGUMENT("bytes") ") from slice where " ARGUMENT("to") " = 'device'",
                "down=select total(" ARGUMENT("bytes") ") from slice where " ARGUMENT("to") " = 'host'",
                "for first=select total(" ARGUMENT("bytes") ") from slice where " ARGUMENT("cause") " = 'first'",
                "replayed=select total(ifnull(" ARGUMENT(
                    "nodes") ", 1)) from slice where category != 'transfer' and " ARGUMENT("replayed"),
                "replays=" COUNT_SLICES("category = 'batch' and name = 'replay'"),
                "waits=" COUNT_SLICES("name = 'slc_queue_wait'"),
                "submits=" COUNT_ARROWS("a.category = 'submit'", "b.category = 'launch'"),
                "from ended=" COUNT_ARROWS("a.name = 'first' and a.category = 'launch'", "b.name like '%quoted%'"),
                "chain=" COUNT_ARROWS("a.name = 'loop' and a.category = 'launch'", "b.name = 'loop'"));
    CHECK_TEXT(value_of(found, "faults"), "none");
    CHECK_EQ(number_of(found, "launches"), 3002);
    CHECK_EQ(number_of(found, "nested"), 0);
    CHECK_TEXT(value_of(found, "device"), device);
    CHECK_EQ(number_of(found, "queues"), 2);
    CHECK_EQ(number_of(found, "task rows"), 2);
    CHECK_TEXT(value_of(found, "label"), "61202271756F746564220A5C20EFBFBD20636166C3A9");
    CHECK_EQ(number_of(found, "up"), to_device);
    CHECK_EQ(number_of(found, "down"), to_host);
    CHECK_EQ(number_of(found, "for first"), to_device ? BYTES : 0);
    CHECK_EQ(number_of(found, "replayed"), replayed);
    CHECK_GE(number_of(found, "replays"), 1 + (replayed - 3) / 10);
    CHECK_EQ(number_of(found, "waits"), 301);
    CHECK_EQ(number_of(found, "submits"), 3002);
    CHECK_EQ(number_of(found, "from ended"), 1);
    CHECK_EQ(number_of(found, "chain"), 2999);
}

static uint64_t replayed_in_a_loop(void) {
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 0; k < 4000; k++) {
        step(the.queue, x, k, NULL);
        if (k % 20 == 19) CHECK_OK(slc_queue_wait(the.queue));
    }
    CHECK_ARRAY(read_range(x, 0, 16), 0, 4, stepped_through(i, 4000));
    return counted(SLC_REPLAYED_COMMANDS);
}

DEVICE_TEST(a_traced_loop_still_replays_and_its_kernels_have_times) {
    set_up_counting();
    uint64_t untraced = replayed_in_a_loop();
    start_tracing(false);
    uint64_t began = test_now(), replayed = replayed_in_a_loop(), taken = test_now() - began;
    CHECK_GE(2 * replayed, untraced);
    size_t runs = 0;
    double total = 0;
    for (const char *at = test_read_file(stop_tracing(), NULL); (at = strstr(at, "\"cat\":\"launch\"")); at++, runs++)
        total += 1000 * strtod(strstr(at, "\"dur\":") + strlen("\"dur\":"), NULL);
    CHECK_EQ(runs, 4000);
    CHECK_GT(total, 4000 * 20); /* twice what slices with no times would add up to */
    CHECK_LT(total, taken);
}

TEST(transfers_name_an_eviction_or_a_release_as_their_cause) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:1");
    const char *path = test_format("%s/run.json", test_folder());
    set_up_with((slc_context_options){.trace_file = path, .memory_limit = BYTES});
    slc_buffer *evicted = new_words(WORDS, 0), *wrapped = new_wrap(host_words(WORDS, 0), BYTES, NULL);
    step(the.queue, evicted, 1, NULL);
    step(the.queue, wrapped, 1, NULL);
    drop(wrapped);
    drop(the.context);
    const char *trace = test_read_file(path, NULL);
    CHECK_CONTAINS(trace, "\"buffer\":1,\"buffer_size\":4096,\"to\":\"host\",\"cause\":\"eviction\"");
    CHECK_CONTAINS(trace, "\"buffer\":2,\"buffer_size\":4096,\"to\":\"host\",\"cause\":\"release\"");
}

TEST(the_variable_gives_each_context_and_process_a_file) {
    const char *folder = test_folder();
    test_setenv("SLUICE_TRACE", test_format("%s/run-%%p.json", folder));
    for (int i = 0; i < 2; i++) {
        set_up_with((slc_context_options){0});
        step(the.queue, new_words(WORDS, 0), 1, LABEL(i ? "second" : "first"));
        drop(the.context);
    }
    CHECK_CONTAINS(test_read_file(test_format("%s/run-%d.json", folder, getpid()), NULL), "first");
    CHECK_CONTAINS(test_read_file(test_format("%s/run-%d.2.json", folder, getpid()), NULL), "second");
}

TEST(a_program_that_never_releases_its_context_gets_its_trace_at_exit) {
    if (is_child_case()) {
        set_up_with((slc_context_options){0});
        step(the.queue, new_words(WORDS, 0), 1, LABEL("unreleased"));
        CHECK_OK(slc_queue_wait(the.queue));
        exit(0);
    }
    const char *path = test_format("%s/run.json", test_folder());
    test_setenv("SLUICE_TRACE", path);
    CHECK_EQ(run_child_case(__func__), 0);
    CHECK_EQ(number_of(SUCCEED(TOOL, "report", path), "commands"), 1);
}

TEST(commands_past_the_limit_are_counted_and_left_out) {
    test_setenv("SLUICE_TRACE_LIMIT", "100");
    start_tracing(true);
    replayed_in_a_loop();
    outcome printed = report();
    CHECK_GE(number_of(printed, "commands"), 80);
    CHECK_LE(number_of(printed, "commands"), 100);
    CHECK_CONTAINS(value_of(printed, "left out"), "3903 later commands");
}

TEST(a_trace_that_cannot_be_written_fails_the_release) {
    slc_context *context;
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = "cpu:0", .trace_file = "/dev/full"}, &context));
    CHECK_ERROR(slc_release(context), SLC_IO_FAILED, "its trace is cut short: No space left");
}
