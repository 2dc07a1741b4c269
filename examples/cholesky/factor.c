/* The textbook's three loops, in program order. Each task says which tiles it reads and writes, and that is
 * all: the runtime runs the updates side by side, and starts a column before the one before it is done. */
#include "factor.h"

#include <string.h>

enum { MAX_SCRATCH_SLOTS = 256 };

typedef struct task {
    tile_routine *routine;
    int rows, columns, depth, pitch;
} task;

static int run_task(const slc_call *call) {
    const task *t = call->args[0];
    tile_call on = {call->args[1], call->args[2], call->args[3], t->rows,     t->columns,
                    t->depth,      t->pitch,      call->args[4], call->stream};
    const char *problem = t->routine(&on);
    return problem ? slc_call_fail(call, problem) : 0;
}

static int tile_count(const factorization *f) { return (f->rows + f->tile - 1) / f->tile; }
static int extent(const factorization *f, int i) { return i + 1 < tile_count(f) ? f->tile : f->rows - i * f->tile; }

static slc_arg tile(const factorization *f, slc_access access, int i, int j) {
    size_t pitch = f->pitch * sizeof(double);
    return slc_tile(f->matrix, access, f->tile * (j * pitch + i * sizeof(double)), extent(f, i) * sizeof(double),
                    extent(f, j), pitch);
}

/* Tasks on one tile follow one another anyway, so they share a slot of scratch. */
static size_t slot_of(size_t i, size_t j) { return i * (i + 1) / 2 + j; }

size_t factor_scratch_size(const factorization *f) {
    size_t slots = slot_of(tile_count(f), 0);
    return (slots < MAX_SCRATCH_SLOTS ? slots : MAX_SCRATCH_SLOTS) * f->routines->scratch_size(f->tile);
}

/* Writes tile (i, j) at step k. */
static slc_status submit(slc_queue *queue, const factorization *f, tile_routine *routine, const char *label, int i,
                         int j, int k, slc_arg a, slc_arg b) {
    task t = {routine, extent(f, i), extent(f, j), extent(f, k), f->pitch};
    size_t size = f->routines->scratch_size(f->tile);
    slc_arg scratch =
        size ? slc_part(f->scratch, SLC_DISCARD, slot_of(i, j) % MAX_SCRATCH_SLOTS * size, size) : slc_pointer(NULL);
    return slc_native_task(queue, run_task, SLC_ARGS(slc_bytes(&t, sizeof t), tile(f, SLC_WRITE, i, j), a, b, scratch),
                           &(slc_submit){.label = label, .flags = SLC_CAPTURABLE});
}

slc_status factor(slc_queue *queue, const factorization *f) {
    const tile_routines *r = f->routines;
    slc_arg none = slc_pointer(NULL);
    slc_status status = SLC_OK;
    for (int k = 0, count = tile_count(f); k < count && !status; k++) {
        status = submit(queue, f, r->potrf, "potrf", k, k, k, none, none);
        for (int i = k + 1; i < count && !status; i++)
            status = submit(queue, f, r->trsm, "trsm", i, k, k, tile(f, SLC_READ, k, k), none);
        for (int j = k + 1; j < count && !status; j++) {
            status = submit(queue, f, r->syrk, "syrk", j, j, k, tile(f, SLC_READ, j, k), none);
            for (int i = j + 1; i < count && !status; i++)
                status = submit(queue, f, r->gemm, "gemm", i, j, k, tile(f, SLC_READ, i, k), tile(f, SLC_READ, j, k));
        }
    }
    return status;
}

const tile_routines *routines_for(const char *backend) {
    static const tile_routines *const ALL[] = {
#ifdef HAVE_CUBLAS
        &cublas_routines,
#endif
#ifdef HAVE_OPENBLAS
        &openblas_routines,
#endif
        NULL};
    size_t i = 0;
    while (ALL[i] && strcmp(ALL[i]->backend, backend) != 0) i++;
    return ALL[i];
}
