/* Matrix Market files, as people have them. Memory grows with what a file holds, never with what it claims. */
#include "matrix.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct entry {
    int row, column;
    double value;
    size_t line;
    bool mirrored; /* implied by symmetry, not written */
} entry;

typedef struct reader {
    const char *at, *end;
    size_t line;
    char word[400]; /* the latest one: room for any double printed in full */
    bool is_array, is_symmetric;
    int rows;
    entry *entries;
    size_t count, capacity;
    matrix_error *error;
} reader;

#define refuse(in, ...) matrix_fail((in)->error, (in)->line, __VA_ARGS__)

/* ---- Words and numbers ---- */

static bool is_break(char c) { return c == '\n' || c == '\r'; }

/* How many bytes of space come next. Text copied from a web page has no-break spaces. */
static size_t blank_size(const reader *in) {
    if (in->at == in->end || is_break(*in->at)) return 0;
    if (in->end - in->at >= 2 && memcmp(in->at, "\xc2\xa0", 2) == 0) return 2;
    return isspace((unsigned char)*in->at) ? 1 : 0;
}

/* Moves to the line's next word, if it has one. */
static bool line_goes_on(reader *in) {
    while (blank_size(in)) in->at += blank_size(in);
    if (in->at < in->end && *in->at == '%')
        while (in->at < in->end && !is_break(*in->at)) in->at++;
    return in->at < in->end && !is_break(*in->at);
}

/* Moves to the next word on any line, if there is one. */
static bool file_goes_on(reader *in) {
    while (!line_goes_on(in)) {
        if (in->at == in->end) return false;
        if (*in->at++ == '\r' && in->at < in->end && *in->at == '\n') in->at++;
        if (in->at < in->end) in->line++;
    }
    return true;
}

static bool read_word(reader *in, const char *expected) {
    if (!line_goes_on(in))
        return refuse(in, "the %s where %s was expected", in->at == in->end ? "file is truncated" : "line ends",
                      expected);
    size_t length = 0;
    for (; in->at < in->end && *in->at != '%' && !is_break(*in->at) && !blank_size(in); in->at++) {
        if (length == sizeof in->word - 1) return refuse(in, "expected %s, but found a very long word", expected);
        in->word[length++] = isprint((unsigned char)*in->at) ? *in->at : '?';
    }
    in->word[length] = '\0';
    return true;
}

static bool word_is(const reader *in, const char *word) { return strcasecmp(in->word, word) == 0; }

static bool end_line(reader *in, const char *last) {
    if (!line_goes_on(in)) return true;
    return read_word(in, "the end of the line") && refuse(in, "unexpected \"%.40s\" after %s", in->word, last);
}

static bool read_integer(reader *in, const char *expected, int low, int high, int *number) {
    if (!read_word(in, expected)) return false;
    char *end;
    long long found = strtoll(in->word, &end, 10);
    if (*end || found < low || found > high)
        return refuse(in, "expected %s from %d to %d, but found \"%.40s\"", expected, low, high, in->word);
    *number = (int)found;
    return true;
}

/* Fortran writes 1.5D+03, and drops the letter from an exponent of three digits: 1.5-300. */
static bool read_value(reader *in, double *value) {
    if (!read_word(in, "a value")) return false;
    char plain[2 * sizeof in->word], *end = plain;
    for (const char *c = in->word; *c; c++) {
        bool follows_digits = c > in->word && (isdigit((unsigned char)c[-1]) || c[-1] == '.');
        if ((*c == '+' || *c == '-') && follows_digits && strlen(c) == 4) *end++ = 'e';
        *end++ = *c == 'd' || *c == 'D' ? 'e' : *c;
    }
    *end = '\0';
    *value = strtod(plain, &end);
    if (!*end && isfinite(*value) && !strpbrk(plain, "xX")) return true;
    return refuse(in, "expected a finite number, but found \"%.40s\"", in->word);
}

/* ---- The parts of a file ---- */

static bool skip_prefix(reader *in, const char *prefix) {
    size_t size = strlen(prefix);
    if ((size_t)(in->end - in->at) < size || strncasecmp(in->at, prefix, size) != 0) return false;
    in->at += size;
    return true;
}

