/* The kernels of the overhead workloads. sluice, OpenCL and CUDA all compile this file; model.h mirrors it in C.
 * None of them commutes with its neighbours, so a lost, repeated or reordered launch changes the result. */

kernel void advance(global uint *x, uint a) { x[get_global_id(0)] = x[get_global_id(0)] * 5 + a; }

kernel void carry(global const uint *from, global uint *to, uint a) {
    to[get_global_id(0)] = from[get_global_id(0)] * 5 + a;
}

kernel void stir(global uint *x) { x[get_global_id(0)] ^= x[get_global_id(0)] >> 7; }

kernel void fold(global const uint *from, global uint *to) { to[get_global_id(0)] += from[get_global_id(0)]; }

#define MIX(k) kernel void mix##k(global uint *x) { *x = *x * (2 * k + 3) + k * k + 1; }
MIX(0) MIX(1) MIX(2) MIX(3) MIX(4) MIX(5) MIX(6) MIX(7)

/* A task whose length is `grain` steps that no compiler can shorten. */
kernel void cell(global const uint *a, global const uint *b, global const uint *c, global uint *out, uint grain) {
    uint v = *a * 3 + *b * 5 + *c * 7 + 1;
    for (uint i = 0; i < grain; i++) {
        v ^= v << 13;
        v ^= v >> 17;
        v ^= v << 5;
    }
    *out = v;
}

kernel void triad(global float *a, global const float *b, global const float *c, float s) {
    size_t i = get_global_id(0);
    a[i] = b[i] + s * c[i];
}
