/* The work-group functions of OpenCL C 2.0. Reals are whole numbers, so that sums are exact in any order. */
#define FLAT (get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
#define SIZE (get_local_size(0) * get_local_size(1) * get_local_size(2))
#undef min /* PoCL makes macros of these */
#undef max
#define OP_add(x, y) ((x) + (y))
#define OP_min(x, y) ((x) < (y) ? (x) : (y))
#define OP_max(x, y) ((x) > (y) ? (x) : (y))

#ifdef WITHOUT_GROUP_FUNCTIONS
/* A reference driver that has only OpenCL C 1.2 works the definitions out in local memory. */
#define SHARE(type, x) local type *all = (local type *)cells; \
    barrier(CLK_LOCAL_MEM_FENCE); all[FLAT] = x; barrier(CLK_LOCAL_MEM_FENCE)
#define FOLD(name, op, type, x, identity, count) { \
    SHARE(type, x); \
    type r = identity; \
    for (size_t i = 0; i < (count); i++) r = OP_##op(r, all[i]); \
    PUT(BITS_##type(r)); }
#define PICK(type, x, flat, place) { SHARE(type, x); PUT(BITS_##type(all[flat])); }
#define VOTE(name, op, x, identity) FOLD(name, op, int, (x) != 0, identity, SIZE)
#else
#define FOLD(name, op, type, x, identity, count) { type r = work_group_##name##_##op((type)(x)); PUT(BITS_##type(r)); }
#define PICK(type, x, flat, place) { type r = work_group_broadcast((type)(x), place); PUT(BITS_##type(r)); }
#define VOTE(name, op, x, identity) { int r = work_group_##name(x); PUT(r != 0); }
#endif

#define IN_A_ROW 5, 2
#define IN_A_PLANE 3, 0, 1
#define BITS_int
#define BITS_uint
#define BITS_long
#define BITS_ulong
#define BITS_float(x) as_int(x + 0.f)
#define BITS_double(x) as_long(x + 0.)
#define FORMS(op, type, x, identity) \
    FOLD(reduce, op, type, x, identity, SIZE) \
    FOLD(scan_inclusive, op, type, x, identity, FLAT + 1) \
    FOLD(scan_exclusive, op, type, x, identity, FLAT)
#define OPERATIONS(type, x, least, most) FORMS(add, type, x, 0) FORMS(min, type, x, most) FORMS(max, type, x, least)

KERNEL(whole_warps) {
    local long cells[64];
    BEGIN;
    OPERATIONS(int, a >> 8, INT_MIN, INT_MAX)
    OPERATIONS(double, b, -INFINITY, INFINITY)
    PICK(float, a >> 8, 41, 41)
    VOTE(any, max, item == 70, 0)
    VOTE(all, min, item != 70, 1)
}

KERNEL(part_of_a_warp_odd_groups) {
    local long cells[64];
    BEGIN;
    OPERATIONS(ulong, (ulong)a * b, 0, ULONG_MAX)
    OPERATIONS(float, b >> 16, -INFINITY, INFINITY)
    for (size_t round = 0; round <= get_group_id(0); round++) {
        FOLD(reduce, add, uint, c + round, 0, SIZE)
        PICK(long, (long)a * b, 36 - round, 36 - round)
    }
}

KERNEL(in_rows_2d) {
    local long cells[64];
    BEGIN;
    FORMS(max, uint, a, 0)
    PICK(int, b, 5 + 8 * 2, IN_A_ROW)
}

KERNEL(in_planes_3d) {
    local long cells[64];
    BEGIN;
    FORMS(min, long, (long)a * b, LONG_MAX)
    PICK(double, b, 3 + 4 * 2, IN_A_PLANE)
}
