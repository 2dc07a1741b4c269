/* Heat spreads over a plate that is cut by rows and columns among ranks, and again among each rank's devices.
 *
 * A rank keeps its patch in one buffer. Its devices name the tiles that they read and write, and the runtime
 * moves the halos between them. Halos between ranks are messages, which the interior does not wait for. */
#include "../common.h"
#include "plate.h"

#include <math.h>
#include <sluice_mpi.h>

static const char USAGE[] =
    "usage: [mpirun -n RANKS] heat [--size N] [--steps S] [--devices D] [--every K] [--pictures FOLDER]\n"
    "\n"
    "  --size N           the plate has N by N cells (default 256)\n"
    "  --steps S          time steps (default 50)\n"
    "  --devices D        devices for each rank (default 1)\n"
    "  --every K          steps between pictures (default 10; 0 for none)\n"
    "  --pictures FOLDER  where heat-STEP.pgm goes (default .)\n";

extern const char heat_source[]; /* heat.cl, embedded by the build */

enum { MAX_DEVICES = 64, SIDES = 4 /* left, right, top, bottom: side ^ 1 is the opposite one */ };

typedef struct simulation {
    patch part;
    int neighbours[SIDES], device_count;
    slc_device *devices[MAX_DEVICES];
    slc_queue *queues[MAX_DEVICES];
    slc_kernel *diffuse;
    slc_mpi *mpi;
} simulation;

/* `cells` counts from the patch's first cell, so the halo is at -1. */
static slc_arg tile(const simulation *s, slc_buffer *field, slc_access access, box cells) {
    size_t pitch = pitch_of(&s->part) * sizeof(double);
    return slc_tile(field, access, (cells.y + 1) * pitch + (cells.x + 1) * sizeof(double), cells.width * sizeof(double),
                    cells.height, pitch);
}

static void exchange_halos(const simulation *s, slc_buffer *field) {
    int w = s->part.cells.width, h = s->part.cells.height;
    box edges[SIDES] = {{0, 0, 1, h}, {w - 1, 0, 1, h}, {0, 0, w, 1}, {0, h - 1, w, 1}};
    box halos[SIDES] = {{-1, 0, 1, h}, {w, 0, 1, h}, {0, -1, w, 1}, {0, h, w, 1}};
    for (int side = 0; side < SIDES; side++) {
        int rank = s->neighbours[side];
        MUST(slc_mpi_receive(s->queues[0], s->mpi, tile(s, field, SLC_DISCARD, halos[side]), rank, side ^ 1, NULL));
        MUST(slc_mpi_send(s->queues[0], s->mpi, tile(s, field, SLC_READ, edges[side]), rank, side, NULL));
    }
}

/* Each device's rim is launched apart from its interior, which needs no halo. */
static void take_step(const simulation *s, slc_buffer *now, slc_buffer *next) {
    exchange_halos(s, now);
    for (int d = 0; d < s->device_count; d++) {
        box b = piece_of((box){0, 0, s->part.cells.width, s->part.cells.height}, d, s->device_count);
        box parts[] = {{b.x + 1, b.y + 1, b.width - 2, b.height - 2},
                       {b.x, b.y, b.width, 1},
                       {b.x, b.y + b.height - 1, b.width, 1},
                       {b.x, b.y + 1, 1, b.height - 2},
                       {b.x + b.width - 1, b.y + 1, 1, b.height - 2}};
        for (box *p = parts; p < parts + 5; p++) {
            box around = {p->x - 1, p->y - 1, p->width + 2, p->height + 2};
            MUST(slc_launch(
                s->queues[d], s->diffuse, slc_range2(p->width, p->height),
                SLC_ARGS(tile(s, now, SLC_READ, around), tile(s, next, SLC_DISCARD, *p), slc_i32(pitch_of(&s->part))),
                NULL));
        }
    }
}

static slc_buffer *make_field(slc_context *context, const patch *part) {
    const box *cells = &part->cells;
    size_t pitch = pitch_of(part), count = pitch * (cells->height + 2);
    double *values = allocate(count, sizeof *values);
    for (int y = 0; y < cells->height; y++)
        for (int x = 0; x < cells->width; x++)
            values[(y + 1) * pitch + x + 1] = exact_temperature(part->size, cells->x + x, cells->y + y, 0);
    slc_buffer *field;
    MUST(slc_buffer_create(context, count * sizeof *values, values, &field));
    free(values);
    return field;
}

typedef struct verdict {
    double error;      /* the largest */
    uint64_t checksum; /* of every cell's place and bits, however the plate is cut */
} verdict;

