/* random_1000000002, dimensions 3, size 22 1 3, group 0 0 0, offset 0 0 0 */
typedef struct { char b; int t[4]; struct { char c; int a; } inner;  } S_1000000002;
/* OpenCL C 3.0 */
kernel void random_1000000002(global const uint *in, global uint *out, uint first, uint n) {
    const int id = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * (get_global_id(2)));
    out += first;
    int a = 5;
    int *p = &a;
    S_1000000002 s = {id, {(int)in[id], 1, 13}, {1, 6}};
    S_1000000002 *sp = &s;
    global int *column = (global int *)(out + 128);
    {
        int kept1 = min((int)(id - 10), (int)in[1]);
        switch (id) {
            case -1: case 2:;
            (*p) ^= (uint)(*sp).b;
            break;
            case 7:;
        }
        switch (((int)(*p) & 3)) {
            case 0:;
            case 2:;
            break;
            default:;
            column[id] += (uint)(char)(mul_hi((char)in[(id + 13) / 3], (char)column[id]) / (((char)(column + 128 + 4 * id)[3] & 15) + 1));
        }
        (*&a) ^= kept1;
    }
    uint sum = 1;
    out[id] = sum;
}
