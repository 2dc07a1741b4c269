/* short_rows_that_crash_clang_14, dimensions 1, size 75 1 1, group 0 0 0, offset 0 0 0 */
kernel void short_rows_that_crash_clang_14(global const uint *in, global uint *out, uint first, uint n) {
    const int id = get_global_id(0);
    out += first;
    ushort other[4];
    for (int j = 0; j < 4; j++) other[j] = j + ((int)in[id]);
    ushort row[4] = {id, (int)in[id], 14, id};
    ushort a = (int)in[id];
    for (int k1 = 0; k1 < ((uint)other[(id % 3)] & 3); k1++) {
        if ((id & 1)) {
        } else {
            for (int j = 0; j < 4; j++) row[j] ^= (ushort)a;
        }
    }
    uint sum = 1;
    MIX4(row);
    MIX4(other);
    out[id] = sum;
}
