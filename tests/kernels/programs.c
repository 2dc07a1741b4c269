#include "kernels/programs.h"

#include <string.h>

typedef struct builder {
    program made;
    job *work;
    unsigned scale;
    uint64_t random;
} builder;

static void start(builder *b, const char *file, const char *flags) {
    char path[512];
    snprintf(path, sizeof path, "%s/tests/kernels/%s", SOURCE_ROOT, file);
    b->made.work = b->work = job_create(path, NULL, flags);
}

static uint32_t below(builder *b, uint32_t bound) { return (job_random(&b->random) >> 32) * bound >> 32; }
static double between(builder *b, double low, double high) {
    return low + (high - low) * below(b, 1 << 24) / (1 << 24);
}
static uint32_t area(const builder *b, uint32_t smallest) { return smallest << 2 * b->scale; }
static uint32_t side(const builder *b, uint32_t smallest) { return smallest << b->scale; }
static slc_range line(size_t size, size_t group) { return slc_in_groups(slc_range1(size), group, 1, 1); }

static uint32_t blank(builder *b, size_t size) {
    uint32_t index;
    job_buffer(b->work, size, &index);
    return index;
}

static uint32_t output(builder *b, size_t size, size_t real_size, double tolerance) {
    b->made.real_size = real_size;
    b->made.tolerance = tolerance;
    return b->made.output = blank(b, size);
}

static uint32_t floats(builder *b, size_t count, double low, double high) {
    uint32_t index;
    float *values = job_buffer(b->work, count * sizeof *values, &index);
    for (size_t i = 0; i < count; i++) values[i] = (float)between(b, low, high);
    return index;
}

static uint32_t words(builder *b, size_t count, uint32_t bound) {
    uint32_t index, *values = job_buffer(b->work, count * sizeof *values, &index);
    for (size_t i = 0; i < count; i++) values[i] = below(b, bound);
    return index;
}

static void matmul(builder *b) {
    uint32_t n = side(b, 64);
    start(b, "matmul.cl", "-DTILE=16");
    uint32_t left = floats(b, n * n, -1, 1), right = floats(b, n * n, -1, 1), out = output(b, 4 * n * n, 4, 1e-5);
    job_launch(b->work, "matmul", slc_in_groups(slc_range2(n, n), 16, 16, 1),
               JOB_ARGS(job_read(left), job_read(right), job_write(out), job_int(n)));
}

static void scan_level(builder *b, uint32_t in, uint32_t out, uint32_t count) {
    uint32_t block = count < 512 ? count : 512, totals = blank(b, 4 * (count / block));
    job_launch(b->work, "scan_blocks", line(count / 2, block / 2),
               JOB_ARGS(job_read(in), job_write(out), job_write(totals), job_local(4 * (block + block / 32))));
    if (count == block) return;
    uint32_t offsets = blank(b, 4 * (count / block));
    scan_level(b, totals, offsets, count / block);
    job_launch(b->work, "add_offsets", line(count / 2, block / 2), JOB_ARGS(job_write(out), job_read(offsets)));
}

static void scan(builder *b) {
    uint32_t count = area(b, 1 << 15);
    start(b, "scan.cl", "");
    uint32_t in = words(b, count, 1000);
    scan_level(b, in, output(b, 4 * count, 0, 0), count);
}

static void radix_sort(builder *b) {
    uint32_t count = area(b, 1 << 13), entries = count / 1024 * 16;
    start(b, "radix_sort.cl", "");
    uint32_t from = words(b, count, UINT32_MAX), table = blank(b, 4 * entries), spare = blank(b, 4 * count);
    uint32_t out = output(b, 4 * count, 0, 0);
    for (int shift = 0; shift < 32; shift += 4) {
        uint32_t to = shift % 8 ? out : spare;
        job_launch(b->work, "count", line(count / 8, 128), JOB_ARGS(job_read(from), job_write(table), job_int(shift)));
        job_launch(b->work, "scan_table", line(128, 128), JOB_ARGS(job_write(table), job_int(entries)));
        job_launch(b->work, "scatter", line(count / 8, 128),
                   JOB_ARGS(job_read(from), job_write(to), job_read(table), job_int(shift)));
        from = to;
    }
}

