#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double x, y, vx, vy;
} particle;

/* Launches particles from the origin, each at its own angle. */
kernel void emit(global particle *born, long first, double speed) {
    size_t i = get_global_id(0);
    double turns = (first + i) * 0.6180339887498949, angle = turns - floor(turns) - 0.5;
    particle p = {0, 0, speed * sin(angle), speed * cos(angle)};
    born[i] = p;
}

/* A velocity Verlet step. */
kernel void push(global particle *live, global double *speeds, double gravity, double dt) {
    size_t i = get_global_id(0);
    particle p = live[i];
    p.x += dt * p.vx;
    p.y += dt * (p.vy - 0.5 * dt * gravity);
    p.vy -= dt * gravity;
    live[i] = p;
    speeds[i] = sqrt(p.vx * p.vx + p.vy * p.vy);
}
