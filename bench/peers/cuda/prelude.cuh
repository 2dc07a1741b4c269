/* Goes before an OpenCL C file, to make CUDA C of it for NVRTC's -default-device. It covers only what
 * the files that device.c names use, and owes nothing to sluice's own translation. */
typedef unsigned uint;
#undef __global__ /* it is spelt with the word that the second line below takes away */
#define kernel extern "C" __attribute__((__global__))
#define global
#define reqd_work_group_size(x, y, z) launch_bounds(x *y *z)
#define local __attribute__((shared))
#define get_global_id(dimension) (dimension ? blockIdx.y * blockDim.y + threadIdx.y : blockIdx.x * blockDim.x + threadIdx.x)
#define get_local_id(dimension) threadIdx.x
#define get_group_id(dimension) blockIdx.x
#define get_local_size(dimension) blockDim.x
#define get_global_size(dimension) (gridDim.x * blockDim.x)
#define get_num_groups(dimension) gridDim.x
#define barrier(flags) __syncthreads()

/* With DEPENDENT, each kernel starts with AWAIT. Loads through restricted pointers could move above it. A
 * grid of many groups lets the next start only as it ends, since the signal would cost it a third of its time. */
#if defined DEPENDENT && __CUDA_ARCH__ >= 900
#define restrict
#define AWAIT                                                                                                          \
    if (gridDim.x * gridDim.y <= 4096) asm volatile("griddepcontrol.launch_dependents;");                                                                 \
    asm volatile("griddepcontrol.wait;" ::: "memory");
#else
#define restrict __restrict__
#define AWAIT
#endif

/* For cg's groups of 256. */
static __device__ double work_group_reduce_add(double value) {
    __shared__ double warps[8];
    for (int distance = 16; distance; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
    __syncthreads();
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    return ((warps[0] + warps[1]) + (warps[2] + warps[3])) + ((warps[4] + warps[5]) + (warps[6] + warps[7]));
}

/* For groups of whole warps, up to 256. */
template <class T, class F> static __device__ T across_group(T value, F combine) {
    __shared__ T warps[8];
    for (int distance = 16; distance; distance /= 2) value = combine(value, __shfl_xor_sync(~0u, value, distance));
    __syncthreads();
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = warps[0];
#pragma unroll
    for (int warp = 1; warp < 8; warp++)
        if (32 * warp < blockDim.x) value = combine(value, warps[warp]);
    return value;
}
static __device__ float work_group_reduce_add(float value) {
    return across_group(value, [](float a, float b) { return a + b; });
}
static __device__ float work_group_reduce_max(float value) {
    return across_group(value, [](float a, float b) { return fmaxf(a, b); });
}
static __device__ int work_group_reduce_min(int value) {
    return across_group(value, [](int a, int b) { return min(a, b); });
}

/* For decoder.cl. A graph's VARYING argument is read from memory, and copied to nearer memory for later kernels. */
struct fetched_int {
    const volatile int *from;
    int *copy;
    __device__ operator int() const {
        int value = *from;
        if (copy) *copy = value;
        return value;
    }
};
#define INFINITY __int_as_float(0x7f800000)
typedef unsigned short half;
static __device__ float widen(half value) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value));
    return wide;
}
static __device__ float vload_half(int index, const half *from) { return widen(from[index]); }
static __device__ float4 vloada_half4(int index, const half *from) {
    ushort4 four = ((const ushort4 *)from)[index];
    return {widen(four.x), widen(four.y), widen(four.z), widen(four.w)};
}
static __device__ float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

/* The round trip's launch, which also leaves its result in mapped host memory. */
kernel void advance_and_tell(uint *x, uint a, volatile uint *told) {
    AWAIT
    *told = *x = *x * 5 + a;
}

/* One launch a level: a block for each task, whose arguments come in a table. */
struct level_table {
    uint *cells[32][4];
};
kernel void level(const __grid_constant__ level_table table, uint grain) {
    AWAIT
    uint *const *cells = table.cells[blockIdx.x];
    uint v = *cells[0] * 3 + *cells[1] * 5 + *cells[2] * 7 + 1;
    for (uint i = 0; i < grain; i++) {
        v ^= v << 13;
        v ^= v >> 17;
        v ^= v << 5;
    }
    *cells[3] = v;
}

/* BabelStream's kernels, for blocks of 1,024. */
#define BABEL(name, statement)                                                                                         \
    kernel void name(double *a, double *b, double *c, double s) {                                                      \
        size_t i = get_global_id(0);                                                                                   \
        statement;                                                                                                     \
    }
BABEL(babel_copy, c[i] = a[i])
BABEL(babel_mul, b[i] = s * c[i])
BABEL(babel_add, c[i] = a[i] + b[i])
BABEL(babel_triad, a[i] = b[i] + s * c[i])

kernel void babel_dot(const double *a, const double *b, double *sums, size_t size) {
    __shared__ double parts[1024];
    double own = 0;
    for (size_t i = get_global_id(0); i < size; i += blockDim.x * gridDim.x) own += a[i] * b[i];
    parts[threadIdx.x] = own;
    for (uint half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
    }
    if (!threadIdx.x) sums[blockIdx.x] = parts[0];
}

/* Writes four words to mapped host memory, and then a flag that the host spins on. */
kernel void publish(const unsigned long long *from, volatile unsigned long long *to) {
    AWAIT
    unsigned long long a = from[0], b = from[1], c = from[2], d = from[3];
    to[0] = a, to[1] = b, to[2] = c, to[3] = d;
    __threadfence_system();
    to[4] = 1;
}
