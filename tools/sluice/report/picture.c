/* Draws a trace as one SVG file, which needs no script, font or other file.
 *
 * A row is cut into columns. Each shows by its height how much of its time the row was busy, and by its colour with
 * what for the most part. So the size of the file does not grow with the trace. */
#include "tally.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { COLUMNS = 1000, LEFT = 190, RIGHT = 40, TOP = 58, ROW = 30, BAR = 24, LEAST_BAR = 3, LINE = 18 };
enum { NAMED = 8, OTHER = NAMED, SHADES, MOST_ROWS = 64, MOST_LETTERS = 100 };

/* Okabe and Ito's colours, which stay apart for the colour-blind, with a violet for their black; and then grey. */
static const char *const COLOURS[SHADES] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                                            "#d55e00", "#f0e442", "#5d3a9b", "#999999"};

typedef struct picture {
    FILE *file;
    const trace_file *trace;
    tallies rows, subjects;
    double first, span;
} picture;

static void put_words(FILE *file, const char *words, size_t most_letters) {
    for (size_t letters = 0; *words; words++) {
        letters += starts_letter(*words);
        if (letters > most_letters) {
            fputs("...", file);
            return;
        }
        if (strchr("<>&\"", *words))
            fprintf(file, "&#%d;", *words);
        else
            fputc(*words, file);
    }
}

/* ---- What goes where ---- */

static bool by_row(const slice *of, tally *share) {
    share->device = of->device;
    share->number = of->group;
    share->name = slice_is(of, "submit")      ? "submits"
                  : slice_is(of, "wait")      ? "waits"
                  : slice_is(of, "transfer")  ? "transfers"
                  : slice_is(of, "hand-over") ? "hand-overs"
                  : slice_is(of, "mapping")   ? "mappings"
                                              : "commands";
    return !slice_is(of, "batch");
}

static int compare_rows(const void *first, const void *second) {
    const tally *a = first, *b = second;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number) : strcmp(a->name, b->name);
}

/* A command's kernel or label, or the buffer of a transfer or a mapping. */
static bool by_subject(const slice *of, tally *share) {
    share->name = of->buffer ? of->category : slice_subject(of);
    share->number = of->buffer;
    share->amount = of->length;
    return slice_is_command(of) || of->buffer;
}

static size_t shade_of(const picture *in, const slice *of) {
    tally key = {0};
    if (!by_subject(of, &key)) return OTHER;
    for (size_t i = 0; i < NAMED && i < in->subjects.count; i++)
        if (in->subjects.items[i].number == key.number && strcmp(in->subjects.items[i].name, key.name) == 0) return i;
    return OTHER;
}

static void put_subject(const picture *in, size_t shade) {
    const tally *subject = &in->subjects.items[shade];
    put_words(in->file, subject->name, MOST_LETTERS);
    if (!subject->number) return;
    fputs(" of buffer ", in->file);
    put_words(in->file, buffer_title(subject->sample).text, MOST_LETTERS);
}

/* ---- Rows ---- */

typedef struct column {
    double busy[SHADES]; /* in columns' widths; a submit counts as one */
} column;

typedef struct bar {
    size_t shade;
    int height;
} bar;

static void fill_columns(const picture *in, const tally *row, column *columns) {
    const trace_file *trace = in->trace;
    for (const slice *each = trace->slices.items; each < trace->slices.items + trace->slices.count; each++) {
        tally key = {0};
        if (each->group != row->number || !by_row(each, &key) || strcmp(key.name, row->name) != 0) continue;
        size_t shade = shade_of(in, each);
        double start = (each->start - in->first) / in->span * COLUMNS, end = start + each->length / in->span * COLUMNS;
        size_t at = (size_t)fmin(start, COLUMNS - 1);
        if (slice_is(each, "submit"))
            columns[at].busy[shade]++;
        else
            do columns[at].busy[shade] += fmax(fmin(end, (double)at + 1) - fmax(start, (double)at), 1e-9);
            while (++at < COLUMNS && (double)at < end);
    }
}

static bar bar_of(const column *of, double full) {
    bar made = {OTHER, 0};
    double sum = 0;
    for (size_t shade = 0; shade < SHADES; shade++) {
        sum += of->busy[shade];
        if (of->busy[shade] > of->busy[made.shade]) made.shade = shade;
    }
    if (sum > 0) made.height = (int)fmax(round(BAR * fmin(sum / full, 1)), LEAST_BAR);
    return made;
}

