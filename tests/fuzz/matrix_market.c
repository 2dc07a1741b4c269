/* Whatever the reader accepts must be what matrix.h promises, and whatever it refuses must have a cause. */
#include "matrix.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

static void require(bool promise) {
    if (!promise) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    matrix a;
    matrix_error error = {0};
    if (!matrix_parse(&a, (const char *)data, size, &error)) {
        require(error.cause[0] && error.line <= size && !a.value);
        return 0;
    }
    for (int i = 0; i < a.rows; i++) {
        require(matrix_find(&a, i, i) >= 0 && a.value[matrix_find(&a, i, i)] > 0);
        for (int k = a.row_start[i]; k < a.row_start[i + 1]; k++)
            require(a.column[k] >= 0 && a.column[k] < a.rows && isfinite(a.value[k]) &&
                    matrix_find(&a, i, a.column[k]) == k);
    }
    matrix_free(&a);
    return 0;
}
