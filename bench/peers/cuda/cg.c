/* The kernels of examples/cg, in the same layout, launched by hand. A graph holds the iterations between two reads. */
#include "common/poisson.h"
#include "peers/cuda/device.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct mailbox { /* as `publish` in prelude.cuh writes it */
    cg_progress progress;
    _Atomic uint64_t full;
} mailbox;
_Static_assert(sizeof(cg_progress) == 32, "publish copies four words");

typedef struct gpu_solver {
    cg_layout layout;
    CUfunction start, turn, advance, publish;
    CUdeviceptr row_start, column, value, inverse, x, r, z, p, ap, rz_parts, rr_parts, pap_parts, progress, midway;
    mailbox *host;
    CUdeviceptr host_on_device;
} gpu_solver;

static void load_matrix(gpu_solver *s, const matrix *a) {
    size_t padded = s->layout.padded, entries = a->row_start[a->rows];
    int *row_start = malloc((padded + 1) * sizeof *row_start);
    double *inverse = malloc(a->rows * sizeof *inverse);
    if (!row_start || !inverse) trial_fail("out of memory");
    for (int i = 0; i <= s->layout.padded; i++) row_start[i] = a->row_start[i < a->rows ? i : a->rows];
    for (int i = 0; i < a->rows; i++) inverse[i] = 1 / a->value[matrix_find(a, i, i)];
    s->row_start = device_buffer((padded + 1) * sizeof(int), row_start, (padded + 1) * sizeof(int));
    s->column = device_buffer(entries * sizeof(int), a->column, entries * sizeof(int));
    s->value = device_buffer(entries * sizeof(double), a->value, entries * sizeof(double));
    s->inverse = device_buffer(padded * sizeof(double), inverse, a->rows * sizeof(double));
    free(row_start);
    free(inverse);
}

static void create(gpu_solver *s, const matrix *a) {
    *s = (gpu_solver){.layout = cg_lay_out(a->rows, device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
                      .start = device_kernel(CG_KERNELS, "start"),
                      .turn = device_kernel(CG_KERNELS, "turn"),
                      .advance = device_kernel(CG_KERNELS, "advance"),
                      .publish = device_kernel(CG_KERNELS, "publish"),
                      .progress = device_buffer(sizeof(cg_progress), NULL, 0),
                      .midway = device_buffer(sizeof(cg_progress), NULL, 0)};
    load_matrix(s, a);
    CUdeviceptr *vectors[] = {&s->x, &s->r, &s->z, &s->p, &s->ap};
    CUdeviceptr *parts[] = {&s->rz_parts, &s->rr_parts, &s->pap_parts};
    for (int i = 0; i < 5; i++) *vectors[i] = device_buffer(s->layout.padded * sizeof(double), NULL, 0);
    for (int i = 0; i < 3; i++) *parts[i] = device_buffer(CG_MAX_GROUPS * sizeof(double), NULL, 0);
    s->host_on_device = device_mapped(sizeof *s->host, (void **)&s->host);
}

static void reset(gpu_solver *s) {
    device_launch(s->start, s->layout.groups, CG_GROUP,
                  (void *[]){&s->layout.rows, &s->layout.span, &(double){0}, &s->inverse, &s->x, &s->r, &s->z, &s->p,
                             &s->ap, &s->rz_parts, &s->rr_parts, &s->progress});
    CU(cuStreamSynchronize(stream));
}

static void iterate_and_read(gpu_solver *s, int count, form way) {
    while (count--) {
        device_launch(s->turn, s->layout.groups, CG_GROUP,
                      (void *[]){&s->layout.rows, &s->layout.span, &s->row_start, &s->column, &s->value, &s->z, &s->p,
                                 &s->ap, &s->rz_parts, &s->rr_parts, &s->pap_parts, &s->progress, &s->midway});
        device_launch(s->advance, s->layout.groups, CG_GROUP,
                      (void *[]){&s->layout.rows, &s->layout.span, &s->inverse, &s->p, &s->ap, &s->x, &s->r, &s->z,
                                 &s->pap_parts, &s->rz_parts, &s->rr_parts, &s->midway, &s->progress});
    }
    if (way == BEST)
        device_launch(s->publish, 1, 1, (void *[]){&s->progress, &s->host_on_device});
    else
        CU(cuMemcpyDtoHAsync(&s->host->progress, s->progress, sizeof(cg_progress), stream));
}

static void solve(gpu_solver *s, const poisson *system, form way, CUgraphExec graph) {
    for (int done = 0; done < system->iterations; done += system->every) {
        s->host->full = 0;
        if (graph)
            CU(cuGraphLaunch(graph, stream));
        else
            iterate_and_read(s, system->every, way);
        if (way != BEST) CU(cuStreamSynchronize(stream));
        while (way == BEST && !s->host->full) continue;
        if (s->host->progress.verdict != CG_RUNNING) return;
    }
}

void run_cg(trial *t) {
    poisson system;
    gpu_solver s;
    CUgraphExec graph = NULL;
    form way = device_open(t);
    poisson_create(&system, t);
    create(&s, &system.a);
    if (way != STREAM) {
        device_begin_capture();
        iterate_and_read(&s, system.every, way);
        graph = device_end_capture();
    }
    for (; trial_next(t); poisson_check(&system, s.host->progress.iterations)) {
        for (size_t round = 0; round < t->count; round++) {
            reset(&s);
            trial_start();
            solve(&s, &system, way, graph);
            trial_stop(system.iterations);
        }
        device_read(system.x, s.x, system.a.rows * sizeof(double));
    }
    device_close(graph);
    CU(cuMemFreeHost(s.host));
    poisson_destroy(&system);
}
