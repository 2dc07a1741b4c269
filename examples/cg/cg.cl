/* Conjugate gradients with the diagonal as preconditioner, in two kernels an iteration.
 *
 * Each group owns `span` consecutive rows, and leaves its part of each dot product for every group
 * of the next kernel to add up. So no kernel is spent on scalars, and none goes through the host.
 * A p is kept by the recurrence A p = A z + beta A p, which lets one kernel turn p and multiply.
 *
 * Vectors and the matrix are padded with empty rows to a multiple of GROUP, and arrays of parts with
 * zeros to MAX_GROUPS. Once there is a verdict, further iterations change neither it nor x.
 */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

/* As in solver.h. */
#define GROUP 256
#define MAX_GROUPS 1024
#define RUNNING 0
#define CONVERGED 1
#define INDEFINITE 2
#define OVERFLOWED 3
typedef struct {
    double rz, rr, goal;
    int iterations, verdict;
} progress;

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

/* Visits the group's rows GROUP at a time. The loops end in a barrier, which keeps the work-items in
 * step: a GPU then coalesces their accesses, and a CPU runs them as one vector loop. */
#define FOR_EACH_BLOCK(block, rows, span)                                                                              \
    for (int block = (int)get_group_id(0) * (span), end = min(block + (span), (rows)); block < end; block += GROUP)

double total(global const double *parts) {
    int i = get_local_id(0);
    double sum = parts[i];
    if (get_num_groups(0) > GROUP) sum += parts[i + GROUP] + parts[i + 2 * GROUP] + parts[i + 3 * GROUP];
    return work_group_reduce_add(sum);
}

void leave_part(global double *parts, double value) {
    double sum = work_group_reduce_add(value);
    if (get_local_id(0) == 0) parts[get_group_id(0)] = sum;
}

/* x = 0, r = b = 1 and z = r / diagonal. The goal is for r.r. */
KERNEL void start(int rows, int span, double goal, global const double *restrict inverse, global double *restrict x,
                  global double *restrict r, global double *restrict z, global double *restrict p,
                  global double *restrict ap, global double *restrict rz_parts, global double *restrict rr_parts,
                  global progress *restrict after) {
    double rz = 0, rr = 0;
    FOR_EACH_BLOCK(block, rows, span) {
        int i = block + (int)get_local_id(0);
        double b = i < rows ? 1 : 0;
        x[i] = p[i] = ap[i] = 0;
        r[i] = b;
        z[i] = b * inverse[i];
        rz += b * inverse[i];
        rr += b;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    leave_part(rz_parts, rz);
    leave_part(rr_parts, rr);
    if (get_global_id(0) == 0) {
        progress first = {0, 0, goal, 0, RUNNING};
        *after = first;
    }
}

/* Chooses the next direction, p = z + beta p, and gives A p and p.Ap. The first group also judges the residual. */
KERNEL void turn(int rows, int span, global const int *restrict row_start, global const int *restrict column,
                 global const double *restrict value, global const double *restrict z, global double *restrict p,
                 global double *restrict ap, global const double *restrict rz_parts,
                 global const double *restrict rr_parts, global double *restrict pap_parts,
                 global const progress *restrict before, global progress *restrict after) {
    int live_rows = before->verdict == RUNNING ? rows : 0;
    double old_rz = before->rz, rz = total(rz_parts), pap = 0;
    double beta = old_rz > 0 ? rz / old_rz : 0;
    FOR_EACH_BLOCK(block, live_rows, span) {
        int i = block + (int)get_local_id(0);
        double direction = z[i] + beta * p[i], image = beta * ap[i];
        for (int k = row_start[i], last = row_start[i + 1]; k < last; k++) image += value[k] * z[column[k]];
        p[i] = direction;
        ap[i] = image;
        pap += direction * image;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    leave_part(pap_parts, pap);
    if (get_group_id(0) == 0) {
        double rr = total(rr_parts);
        if (get_local_id(0) == 0) {
            progress now = *before;
            if (now.verdict == RUNNING) {
                now.rz = rz;
                now.rr = rr;
                if (rr <= now.goal) now.verdict = CONVERGED;
            }
            *after = now;
        }
    }
}

/* Moves along p to the lowest point: x += alpha p, r -= alpha A p and z = r / diagonal. Gives r.z and r.r. */
KERNEL void advance(int rows, int span, global const double *restrict inverse, global const double *restrict p,
                    global const double *restrict ap, global double *restrict x, global double *restrict r,
                    global double *restrict z, global const double *restrict pap_parts,
                    global double *restrict rz_parts, global double *restrict rr_parts,
                    global const progress *restrict before, global progress *restrict after) {
    int verdict = before->verdict;
    double old_rz = before->rz, pap = total(pap_parts), rz = 0, rr = 0;
    if (verdict == RUNNING) verdict = !isfinite(pap) ? OVERFLOWED : pap <= 0 ? INDEFINITE : RUNNING;
    int live_rows = verdict == RUNNING ? rows : 0;
    double alpha = verdict == RUNNING ? old_rz / pap : 0;
    FOR_EACH_BLOCK(block, live_rows, span) {
        int i = block + (int)get_local_id(0);
        double residual = r[i] - alpha * ap[i], scaled = residual * inverse[i];
        x[i] += alpha * p[i];
        r[i] = residual;
        z[i] = scaled;
        rz += residual * scaled;
        rr += residual * residual;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    leave_part(rz_parts, rz);
    leave_part(rr_parts, rr);
    if (get_global_id(0) == 0) {
        progress now = *before;
        now.verdict = verdict;
        now.iterations += verdict == RUNNING;
        *after = now;
    }
}
