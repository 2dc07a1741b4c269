/* Compiled to SPIR-V by the build, with none of sluice's help. */
typedef struct {
    char tag;
    float3 position;
    short counts[3];
} padded;

typedef struct __attribute__((packed)) {
    char tag;
    long value;
} tight;

kernel void add(global uint *x, uint k) { x[get_global_id(0)] += k; }

kernel void every_kind(global long *out, constant int *table, local int *shared, char c, uint3 v, padded p, tight t) {
    shared[get_local_id(0)] = table[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)] + c + v.z + p.counts[2] + t.value;
}

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void in_eights(global uint *x) {
    x[get_global_id(0)] = get_local_size(0);
}
