/* The problem, on the host: a square plate whose edges are held at zero, and pictures of it. */
#ifndef HEAT_PLATE_H
#define HEAT_PLATE_H

#include <sluice.h>

typedef struct box {
    int x, y, width, height;
} box;

/* A rank's part of the plate. Its field is (width + 2) by (height + 2): the cells in a ring of halo. */
typedef struct patch {
    box cells;
    int size; /* of the whole plate */
} patch;

static inline int pitch_of(const patch *part) { return part->cells.width + 2; }

/* How many columns to cut a box into, for `count` pieces that are nearly square. */
int columns_for(int count);
/* Piece `index` of `count`, in reading order. */
box piece_of(box whole, int index, int count);

/* What cell (x, y) of the plate should hold after so many steps. */
double exact_temperature(int size, int x, int y, int steps);

typedef struct picture {
    patch part;
    const char *folder;
    int step;
} picture;

/* A host task, of a field and a `picture`. Each rank writes its own cells into one PGM file. */
int write_picture(const slc_call *call);

#endif
