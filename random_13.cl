/* random_13, dimensions 1, size 81 1 1, group 1 1 1, offset 8 0 0 */
kernel void random_13(global const uint *in, global uint *out, uint first, uint n, local ulong *given) {
    const int id = get_global_id(0) - get_global_offset(0);
    out += first;
    ulong row[4] = {id, id, 9, id};
    uint plain = 7;
    {
        ulong kept1 = (ulong)id;
        row[(id & 3)] ^= kept1;
    }
    switch ((int)id & 7) {
        case 1: case 5:;
        if ((in[id] >> 11 & 1)) {
            for (int j = 0; j < 8 + 3; j++) plain = plain * 3 + ((global const uchar *)in)[id * 7 + j];
        }
        break;
        default:;
        case 3:;
    }
    uint sum = 1;
    MIX(plain);
    out[id] = sum;
}