static bool find_banner(reader *in) {
    if (skip_prefix(in, "\x1f\x8b")) return refuse(in, "the file is compressed: unpack it with gunzip or tar first");
    if (skip_prefix(in, "\xff\xfe") || skip_prefix(in, "\xfe\xff"))
        return refuse(in, "the file is in UTF-16: save it as UTF-8 or ASCII");
    skip_prefix(in, "\xef\xbb\xbf");
    for (; in->at < in->end && isspace((unsigned char)*in->at); in->at++) in->line += *in->at == '\n';
    if (in->at == in->end) return matrix_fail(in->error, 0, "the file is empty");
    return skip_prefix(in, "%%MatrixMarket") || skip_prefix(in, "%MatrixMarket") ||
           refuse(in, "not a Matrix Market file: it does not start with %%%%MatrixMarket");
}

static bool read_banner(reader *in) {
    if (!find_banner(in) || !read_word(in, "\"matrix\"")) return false;
    if (!word_is(in, "matrix")) return refuse(in, "the file holds a \"%.40s\", not a matrix", in->word);

    if (!read_word(in, "\"coordinate\" or \"array\"")) return false;
    in->is_array = word_is(in, "array");
    if (!in->is_array && !word_is(in, "coordinate"))
        return refuse(in, "the format is \"%.40s\", but must be coordinate or array", in->word);

    if (!read_word(in, "\"real\" or \"integer\"")) return false;
    if (!word_is(in, "real") && !word_is(in, "double") && !word_is(in, "integer"))
        return refuse(in, "the values are \"%.40s\", but must be real or integer", in->word);

    if (!read_word(in, "\"general\" or \"symmetric\"")) return false;
    in->is_symmetric = word_is(in, "symmetric") || word_is(in, "hermitian");
    if (!in->is_symmetric && !word_is(in, "general"))
        return refuse(in, "the symmetry is \"%.40s\", but must be general or symmetric", in->word);
    return end_line(in, "the symmetry");
}

static bool read_sizes(reader *in, size_t *promised) {
    int columns, count = 0;
    file_goes_on(in);
    if (!read_integer(in, "a number of rows", 1, MATRIX_MAX_ROWS, &in->rows) ||
        !read_integer(in, "a number of columns", 1, MATRIX_MAX_ROWS, &columns) ||
        !(in->is_array || read_integer(in, "a number of entries", 0, INT_MAX, &count)) || !end_line(in, "the sizes"))
        return false;
    if (columns != in->rows)
        return refuse(in, "the matrix is not square: it has %d rows and %d columns", in->rows, columns);
    size_t n = (size_t)in->rows;
    *promised = !in->is_array ? (size_t)count : in->is_symmetric ? n * (n + 1) / 2 : n * n;
    return true;
}

static bool add_entry(reader *in, entry added) {
    if (in->count == INT_MAX) return refuse(in, "the matrix has more than %d entries", INT_MAX);
    if (in->count == in->capacity) {
        in->capacity = 2 * in->capacity + 1024;
        entry *grown = realloc(in->entries, in->capacity * sizeof *grown);
        if (!grown) return refuse(in, "out of memory after %zu entries", in->count);
        in->entries = grown;
    }
    in->entries[in->count++] = added;
    return true;
}

static bool read_entries(reader *in, size_t promised) {
    int row = 0, column = 1; /* from 1, as in the file */
    for (size_t done = 0; done < promised; done++) {
        double value;
        if (!file_goes_on(in)) return refuse(in, "the file is truncated after %zu of %zu entries", done, promised);
        if (in->is_array) {
            if (++row > in->rows) column++, row = in->is_symmetric ? column : 1;
            if (!read_value(in, &value)) return false;
        } else if (!read_integer(in, "a row", 1, in->rows, &row) ||
                   !read_integer(in, "a column", 1, in->rows, &column) || !read_value(in, &value) ||
                   !end_line(in, "the value")) {
            return false;
        }
        if (value == 0 && row != column) continue;
        if (!add_entry(in, (entry){row - 1, column - 1, value, in->line, false})) return false;
        if (in->is_symmetric && row != column && !add_entry(in, (entry){column - 1, row - 1, value, in->line, true}))
            return false;
    }
    return !file_goes_on(in) || refuse(in, "there are more than the %zu entries that the sizes promise", promised);
}

/* ---- From entries to rows ---- */

static int by_position(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->row != b->row) return a->row - b->row;
    if (a->column != b->column) return a->column - b->column;
    return (a->line > b->line) - (a->line < b->line);
}

