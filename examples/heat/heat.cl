#pragma OPENCL EXTENSION cl_khr_fp64 : enable

/* One explicit step. `around` starts one row above and one column left of `next`.
 * Products with powers of two are exact, so the bits do not depend on which operations a compiler fuses. */
kernel void diffuse(global const double *restrict around, global double *restrict next, int pitch) {
    size_t i = get_global_id(1) * pitch + get_global_id(0);
    global const double *cell = around + i + pitch + 1;
    next[i] = 0.5 * cell[0] + 0.125 * ((cell[-1] + cell[1]) + (cell[-pitch] + cell[pitch]));
}
