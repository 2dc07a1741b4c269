/* A step of heat diffusion in three dimensions, by a 7-point stencil. The faces keep their values. */

struct grid {
    int nx, ny, nz;
    float centre, neighbour;
};

#define IDX(x, y, z) ((x) + g.nx * ((y) + g.ny * (z)))

kernel void diffuse(struct grid g, global const float *u, global float *next)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);

    if (x == 0 || y == 0 || z == 0 || x == g.nx - 1 || y == g.ny - 1 || z == g.nz - 1) {
        next[IDX(x, y, z)] = u[IDX(x, y, z)];
        return;
    }
    next[IDX(x, y, z)] = g.centre * u[IDX(x, y, z)]
                       + g.neighbour * (u[IDX(x - 1, y, z)] + u[IDX(x + 1, y, z)]
                                      + u[IDX(x, y - 1, z)] + u[IDX(x, y + 1, z)]
                                      + u[IDX(x, y, z - 1)] + u[IDX(x, y, z + 1)]);
}
