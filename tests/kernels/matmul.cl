/*
 * C = A * B for square row-major matrices, through tiles in local memory.
 * Build with -DTILE=n, the side of a work-group.
 */
#ifndef TILE
#error "TILE must be defined"
#endif

#define AT(m, row, col) m[(row) * n + (col)]

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void matmul(__global const float* restrict A, __global const float* restrict B, __global float* restrict C, const int n)
{
    __local float As[TILE][TILE];
    __local float Bs[TILE][TILE];

    const int tx = get_local_id(0), ty = get_local_id(1);
    const int col = get_group_id(0) * TILE + tx;
    const int row = get_group_id(1) * TILE + ty;
    float sum = 0.0f;

    for (int base = 0; base < n; base += TILE)
    {
        As[ty][tx] = AT(A, row, base + tx);
        Bs[ty][tx] = AT(B, base + ty, col);
        barrier(CLK_LOCAL_MEM_FENCE);

        #pragma unroll
        for (int k = 0; k < TILE; ++k)
            sum += As[ty][k] * Bs[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    AT(C, row, col) = sum;
}
