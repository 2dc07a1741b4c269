/* A decode step of a Llama-style transformer with half-precision weights, written for a GPU: a group for each row.
 * peers/plain.c does the same in C. Drivers without group functions define WITHOUT_GROUP_FUNCTIONS. */
#define GROUP 32

#ifdef WITHOUT_GROUP_FUNCTIONS
float group_combine(local float *partial, float value, bool takes_most) {
    int l = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    partial[l] = value;
    for (int d = GROUP / 2; d > 0; d /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < d) partial[l] = takes_most ? fmax(partial[l], partial[l + d]) : partial[l] + partial[l + d];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return partial[0];
}
#define BEGIN_GROUP local float partial[GROUP]; const int l = get_local_id(0), row = get_group_id(0)
#define work_group_reduce_add(value) group_combine(partial, value, false)
#define work_group_reduce_max(value) group_combine(partial, value, true)
#else
#define BEGIN_GROUP const int l = get_local_id(0), row = get_group_id(0)
#endif

kernel void embed(global float *x, global const half *weights, int at) {
    x[get_global_id(0)] = vload_half(at + get_global_id(0), weights);
}

kernel void rms_norm(global float *y, global const half *weights, global const float *x, int n, int at) {
    BEGIN_GROUP;
    float sum = 0;
    for (int i = l; i < n; i += GROUP) sum += x[i] * x[i];
    float scale = rsqrt(work_group_reduce_add(sum) / n + 1e-5f);
    for (int i = l; i < n; i += GROUP) y[i] = x[i] * scale * (1 + vload_half(at + i, weights));
}

float share_of_row(global const half *row, global const float *x, int n) {
    float sum = 0;
    for (int i = get_local_id(0); i < n / 4; i += GROUP) sum += dot(vloada_half4(i, row), ((global const float4 *)x)[i]);
    return sum;
}

kernel void project(global float *y, global const half *weights, global const float *x, int n, int at, int adds) {
    BEGIN_GROUP;
    float sum = work_group_reduce_add(share_of_row(weights + at + row * n, x, n));
    if (l == 0) y[row] = adds ? y[row] + sum : sum;
}

kernel void gated(global float *y, global const half *weights, global const float *x, int n, int at) {
    BEGIN_GROUP;
    float gate = work_group_reduce_add(share_of_row(weights + at + 2 * row * n, x, n));
    float up = work_group_reduce_add(share_of_row(weights + at + (2 * row + 1) * n, x, n));
    if (l == 0) y[row] = gate / (1 + exp(-gate)) * up;
}

/* Turns pairs of the query and the key, and appends the key and the value to the cache. */
kernel void rotate_and_keep(global float *qkv, global float *cache, int n, int head, int at, int position) {
    int i = 2 * get_global_id(0);
    if (i >= n) return;
    float angle = position * pow(10000.0f, -(float)(i % head) / head), c = cos(angle), s = sin(angle);
    global float *kept = cache + at + position * 2 * n;
    float q0 = qkv[i], q1 = qkv[i + 1], k0 = qkv[n + i], k1 = qkv[n + i + 1];
    qkv[i] = q0 * c - q1 * s, qkv[i + 1] = q0 * s + q1 * c;
    kept[i] = k0 * c - k1 * s, kept[i + 1] = k0 * s + k1 * c;
    kept[n + i] = qkv[2 * n + i], kept[n + i + 1] = qkv[2 * n + i + 1];
}

kernel void attend(global float *y, global const float *qkv, global const float *cache, int n, int head, int at,
                   int position) {
    BEGIN_GROUP;
    local float score[256];
    global const float *q = qkv + row * head, *keys = cache + at + row * head, *values = keys + n;
    float most = -INFINITY, sum = 0;
    for (int t = l; t <= position; t += GROUP) {
        float s = 0;
        for (int i = 0; i < head; i++) s += q[i] * keys[t * 2 * n + i];
        most = fmax(most, score[t] = s * rsqrt((float)head));
    }
    most = work_group_reduce_max(most);
    for (int t = l; t <= position; t += GROUP) sum += score[t] = exp(score[t] - most);
    sum = work_group_reduce_add(sum);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = l; i < head; i += GROUP) {
        float mixed = 0;
        for (int t = 0; t <= position; t++) mixed += score[t] * values[t * 2 * n + i];
        y[row * head + i] = mixed / sum;
    }
}

/* One matrix-vector product in the ways that people write it: a group or a work-item for each row, and scalars or
 * vectors. */
#define PRODUCT(name) kernel void name(global float *y, global const half *w, global const float *x, int n)
#define BY_GROUP BEGIN_GROUP; global const half *r = w + (size_t)row * n; float s = 0
#define END_GROUP s = work_group_reduce_add(s); if (l == 0) y[row] = s
#define BY_ITEM int row = get_global_id(0); global const half *r = w + (size_t)row * n

PRODUCT(group_half1) { BY_GROUP; for (int i = l; i < n; i += GROUP) s += vload_half(i, r) * x[i]; END_GROUP; }
PRODUCT(group_half4) { BY_GROUP; s = share_of_row(r, x, n); END_GROUP; }
PRODUCT(group_half8) {
    BY_GROUP;
    float8 a = 0;
    for (int i = l; i < n / 8; i += GROUP) a += vloada_half8(i, r) * vload8(i, x);
    s = dot(a.lo + a.hi, (float4)1);
    END_GROUP;
}
PRODUCT(item_half1) { BY_ITEM; float s = 0; for (int i = 0; i < n; i++) s += vload_half(i, r) * x[i]; y[row] = s; }
PRODUCT(item_half8) {
    BY_ITEM;
    float8 a = 0;
    for (int i = 0; i < n / 8; i++) a += vloada_half8(i, r) * vload8(i, x);
    y[row] = dot(a.lo + a.hi, (float4)1);
}
