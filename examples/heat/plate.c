#include "plate.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int columns_for(int count) {
    int columns = (int)sqrt(count);
    while (count % columns) columns--;
    return columns;
}

box piece_of(box whole, int index, int count) {
    int columns = columns_for(count), rows = count / columns, column = index % columns, row = index / columns;
    int left = whole.width * column / columns, right = whole.width * (column + 1) / columns;
    int top = whole.height * row / rows, bottom = whole.height * (row + 1) / rows;
    return (box){whole.x + left, whole.y + top, right - left, bottom - top};
}

/* A step only scales a product of sines, so the field is known at any time. */
static double wave(int size, int x, int y, int steps, int across, int down) {
    double a = M_PI * across / (size + 1), b = M_PI * down / (size + 1);
    return pow(0.5 + 0.25 * (cos(a) + cos(b)), steps) * sin(a * (x + 1)) * sin(b * (y + 1));
}

double exact_temperature(int size, int x, int y, int steps) {
    return 0.7 * wave(size, x, y, steps, 1, 1) + 0.3 * wave(size, x, y, steps, 14, 9);
}

static bool write_at(int file, const void *bytes, size_t size, off_t offset) {
    errno = ENOSPC; /* the cause of a short write */
    return pwrite(file, bytes, size, offset) == (ssize_t)size;
}

static bool write_cells(int file, const patch *part, const double *field) {
    const box *cells = &part->cells;
    char header[32];
    int start = snprintf(header, sizeof header, "P5\n%d %d\n255\n", part->size, part->size);
    unsigned char *greys = malloc((size_t)cells->width);
    bool good =
        greys && ftruncate(file, start + (off_t)part->size * part->size) == 0 && write_at(file, header, start, 0);
    for (int y = 0; y < cells->height && good; y++) {
        const double *row = field + (size_t)(y + 1) * pitch_of(part) + 1;
        for (int x = 0; x < cells->width; x++) greys[x] = (unsigned char)(255 * (row[x] + 0.3) / 1.3);
        good = write_at(file, greys, cells->width, start + (off_t)(cells->y + y) * part->size + cells->x);
    }
    free(greys);
    return good;
}

int write_picture(const slc_call *call) {
    const picture *wanted = call->args[1];
    char path[4096], problem[sizeof path + 100];
    snprintf(path, sizeof path, "%s/heat-%05d.pgm", wanted->folder, wanted->step);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    bool good = file >= 0 && write_cells(file, &wanted->part, call->args[0]);
    if (file >= 0 && close(file)) good = false;
    if (good) return 0;
    snprintf(problem, sizeof problem, "cannot write %s: %s", path, strerror(errno));
    return slc_call_fail(call, problem);
}
