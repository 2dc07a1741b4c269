/* OpenMP: tasks with `depend` for the task graphs, and work-sharing loops for the rest. It is built for GNU's runtime,
 * for LLVM's, and with neither as the serial baseline. */
#include "common/model.h"
#include "common/poisson.h"

#include <stdalign.h>

#ifdef _OPENMP
#include <omp.h>
#else
#define omp_get_max_threads() 1
#define omp_get_num_threads() 1
#define omp_get_thread_num() 0
#endif

enum { LINE = 16 }; /* numbers to a cache line */

/* The clock runs inside the parallel region, so that forking and joining are not charged to the tasks. */
#define ON_ONE_THREAD_OF_A_TEAM _Pragma("omp parallel") _Pragma("omp master")

/* GNU's runtime slows down as unfinished tasks pile up, by ten times and more, so a round is left to end. */
static void end_round(void) {
#pragma omp taskwait
}

static void run_chain(trial *t) {
    alignas(64) static uint32_t x;
    x = 0;
    for (uint32_t model = 0; trial_next(t); check_chain(&model, t->count * ROUND, x)) {
        ON_ONE_THREAD_OF_A_TEAM {
            trial_start();
            for (size_t i = 0; i < t->count * ROUND; i++) {
#pragma omp task depend(inout : x)
                x = model_advance(x, 1);
                if ((i + 1) % ROUND == 0) end_round();
            }
            trial_stop(t->count * ROUND);
        }
    }
}

static void run_changing(trial *t) {
    alignas(64) uint32_t x[2 * LINE] = {0};
    for (uint32_t model = 0; trial_next(t); check_changing(&model, t->count * ROUND, x[0])) {
        ON_ONE_THREAD_OF_A_TEAM {
            trial_start();
            for (size_t i = 0; i < t->count * ROUND; i++) {
                uint32_t *from = x + i % 2 * LINE, *to = x + (1 - i % 2) * LINE;
#pragma omp task depend(in : from[0]) depend(out : to[0]) firstprivate(i, from, to)
                *to = model_advance(*from, (uint32_t)i);
                if ((i + 1) % ROUND == 0) end_round();
            }
            trial_stop(t->count * ROUND);
        }
    }
}

static void run_round_trip(trial *t) {
    alignas(64) static uint32_t x;
    x = 0;
    for (uint32_t model = 0; trial_next(t); check_chain(&model, t->count, x)) {
        ON_ONE_THREAD_OF_A_TEAM {
            trial_start();
            for (size_t i = 0; i < t->count; i++) {
#pragma omp task depend(inout : x)
                x = model_advance(x, 1);
#pragma omp taskwait
            }
            trial_stop(t->count);
        }
    }
}

static void submit_round(const pattern *graph, uint32_t *cells) {
    for (const task *k = graph->tasks; k < graph->tasks + graph->task_count; k++) {
        uint32_t *a = cells + k->in[0] * LINE, *b = cells + k->in[1] * LINE, *c = cells + k->in[2] * LINE;
        uint32_t *out = cells + k->out * LINE, grain = graph->grain;
#pragma omp task depend(in : a[0], b[0], c[0]) depend(inout : out[0]) firstprivate(a, b, c, out, grain)
        *out = model_cell(*a, *b, *c, grain);
    }
    end_round();
}

static void run_tasks(trial *t) {
    pattern graph;
    alignas(64) uint32_t cells[MAX_TASKS * LINE];
    pattern_create(&graph, t);
    for (size_t i = 0; i < graph.cell_count; i++) cells[i * LINE] = graph.model[i];
    for (; trial_next(t); pattern_check(&graph, t->count, cells, LINE)) {
        ON_ONE_THREAD_OF_A_TEAM {
            trial_start();
            for (size_t round = 0; round < t->count; round++) submit_round(&graph, cells);
            trial_stop(t->count * graph.task_count);
        }
    }
}

static void run_triad(trial *t) {
    size_t size = t->size, bytes = 3 * size * sizeof(float);
    float *a = trial_allocate(bytes), *b = a + size, *c = b + size;
#pragma omp parallel for schedule(static) /* each page is first touched by the thread that will use it */
    for (size_t i = 0; i < size; i += 1024) triad_fill(b, c, i, i + 1024);
    for (size_t rounds = 0; trial_next(t); check_triad(t, rounds, rounds % 2 ? a : b)) {
        trial_start();
        for (size_t round = 0; round < t->count; round++, rounds++) {
            float *to = rounds % 2 ? b : a, *from = rounds % 2 ? a : b;
#pragma omp parallel for simd schedule(static)
            for (size_t i = 0; i < size; i++) to[i] = from[i] + TRIAD_SCALAR * c[i];
        }
        trial_stop(bytes * t->count);
    }
    trial_free(a, bytes);
}