static verdict judge(const simulation *s, slc_context *context, slc_buffer *field, int steps) {
    const box *cells = &s->part.cells;
    verdict found = {0, 0};
    void *mapped;
    MUST(slc_map(field, SLC_READ, 0, SLC_TO_END, &mapped));
    for (int y = cells->y; y < cells->y + cells->height; y++) {
        const double *value = (double *)mapped + (size_t)(y - cells->y + 1) * pitch_of(&s->part) + 1;
        for (int x = cells->x; x < cells->x + cells->width; x++, value++) {
            double error = fabs(*value - exact_temperature(s->part.size, x, y, steps));
            found.error = isnan(error) ? INFINITY : fmax(found.error, error);
            uint64_t bits;
            memcpy(&bits, value, sizeof bits);
            found.checksum += (bits ^ bits >> 32) * (2 * ((uint64_t)y * s->part.size + x) + 1);
        }
    }
    MUST(slc_unmap(field, mapped));

    slc_buffer *shared;
    MUST(slc_buffer_wrap(context, sizeof found, &found, NULL, &shared));
    slc_arg error = slc_part(shared, SLC_WRITE, offsetof(verdict, error), sizeof found.error);
    slc_arg checksum = slc_part(shared, SLC_WRITE, offsetof(verdict, checksum), sizeof found.checksum);
    MUST(slc_mpi_all_reduce(s->queues[0], s->mpi, SLC_MAX, SLC_F64, error, error, NULL));
    MUST(slc_mpi_all_reduce(s->queues[0], s->mpi, SLC_SUM, SLC_U64, checksum, checksum, NULL));
    MUST(slc_queue_wait(s->queues[0]));
    MUST(slc_release(shared));
    return found;
}

static void share_out(simulation *s, slc_context *context, int size, int rank, int ranks) {
    int columns = columns_for(ranks), available = (int)slc_device_count(context);
    int smallest = 3 * (ranks / columns) * (s->device_count / columns_for(s->device_count));
    if (size < smallest) refuse_usage(USAGE, "--size is %d, but so many pieces need at least %d", size, smallest);
    if (s->device_count > available)
        refuse_usage(USAGE, "--devices is %d, but there are only %d; SLUICE_DISCRETE_CPUS=N adds N", s->device_count,
                     available);
    s->part = (patch){piece_of((box){0, 0, size, size}, rank, ranks), size};
    s->neighbours[0] = rank % columns ? rank - 1 : MPI_PROC_NULL;
    s->neighbours[1] = (rank + 1) % columns ? rank + 1 : MPI_PROC_NULL;
    s->neighbours[2] = rank >= columns ? rank - columns : MPI_PROC_NULL;
    s->neighbours[3] = rank + columns < ranks ? rank + columns : MPI_PROC_NULL;

    for (int d = 0; d < s->device_count; d++) s->devices[d] = slc_device_at(context, d);
    if (s->device_count == 1) MUST(slc_mpi_local_device(context, MPI_COMM_WORLD, &s->devices[0]));
    for (int d = 0; d < s->device_count; d++) MUST(slc_queue_create(s->devices[d], 0, &s->queues[d]));
}

int main(int argc, char **argv) {
    simulation s = {.device_count = 1};
    int size = 256, steps = 50, every = 10, rank, ranks, thread_level;
    const char *folder = ".";
    for (command_line line = {argc, argv, USAGE, 0}; next_argument(&line);)
        if (!take_number(&line, "--size", 3, 30000, &size) && !take_number(&line, "--steps", 1, 10000000, &steps) &&
            !take_number(&line, "--devices", 1, MAX_DEVICES, &s.device_count) &&
            !take_number(&line, "--every", 0, 10000000, &every) && !take_text(&line, "--pictures", &folder))
            refuse_argument(&line);

    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    slc_context *context;
    slc_program *program;
    MUST(slc_context_create(NULL, &context));
    MUST(slc_mpi_create(context, MPI_COMM_WORLD, &s.mpi));
    MUST(slc_program_create(context, &(slc_source){.data = heat_source, .path = "heat.cl"}, 1, &program));
    MUST(slc_program_kernel(program, "diffuse", &s.diffuse));
    share_out(&s, context, size, rank, ranks);
    for (int d = 0; d < s.device_count; d++) MUST(slc_kernel_build(s.diffuse, s.devices[d], NULL));
    slc_buffer *fields[2] = {make_field(context, &s.part), make_field(context, &s.part)};

    double started = seconds_now();
    for (int step = 1; step <= steps; step++) {
        take_step(&s, fields[(step - 1) % 2], fields[step % 2]);
        picture wanted = {s.part, folder, step};
        if (every && step % every == 0)
            MUST(slc_host_task(s.queues[0], write_picture,
                               SLC_ARGS(slc_read(fields[step % 2]), slc_bytes(&wanted, sizeof wanted)), NULL));
    }
    for (int d = 0; d < s.device_count; d++) MUST(slc_queue_wait(s.queues[d]));
    double seconds = seconds_now() - started;

    verdict found = judge(&s, context, fields[steps % 2], steps);
    bool right = found.error < 1e-15 * (steps + 100);
    if (rank == 0) {
        for (int d = 0; d < s.device_count; d++) print_device(s.devices[d]);
        printf("ranks: %d\nerror: %.3e\nchecksum: %016" PRIx64 "\nus/step: %.2f\n", ranks, found.error, found.checksum,
               1e6 * seconds / steps);
        print_counters(s.devices, s.device_count);
        if (!right) fprintf(stderr, "heat: the field differs from the exact one by more than rounding\n");
    }

    MUST(slc_mpi_destroy(s.mpi));
    for (int d = 0; d < s.device_count; d++) slc_release(s.queues[d]);
    void *handles[] = {fields[0], fields[1], s.diffuse, program, context};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) slc_release(handles[i]);
    MPI_Finalize();
    return !right;
}
