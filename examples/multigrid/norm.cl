/* The norm of the finest level's residual, in two launches. The grids are those of cycle.cl. */

/* A group for each row. */
kernel void square_rows(global float *sums, global const float *u, global const float *f, int n) {
    int row = get_group_id(0), pitch = n + 2;
    float sum = 0;
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) {
        int k = (row + 1) * pitch + i + 1;
        float r = f[k] - 4 * u[k] + u[k - 1] + u[k + 1] + u[k - pitch] + u[k + pitch];
        sum += r * r;
    }
    sum = work_group_reduce_add(sum);
    if (get_local_id(0) == 0) sums[row] = sum;
}

/* One group. */
kernel void root_of_sum(global float *norm, global const float *sums, int n) {
    float sum = 0;
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) sum += sums[i];
    sum = work_group_reduce_add(sum);
    if (get_local_id(0) == 0) *norm = sqrt(sum);
}
