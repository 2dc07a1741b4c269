/* loop_that_crashes_gcc_12, dimensions 2, size 25 4 1, group 0 0 0, offset 0 0 0 */
kernel void loop_that_crashes_gcc_12(global const uint *in, global uint *out, uint first, uint n) {
    const int id = get_global_id(0) + get_global_size(0) * (get_global_id(1));
    out += first;
    uint2 v = (uint2)((uint)((int)in[id]), (uint)(id));
    int row[4] = {n, (int)in[id], 15, 12};
    uint2 vectors[2] = {v, (uint2)((uint)(id))};
    int a = (int)in[id];
    if (any(v > (convert_uint4(vload4(0, row)).s13 ^ vectors[(id & 3) & 1]))) {
        for (int k1 = 0; k1 < 11; k1++) {
            a += (uint)(uint)((uint)(uint)k1 + (uint)6);
        }
    } else {
        v.s0 = (uint)v.s1;
    }
    uint sum = 1;
    MIX(a);
    MIX4(row);
    MIX(v.s0); MIX(v.s1);
    MIX(vectors[1].s0);
    out[id] = sum;
}
