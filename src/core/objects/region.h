/* A set of bytes in a buffer: one stretch, or a tile. */
#ifndef SLUICE_CORE_OBJECTS_REGION_H
#define SLUICE_CORE_OBJECTS_REGION_H

#include "base/vector.h"

/* `rows` stretches of `size` bytes, `pitch` apart. One row has no pitch, and more have one above `size`. */
typedef struct region {
    size_t offset, size, rows, pitch;
} region;

typedef VECTOR(region) region_vector;

static inline region region_of_bytes(size_t offset, size_t size) { return (region){offset, size, 1, 0}; }
static inline region region_of_rows(size_t offset, size_t size, size_t rows, size_t pitch) {
    return rows <= 1 || !size || size == pitch ? region_of_bytes(offset, size * rows)
                                               : (region){offset, size, rows, pitch};
}
static inline size_t region_extent(region of) { return (of.rows - 1) * of.pitch + of.size; }

/* Whether their bytes, from the first to the last, lie wholly apart. */
static inline bool regions_are_apart(region a, region b) {
    return a.offset >= b.offset + region_extent(b) || b.offset >= a.offset + region_extent(a);
}

/* Exact for two stretches, and for tiles of one pitch, whose rows each meet the other's as the first does. */
static inline bool regions_may_overlap(region a, region b) {
    if (!a.size || !b.size || regions_are_apart(a, b)) return false;
    if (!a.pitch || a.pitch != b.pitch) return true;
    size_t shift = (b.offset % a.pitch + a.pitch - a.offset % a.pitch) % a.pitch; /* from a's column to b's */
    return shift < a.size || a.pitch - shift < b.size;
}

/* Extends `to` over `next`, if `next` lies just to its right or just below it. They must not overlap. */
static inline bool region_join(region *to, region next) {
    size_t pitch = to->pitch ? to->pitch : next.pitch;
    if (next.pitch && next.pitch != pitch) return false;
    if (to->rows == next.rows && to->offset + to->size == next.offset)
        *to = region_of_rows(to->offset, to->size + next.size, to->rows, pitch);
    else if (to->size == next.size && to->size < pitch && to->offset + to->rows * pitch == next.offset)
        *to = (region){to->offset, to->size, to->rows + next.rows, pitch};
    else
        return false;
    return true;
}

#endif
