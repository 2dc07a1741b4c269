/* Buffers' names, in a run's report, its picture and a graph's drawing. */
#include "recording.h"

#define ODD "<b>\"t\xc3\xa9\" & \\"

TEST(names_reach_the_report_and_its_picture_as_text) {
    start_tracing(true);
    slc_buffer *early = new_words(WORDS, 0), *late = new_words(WORDS, 0);
    CHECK_OK(slc_buffer_set_name(early, ODD));
    count_from(the.queue, late, 0, NULL);
    CHECK_OK(
        slc_launch(the.queue, kernels.count_from, slc_range1(WORDS), SLC_ARGS(slc_write(early), slc_i32(0)), NULL));
    CHECK_WORDS(late, i);
    CHECK_OK(slc_buffer_set_name(late, "named late"));
    const char *path = test_format("%s/run.svg", test_folder());
    outcome printed = SUCCEED(TOOL, "report", "--svg", path, stop_tracing());
    CHECK_CONTAINS(printed.out, "4.00 KiB of buffer \"" ODD "\" were fetched");
    CHECK_CONTAINS(printed.out, "\"named late\"   4.00 KiB         0 B    4.00 KiB");
    const char *picture = test_read_file(path, &(size_t){0});
    CHECK_CONTAINS(picture, "transfer of buffer &#34;&#60;b&#62;&#34;t\xc3\xa9&#34; &#38; \\&#34;: ");
    CHECK_CONTAINS(picture, "cpu:1 transfers");
    CHECK(!strstr(picture, "<b>"));
}

TEST(names_reach_a_graphs_drawing_as_text) {
    start_tracing(true);
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_buffer_set_name(x, ODD));
    slc_graph *graph = start_recording(the.queue);
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_graph_stop(graph));
    const char *path = test_format("%s/graph.dot", test_folder());
    CHECK_OK(slc_graph_write_dot(graph, path));
    CHECK_CONTAINS(test_read_file(path, &(size_t){0}), "writes <b>\\\"t\xc3\xa9\\\" &amp; \\\\ [0, 4096)");
}
