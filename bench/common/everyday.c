#include "common/everyday.h"

#include <stdlib.h>
#include <string.h>

enum { GROUP = 32 }; /* as in inference.cl */

static program start(const char *file) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s", SOURCE_ROOT, file);
    return (program){.work = job_create(path, NULL, ""), .real_size = sizeof(float), .tolerance = 1e-4};
}

/* From -scale to scale. */
static uint32_t floats(job *work, size_t count, float scale) {
    uint32_t index;
    float *values = job_buffer(work, count * sizeof *values, &index);
    uint64_t state = index;
    for (size_t i = 0; i < count; i++) values[i] = scale * ((float)(job_random(&state) >> 40) / (1 << 23) - 1);
    return index;
}

/* Of either sign, and from 1/64 to 1/16. */
static uint32_t halves(job *work, size_t count) {
    uint32_t index;
    uint16_t *values = job_buffer(work, count * sizeof *values, &index);
    uint64_t state = index;
    for (size_t i = 0; i < count; i++) values[i] = (uint16_t)(0x2400 + (job_random(&state) & 0x87ff));
    return index;
}

static slc_range group_for_each(size_t rows) { return slc_in_groups(slc_range1(rows * GROUP), GROUP, 1, 1); }

static program decode(int n) {
    enum { LAYERS = 6, HEADS = 6, WORDS = 4096, POSITION = 63 };
    int hidden = n * 8 / 3, cached = (POSITION + 1) * 2 * n, at = 0;
    program made = start("bench/common/inference.cl");
    job *work = made.work;
    uint32_t weights = halves(work, (size_t)n * (2 + WORDS + LAYERS * (2 + 4 * n + 3 * hidden)));
    uint32_t x = floats(work, n, 0), y = floats(work, n, 0), wide = floats(work, 3 * n, 0);
    uint32_t cache = floats(work, LAYERS * cached, 1);
    made.output = floats(work, WORDS, 0);
#define WITH_WEIGHTS(kernel, range, to, from, columns, rows, ...)                                                      \
    job_launch(                                                                                                        \
        work, kernel, range,                                                                                           \
        JOB_ARGS(job_write(to), job_read(weights), job_read(from), job_int(columns), job_int(at), __VA_ARGS__)),       \
        at += (rows) * (columns)
#define PROJECT(to, from, columns, rows, adds)                                                                         \
    WITH_WEIGHTS("project", group_for_each(rows), to, from, columns, rows, job_int(adds))
    job_launch(work, "embed", slc_range1(n), JOB_ARGS(job_write(x), job_read(weights), job_int(at)));
    at += n;
    for (int layer = 0; layer < LAYERS; layer++) {
        job_arg head = job_int(n / HEADS), kept = job_int(layer * cached);
        WITH_WEIGHTS("rms_norm", group_for_each(1), y, x, n, 1, );
        PROJECT(wide, y, n, 3 * n, false);
        job_launch(work, "rotate_and_keep", group_for_each((n / 2 + GROUP - 1) / GROUP),
                   JOB_ARGS(job_write(wide), job_write(cache), job_int(n), head, kept, job_int(POSITION)));
        job_launch(work, "attend", group_for_each(HEADS),
                   JOB_ARGS(job_write(y), job_read(wide), job_read(cache), job_int(n), head, kept, job_int(POSITION)));
        PROJECT(x, y, n, n, true);
        WITH_WEIGHTS("rms_norm", group_for_each(1), y, x, n, 1, );
        WITH_WEIGHTS("gated", group_for_each(hidden), wide, y, n, 2 * hidden, );
        PROJECT(x, wide, hidden, n, true);
    }
    WITH_WEIGHTS("rms_norm", group_for_each(1), y, x, n, 1, );
    PROJECT(made.output, y, n, WORDS, false);
    return made;
}

static program product(const char *kernel, int n) {
    program made = start("bench/common/inference.cl");
    uint32_t weights = halves(made.work, (size_t)n * n), x = floats(made.work, n, 1);
    made.output = floats(made.work, n, 0);
    job_launch(made.work, kernel, *kernel == 'g' ? group_for_each(n) : slc_range1(n),
               JOB_ARGS(job_write(made.output), job_read(weights), job_read(x), job_int(n)));
    return made;
}

static slc_range square(int n) {
    size_t side = (n + 15) / 16 * 16;
    return slc_in_groups(slc_range2(side, side), 16, 16, 1);
}

