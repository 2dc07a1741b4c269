/* random_1000000012, dimensions 1, size 83 1 1, group 0 0 0, offset 0 0 0 */
/* OpenCL C 3.0 */
kernel void random_1000000012(global const uint *in, global uint *out, uint first, uint n) {
    const int id = get_global_id(0);
    out += first;
    int other[4];
    for (int j = 0; j < 4; j++) other[j] = j + ((int)in[id]);
    uint plain = 14;
    other[2] = (int)in[(id + 0) / 3];
    {
        int k1 = 0;
        do {
            plain++;
        } while (++k1 < 4 && (id % 3 != 0));
        plain += k1;
    }
    uint sum = 1;
    MIX(plain);
    MIX4(other);
    out[id] = sum;
}
