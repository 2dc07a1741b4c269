/* Batched FFTs of 1,024 complex points: Stockham's self-sorting form in radix 4, one transform a group. */
#include "complex.clh"

#define POINTS 1024
#define QUARTER (POINTS / 4)

static void dft4(cfloat v[4]) {
    BUTTERFLY(v[0], v[2]);
    BUTTERFLY(v[1], v[3]);
    v[3] = TIMES_MINUS_I(v[3]);
    BUTTERFLY(v[0], v[1]);
    BUTTERFLY(v[2], v[3]);
    cfloat held = v[1];
    v[1] = v[2];
    v[2] = held;
}

kernel void fft1024(global const cfloat *in, global cfloat *out) {
    local cfloat exchange[POINTS];
    const int j = get_local_id(0);
    cfloat v[4];

    in += get_group_id(0) * POINTS;
    out += get_group_id(0) * POINTS;
    for (int r = 0; r < 4; r++) v[r] = in[j + r * QUARTER];

    for (int span = 1; span < POINTS; span *= 4) {
        const int k = j & (span - 1);
        const cfloat w = cis(-0.5f * M_PI_F * k / span), w2 = cmul(w, w);
        v[1] = cmul(v[1], w);
        v[2] = cmul(v[2], w2);
        v[3] = cmul(v[3], cmul(w, w2));
        dft4(v);
        for (int r = 0; r < 4; r++) exchange[(j - k) * 4 + k + r * span] = v[r];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int r = 0; r < 4; r++) v[r] = exchange[j + r * QUARTER];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < 4; r++) out[j + r * QUARTER] = v[r];
}