/* Leaves the level's solution in `u`. */
static void cycle(job *work, uint32_t u, uint32_t spare, uint32_t f, int n, int at) {
    int next = at + (n + 2) * (n + 2);
#define SWEEP(kernel, to, from)                                                                                        \
    job_launch(work, kernel, square(n), JOB_ARGS(job_write(to), job_read(from), job_read(f), job_int(n), job_int(at)))
    job_launch(work, "smooth_from_zero", square(n), JOB_ARGS(job_write(spare), job_read(f), job_int(n), job_int(at)));
    SWEEP("smooth", u, spare);
    if (n > 3) {
        SWEEP("residual", spare, u);
        job_launch(work, "coarsen", square(n / 2),
                   JOB_ARGS(job_write(f), job_read(spare), job_int(n / 2), job_int(next), job_int(at)));
        cycle(work, u, spare, f, n / 2, next);
        job_launch(work, "correct", square(n), JOB_ARGS(job_write(u), job_int(n), job_int(at), job_int(next)));
    }
    SWEEP("smooth", spare, u);
    SWEEP("smooth", u, spare);
}

static program multigrid(int n) {
    program made = start("examples/multigrid/cycle.cl");
    size_t count = 0;
    for (int side = n; side >= 3; side /= 2) count += (size_t)(side + 2) * (side + 2);
    made.output = floats(made.work, count, 0);
    uint32_t spare = floats(made.work, count, 0), f = floats(made.work, count, 1);
    cycle(made.work, made.output, spare, f, n, 0);
    return made;
}

static void launch_elementwise(program *made, const char *kernel, size_t count, size_t lanes) {
    uint32_t a = floats(made->work, count, 2), b = floats(made->work, count, 1);
    made->output = floats(made->work, count, 0);
    job_launch(made->work, kernel, slc_range1(count / lanes),
               JOB_ARGS(job_write(made->output), job_read(a), job_read(b), job_int((int)(count / lanes))));
}

static program elementwise(const char *kernel, size_t count) {
    program made = start("bench/common/elementwise.cl");
    launch_elementwise(&made, kernel, count, strchr(kernel, '4') ? 4 : 1);
    return made;
}

/* What a code generator writes: one long kernel of arithmetic, loads, stores, calls and short branches. */
static program generated(size_t statements) {
    enum { VARIABLES = 12, ITEMS = 256 };
    char *source;
    size_t size;
    uint64_t state = 1;
    FILE *out = open_memstream(&source, &size);
    if (!out) job_fail("out of memory");
    fputs("kernel void generated(global float *y, global const float *a, global const float *b, int n) {\n"
          "int i = get_global_id(0);\nif (i >= n) return;\n",
          out);
    for (int v = 0; v < VARIABLES; v++) fprintf(out, "float v%d = a[i] + %d;\n", v, v);
    for (size_t i = 0; i < statements; i++) {
        uint64_t bits = job_random(&state);
        int to = (int)(bits % VARIABLES), p = (int)((bits >> 8) % VARIABLES), q = (int)((bits >> 16) % VARIABLES);
        switch (i % 10) {
        case 2: fprintf(out, "v%d = 0.5f * v%d + b[(i + %zu) & 255];\n", to, p, i); break;
        case 4: fprintf(out, "if (b[i] > %d * 0.0625f) v%d = v%d * 0.75f;\n", q, to, p); break;
        case 6: fprintf(out, "v%d = sqrt(fabs(v%d) + 1) - fmin(v%d, 1.0f);\n", to, p, q); break;
        case 9: fprintf(out, "y[i] = y[i] * 0.5f + v%d;\n", p); break;
        default: fprintf(out, "v%d = v%d * 0.25f + v%d * 0.5f + %zu.0f / 4096;\n", to, p, q, i); break;
        }
    }
    fputs("}\n", out);
    if (fclose(out)) job_fail("out of memory");
    program made = {.work = job_create("generated.cl", source, ""), .real_size = sizeof(float), .tolerance = 1e-4};
    free(source);
    launch_elementwise(&made, "generated", ITEMS, 1);
    return made;
}

program everyday_create(const char *name, size_t size) {
    if (!strcmp(name, "decode")) return decode((int)size);
    if (!strcmp(name, "multigrid")) return multigrid((int)size);
    if (!strcmp(name, "generated")) return generated(size);
    if (strstr(name, "_half")) return product(name, (int)size);
    if (!strcmp(name, "special") || strstr(name, "relu_")) return elementwise(name, size);
    return (program){0};
}
