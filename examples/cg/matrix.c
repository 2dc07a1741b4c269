#include "matrix.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void matrix_set_error(matrix_error *error, size_t line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
    error->line = line;
}

bool matrix_allocate(matrix *a, int rows, size_t entries, matrix_error *error) {
    *a = (matrix){rows, calloc((size_t)rows + 1, sizeof(int)), calloc(entries, sizeof(int)),
                  calloc(entries, sizeof(double))};
    if (a->row_start && a->column && a->value) return true;
    matrix_free(a);
    return matrix_fail(error, 0, "out of memory for %d rows and %zu entries", rows, entries);
}

void matrix_free(matrix *a) {
    free(a->row_start);
    free(a->column);
    free(a->value);
    *a = (matrix){0};
}

bool matrix_poisson(matrix *a, int side, matrix_error *error) {
    int rows = side * side, count = 0;
    if (!matrix_allocate(a, rows, 5 * (size_t)rows, error)) return false;
    for (int i = 0; i < rows; i++) {
        int neighbours[] = {i - side, i % side ? i - 1 : -1, i, (i + 1) % side ? i + 1 : -1, i + side};
        for (int k = 0; k < 5; k++) {
            if (neighbours[k] < 0 || neighbours[k] >= rows) continue;
            a->column[count] = neighbours[k];
            a->value[count++] = neighbours[k] == i ? 4 : -1;
        }
        a->row_start[i + 1] = count;
    }
    return true;
}

int matrix_find(const matrix *a, int row, int column) {
    for (int low = a->row_start[row], high = a->row_start[row + 1]; low < high;) {
        int middle = low + (high - low) / 2;
        if (a->column[middle] == column) return middle;
        if (a->column[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

double matrix_residual(const matrix *a, const double *x) {
    double sum = 0;
    for (int i = 0; i < a->rows; i++) {
        double r = 1;
        for (int k = a->row_start[i]; k < a->row_start[i + 1]; k++) r -= a->value[k] * x[a->column[k]];
        sum += r * r;
    }
    return sqrt(sum / a->rows);
}

double vector_norm(const double *x, int rows) {
    double largest = 0, sum = 0; /* scaled, so that squares neither overflow nor vanish */
    for (int i = 0; i < rows; i++) largest = fmax(largest, fabs(x[i]));
    for (int i = 0; i < rows && largest > 0; i++) sum += (x[i] / largest) * (x[i] / largest);
    return largest * sqrt(sum);
}
