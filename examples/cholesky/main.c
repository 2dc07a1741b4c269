/* Factors a dense matrix tile by tile, with cuBLAS and cuSOLVER on a GPU or OpenBLAS on the CPU. */
#include "../common.h"
#include "factor.h"

#include <math.h>

static const char USAGE[] = "usage: cholesky [--rows N] [--tile T] [--repeat R] [--graph]\n"
                            "\n"
                            "  --rows N    of the matrix (default 4096)\n"
                            "  --tile T    rows of a tile (default 256)\n"
                            "  --repeat R  factor it so many times, and report the fastest (default 5)\n"
                            "  --graph     record the tasks once and replay the plan\n";

static slc_device *choose_device(slc_context *context, const tile_routines **routines) {
    for (size_t i = 0; i < slc_device_count(context); i++) {
        const slc_device_info *info = slc_device_describe(slc_device_at(context, i));
        *routines = routines_for(info->backend);
        if (!*routines) continue;
        const char *problem = (*routines)->open((int)info->index);
        if (!problem) return slc_device_at(context, i);
        fprintf(stderr, "cholesky: on %s: %s\n", info->name, problem);
    }
    fprintf(stderr, "cholesky: no device has a library: cpu needs a build with OpenBLAS, and cuda one with cuBLAS\n");
    slc_release(context);
    exit(1);
}

static slc_plan *record(slc_device *device, slc_queue *queue, const factorization *f) {
    slc_graph *graph;
    slc_plan *plan;
    MUST(slc_graph_create(device, &graph));
    MUST(slc_graph_record(graph, queue));
    MUST(factor(queue, f));
    MUST(slc_graph_stop(graph));
    MUST(slc_graph_finalize(graph, NULL, &plan));
    MUST(slc_release(graph));
    return plan;
}

int main(int argc, char **argv) {
    factorization f = {.rows = 4096, .tile = 256};
    int repeat = 5;
    bool graph = false;
    for (command_line line = {argc, argv, USAGE, 0}; next_argument(&line);)
        if (take_flag(&line, "--graph"))
            graph = true;
        else if (!take_number(&line, "--rows", 1, 100000, &f.rows) && !take_number(&line, "--tile", 1, 8192, &f.tile) &&
                 !take_number(&line, "--repeat", 1, 1000000, &repeat))
            refuse_argument(&line);
    f.pitch = f.rows + 32; /* with a power of two, a tile's columns would fight over the same cache lines */

    slc_context *context;
    slc_queue *queue;
    slc_buffer *original;
    void *mapped;
    size_t size = (size_t)f.rows * f.pitch * sizeof(double);
    MUST(slc_context_create(NULL, &context));
    slc_device *device = choose_device(context, &f.routines);
    MUST(slc_queue_create(device, 0, &queue));
    MUST(slc_buffer_create(context, size, NULL, &original));
    MUST(slc_buffer_create(context, size, NULL, &f.matrix));
    if (factor_scratch_size(&f)) MUST(slc_buffer_create(context, factor_scratch_size(&f), NULL, &f.scratch));
    MUST(slc_map(original, SLC_DISCARD, 0, SLC_TO_END, &mapped));
    fill_sample(mapped, f.rows, f.pitch);
    MUST(slc_unmap(original, mapped));
    MUST(slc_prefetch(queue, original, 0, SLC_TO_END, NULL));

    slc_plan *plan = graph ? record(device, queue, &f) : NULL;
    double fastest = INFINITY;
    for (int i = 0; i < repeat; i++) {
        MUST(slc_copy(queue, slc_in(f.matrix, 0), slc_in(original, 0), size, NULL));
        MUST(slc_queue_wait(queue));
        double started = seconds_now();
        MUST(plan ? slc_replay(queue, plan, NULL) : factor(queue, &f));
        MUST(slc_queue_wait(queue));
        fastest = fmin(fastest, seconds_now() - started);
    }

    MUST(slc_map(f.matrix, SLC_READ, 0, SLC_TO_END, &mapped));
    double residual = sample_residual(mapped, f.rows, f.pitch);
    MUST(slc_unmap(f.matrix, mapped));
    print_device(device);
    printf("rows: %d\nresidual: %.3e\nms: %.3f\nGFLOP/s: %.1f\n", f.rows, residual, 1e3 * fastest,
           pow(f.rows, 3) / 3e9 / fastest);
    print_counters(&device, 1);
    bool right = residual < 1e-12;
    if (!right) fprintf(stderr, "cholesky: the factor is wrong\n");

    void *handles[] = {plan, f.scratch, f.matrix, original, queue};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) slc_release(handles[i]);
    f.routines->close();
    slc_release(context);
    return !right;
}
