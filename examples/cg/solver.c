#include "solver.h"

#include "../common.h"

/* ---- The loop ---- */

static slc_range whole_range(const solver *s) {
    return slc_in_groups(slc_range1((size_t)s->layout.groups * CG_GROUP), CG_GROUP, 1, 1);
}

static slc_status iterate(solver *s, int count) {
    slc_range range = whole_range(s);
    slc_arg rows = slc_i32(s->layout.rows), span = slc_i32(s->layout.span);
    for (int i = 0; i < count; i++) {
        TRY(slc_launch(s->queue, s->turn, range,
                       SLC_ARGS(rows, span, slc_read(s->row_start), slc_read(s->column), slc_read(s->value),
                                slc_read(s->z), slc_write(s->p), slc_write(s->ap), slc_read(s->rz_parts),
                                slc_read(s->rr_parts), slc_write(s->pap_parts), slc_read(s->progress),
                                slc_discard(s->midway)),
                       NULL));
        TRY(slc_launch(s->queue, s->advance, range,
                       SLC_ARGS(rows, span, slc_read(s->inverse), slc_read(s->p), slc_read(s->ap), slc_write(s->x),
                                slc_write(s->r), slc_write(s->z), slc_read(s->pap_parts), slc_write(s->rz_parts),
                                slc_write(s->rr_parts), slc_read(s->midway), slc_discard(s->progress)),
                       NULL));
    }
    return SLC_OK;
}

static slc_status read_back(slc_buffer *buffer, void *to, size_t size) {
    void *mapped;
    TRY(slc_map(buffer, SLC_READ, 0, size, &mapped));
    memcpy(to, mapped, size);
    return slc_unmap(buffer, mapped);
}

slc_status solver_run(solver *s, int limit, int check_every, cg_progress *progress) {
    for (int left = limit;; left -= check_every) {
        TRY(s->plan ? slc_replay(s->queue, s->plan, NULL) : iterate(s, check_every));
        TRY(read_back(s->progress, progress, sizeof *progress));
        if (progress->verdict != CG_RUNNING || left <= check_every) return SLC_OK;
    }
}

slc_status solver_record(solver *s, int check_every) {
    slc_graph *graph;
    slc_release(s->plan);
    s->plan = NULL;
    TRY(slc_graph_create(s->device, &graph));
    slc_status status = slc_graph_record(graph, s->queue);
    if (!status) status = iterate(s, check_every);
    if (!status) status = slc_graph_stop(graph);
    if (!status) status = slc_graph_finalize(graph, NULL, &s->plan);
    slc_release(graph);
    return status;
}

slc_status solver_reset(solver *s, double tolerance) {
    double goal = tolerance * tolerance * s->layout.rows;
    TRY(slc_launch(s->queue, s->start, whole_range(s),
                   SLC_ARGS(slc_i32(s->layout.rows), slc_i32(s->layout.span), slc_f64(goal), slc_read(s->inverse),
                            slc_discard(s->x), slc_discard(s->r), slc_discard(s->z), slc_discard(s->p),
                            slc_discard(s->ap), slc_write(s->rz_parts), slc_write(s->rr_parts),
                            slc_discard(s->progress)),
                   NULL));
    return slc_queue_wait(s->queue);
}

slc_status solver_solution(solver *s, double *x) { return read_back(s->x, x, (size_t)s->layout.rows * sizeof *x); }

/* ---- Setting up ---- */

static slc_status build_kernels(solver *s, slc_context *context) {
    const char *names[] = {"start", "turn", "advance"};
    slc_kernel **kernels[] = {&s->start, &s->turn, &s->advance};
    return build_all(context, s->device, (slc_source){.data = cg_source, .path = "cg.cl"}, names, kernels, 3);
}

static slc_status load_matrix(solver *s, slc_context *context, const matrix *a) {
    size_t padded = (size_t)s->layout.padded, entries = (size_t)a->row_start[a->rows];
    void *mapped;
    TRY(slc_buffer_create(context, entries * sizeof(int), a->column, &s->column));
    TRY(slc_buffer_create(context, entries * sizeof(double), a->value, &s->value));

    TRY(slc_buffer_create(context, (padded + 1) * sizeof(int), NULL, &s->row_start));
    TRY(slc_map(s->row_start, SLC_DISCARD, 0, SLC_TO_END, &mapped));
    int *row_start = mapped;
    for (int i = 0; i <= s->layout.padded; i++) row_start[i] = a->row_start[i < a->rows ? i : a->rows];
    TRY(slc_unmap(s->row_start, mapped));

    TRY(slc_buffer_create(context, padded * sizeof(double), NULL, &s->inverse));
    TRY(slc_map(s->inverse, SLC_DISCARD, 0, SLC_TO_END, &mapped));
    double *inverse = mapped;
    for (int i = 0; i < s->layout.padded; i++) inverse[i] = i < a->rows ? 1 / a->value[matrix_find(a, i, i)] : 0;
    TRY(slc_unmap(s->inverse, mapped));

    /* The first launch would move them anyway; this keeps that out of the time of the iterations. */
    slc_buffer *parts[] = {s->row_start, s->column, s->value};
    for (size_t i = 0; i < 3; i++) TRY(slc_prefetch(s->queue, parts[i], 0, SLC_TO_END, NULL));
    return SLC_OK;
}

slc_status solver_create(solver *s, slc_context *context, slc_device *device, const matrix *a) {
    *s = (solver){.layout = cg_lay_out(a->rows, slc_device_describe(device)->compute_units), .device = device};
    TRY(slc_queue_create(device, 0, &s->queue));
    TRY(load_matrix(s, context, a));
    TRY(build_kernels(s, context));

    slc_buffer **vectors[] = {&s->x, &s->r, &s->z, &s->p, &s->ap};
    for (size_t i = 0; i < 5; i++)
        TRY(slc_buffer_create(context, (size_t)s->layout.padded * sizeof(double), NULL, vectors[i]));
    slc_buffer **parts[] = {&s->rz_parts, &s->rr_parts, &s->pap_parts};
    for (size_t i = 0; i < 3; i++) {
        TRY(slc_buffer_create(context, CG_MAX_GROUPS * sizeof(double), NULL, parts[i]));
        TRY(slc_fill(s->queue, slc_in(*parts[i], 0), CG_MAX_GROUPS * sizeof(double), &(double){0}, sizeof(double),
                     NULL));
    }
    TRY(slc_buffer_create(context, sizeof(cg_progress), NULL, &s->progress));
    return slc_buffer_create(context, sizeof(cg_progress), NULL, &s->midway);
}

void solver_destroy(solver *s) {
    void *handles[] = {s->plan,     s->start,     s->turn,     s->advance, s->row_start, s->column, s->value,
                       s->inverse,  s->x,         s->r,        s->z,       s->p,         s->ap,     s->rz_parts,
                       s->rr_parts, s->pap_parts, s->progress, s->midway,  s->queue};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) slc_release(handles[i]);
    *s = (solver){0};
}
