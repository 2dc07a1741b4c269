#include "multigrid.h"

#include "../common.h"

/* ---- A cycle ---- */

static slc_arg field_of(const multigrid *m, field which, slc_access access) {
    return slc_part(m->arena, access, which * m->field_size, m->field_size);
}

static slc_range square(int n) {
    size_t side = (size_t)(n + GRIDS_TILE - 1) / GRIDS_TILE * GRIDS_TILE;
    return slc_in_groups(slc_range2(side, side), GRIDS_TILE, GRIDS_TILE, 1);
}

static slc_range rows(int count) {
    return slc_in_groups(slc_range1((size_t)count * GRIDS_ROW_GROUP), GRIDS_ROW_GROUP, 1, 1);
}

static slc_status sweep(multigrid *m, slc_kernel *kernel, field to, field from, int n, int at) {
    return slc_launch(m->queue, kernel, square(n),
                      SLC_ARGS(field_of(m, to, SLC_WRITE), field_of(m, from, SLC_READ), field_of(m, FIELD_F, SLC_READ),
                               slc_i32(n), slc_i32(at)),
                      NULL);
}

/* The level of n by n points begins `at` that point of each field. The coarser ones solve for a correction, from zero.
 */
static slc_status descend(multigrid *m, int n, int at) {
    int next = at + grids_level_count(n);
    if (n == m->n)
        TRY(sweep(m, m->smooth, FIELD_SPARE, FIELD_U, n, at));
    else
        TRY(slc_launch(
            m->queue, m->smooth_from_zero, square(n),
            SLC_ARGS(field_of(m, FIELD_SPARE, SLC_WRITE), field_of(m, FIELD_F, SLC_READ), slc_i32(n), slc_i32(at)),
            NULL));
    TRY(sweep(m, m->smooth, FIELD_U, FIELD_SPARE, n, at));
    if (n > GRIDS_COARSEST) {
        TRY(sweep(m, m->residual, FIELD_SPARE, FIELD_U, n, at));
        TRY(slc_launch(m->queue, m->coarsen, square(n / 2),
                       SLC_ARGS(field_of(m, FIELD_F, SLC_WRITE), field_of(m, FIELD_SPARE, SLC_READ), slc_i32(n / 2),
                                slc_i32(next), slc_i32(at)),
                       NULL));
        TRY(descend(m, n / 2, next));
        TRY(slc_launch(m->queue, m->correct, square(n),
                       SLC_ARGS(field_of(m, FIELD_U, SLC_WRITE), slc_i32(n), slc_i32(at), slc_i32(next)), NULL));
    }
    TRY(sweep(m, m->smooth, FIELD_SPARE, FIELD_U, n, at));
    return sweep(m, m->smooth, FIELD_U, FIELD_SPARE, n, at);
}

slc_status multigrid_cycle(multigrid *m, float *norm) {
    TRY(descend(m, m->n, 0));
    TRY(slc_launch(
        m->queue, m->square_rows, rows(m->n),
        SLC_ARGS(slc_discard(m->sums), field_of(m, FIELD_U, SLC_READ), field_of(m, FIELD_F, SLC_READ), slc_i32(m->n)),
        NULL));
    TRY(slc_launch(m->queue, m->root_of_sum, rows(1), SLC_ARGS(slc_discard(m->norm), slc_read(m->sums), slc_i32(m->n)),
                   NULL));
    TRY(slc_copy(m->queue, slc_at(norm), slc_in(m->norm, 0), sizeof *norm, NULL));
    return slc_queue_wait(m->queue);
}

static size_t finest_size(const multigrid *m) { return (size_t)grids_level_count(m->n) * sizeof(float); }

slc_status multigrid_reset(multigrid *m) {
    TRY(slc_fill(m->queue, slc_in(m->arena, FIELD_U * m->field_size), m->field_size, &(float){0}, sizeof(float), NULL));
    return slc_queue_wait(m->queue);
}

slc_status multigrid_solution(multigrid *m, float *u) {
    TRY(slc_copy(m->queue, slc_at(u), slc_in(m->arena, FIELD_U * m->field_size), finest_size(m), NULL));
    return slc_queue_wait(m->queue);
}

/* ---- Setting up ---- */

slc_status multigrid_create(multigrid *m, slc_context *context, slc_device *device, int n, const float *f) {
    *m = (multigrid){.n = n, .field_size = grids_field_count(n) * sizeof(float)};
    TRY(slc_queue_create(device, 0, &m->queue));
    TRY(build_all(context, device, (slc_source){.data = cycle_source, .path = "cycle.cl"},
                  (const char *[]){"smooth_from_zero", "smooth", "residual", "coarsen", "correct"},
                  (slc_kernel * *[]){&m->smooth_from_zero, &m->smooth, &m->residual, &m->coarsen, &m->correct}, 5));
    TRY(build_all(context, device, (slc_source){.data = norm_source, .path = "norm.cl"},
                  (const char *[]){"square_rows", "root_of_sum"}, (slc_kernel * *[]){&m->square_rows, &m->root_of_sum},
                  2));

    TRY(slc_buffer_create(context, FIELDS * m->field_size, NULL, &m->arena));
    TRY(slc_buffer_create(context, (size_t)n * sizeof(float), NULL, &m->sums));
    TRY(slc_buffer_create(context, sizeof(float), NULL, &m->norm));
    TRY(slc_fill(m->queue, slc_in(m->arena, 0), FIELDS * m->field_size, &(float){0}, sizeof(float), NULL));
    TRY(slc_copy(m->queue, slc_in(m->arena, FIELD_F * m->field_size), slc_at(f), finest_size(m), NULL));
    return slc_queue_wait(m->queue);
}

void multigrid_destroy(multigrid *m) {
    void *handles[] = {m->smooth_from_zero, m->smooth, m->residual, m->coarsen, m->correct, m->square_rows,
                       m->root_of_sum,      m->arena,  m->sums,     m->norm,    m->queue};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) slc_release(handles[i]);
    *m = (multigrid){0};
}
