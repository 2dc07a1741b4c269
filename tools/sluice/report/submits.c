/* The advice of `sluice report` on a device that runs commands faster than the host submits them.
 *
 * A trace marks when each submit was made, and not how long it took. So the time between two submits to a device counts
 * as submitting only if it is too short for much of the program's own work. */
#include "tally.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LEAST_SUBMITS = 100, LONGEST_SUBMIT_US = 20, LEAST_LOSS_US = 1000, LOSS_PERCENT = 25 };

/* One end of a period has its time as `number`, and adds to how many periods of its kind are open. */
static void add_period(tallies *ends, double start, double end, bool is_submitting) {
    tallies_add(ends, (tally){.number = start, .amount = is_submitting, .part = !is_submitting});
    tallies_add(ends, (tally){.number = end, .amount = -is_submitting, .part = -!is_submitting});
}

/* The time in which the host was submitting, and neither was the device busy nor the host waiting. */
static double time_lost(tallies *ends) {
    tallies_sort_by_number(ends);
    double lost = 0, submitting = 0, excused = 0;
    for (size_t i = 0; i < ends->count; i++) {
        if (submitting > 0 && !excused) lost += ends->items[i].number - ends->items[i - 1].number;
        submitting += ends->items[i].amount, excused += ends->items[i].part;
    }
    return lost;
}

/* The submits whose commands ran on the device, by their times. Each has the length of its run as `amount`. */
static tallies submits_to(const trace_file *trace, const char *device) {
    tallies flows = {0}, found = {0};
    for (const slice *each = trace->slices.items; each < trace->slices.items + trace->slices.count; each++)
        if (each->flow) tallies_add(&flows, (tally){.number = each->flow, .sample = each});
    tallies_sort_by_number(&flows);
    for (size_t i = 1; i < flows.count; i++) {
        const slice *a = flows.items[i - 1].sample, *b = flows.items[i].sample;
        const slice *submit = slice_is(a, "submit") ? a : b, *run = submit == a ? b : a;
        if (a->flow == b->flow && slice_is(submit, "submit") && strcmp(run->device, device) == 0)
            tallies_add(&found, (tally){.number = submit->start, .amount = run->length, .sample = submit});
    }
    vector_free(&flows);
    tallies_sort_by_number(&found);
    return found;
}

bool advise_on_submits(const trace_file *trace, const char *device) {
    tallies submits = submits_to(trace, device), ends = {0};
    double paced = 0, pace = 0, ran = 0, last = -INFINITY;
    for (size_t i = 0; i < submits.count; i++) {
        ran += submits.items[i].amount;
        double gap = i ? submits.items[i].number - submits.items[i - 1].number : INFINITY;
        if (gap > LONGEST_SUBMIT_US) continue;
        add_period(&ends, submits.items[i - 1].number, submits.items[i].number, true);
        paced++, pace += gap;
    }
    for (const slice *each = trace->slices.items; each < trace->slices.items + trace->slices.count; each++) {
        bool is_here = strcmp(each->device, device) == 0;
        if (is_here) last = fmax(last, each->start + each->length);
        if (slice_is(each, "wait") || (is_here && !slice_is(each, "batch")))
            add_period(&ends, each->start, each->start + each->length, slice_is(each, "hand-over"));
    }
    double lost = paced >= LEAST_SUBMITS ? time_lost(&ends) : 0;
    double percent = lost >= LEAST_LOSS_US && lost > ran ? fmin(100 * lost / (last - submits.items[0].number), 100) : 0;
    if (percent >= LOSS_PERCENT)
        printf("- Submits are the cost on %s: it stood idle for %s, %.0f%% of its span, while the host made them.\n"
               "  One came every %s, which includes tracing it, and its command ran for %s.\n"
               "  Give each launch more work, or record the loop as a graph and replay that.\n",
               device, figure_of_time(lost).text, percent, figure_of_time(pace / paced).text,
               figure_of_time(ran / (double)submits.count).text);
    vector_free(&submits);
    vector_free(&ends);
    return percent >= LOSS_PERCENT;
}
