/* What each workload is, and what it must compute: the inputs, the task bodies in C, and a serial model to check
 * against. Every contender takes its work from here, so that they cannot drift apart. */
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include "common/trial.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Chains: a round is ROUND dependent launches on one number, which starts at zero ---- */

enum { ROUND = 256, MIXES = 8 };
#define MIX_NAME(k) ((char[]){'m', 'i', 'x', (char)('0' + (k)), 0})

static inline uint32_t model_advance(uint32_t x, uint32_t a) { return x * 5 + a; }

/* These advance `*model` over the pass, and fail the trial unless it then equals `found`. */
void check_chain(uint32_t *model, size_t launches, uint32_t found);    /* each launch adds 1 */
void check_changing(uint32_t *model, size_t launches, uint32_t found); /* launch i adds i */
void check_mixes(uint32_t *model, uint64_t random, size_t launches, uint32_t found);

static inline unsigned next_mix(uint64_t *random) {
    *random = *random * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(*random >> 61);
}

enum { STAGE_FINALIZE, STAGE_FIRST_RUN, STAGE_RUN_AGAIN }; /* what to time of a chain as a plan: its `grain` */

/* ---- Task graphs: a round is a list of tasks, each of which reads three cells and writes one ---- */

enum { STENCIL_WIDTH = 16, WAVEFRONT_SIDE = 32, MAX_TASKS = WAVEFRONT_SIDE * (WAVEFRONT_SIDE + 1) / 2 };
enum { PATTERN_STENCIL, PATTERN_WAVEFRONT }; /* a workload's `size` */

typedef struct task {
    unsigned in[3], out;            /* cells */
    unsigned after[3], after_count; /* its true edges: earlier tasks of the round */
    unsigned level;                 /* the length of the longest path to it */
} task;

typedef struct pattern {
    unsigned task_count, cell_count, level_count, grain;
    task tasks[MAX_TASKS];
    uint32_t model[MAX_TASKS]; /* the value that each cell must have now */
} pattern;

static inline uint32_t model_cell(uint32_t a, uint32_t b, uint32_t c, uint32_t grain) {
    uint32_t v = a * 3 + b * 5 + c * 7 + 1;
    for (uint32_t i = 0; i < grain; i++) {
        v ^= v << 13;
        v ^= v >> 17;
        v ^= v << 5;
    }
    return v;
}

void pattern_create(pattern *graph, const trial *t);
/* `found` holds the cells, `stride` numbers apart. */
void pattern_check(pattern *graph, size_t rounds, const uint32_t *found, size_t stride);

/* ---- The irregular loop. A step is carry(x, temporary, 1), INNER_STEPS of advance(temporary, 1) and
 * stir(temporary), then fold(temporary, x). A round is OUTPUT_EVERY steps and a read of x on the host. ---- */

enum { IRREGULAR_SIZE = 4096, IRREGULAR_GROUP = 256, INNER_STEPS = 3, OUTPUT_EVERY = 10 };

static inline size_t irregular_size(uint64_t *random) { return IRREGULAR_SIZE - IRREGULAR_GROUP * next_mix(random); }
/* Without `random`, every step has the full size. */
void check_irregular(uint32_t *model, uint64_t *random, size_t rounds, const uint32_t *found);

/* ---- Bandwidth. All values are small integers, so that results are exact in any order. ---- */

static inline float triad_scalar(const trial *t) { return (float)(t->pass % 1000); }
/* The triad's rounds take turns, a = b + s c and then b = a + s c, so that the result counts them. `rounds` is how many
 * there have been, and `latest` the array that the last of them wrote. */
#define TRIAD_SCALAR 2.0F
void triad_fill(float *b, float *c, size_t begin, size_t end);
void check_triad(const trial *t, size_t rounds, const float *latest);

static inline double sum_term(size_t i) { return (double)(i % 1021); }
/* Each round of a pass has a result of its own. */
enum { MOST_SUMS = 4096 };
static inline size_t sum_rounds(const trial *t) {
    if (t->count > MOST_SUMS) trial_fail("a pass of %zu sums has room for %d", t->count, (int)MOST_SUMS);
    return t->count;
}
void check_sum(const trial *t, double found);

/* BabelStream's five kernels, on three arrays of doubles that lie one after another. `grain` says which. */
enum { BABEL_COPY, BABEL_MUL, BABEL_ADD, BABEL_TRIAD, BABEL_DOT }; /* c = a, b = s c, c = a + b, a = b + s c, a . b */
double *babel_arrays(const trial *t);                              /* for trial_free, with three times the size */
static inline double babel_bytes(const trial *t) {
    return (t->grain == BABEL_ADD || t->grain == BABEL_TRIAD ? 3. : 2.) * sizeof(double) * (double)(t->size * t->count);
}
/* `read` gives an element of the three arrays. The scalar is triad_scalar. */
void check_babel(const trial *t, double dot, double (*read)(void *data, size_t index), void *data);

enum { TO_DEVICE, TO_HOST }; /* a transfer's `grain` */

/* Runs the whole trial: `copy` moves bytes between `host` and the contender's buffer, and waits. Both ways run, and
 * the workload's is timed. `host_memory`, of twice the size, stands in for pageable memory unless it is NULL. */
void time_transfers(trial *t, void (*copy)(void *data, size_t direction, void *host, size_t size), void *data,
                    void *host_memory);

#ifdef __cplusplus
}
#endif
#endif
