/* A memset to zero for a constant size of up to a few hundred bytes. For those sizes gcc would emit `rep stos`, which
 * takes longer to start than plain stores take to finish. */
#ifndef SLUICE_BASE_CLEAR_H
#define SLUICE_BASE_CLEAR_H

#include <string.h>

static inline __attribute__((always_inline)) void clear_fixed(void *start, size_t size) {
    const size_t piece = 64;
#pragma GCC unroll 8
    for (size_t at = 0; at < size; at += piece) memset((char *)start + at, 0, size - at < piece ? size - at : piece);
}

#endif
