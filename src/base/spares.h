/* A free list of blocks of one size, so that a steady loop never calls malloc. Any thread may take or give a block.
 * A zeroed struct is an empty list. */
#ifndef SLUICE_BASE_SPARES_H
#define SLUICE_BASE_SPARES_H

#include "base/lock.h"

#include <stddef.h>

typedef struct spares {
    lock lock;   /* no other lock is taken while this one is held */
    void *first; /* each begins with the address of the next */
} spares;

/* A zeroed block, which `free` accepts too, or NULL if there is no memory. `size` must hold a pointer. */
void *spares_take(spares *from, size_t size);
void spares_give(spares *to, void *block);
void spares_free(spares *unused);

#endif
