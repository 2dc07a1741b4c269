/* Zeroes a hundred bytes or a few, of a size known when compiling. For those gcc would choose a string
 * instruction that takes longer to start than plain stores take to finish. */
#ifndef SLUICE_BASE_CLEAR_H
#define SLUICE_BASE_CLEAR_H

#include <string.h>

static inline __attribute__((always_inline)) void clear_fixed(void *start, size_t size) {
    const size_t piece = 64;
#pragma GCC unroll 8
    for (size_t at = 0; at < size; at += piece) memset((char *)start + at, 0, size - at < piece ? size - at : piece);
}

#endif
