/* A fountain. Particles are born and retired on every step, so no two steps launch the same ranges, and
 * the host needs the fastest speed before it can choose the next time step. The loop still replays. */
#include "../common.h"

#include <math.h>

static const char USAGE[] = "usage: particles [--steps S] [--rate R]\n"
                            "\n"
                            "  --steps S  time steps (default 5000)\n"
                            "  --rate R   particles born in a step, on average (default 100)\n";

extern const char particles_source[]; /* particles.cl, embedded by the build */

typedef struct particle {
    double x, y, vx, vy;
} particle;

static const double SPEED = 10, GRAVITY = 9.81, LIFETIME = 3;
static const double CELL = 0.25; /* no particle may go further in one step */

/* The particles of one step. They lie in order of birth, so the living ones are one range. */
typedef struct generation {
    size_t first;
    double birth;
} generation;

typedef struct fountain {
    slc_queue *queue;
    slc_kernel *emit, *push;
    slc_buffer *particles, *speeds, *fastest;
    generation *generations; /* one more than have been born, to mark their end */
    int oldest, born;
    size_t count;
    double time, dt, top_speed;
} fountain;

static slc_arg range_of(const fountain *f, slc_access access, size_t first, size_t count) {
    return slc_part(f->particles, access, first * sizeof(particle), count * sizeof(particle));
}

static void take_step(fountain *f, size_t rate) {
    while (f->oldest < f->born && f->time - f->generations[f->oldest].birth > LIFETIME) f->oldest++;
    size_t first = f->generations[f->oldest].first, end = f->generations[f->born].first;
    size_t added = 1 + (size_t)f->born * 7919 % (2 * rate - 1);
    if (end + added - first == f->count) added++;
    f->count = end + added - first;
    f->generations[f->born].birth = f->time;
    f->generations[++f->born].first = end + added;

    MUST(slc_launch(f->queue, f->emit, slc_range1(added),
                    SLC_ARGS(range_of(f, SLC_DISCARD, end, added), slc_i64((int64_t)end), slc_f64(SPEED)), NULL));
    MUST(slc_launch(
        f->queue, f->push, slc_range1(f->count),
        SLC_ARGS(range_of(f, SLC_WRITE, first, f->count), slc_discard(f->speeds), slc_f64(GRAVITY), slc_f64(f->dt)),
        NULL));
    MUST(slc_reduce(f->queue, SLC_MAX, SLC_F64, slc_in(f->fastest, 0), slc_in(f->speeds, 0), f->count, NULL));

    void *fastest;
    MUST(slc_map(f->fastest, SLC_READ, 0, SLC_TO_END, &fastest));
    f->top_speed = *(double *)fastest;
    MUST(slc_unmap(f->fastest, fastest));
    f->time += f->dt;
    f->dt = CELL / f->top_speed;
}

/* The method is exact under constant gravity, so each particle must lie on a parabola from the origin. */
static double largest_error(const fountain *f) {
    size_t first = f->generations[f->oldest].first;
    void *mapped;
    MUST(slc_map(f->particles, SLC_READ, first * sizeof(particle), f->count * sizeof(particle), &mapped));
    const particle *p = mapped;
    double largest = 0, top_speed = 0;
    for (const generation *g = f->generations + f->oldest; g < f->generations + f->born; g++) {
        for (size_t i = g[0].first; i < g[1].first; i++, p++) {
            double age = f->time - g->birth, launch_vy = p->vy + GRAVITY * age;
            double error = fabs(hypot(p->vx, launch_vy) - SPEED) + fabs(p->x - p->vx * age) +
                           fabs(p->y - (launch_vy - 0.5 * GRAVITY * age) * age);
            largest = isnan(error) ? INFINITY : fmax(largest, error);
            top_speed = fmax(top_speed, hypot(p->vx, p->vy));
        }
    }
    MUST(slc_unmap(f->particles, mapped));
    return largest + fabs(top_speed - f->top_speed);
}

int main(int argc, char **argv) {
    int steps = 5000, rate = 100;
    for (command_line line = {argc, argv, USAGE, 0}; next_argument(&line);)
        if (!take_number(&line, "--steps", 1, 1000000, &steps) && !take_number(&line, "--rate", 1, 1000000, &rate))
            refuse_argument(&line);

    fountain f = {.generations = allocate((size_t)steps + 1, sizeof(generation)), .dt = CELL / SPEED};
    size_t most = 2 * (size_t)rate * steps;
    slc_context *context;
    slc_program *program;
    MUST(slc_context_create(NULL, &context));
    slc_device *device = slc_device_at(context, 0);
    MUST(slc_queue_create(device, 0, &f.queue));
    MUST(slc_program_create(context, &(slc_source){.data = particles_source, .path = "particles.cl"}, 1, &program));
    MUST(slc_program_kernel(program, "emit", &f.emit));
    MUST(slc_program_kernel(program, "push", &f.push));
    MUST(slc_buffer_create(context, most * sizeof(particle), NULL, &f.particles));
    MUST(slc_buffer_create(context, most * sizeof(double), NULL, &f.speeds));
    MUST(slc_buffer_create(context, sizeof(double), NULL, &f.fastest));

    take_step(&f, rate); /* builds the kernels */
    double started = seconds_now();
    while (f.born < steps) take_step(&f, rate);
    double seconds = seconds_now() - started, error = largest_error(&f);

    print_device(device);
    printf("particles: %zu\ntime: %.6f\nerror: %.3e\nus/step: %.2f\n", f.count, f.time, error,
           steps > 1 ? 1e6 * seconds / (steps - 1) : 0);
    print_counters(&device, 1);
    bool right = error < 1e-8;
    if (!right) fprintf(stderr, "particles: some are not where they should be\n");

    void *handles[] = {f.fastest, f.speeds, f.particles, f.push, f.emit, program, f.queue, context};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) slc_release(handles[i]);
    free(f.generations);
    return !right;
}