static void histogram(builder *b) {
    uint32_t count = area(b, 1 << 14) - 5;
    start(b, "histogram.cl", "");
    uint32_t data = words(b, count, 3000000000u), bins = output(b, 4 * 256, 0, 0);
    job_launch(b->work, "clearBins", slc_range1(256), JOB_ARGS(job_write(bins)));
    job_launch(b->work, "histogram256", line(area(b, 1024), 128),
               JOB_ARGS(job_read(data), job_write(bins), job_int(count)));
}

static void fft(builder *b) {
    uint32_t points = 1024 * area(b, 8);
    start(b, "fft.cl", "");
    uint32_t in = floats(b, 2 * points, -1, 1), out = output(b, 8 * points, 4, 1e-5);
    job_launch(b->work, "fft1024", line(points / 4, 256), JOB_ARGS(job_read(in), job_write(out)));
}

static void nbody(builder *b) {
    uint32_t count = side(b, b->scale == SCALE_FOR_GPUS ? 2048 : 512);
    start(b, "nbody.cl", "-cl-fast-relaxed-math");
    uint32_t bodies = floats(b, 4 * count, 0.5, 10), out = output(b, 16 * count, 4, 2e-3);
    job_launch(b->work, "accelerate", line(count, 128),
               JOB_ARGS(job_read(bodies), job_write(out), job_local(16 * 128), job_float(0.01f)));
}

static void bfs(builder *b) {
    enum { MOST = 11, LEVELS = 12 };
    uint32_t count = area(b, 1 << 12), vertices, used = 0;
    start(b, "bfs.cl", "");
    int32_t *vertex = job_buffer(b->work, 8 * count, &vertices);
    for (uint32_t v = 0; v < count; v++, vertex += 2) vertex[0] = used, used += vertex[1] = 1 + below(b, MOST);
    uint32_t edges = words(b, used, count), frontier = blank(b, count), next = blank(b, count);
    uint32_t level = output(b, 4 * count, 0, 0);
    job_launch(b->work, "bfs_start", slc_range1(count),
               JOB_ARGS(job_write(level), job_write(frontier), job_write(next), job_int(7)));
    for (int depth = 1; depth <= LEVELS; depth++) {
        job_launch(b->work, "bfs_expand", line(count, 256),
                   JOB_ARGS(job_read(vertices), job_read(edges), job_read(level), job_read(frontier), job_write(next),
                            job_int(count)));
        job_launch(b->work, "bfs_commit", line(count, 256),
                   JOB_ARGS(job_write(level), job_write(frontier), job_write(next), job_int(count), job_int(depth)));
    }
}

static uint32_t doubles(builder *b, size_t count) {
    uint32_t index;
    double *values = job_buffer(b->work, count * sizeof *values, &index);
    for (size_t i = 0; i < count; i++) values[i] = between(b, -1, 1) / 3;
    return index;
}

/* Rows of 0 to 24 entries, near the diagonal. */
static void spmv(builder *b) {
    uint64_t rows = area(b, 1 << 12) - 3;
    uint32_t starts, columns;
    start(b, "spmv.cl", "-D REAL=double");
    uint32_t *row_start = job_buffer(b->work, 4 * (rows + 1), &starts);
    row_start[0] = 0;
    for (size_t i = 0; i < rows; i++) row_start[i + 1] = row_start[i] + below(b, 25);
    uint32_t *column = job_buffer(b->work, 4 * row_start[rows], &columns);
    for (size_t i = 0; i < rows; i++)
        for (uint32_t k = row_start[i]; k < row_start[i + 1]; k++) column[k] = (i + below(b, 2000)) % rows;
    uint32_t values = doubles(b, row_start[rows]), x = doubles(b, rows), y = output(b, 8 * rows, 8, 1e-14);
    job_launch(b->work, "csr_product_double", line(rows + 3, 128),
               JOB_ARGS(job_value(&rows, sizeof rows), job_read(starts), job_read(columns), job_read(values),
                        job_read(x), job_write(y)));
}

