/* `sluice report`: sums a trace up. */
#include "../command.h"
#include "tally.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <wchar.h>

enum { MOST_ROWS = 20 };

static void print_summary(const trace_file *trace) {
    double commands = 0, replayed = 0, batches = 0, failed = 0, first;
    for (size_t i = 0; i < trace->slices.count; i++) {
        const slice *each = &trace->slices.items[i];
        double weight = !slice_is_command(each) ? 0 : each->nodes ? each->nodes : 1;
        commands += weight;
        replayed += each->replayed ? weight : 0;
        failed += weight && *each->status;
        batches += slice_is(each, "batch");
    }
    printf("span: %s\ncommands: %.0f\nbatches: %.0f\n", figure_of_time(trace_span(trace, &first)).text, commands,
           batches);
    printf("replayed: %.1f%%\n", commands ? 100 * replayed / commands : 0);
    if (failed) printf("failed or skipped: %.0f\n", failed);
    if (trace->dropped)
        printf("left out: %.0f later commands; SLUICE_TRACE_LIMIT sets how many are kept\n", trace->dropped);
}

static void print_rest(const tallies *rows) {
    if (rows->count > MOST_ROWS) printf("  and %zu more\n", rows->count - MOST_ROWS);
}

static bool by_kernel(const slice *of, tally *share) {
    share->name = slice_subject(of);
    share->device = of->device;
    share->amount = of->length;
    share->part = of->replayed;
    share->estimated = of->estimated;
    return slice_is_command(of) && !slice_is(of, "barrier") && !slice_is(of, "prefetch");
}

static void print_times(const trace_file *trace) {
    tallies rows = tally_slices(trace, by_kernel);
    bool has_estimates = false;
    if (rows.count)
        printf("\nTime by kernel\n  %10s %9s %10s %9s  %-13s %s\n", "total", "runs", "each", "replayed", "device",
               "name");
    for (size_t i = 0; i < rows.count && i < MOST_ROWS; i++) {
        const tally *row = &rows.items[i];
        printf(" %c%10s %9.0f %10s %8.0f%%  %-13s %s\n", row->estimated ? '~' : ' ', figure_of_time(row->amount).text,
               row->count, figure_of_time(row->amount / row->count).text, 100 * row->part / row->count, row->device,
               row->name);
        has_estimates |= row->estimated != 0;
    }
    print_rest(&rows);
    if (has_estimates) puts(" ~ partly estimated, because a replay and fused launches are timed only as a whole");
    vector_free(&rows);
}

static bool by_buffer(const slice *of, tally *share) {
    share->number = of->buffer;
    share->amount = of->bytes;
    share->part = strcmp(of->to, "host") == 0 ? of->bytes : 0;
    return slice_is(of, "transfer") && of->bytes;
}

static bool by_buffer_and_cause(const slice *of, tally *share) {
    share->name = of->cause;
    return by_buffer(of, share);
}

/* In a terminal's columns. */
static int width_of(const char *words) {
    wchar_t letters[sizeof(title)];
    size_t count = mbstowcs(letters, words, sizeof(title));
    int width = count == (size_t)-1 ? -1 : wcswidth(letters, count);
    return width < 0 ? (int)strlen(words) : width;
}

static void print_bytes(const trace_file *trace) {
    tallies rows = tally_slices(trace, by_buffer), causes = tally_slices(trace, by_buffer_and_cause);
    int width = width_of("buffer");
    for (size_t i = 0; i < rows.count && i < MOST_ROWS; i++) {
        int own = width_of(buffer_title(rows.items[i].sample).text);
        if (own > width) width = own;
    }
    if (rows.count)
        printf("\nBytes by buffer\n  %*s %10s %11s %11s %10s  %s\n", width, "buffer", "size", "to devices",
               "to the host", "transfers", "mostly for");
    else
        puts("\nNo buffer was moved.");
    for (size_t i = 0; i < rows.count && i < MOST_ROWS; i++) {
        const tally *row = &rows.items[i], *cause = causes.items;
        while (cause->number != row->number) cause++;
        title name = buffer_title(row->sample);
        printf("  %*s%s %10s %11s %11s %10.0f  %s\n", width - width_of(name.text), "", name.text,
               figure_of_bytes(row->sample->buffer_size).text, figure_of_bytes(row->amount - row->part).text,
               figure_of_bytes(row->part).text, row->count, cause->name);
    }
    print_rest(&rows);
    vector_free(&rows);
    vector_free(&causes);
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int run(int count, char **arguments) {
    const char *path = NULL, *picture = NULL;
    int traces = 0;
    for (int i = 0; i < count; i++) {
        if (strcmp(arguments[i], "--svg") == 0) {
            if (++i == count) return misuse(&report_command, "--svg needs a file to write");
            picture = arguments[i];
        } else if (strncmp(arguments[i], "--", 2) == 0) {
            return misuse(&report_command, "there is no option \"%s\"", arguments[i]);
        } else {
            path = arguments[i];
            traces++;
        }
    }
    if (traces != 1) return misuse(&report_command, "expected one trace, but found %d", traces);
    if (picture && is_same_file(path, picture)) return misuse(&report_command, "--svg would overwrite the trace");
    setlocale(LC_CTYPE, "C.UTF-8"); /* which a trace's texts are in */
    trace_file trace;
    slc_status status = trace_file_read(path, &trace);
    if (!status && picture) status = write_picture(&trace, picture);
    if (!status) {
        print_summary(&trace);
        print_times(&trace);
        print_fusion(&trace);
        print_bytes(&trace);
        print_advice(&trace);
    }
    trace_file_free(&trace);
    return status ? report_failure(&report_command) : EXIT_SUCCESS;
}

const command report_command = {
    "report",
    "TRACE [--svg FILE]",
    "Sums up a trace: time by kernel, bytes by buffer, the share replayed, and advice.",
    "To get one, run a program with SLUICE_TRACE=run.json. It may be gzipped. Buffers with no name are numbered in "
    "the\n"
    "order of their first use.\n\n"
    "  --svg FILE   also draws the run, as a picture that needs no other file\n",
    .run = run,
};
