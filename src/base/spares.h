/* Blocks of one size that are kept for reuse, so that a steady loop asks for no memory. Any thread may take or give
 * one. Zero is empty. */
#ifndef SLUICE_BASE_SPARES_H
#define SLUICE_BASE_SPARES_H

#include "base/lock.h"

#include <stddef.h>

typedef struct spares {
    lock lock;   /* a leaf */
    void *first; /* each begins with the address of the next */
} spares;

/* A zeroed block of at least a pointer's size, which `free` takes too. NULL for want of memory. */
void *spares_take(spares *from, size_t size);
void spares_give(spares *to, void *block);
void spares_free(spares *unused);

#endif
