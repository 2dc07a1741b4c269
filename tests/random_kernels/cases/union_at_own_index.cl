/* union_at_own_index, dimensions 2, size 32 3 1, group 16 1 1, offset 0 0 0 */
kernel void union_at_own_index(global const uint *in, global uint *out, uint first, uint n, local uchar *given) {
    const int id = get_global_id(0) + get_global_size(0) * (get_global_id(1));
    out += first;
    uchar a = 5;
    union { uint whole; uchar bytes[4]; short halves[2]; } u = {id};
    const int lid = get_local_id(0) + get_local_size(0) * (get_local_id(1));
    local uchar rows[16][4];
    local uchar *own = rows[lid];
    vstore4((uchar4)((uchar)(id)), 0, own);
    uchar *p = &a;
    uchar row[4] = {id, id, 5, id};
    a ^= (uchar)u.halves[(convert_long_sat((short)vload2(0, own + (id & 3) % 3).y) & 3) & 1];
    p = (((id < 10 * 5) ? row : row) + (id & 3));
    uint sum = 1;
    MIX4(own);
    out[id] = sum;
}
