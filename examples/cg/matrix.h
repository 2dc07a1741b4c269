/* Square sparse matrices on the host, in compressed rows, and Matrix Market files of them. */
#ifndef CG_MATRIX_H
#define CG_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MATRIX_MAX_ROWS = 1 << 30, MATRIX_MAX_SIDE = 20000 /* keeps a grid's entries within an int */ };

typedef struct matrix {
    int rows;
    int *row_start; /* rows + 1 of them */
    int *column;    /* ascending within a row; every row has its diagonal entry, which is positive */
    double *value;
} matrix;

/* Why a function here returned false. */
typedef struct matrix_error {
    size_t line; /* from 1, or 0 if no one line is at fault */
    char cause[256];
} matrix_error;

bool matrix_allocate(matrix *a, int rows, size_t entries, matrix_error *error);
void matrix_free(matrix *a);

/* The 5-point Laplacian of a square grid. */
bool matrix_poisson(matrix *a, int side, matrix_error *error);

/* Takes the text of a Matrix Market file, and refuses what is plainly not symmetric positive definite. */
bool matrix_parse(matrix *a, const char *text, size_t size, matrix_error *error);
bool matrix_read(matrix *a, const char *path, matrix_error *error);
bool vector_write(const double *x, int rows, const char *path, matrix_error *error);

/* The index of an entry in `column` and `value`, or -1. */
int matrix_find(const matrix *a, int row, int column);
/* |b - A x| / |b|, where b is all ones. */
double matrix_residual(const matrix *a, const double *x);
double vector_norm(const double *x, int rows);

/* Fills in `error`, and is false. */
#define matrix_fail(...) (matrix_set_error(__VA_ARGS__), false)
void matrix_set_error(matrix_error *error, size_t line, const char *format, ...) __attribute__((format(printf, 3, 4)));

#ifdef __cplusplus
}
#endif

#endif
