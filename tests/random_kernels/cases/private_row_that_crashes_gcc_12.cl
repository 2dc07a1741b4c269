/* private_row_that_crashes_gcc_12, dimensions 1, size 106 1 1, group 0 0 0, offset 5 0 0 */
kernel void private_row_that_crashes_gcc_12(global const uint *restrict in, global uint *out, uint first, uint n) {
    const int id = get_global_id(0) - get_global_offset(0);
    out += first;
    int2 v = (int2)((int)(id), (int)(id));
    uint row[4] = {id, id, 5, id};
    v = as_int2(as_uint2(select(v, convert_int4(vload4(0, row)).s21, as_uint2(v))) + as_uint2(v));
    uint sum = 1;
    MIX(v.s0); MIX(v.s1);
    out[id] = sum;
}
