#include "tally.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void tallies_add(tallies *to, tally share) {
    if (vector_push(to, share)) return;
    fputs("sluice report: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static int compare_texts(const char *a, const char *b) { return a == b ? 0 : strcmp(a ? a : "", b ? b : ""); }

static int compare_keys(const void *first, const void *second) {
    const tally *a = first, *b = second;
    int order = compare_texts(a->name, b->name);
    if (!order) order = compare_texts(a->device, b->device);
    if (!order) order = compare_texts(a->detail, b->detail);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static int compare_amounts(const void *first, const void *second) {
    const tally *a = first, *b = second;
    return a->amount != b->amount ? (a->amount < b->amount) - (a->amount > b->amount) : compare_keys(a, b);
}

void tallies_merge(tallies *shares) {
    if (!shares->count) return;
    qsort(shares->items, shares->count, sizeof(tally), compare_keys);
    tally *sum = shares->items;
    for (const tally *each = sum + 1; each < shares->items + shares->count; each++) {
        if (compare_keys(sum, each)) {
            *++sum = *each;
            continue;
        }
        sum->amount += each->amount;
        sum->count += each->count;
        sum->part += each->part;
        sum->estimated += each->estimated;
    }
    shares->count = (size_t)(sum - shares->items) + 1;
    qsort(shares->items, shares->count, sizeof(tally), compare_amounts);
}

static int compare_numbers(const void *first, const void *second) {
    const tally *a = first, *b = second;
    return (a->number > b->number) - (a->number < b->number);
}

void tallies_sort_by_number(tallies *all) {
    if (all->count) qsort(all->items, all->count, sizeof(tally), compare_numbers);
}

double trace_span(const trace_file *trace, double *first) {
    double last = -INFINITY;
    *first = INFINITY;
    for (const slice *each = trace->slices.items; each < trace->slices.items + trace->slices.count; each++) {
        *first = fmin(*first, each->start);
        last = fmax(last, each->start + each->length);
    }
    return fmax(last - *first, 0);
}

tallies tally_slices(const trace_file *trace, tally_rule *rule) {
    tallies found = {0};
    for (size_t i = 0; i < trace->slices.count; i++) {
        tally share = {.count = 1, .sample = &trace->slices.items[i]};
        if (rule(share.sample, &share)) tallies_add(&found, share);
    }
    tallies_merge(&found);
    return found;
}

bool slice_is(const slice *asked, const char *category) { return strcmp(asked->category, category) == 0; }

bool slice_is_command(const slice *asked) {
    static const char *const OTHERS[] = {"submit", "transfer", "mapping", "batch", "hand-over", "wait"};
    for (size_t i = 0; i < sizeof OTHERS / sizeof *OTHERS; i++)
        if (slice_is(asked, OTHERS[i])) return false;
    return true;
}

const char *slice_subject(const slice *of) { return *of->kernel ? of->kernel : of->name; }

title buffer_title(const slice *of) {
    title made;
    size_t size = strnlen(of->buffer_name, sizeof made.text - 3);
    while (!starts_letter(of->buffer_name[size])) size--;
    if (size)
        snprintf(made.text, sizeof made.text, "\"%.*s\"", (int)size, of->buffer_name);
    else
        snprintf(made.text, sizeof made.text, "%.0f", of->buffer);
    return made;
}

static figure scale(double value, double step, const char *const *units) {
    figure made;
    for (; value >= step && units[1]; units++) value /= step;
    snprintf(made.text, sizeof made.text, "%.*f %s",
             value >= 100 || strcmp(*units, "B") == 0 ? 0
             : value >= 10                            ? 1
                                                      : 2,
             value, *units);
    return made;
}

figure figure_of_bytes(double bytes) {
    return scale(bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

figure figure_of_time(double microseconds) {
    return scale(microseconds, 1000, (const char *[]){"us", "ms", "s", NULL});
}
