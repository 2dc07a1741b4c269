#include "common/model.h"

#include <string.h>

void check_chain(uint32_t *model, size_t launches, uint32_t found) {
    for (size_t i = 0; i < launches; i++) *model = model_advance(*model, 1);
    trial_expect("x", 0, found, *model);
}

void check_changing(uint32_t *model, size_t launches, uint32_t found) {
    for (size_t i = 0; i < launches; i++) *model = model_advance(*model, (uint32_t)i);
    trial_expect("x", 0, found, *model);
}

void check_mixes(uint32_t *model, uint64_t random, size_t launches, uint32_t found) {
    for (size_t i = 0; i < launches; i++) {
        unsigned k = next_mix(&random);
        *model = *model * (2 * k + 3) + k * k + 1;
    }
    trial_expect("x", 0, found, *model);
}

/* In both patterns, following the writers of its inputs also puts a task behind the readers of its output. */
static void add_task(pattern *graph, unsigned a, unsigned b, unsigned c, unsigned out) {
    task added = {.in = {a, b, c}, .out = out};
    for (unsigned k = 0; k < 3; k++) {
        unsigned writer = graph->task_count;
        while (writer && graph->tasks[writer - 1].out != added.in[k]) writer--;
        if (!writer--) continue;
        added.after[added.after_count++] = writer;
        if (added.level <= graph->tasks[writer].level) added.level = graph->tasks[writer].level + 1;
    }
    if (graph->level_count <= added.level) graph->level_count = added.level + 1;
    if (graph->cell_count <= out) graph->cell_count = out + 1;
    graph->tasks[graph->task_count++] = added;
}

static void add_stencil(pattern *graph) {
    const unsigned width = STENCIL_WIDTH;
    for (unsigned step = 0; step < ROUND / width; step++)
        for (unsigned i = 0, from = step % 2 * width; i < width; i++)
            add_task(graph, from + (i + width - 1) % width, from + i, from + (i + 1) % width, width - from + i);
}

/* Row by row over a triangle; each cell takes the one above, the one to the left and itself. */
static void add_wavefront(pattern *graph) {
    for (unsigned row = 0, here = 0; row < WAVEFRONT_SIDE; row++)
        for (unsigned column = 0, length = WAVEFRONT_SIDE - row; column < length; column++, here++)
            add_task(graph, row ? here - length - 1 : here, column ? here - 1 : here, here, here);
}

void pattern_create(pattern *graph, const trial *t) {
    memset(graph, 0, sizeof *graph);
    graph->grain = (unsigned)t->grain;
    if (t->size == PATTERN_STENCIL)
        add_stencil(graph);
    else
        add_wavefront(graph);
    for (unsigned i = 0; i < graph->cell_count; i++) graph->model[i] = i * i * 2654435761u;
}

void pattern_check(pattern *graph, size_t rounds, const uint32_t *found, size_t stride) {
    uint32_t *cells = graph->model;
    while (rounds--)
        for (const task *k = graph->tasks; k < graph->tasks + graph->task_count; k++)
            cells[k->out] = model_cell(cells[k->in[0]], cells[k->in[1]], cells[k->in[2]], graph->grain);
    for (size_t i = 0; i < graph->cell_count; i++) trial_expect("cell", i, found[i * stride], cells[i]);
}

void check_irregular(uint32_t *model, uint64_t *random, size_t rounds, const uint32_t *found) {
    for (size_t step = 0; step < rounds * OUTPUT_EVERY; step++)
        for (size_t i = 0, size = random ? irregular_size(random) : IRREGULAR_SIZE; i < size; i++) {
            uint32_t temporary = model_advance(model[i], 1);
            for (int inner = 0; inner < INNER_STEPS; inner++) {
                temporary = model_advance(temporary, 1);
                temporary ^= temporary >> 7;
            }
            model[i] += temporary;
        }
    for (size_t i = 0; i < IRREGULAR_SIZE; i++) trial_expect("x", i, found[i], model[i]);
}

/* Large arrays are checked whole in the first pass, and in each later one by a number from every page. */
static size_t check_stride(const trial *t) { return t->pass == 1 ? 1 : 1021; }

static float triad_b(size_t i) { return (float)(i % 1021); }
static float triad_c(size_t i) { return (float)(i % 7 + 1); }

void triad_fill(float *b, float *c, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) b[i] = triad_b(i), c[i] = triad_c(i);
}

void check_triad(const trial *t, size_t rounds, const float *latest) {
    for (size_t i = 0, stride = check_stride(t); i < t->size; i += stride) {
        float expected = triad_b(i) + (float)rounds * TRIAD_SCALAR * triad_c(i);
        if (latest[i] != expected) trial_expect("the triad", i, latest[i], expected);
    }
}

void check_sum(const trial *t, double found) {
    size_t whole = t->size / 1021, rest = t->size % 1021;
    trial_expect("sum", 0, found, (double)whole * 1021 * 1020 / 2 + (double)rest * ((double)rest - 1) / 2);
}

static double babel_start(size_t array, size_t i) { return (double)(1 + i % (3 + 2 * array)); }

double *babel_arrays(const trial *t) {
    double *made = trial_allocate(3 * t->size * sizeof *made);
    for (size_t array = 0; array < 3; array++)
        for (size_t i = 0; i < t->size; i++) made[array * t->size + i] = babel_start(array, i);
    return made;
}

void check_babel(const trial *t, double dot, double (*read)(void *data, size_t index), void *data) {
    enum { PERIOD = 3 * 5, SAMPLES = 16 };
    static const size_t WRITTEN[] = {2, 1, 2, 0};
    double sum = 0, s = triad_scalar(t);
    for (size_t i = 0; i < PERIOD; i++) {
        size_t repeats = (t->size - i + PERIOD - 1) / PERIOD;
        sum += babel_start(0, i) * babel_start(1, i) * (double)repeats;
    }
    if (t->grain == BABEL_DOT) trial_expect("dot", 0, dot, sum);
    for (size_t sample = 0; t->grain != BABEL_DOT && sample <= SAMPLES; sample++) {
        size_t i = (t->size - 1) * sample / SAMPLES;
        double a = babel_start(0, i), b = babel_start(1, i), c = babel_start(2, i);
        trial_expect("array", i, read(data, WRITTEN[t->grain] * t->size + i),
                     (double[]){a, s * c, a + b, b + s * c}[t->grain]);
    }
}

void time_transfers(trial *t, void (*copy)(void *data, size_t direction, void *host, size_t size), void *data,
                    void *host_memory) {
    size_t count = t->size / sizeof(uint32_t);
    uint32_t *source = host_memory ? host_memory : trial_allocate(2 * t->size), *found = source + count;
    memset(source, 1, 2 * t->size); /* page faults are no part of a transfer */
    while (trial_next(t)) {
        for (size_t i = 0, stride = check_stride(t); i < count; i += stride)
            source[i] = (uint32_t)i * 2654435761u + t->pass;
        if (t->grain == TO_HOST) copy(data, TO_DEVICE, source, t->size);
        trial_start();
        for (size_t round = 0; round < t->count; round++)
            copy(data, t->grain, t->grain == TO_DEVICE ? source : found, t->size);
        trial_stop(t->size * t->count);
        if (t->grain == TO_DEVICE) copy(data, TO_HOST, found, t->size);
        for (size_t i = 0, stride = check_stride(t); i < count; i += stride)
            if (found[i] != source[i]) trial_expect("copy", i, found[i], source[i]);
    }
    if (!host_memory) trial_free(source, 2 * t->size);
}
