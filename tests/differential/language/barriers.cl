/* Ranges, and barriers wherever they may stand. Values of every kind live across them. */
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)

size_t flat_local_id(void) {
    return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

#define PUT_RANGE \
    PUT(get_work_dim()); \
    for (uint d = 0; d < 3; d++) { \
        PUT(get_global_id(d)); PUT(get_global_size(d)); PUT(get_global_offset(d)); \
        PUT(get_local_id(d)); PUT(get_local_size(d)); PUT(get_group_id(d)); PUT(get_num_groups(d)); \
    }

KERNEL(range_2d) { BEGIN; PUT_RANGE }

KERNEL(transposed_3d) {
    local int tile[2][2][4];
    BEGIN;
    PUT_RANGE
    tile[get_local_id(2)][get_local_id(1)][get_local_id(0)] = a;
    WAIT;
    PUT(tile[get_local_id(1)][get_local_id(2)][3 - get_local_id(0)]); PUT(flat_local_id());
}

int from_neighbour(local int *cells, int mine, int distance) {
    cells[get_local_id(0)] = mine;
    WAIT;
    if (distance == 0) { WAIT; return -1; }
    int theirs = cells[(get_local_id(0) + distance) % get_local_size(0)];
    WAIT;
    return theirs;
}

int summed(local int *cells, int mine) {
    for (int distance = 1; distance < 8; distance *= 2) mine += from_neighbour(cells, mine, distance);
    return mine;
}

KERNEL(in_helpers_odd_groups) {
    local int cells[64], others[64];
    BEGIN;
    const int group = get_group_id(0);
    int found = from_neighbour(cells, a, group); PUT(found);
    found = (b & 7) + summed(cells, a & 255) * 2 + summed(others, b & 255); PUT(found);
    found = from_neighbour(cells, from_neighbour(cells, c, 1), 2); PUT(found);
    found = group == 1 && from_neighbour(cells, a, 1) > 0; PUT(found);
    found = group ? from_neighbour(cells, a, 3) : summed(cells, 1); PUT(found);
    for (int i = 0; from_neighbour(cells, i, 1) < 3; i += from_neighbour(others, 1, 5)) PUT(i);
}

KERNEL(in_control_flow) {
    local int cells[64];
    local int flag;
    BEGIN;
    const int me = get_local_id(0), group = get_group_id(0);
    uint x = a;
#define ROTATE(by) cells[me] = x; WAIT; x = x * 3 + cells[(me + (by)) % 64]; WAIT
    for (int i = 0; i < 6; i++) {
        if (i == group) continue;
        for (int j = i; j < 3; j++) { ROTATE(j + 1); }
        if (i == 3 + group) break;
        if (b & 1 << i) x++;
    }
    PUT(x);
    switch (group) {
    case 0: ROTATE(1);
    case 1: ROTATE(2); break;
    default: ROTATE(3);
    }
    PUT(x);
    do { /* until the group agrees, by a value that only memory makes the same for all */
        WAIT;
        if (me == 0) flag = 0;
        WAIT;
        if (x > 1000) x /= 7, flag = 1;
        WAIT;
    } while (flag);
    PUT(x);
    int rounds = 0;
again:
    ROTATE(7);
    if (++rounds < 2 + group) goto again;
    PUT(x);
    if (group == 1) return;
    ROTATE(9);
    PUT(x);
}

KERNEL(live_values) {
    local int cells[64];
    local struct { float4 v; char c; } record;
    BEGIN;
    const int me = get_local_id(0);
    int array[5] = {a, b, c}, *pointer = &array[me % 5], same = 1, once = 0;
    struct { char c; long3 v; } both = {a, (long3)(a, b, c)};
    local int *cell = cells + (me ^ 5);
    bool odd = a & 1;
    if (odd) same = 2; /* a constant, but not for all */
    int before = in[0] + scratch[get_group_id(0)];
    *cell = b;
    if (me == 9) record.v = (float4)(1, 2, 3, c & 15), record.c = a;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (me == 0) scratch[get_group_id(0)] = 77;
    scratch[64 + item] = c;
    *pointer ^= cells[me];
    a ^= 1, in += me;
    for (int i = 0; i < (b & 3); i++) once = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    PUT(before); PUT(scratch[64 + (item ^ 1)]); PUT(array[me % 5]); PUT(array[1]); PUT(both.c + both.v.z); PUT(*cell);
    PUT(odd); PUT(same); PUT(once); PUT(a); PUT(*in); PUT(record.v.w + record.c);
}
