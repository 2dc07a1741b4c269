/* Loops in kernels for groups of one. The turns of those named `together` run in gangs, and the others' must not.
 * No sum has a product for a term, since the C compiler may or may not fuse those. */
#define KERNEL(name) kernel void name(global const ulong *restrict in, global ulong *out, uint zero)
#define BEGIN const int n = 29 + get_group_id(0); out += 512 * get_group_id(0)
#define REAL(j) ((float)(int)in[j] / ((in[j] >> 54) + 1))

KERNEL(together_sums_keep_their_order) {
    BEGIN;
    float sum = 0;
    float4 force = 0;
    int j;
    for (j = 2; j < n; j++) {
        float x = REAL(j);
        sum += x / 3;
        if (in[j] & 1) continue;
        force.xyz -= (float3)(x, x / 7, j);
    }
    out[0] = as_uint(sum), out[1] = as_ulong(force.xy), out[2] = as_ulong(force.zw), out[3] = j;
}

KERNEL(together_members_that_are_only_read) {
    BEGIN;
    local struct { float x, pull; } atoms[40];
    for (int j = 0; j < 40; j++) atoms[j].x = REAL(j), atoms[j].pull = 0;
    for (uint j = 0; j < n; j++) {
        float apart = atoms[j + 1].x - atoms[j].x;
        if (apart < 0) atoms[in[j] % 4].pull += apart / 3;
    }
    for (int j = 0; j < 4; j++) out[j] = as_uint(atoms[j].pull);
}

KERNEL(together_steps_at_the_end) {
    BEGIN;
    uint bits = in[99], place = 5, count = 0;
    for (int j = 0; j < n; j++) {
        if (bits & 1) out[count++] = in[place] + get_local_size(0);
        bits >>= 1;
        place += 3;
    }
    out[100] = bits, out[101] = place, out[102] = count;
}

void walk_bits(uint *bits, int n, global const ulong *in, global ulong *out) {
    for (int j = 0; j < n; j++) {
        if (*bits & 1) out[j] = in[j];
        *bits >>= 1;
    }
}

KERNEL(together_steps_through_a_helpers_pointer) {
    BEGIN;
    uint bits = in[99];
    walk_bits(&bits, n, in, out);
    out[100] = bits;
}

KERNEL(together_tests_of_what_is_carried) {
    BEGIN;
    float least = INFINITY, x, total = 0;
    int where = -1;
    for (int j = 0; j < n; j++) {
        x = REAL(j);
        if (x < least) least = x, where = j;
        float before = total;
        total = before + (isnan(before) ? REAL((1L << 40) + j) : x / 3);
    }
    out[0] = as_uint(least), out[1] = where, out[2] = as_uint(total);
}

KERNEL(together_values_of_an_ordered_block) {
    BEGIN;
    float sum = 0;
    for (int j = 0; j < n; j++) {
        float part = REAL(j);
        sum += part;
        part = sum / 3;
        out[j] = as_uint(part / 5);
    }
}

KERNEL(tied_by_a_sum_in_two_places) {
    BEGIN;
    float sum = 0;
    for (int j = 0; j < n; j++) {
        sum += REAL(j);
        if (in[j] & 1) sum /= 3;
    }
    out[0] = as_uint(sum);
}

KERNEL(tied_through_another_pointer) {
    BEGIN;
    global ulong *next = out + 1;
    for (int j = 0; j < n; j++) {
        ulong old = out[j];
        bool is_odd = in[j] & 1;
        if (is_odd) next[j] = old + in[j];
    }
}

kernel void tied_through_a_pointer_that_changes_its_buffer(global ulong *restrict in, global ulong *restrict out) {
    BEGIN;
    global ulong *from = in;
    from = out;
    for (int j = 0; j < n; j++) {
        ulong old = from[j];
        bool is_odd = in[j] & 1;
        if (is_odd) out[j + 1] = old + in[j];
    }
}

KERNEL(tied_through_a_pointer_to_a_variable) {
    BEGIN;
    float sum = 1, *same = &sum;
    for (int j = 0; j < n; j++) {
        float old = *same;
        bool is_odd = in[j] & 1;
        if (is_odd) sum = old + REAL(j);
    }
    out[0] = as_uint(sum);
}

KERNEL(tied_through_a_union) {
    BEGIN;
    union { uint bits; float real; } both[40] = {0};
    for (int j = 0; j < n; j++) {
        float old = both[j].real;
        bool is_odd = in[j] & 1;
        if (is_odd) both[j + 1].bits = as_uint(old + 1);
    }
    for (int j = 0; j < 40; j++) out[j] = both[j].bits;
}

KERNEL(tied_through_a_call) {
    BEGIN;
    for (int j = 0; j < n; j++) {
        ulong2 old = vload2(j, out);
        bool is_odd = in[j] & 1;
        if (is_odd) vstore2(old + in[j], j + 1, out);
    }
}

KERNEL(tied_to_its_bound) {
    BEGIN;
    int end = n;
    for (int j = 0; j < end; j++)
        if (in[j] & 1) end -= 5;
    out[0] = end;
}

KERNEL(tied_to_its_counter) {
    BEGIN;
    for (int j = 0; j < n; j++)
        if (in[j] & 1) out[j++] = 1;
}

KERNEL(tied_by_a_break) {
    BEGIN;
    for (int j = 0; j < n; j++) {
        if (in[j] % 8 == 0) break;
        out[j] = 1;
    }
}

KERNEL(tied_by_a_continue_on_what_is_carried) {
    BEGIN;
    int count = 0;
    for (int j = 0; j < n; j++) {
        if (count++ % 3 == 0) continue;
        out[j] = in[j];
    }
}
