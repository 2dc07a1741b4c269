/* Groups a trace's slices by a key and sums them, like SQL's GROUP BY, for the report and its advice. */
#ifndef SLUICE_TOOLS_TALLY_H
#define SLUICE_TOOLS_TALLY_H

#include "slices.h"

typedef struct tally {
    /* The key. A NULL text counts as "". */
    const char *name, *device, *detail;
    double number;
    /* The sums. */
    double amount, count, part, estimated;
    const slice *sample; /* one of those summed */
} tally;

typedef VECTOR(tally) tallies;

/* Sets `share` to a slice's key and to what it adds to the sums. Returns false to leave it out. `count` starts as 1. */
typedef bool tally_rule(const slice *of, tally *share);

/* One tally for each key, the largest amount first. Running out of memory ends the program. */
tallies tally_slices(const trace_file *trace, tally_rule *rule);
/* For a caller that makes the shares itself: add each, and then merge them into one tally for each key. */
void tallies_add(tallies *to, tally share);
void tallies_merge(tallies *shares);
void tallies_sort_by_number(tallies *all);

/* From the start of its first slice, which `first` receives, to the end of its last. */
double trace_span(const trace_file *trace, double *first);

bool slice_is(const slice *asked, const char *category);
/* Whether it is a command's run on a device or the host, not its submit, a transfer, a mapping, a batch or a wait. */
bool slice_is_command(const slice *asked);
/* A launch's kernel, or else the slice's own name. */
const char *slice_subject(const slice *of);

/* These give short texts by value, such as "1.50 MiB" and "12.3 us". */
typedef struct figure {
    char text[32];
} figure;
figure figure_of_bytes(double bytes);
figure figure_of_time(double microseconds);

/* The name of a transfer's or a mapping's buffer in quotes, or else its number. */
typedef struct title {
    char text[260];
} title;
title buffer_title(const slice *of);

/* Whether a byte of UTF-8 is the first of its character. */
static inline bool starts_letter(char byte) { return (byte & 0xc0) != 0x80; }

/* Prints which launches were fused, and why others were not (fusion.c). */
void print_fusion(const trace_file *trace);
/* Prints what could be done better (advice.c). */
void print_advice(const trace_file *trace);
/* Its part on one device's submits (submits.c). Gives whether it printed any. */
bool advise_on_submits(const trace_file *trace, const char *device);
/* As SVG (picture.c). */
slc_status write_picture(const trace_file *trace, const char *path);

#endif
