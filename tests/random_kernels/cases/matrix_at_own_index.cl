/* matrix_at_own_index, dimensions 1, size 120 1 1, group 24 1 1, offset 0 0 0 */
char exchange_bytes(local char *tile, uint from) { BARRIER; char x = tile[from % 24]; BARRIER; return x; }
kernel void matrix_at_own_index(global const uint *in, global uint *out, uint first, uint n, local char *given) {
    const int id = get_global_id(0);
    out += first;
    const int lid = get_local_id(0);
    local char tile[24];
    tile[lid] = id;
    local char rows[24][4];
    local char *own = rows[lid];
    vstore4((char4)((char)(id * 7 - 9)), 0, own);
    char grid[2][4] = {{14, 6}, {9, (int)in[id], 0}};
    { char theirs = exchange_bytes(tile, (uint)own[(id & 3)]); grid[3 & 1][((int)grid[(id % 3) & 1][(in[id] >> 1 & 3)] & 3)] ^= theirs; }
    uint sum = 1;
    MIX4(own);
    out[id] = sum;
}