static void run_sum(trial *t) {
    size_t size = t->size, bytes = size * sizeof(double);
    double *terms = trial_allocate(bytes);
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < size; i++) terms[i] = sum_term(i);
    while (trial_next(t))
        for (size_t round = 0; round < t->count; round++) {
            double total = 0;
            trial_start();
#pragma omp parallel for schedule(static) reduction(+ : total)
            for (size_t i = 0; i < size; i++) total += terms[i];
            trial_stop(bytes);
            check_sum(t, total);
        }
    trial_free(terms, bytes);
}

/* The two sweeps an iteration of examples/cg/cg.cl. The residual is at hand after each, with nothing to read back. */
static int solve(const poisson *system, double *vectors) {
    const int rows = system->a.rows, *row_start = system->a.row_start, *column = system->a.column;
    const double *value = system->a.value, *inverse = vectors;
    double *x = system->x, *r = vectors + rows, *z = r + rows, *p = z + rows;
    double *ap = p + rows, rz = 0, rr = rows, old_rz = 0;
#pragma omp parallel for schedule(static) reduction(+ : rz)
    for (int i = 0; i < rows; i++) x[i] = p[i] = ap[i] = 0, r[i] = 1, rz += z[i] = inverse[i];

    /* One parallel region, with two barriers an iteration. Each thread adds up the others' parts of a sum. */
    enum { MOST_THREADS = 1024 };
    static struct {
        alignas(64) double pap;
        alignas(64) double rz;
        double rr;
    } parts[MOST_THREADS];
    int done = 0;
    if (omp_get_max_threads() > MOST_THREADS) trial_fail("there is room for %d threads", MOST_THREADS);
    trial_start();
#pragma omp parallel firstprivate(rz, rr, old_rz)
    {
        int turn = 0, self = omp_get_thread_num(), threads = omp_get_num_threads();
        int first = (int)((long)rows * self / threads), end = (int)((long)rows * (self + 1) / threads);
        for (; turn < system->iterations && rr > 0; turn++) {
            double beta = turn ? rz / old_rz : 0, pap = 0;
            for (int i = first; i < end; i++) {
                double direction = z[i] + beta * p[i], image = beta * ap[i];
                for (int k = row_start[i]; k < row_start[i + 1]; k++) image += value[k] * z[column[k]];
                p[i] = direction;
                ap[i] = image;
                pap += direction * image;
            }
            parts[self].pap = pap;
#pragma omp barrier
            pap = 0;
            for (int k = 0; k < threads; k++) pap += parts[k].pap;
            double alpha = rz / pap;
            old_rz = rz;
            rz = rr = 0;
#pragma omp simd reduction(+ : rz, rr)
            for (int i = first; i < end; i++) {
                x[i] += alpha * p[i];
                r[i] -= alpha * ap[i];
                z[i] = r[i] * inverse[i];
                rz += r[i] * z[i];
                rr += r[i] * r[i];
            }
            parts[self].rz = rz, parts[self].rr = rr;
#pragma omp barrier
            rz = rr = 0;
            for (int k = 0; k < threads; k++) rz += parts[k].rz, rr += parts[k].rr;
        }
        if (!self) done = turn;
    }
    trial_stop(done);
    return done;
}

static void run_cg(trial *t) {
    poisson system;
    poisson_create(&system, t);
    size_t bytes = 5 * sizeof(double) * system.a.rows;
    double *vectors = trial_allocate(bytes);
    for (int i = 0; i < system.a.rows; i++) vectors[i] = 1 / system.a.value[matrix_find(&system.a, i, i)];
    for (int done = 0; trial_next(t); poisson_check(&system, done))
        for (size_t round = 0; round < t->count; round++) done = solve(&system, vectors);
    trial_free(vectors, bytes);
    poisson_destroy(&system);
}

int main(void) {
    static const work WORKS[] = {
        {"chain", run_chain},
        {"changing", run_changing},
        {"round-trip", run_round_trip},
        {"tasks", run_tasks},
        {"triad", run_triad},
        {"sum", run_sum},
        {"cg", run_cg},
        {0},
    };
    return trial_serve(WORKS);
}
