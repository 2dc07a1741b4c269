/* `sluice report` on traces that are written here, so that their times are exact. They have the form of 0.1.0's. */
#include "recording.h"

#include <stdio.h>

#define BEGINNING                                                                                                      \
    "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":4,\"name\":\"process_name\",\"args\":{\"name\":\"cuda:0 H200\"}}"
#define ENDING "\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"sluice\":\"0.1.0\",\"dropped\":0}}\n"

static const char *trace_of(const char *before, const char *members) {
    return file_holding("a.json", test_format("%s" BEGINNING ",{\"ph\":\"X\",\"cat\":\"launch\",\"pid\":4,%s}" ENDING,
                                              before, members));
}

/* A submit every `pace` microseconds, whose command runs at once, while the host waits for `waited`. */
static const char *loop_of(int count, int pace, int length, int waited) {
    const char *path = test_format("%s/loop.json", test_folder());
    FILE *file = fopen(path, "we");
    CHECK(file);
    fputs(BEGINNING, file);
    for (int i = 0; i < count; i++) {
        static const char *const SLICES[] = {"submit", "launch", "batch", "wait"};
        for (int kind = 0; kind < 4; kind++) {
            int lengths[] = {0, length, length, waited};
            fprintf(file, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"pid\":%d,\"name\":\"step\",\"ts\":%d,\"dur\":%d",
                    SLICES[kind],
                    kind == 0   ? 1
                    : kind == 3 ? 2
                                : 4,
                    i * pace, lengths[kind]);
            if (kind < 2) fprintf(file, ",\"bind_id\":\"0x1%08x\"", i + 1);
            fputs(",\"args\":{\"replayed\":true}}", file);
        }
    }
    fputs(ENDING, file);
    CHECK_EQ(fclose(file), 0);
    return path;
}

static bool blames_submits(const char *path) { return strstr(SUCCEED(TOOL, "report", path).out, "Submits are"); }

TEST(submits_are_blamed_only_when_they_are_the_cost) {
    CHECK_CONTAINS(SUCCEED(TOOL, "report", loop_of(1001, 5, 1, 0)).out,
                   "Submits are the cost on cuda:0: it stood idle for 4.00 ms, 80% of its span, while the host made "
                   "them.\n  One came every 5.00 us, which includes tracing it, and its command ran for 1.00 us.");
    CHECK(!blames_submits(loop_of(1001, 5, 3, 0)));   /* the kernels are */
    CHECK(!blames_submits(loop_of(1001, 5, 1, 4)));   /* the waits are */
    CHECK(!blames_submits(loop_of(1001, 500, 1, 0))); /* the program's own work is */
    CHECK(!blames_submits(loop_of(90, 20, 1, 0)));
}

TEST(a_gzipped_trace_gives_the_same_report) {
    const char *plain = loop_of(1001, 5, 1, 0), *zipped = test_format("%s.gz", plain);
    SUCCEED("/bin/sh", "-c", "gzip -k \"$0\"", plain);
    CHECK_CONTAINS(SUCCEED(TOOL, "report", zipped).out, SUCCEED(TOOL, "report", plain).out);
    SUCCEED("/bin/sh", "-c", "head -c -8 \"$0\" >\"$1\"", zipped, plain);
    REFUSE(1, "the trace is cut short", TOOL, "report", plain);
    SUCCEED("/bin/sh", "-c", "printf 'checksum' >>\"$0\"", plain);
    REFUSE(1, "cannot decompress", TOOL, "report", plain);
}

TEST(escapes_and_a_byte_order_mark_are_read) {
    const char *path = trace_of(
        "\xef\xbb\xbf", "\"ts\":0,\"dur\":1,\"name\":\"\\u00e9\\ud83d\\ude00\\u0041\\/\\u001b\\u009b\\u0000\\uffff.\"");
    CHECK_CONTAINS(SUCCEED(TOOL, "report", path).out, "cuda:0        \xc3\xa9\xf0\x9f\x98\x80"
                                                      "A/????"
                                                      ".\n");
}

TEST(an_event_that_makes_no_sense_gets_its_cause) {
    REFUSE(1, "a.json:2: this is not a trace: an event's \"ts\" must be a number", TOOL, "report",
           trace_of("", "\"ts\":\"1\""));
    REFUSE(1, "\"name\" must be a string", TOOL, "report", trace_of("", "\"name\":1"));
    REFUSE(1, "\"dur\" must be from 0", TOOL, "report", trace_of("", "\"ts\":0,\"dur\":-1"));
    REFUSE(1, "\"ts\" must be within", TOOL, "report", trace_of("", "\"ts\":1e308,\"dur\":1"));
    REFUSE(1, "\"ts\" must be a number", TOOL, "report", trace_of("", "\"ts\":null,\"dur\":1"));
    REFUSE(1, "\"dur\" must be a number", TOOL, "report", trace_of("", "\"ts\":1"));
    REFUSE(1, "is in UTF-16", TOOL, "report", trace_of("\xff\xfe", "\"ts\":1"));
}

static const char *picture_of(const char *trace) {
    const char *path = test_format("%s/run.svg", test_folder());
    SUCCEED(TOOL, "report", trace, "--svg", path);
    return test_read_file(path, &(size_t){0});
}

TEST(a_picture_shows_when_and_how_much_a_device_was_busy) {
    const char *picture = picture_of(loop_of(2, 750, 250, 0));
    CHECK_CONTAINS(picture, "A run of 1.00 ms");
    CHECK_CONTAINS(picture,
                   "<rect x=\"190\" y=\"118\" width=\"250\" height=\"24\" fill=\"#0072b2\"><title>step</title>");
    CHECK_CONTAINS(picture, "<rect x=\"940\" y=\"118\" width=\"250\" height=\"24\"");
    CHECK_CONTAINS(picture, "step: 500 us in 2 runs");
    picture = picture_of(loop_of(10000, 4, 1, 0));
    CHECK_CONTAINS(picture, "y=\"136\" width=\"1000\" height=\"6\" fill=\"#0072b2\"");
    CHECK(strlen(picture) < 100000);
    CHECK_CONTAINS(picture_of(loop_of(0, 1, 1, 0)), "Nothing ran");
}

TEST(a_picture_that_cannot_be_written_gets_its_cause) {
    const char *trace = loop_of(1, 1, 1, 0);
    REFUSE(2, "would overwrite the trace", TOOL, "report", trace, "--svg", trace);
    REFUSE(2, "--svg needs a file", TOOL, "report", trace, "--svg");
    REFUSE(2, "no option \"--png\"", TOOL, "report", trace, "--png");
    REFUSE(1, "No space left", TOOL, "report", trace, "--svg", "/dev/full");
}