static void diffusion(builder *b) {
    struct {
        int32_t nx, ny, nz;
        float centre, neighbour;
    } grid = {side(b, 32), side(b, 16), 64, 0.4f, 0.1f};
    size_t cells = (size_t)grid.nx * grid.ny * grid.nz;
    start(b, "diffusion.cl", "");
    uint32_t fields[] = {floats(b, cells, 0, 100), blank(b, 4 * cells), output(b, 4 * cells, 4, 1e-6)};
    for (int step = 0; step < 4; step++)
        job_launch(b->work, "diffuse", slc_range3(grid.nx, grid.ny, grid.nz),
                   JOB_ARGS(job_value(&grid, sizeof grid), job_read(fields[step ? 2 - step % 2 : 0]),
                            job_write(fields[1 + step % 2])));
}

static void black_scholes(builder *b) {
    uint32_t count = area(b, 1 << 14);
    start(b, "black_scholes.cl", "");
    uint32_t spot = floats(b, count, 5, 30), strike = floats(b, count, 1, 100), years = floats(b, count, 0.25, 10);
    job_launch(b->work, "black_scholes", slc_range1(count),
               JOB_ARGS(job_read(spot), job_read(strike), job_read(years), job_write(output(b, 8 * count, 4, 1e-5)),
                        job_float(0.02f), job_float(0.3f)));
}

static void mandelbrot(builder *b) {
    uint32_t n = side(b, b->scale == SCALE_FOR_GPUS ? 256 : 64);
    start(b, "mandelbrot.cl", "");
    job_launch(b->work, "mandelbrot", slc_range2(n, n),
               JOB_ARGS(job_write(output(b, 2 * n * n, 0, 0)), job_value((float[]){-2, -1.25f}, 8), job_float(2.5f / n),
                        job_int(256)));
}

static void sharpen(builder *b) {
    uint32_t width = side(b, 160), height = side(b, 90);
    start(b, "sharpen.cl", "");
    uint32_t in = words(b, width * height, UINT32_MAX), out = output(b, 4 * width * height, 0, 0);
    job_launch(b->work, "sharpen", slc_range2(width, height),
               JOB_ARGS(job_read(in), job_write(out), job_int(width), job_int(height)));
}

/* Whole numbers, so that distances are exact however they are rounded, and ties fall the same way. */
static uint32_t whole_floats(builder *b, size_t count) {
    uint32_t index = floats(b, count, 0, 100);
    for (float *value = b->work->contents[index]; count--; value++) *value = (float)(int)*value;
    return index;
}

static void kmeans(builder *b) {
    enum { CENTRES = 16, FEATURES = 12 };
    uint32_t padded = area(b, 1 << 11), count = padded - 48;
    start(b, "kmeans.cl", "-cl-mad-enable");
    uint32_t features = whole_floats(b, count * FEATURES), centres = whole_floats(b, CENTRES * FEATURES);
    job_launch(b->work, "nearest_centre", line(padded, 256),
               JOB_ARGS(job_read(features), job_read(centres), job_write(output(b, 4 * count, 0, 0)), job_int(count),
                        job_int(CENTRES), job_int(FEATURES)));
}

static void dot(builder *b) {
    uint32_t count = area(b, 1 << 16), items = count / 16;
    start(b, "dot.cl", "");
    uint32_t left = floats(b, count, 0, 1), right = floats(b, count, 0, 1), out = output(b, 4 * (items / 256), 4, 1e-6);
    job_launch(b->work, "partial_dots", line(items, 256),
               JOB_ARGS(job_read(left), job_read(right), job_write(out), job_local(4 * 256)));
}

static void chacha(builder *b) {
    uint32_t blocks = area(b, 1 << 11);
    start(b, "chacha.cl", "");
    uint32_t cipher = words(b, 11, UINT32_MAX), out = output(b, 64 * blocks, 0, 0);
    job_launch(b->work, "chacha20", slc_range1(blocks), JOB_ARGS(job_read(cipher), job_write(out)));
}

program program_create(const char *name, unsigned scale) {
    builder b = {.scale = scale};
#define BUILD_IF_NAMED(function)                                                                                       \
    if (strcmp(name, #function) == 0) function(&b);
    FOR_EACH_PROGRAM(BUILD_IF_NAMED)
    if (!b.work) job_fail("there is no program named %s", name);
    return b.made;
}

double program_real(const program *of, const void *result, size_t index) {
    return of->real_size == sizeof(float) ? ((const float *)result)[index] : ((const double *)result)[index];
}
