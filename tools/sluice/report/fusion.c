/* The part of `sluice report` that says which launches were fused with the one before them, and why others were not. */
#include "tally.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ROWS = 12 };

static const char *explanation(const char *verdict) {
    static const char *const WORDS[][2] = {{"fused", "fused"},
                                           {"kernel", "one of the two kernels cannot be fused at all"},
                                           {"group", "the one before has a barrier or local memory"},
                                           {"range", "their ranges or groups differ"},
                                           {"math", "they differ in fast math or in flushing subnormals"},
                                           {"dependence", "a work-item may touch what another touches before it"},
                                           {"pointer", "a pointer is not from slc_alloc"},
                                           {"long", "the chain or run before it is full"},
                                           {"observed", "the one before has an event, or they are timed"},
                                           {"waits", "it also waits for other work"},
                                           {"task", "its batch holds a native task"},
                                           {"small", "too small to gain on the CPU"},
                                           {"unbuilt", "the fused kernel was not built, or not yet"},
                                           {"slower", "run apart for a trial, or because that is faster"}};
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (strcmp(WORDS[i][0], verdict) == 0) return WORDS[i][1];
    return verdict;
}

static bool by_verdict(const slice *of, tally *share) {
    share->name = slice_subject(of);
    share->device = of->device;
    share->detail = of->fusion;
    share->amount = 1;
    return (slice_is(of, "launch") || slice_is(of, "replay")) && *of->fusion;
}

void print_fusion(const trace_file *trace) {
    tallies rows = tally_slices(trace, by_verdict);
    if (rows.count) printf("\nFusion with the launch before\n  %9s  %-13s %s\n", "runs", "device", "name");
    for (size_t i = 0; i < rows.count && i < MOST_ROWS; i++) {
        const tally *row = &rows.items[i];
        printf("  %9.0f  %-13s %s: %s\n", row->count, row->device, row->name, explanation(row->detail));
    }
    if (rows.count > MOST_ROWS) printf("  and %zu more\n", rows.count - MOST_ROWS);
    vector_free(&rows);
}