static bool sum_repeats(reader *in) {
    if (in->count) qsort(in->entries, in->count, sizeof *in->entries, by_position);
    size_t kept = 0;
    for (size_t i = 0; i < in->count; i++) {
        const entry *next = &in->entries[i];
        entry *last = kept ? &in->entries[kept - 1] : NULL;
        if (!last || last->row != next->row || last->column != next->column) {
            in->entries[kept++] = *next;
            continue;
        }
        if (last->mirrored != next->mirrored) /* it could mean their sum, or either one */
            return matrix_fail(in->error, next->line,
                               "entry (%d, %d) is also in the other triangle, on line %zu: a symmetric file holds only "
                               "one of the two, and a general file both",
                               next->row + 1, next->column + 1, last->line);
        last->value += next->value;
        if (!isfinite(last->value)) return matrix_fail(in->error, next->line, "the sum of repeated entries overflows");
    }
    in->count = kept;
    return true;
}

static bool check_diagonal(const reader *in) {
    int next = 0;
    for (size_t i = 0; i < in->count; i++) {
        const entry *e = &in->entries[i];
        if (e->row != next || e->column != next) continue;
        next++;
        if (e->value < DBL_MIN)
            return matrix_fail(in->error, e->line, "the matrix is not positive definite: diagonal entry (%d, %d) is %g",
                               next, next, e->value);
    }
    return next == in->rows ||
           matrix_fail(in->error, 0, "the matrix is not positive definite: row %d has no diagonal entry", next + 1);
}

/* Each entry must match its mirror image but for rounding, and leave its 2 by 2 minor positive. */
static bool check_pairs(const reader *in, const matrix *a) {
    for (size_t k = 0; k < in->count; k++) {
        const entry *e = &in->entries[k];
        int i = e->row, j = e->column, opposite = matrix_find(a, j, i);
        if (i == j || e->mirrored) continue;
        double mirror = opposite < 0 ? 0 : a->value[opposite];
        double scale = sqrt(a->value[matrix_find(a, i, i)]) * sqrt(a->value[matrix_find(a, j, j)]);
        if (fabs(e->value - mirror) > 1e-12 * scale)
            return matrix_fail(in->error, e->line,
                               "the matrix is not symmetric: entry (%d, %d) is %.15g, but (%d, %d) is %.15g", i + 1,
                               j + 1, e->value, j + 1, i + 1, mirror);
        if (fabs(e->value) > (1 + 1e-12) * scale)
            return matrix_fail(in->error, e->line,
                               "the matrix is not positive definite: entry (%d, %d) is %g, which outweighs the "
                               "diagonal entries of its row and column",
                               i + 1, j + 1, e->value);
    }
    return true;
}

bool matrix_parse(matrix *a, const char *text, size_t size, matrix_error *error) {
    *a = (matrix){0};
    reader in = {.at = text, .end = text + size, .line = 1, .error = error};
    size_t promised;
    bool good = read_banner(&in) && read_sizes(&in, &promised) && read_entries(&in, promised) && sum_repeats(&in) &&
                check_diagonal(&in) && matrix_allocate(a, in.rows, in.count, error);
    for (size_t k = 0; good && k < in.count; k++) {
        a->column[k] = in.entries[k].column;
        a->value[k] = in.entries[k].value;
        a->row_start[in.entries[k].row + 1] = (int)k + 1;
    }
    good = good && check_pairs(&in, a);
    if (!good) matrix_free(a);
    free(in.entries);
    return good;
}

/* ---- Files ---- */

bool matrix_read(matrix *a, const char *path, matrix_error *error) {
    *a = (matrix){0};
    FILE *file = fopen(path, "rb");
    if (!file) return matrix_fail(error, 0, "cannot open it: %s", strerror(errno));
    char *text = NULL, *grown;
    size_t size = 0, capacity = 1 << 16;
    while ((grown = realloc(text, capacity))) { /* a pipe does not tell its size */
        text = grown;
        size += fread(text + size, 1, capacity - size, file);
        if (size < capacity || memchr(text, 0, 64)) break; /* or is binary, and perhaps endless */
        capacity *= 2;
    }
    bool good = grown && !ferror(file) ? matrix_parse(a, text, size, error)
                                       : matrix_fail(error, 0, "cannot read it: %s", strerror(errno));
    free(text);
    fclose(file);
    return good;
}

bool vector_write(const double *x, int rows, const char *path, matrix_error *error) {
    FILE *file = fopen(path, "w");
    if (!file) return matrix_fail(error, 0, "cannot create it: %s", strerror(errno));
    fprintf(file, "%%%%MatrixMarket matrix array real general\n%d 1\n", rows);
    for (int i = 0; i < rows; i++) fprintf(file, "%.17g\n", x[i]);
    bool failed = ferror(file);
    if (fclose(file) || failed) return matrix_fail(error, 0, "cannot write it: %s", strerror(errno));
    return true;
}