static void draw_row(const picture *in, const tally *row, int top) {
    column columns[COLUMNS] = {0};
    fill_columns(in, row, columns);
    double full = 1;
    for (size_t i = 0; slice_is(row->sample, "submit") && i < COLUMNS; i++) full = fmax(full, columns[i].busy[OTHER]);
    bool is_hosts = slice_is(row->sample, "submit") || slice_is(row->sample, "wait");
    fprintf(in->file, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">", LEFT - 8, top + BAR - 7);
    put_words(in->file, is_hosts ? "host" : row->device, 14);
    fprintf(in->file, " %s</text>\n<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#f2f2f2\"/>\n", row->name,
            LEFT, top, COLUMNS, BAR);
    for (int at = 0, end; at < COLUMNS; at = end) {
        bar drawn = bar_of(&columns[at], full);
        for (end = at + 1; end < COLUMNS; end++) {
            bar next = bar_of(&columns[end], full);
            if (next.shade != drawn.shade || next.height != drawn.height) break;
        }
        if (!drawn.height) continue;
        fprintf(in->file, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\">", LEFT + at,
                top + BAR - drawn.height, end - at, drawn.height, COLOURS[drawn.shade]);
        if (drawn.shade != OTHER) {
            fputs("<title>", in->file);
            put_subject(in, drawn.shade);
            fputs("</title>", in->file);
        }
        fputs("</rect>\n", in->file);
    }
}

/* ---- The whole ---- */

static void draw_axis(const picture *in, int bottom) {
    double step = pow(10, floor(log10(in->span / 2)));
    step *= in->span / step > 10 ? 2 : in->span / step < 4 ? 0.5 : 1;
    for (int tick = 0; tick * step <= in->span; tick++) {
        double x = LEFT + tick * step / in->span * COLUMNS;
        fprintf(in->file,
                "<path d=\"M%.1f %dV%d\" stroke=\"#ccc\"/><text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                x, TOP - 6, bottom, x, TOP - 10, figure_of_time(tick * step).text);
    }
}

static void draw_key(const picture *in, size_t count, int top) {
    for (size_t i = 0; i < count; i++, top += LINE) {
        const tally *subject = &in->subjects.items[i];
        fprintf(in->file, "<rect x=\"%d\" y=\"%d\" width=\"12\" height=\"12\" fill=\"%s\"/><text x=\"%d\" y=\"%d\">",
                LEFT, top, COLOURS[i], LEFT + 18, top + 11);
        put_subject(in, i);
        fprintf(in->file, ": %s in %.0f run%s</text>\n", figure_of_time(subject->amount).text, subject->count,
                subject->count == 1 ? "" : "s");
    }
    fprintf(
        in->file,
        "<text x=\"%d\" y=\"%d\" fill=\"#555\">Grey is everything else. A bar's height is the share of the time that "
        "its row was busy, or for submits their rate.</text>\n",
        LEFT, top + 11);
}

static void draw(const picture *in) {
    size_t rows = in->rows.count < MOST_ROWS ? in->rows.count : MOST_ROWS;
    size_t named = in->subjects.count < NAMED ? in->subjects.count : NAMED;
    int bottom = TOP + (int)rows * ROW, width = LEFT + COLUMNS + RIGHT, height = bottom + ((int)named + 2) * LINE;
    fprintf(in->file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "font-family=\"sans-serif\" font-size=\"12\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
            "<text x=\"%d\" y=\"22\" font-size=\"15\">",
            width, height, width, height, LEFT);
    if (rows)
        fprintf(in->file, "A run of %s", figure_of_time(in->span).text);
    else
        fputs("Nothing ran", in->file);
    if (in->trace->dropped) fprintf(in->file, ", without its last %.0f commands", in->trace->dropped);
    if (rows < in->rows.count) fprintf(in->file, "; %zu more rows are left out", in->rows.count - rows);
    fputs("</text>\n", in->file);
    if (rows) draw_axis(in, bottom);
    for (size_t i = 0; i < rows; i++) draw_row(in, &in->rows.items[i], TOP + (int)i * ROW);
    if (rows) draw_key(in, named, bottom + 8);
    fputs("</svg>\n", in->file);
}

slc_status write_picture(const trace_file *trace, const char *path) {
    picture made = {.file = fopen(path, "we"), .trace = trace};
    if (!made.file) return fail(SLC_IO_FAILED, "cannot write %s: %s", path, strerror(errno));
    made.span = fmax(trace_span(trace, &made.first), 0.01);
    made.rows = tally_slices(trace, by_row), made.subjects = tally_slices(trace, by_subject);
    if (made.rows.count) qsort(made.rows.items, made.rows.count, sizeof(tally), compare_rows);
    draw(&made);
    vector_free(&made.rows);
    vector_free(&made.subjects);
    bool has_failed = ferror(made.file);
    return fclose(made.file) || has_failed ? fail(SLC_IO_FAILED, "cannot write %s: %s", path, strerror(errno)) : SLC_OK;
}
