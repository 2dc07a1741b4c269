/* The kernels of submits.c. Each advances one number as model_advance does, and takes one more kind of argument. */

kernel void with_ranges(global uint *x, global const uint *zero, global uint *copy, uint a) {
    *x = *x * 5 + *zero + a;
    *copy = *x;
}

typedef struct settings {
    uint a, zeros[5];
} settings;

kernel void with_struct(global uint *x, settings given) { *x = *x * 5 + given.a + given.zeros[4]; }

kernel void with_local(global uint *x, local uint *shared, uint a) {
    *shared = a;
    barrier(CLK_LOCAL_MEM_FENCE);
    *x = *x * 5 + *shared;
}

kernel void store_token(global uint *x, global ushort *key, global ushort *value, uint a) {
    *key = *value = 0;
    *x = *x * 5 + a;
}

kernel void attend(global uint *x, global const ushort *keys, global const ushort *values, uint a) {
    *x = *x * 5 + *keys + *values + a;
}
