/* Each kernel leans on one thing that a gang may wrongly assume. All arithmetic is exact. */
#define KERNEL(name) kernel void name(global const ulong *in, global ulong *out, uint zero)
#define BEGIN const size_t id = get_global_id(0); const uint a = in[id], b = in[id] >> 32; out += 16 * id

KERNEL(steps_that_wrap) {
    BEGIN;
    uint before = (uint)id - 5, near_top = (uint)id + 0xfffffff3u;
    int wrapped = (int)(id + 0x7ffffffdUL);
    out[0] = before, out[1] = near_top, out[2] = wrapped;
    out[3] = before < 20, out[4] = id - 5 < 20, out[5] = (long)id - 21 < 0, out[6] = 77 >= id, out[7] = id == a % 128;
    out[8] = (id + 3) & 7, out[9] = id >> 2, out[10] = id / 8 + id % 24 + (id & 23) + (id >> 3);
    out[11] = ((int)id - 64) / 8, out[12] = (char)(id * 3), out[13] = (uint)(id << 29);
    if (id >= 5) out[14] = in[before];
    out[15] = in[127 - id] ^ in[clamp((int)id - 2, 0, 99)];
}

KERNEL(ways_out_of_loops) {
    BEGIN;
    int k, total = 0, same = 1;
    for (k = 0; k < 9; k++) {
        if (a >> k & 1) continue;
        for (int j = 0; j < b % 5; j++) {
            if (j + k == 6) break;
            if (a % 31 == j) return;
            total += j * k;
        }
        if (b >> k & a >> 20 & 1) break;
        same *= 3;
    }
    out[0] = k, out[1] = total, out[2] = same;
    int n = 0;
    do {
        if (zero == 0 && n == 4) break;
        out[3] += n;
    } while (++n < a % 7);
    out[4] = n;
    if (a & 1) { k = 0; while (k < 3) k++; } else k += 100;
    out[5] = k;
    int late;
    if (b & 1) for (late = 0; late < 3; late++) out[6] += late;
}

KERNEL(switches) {
    BEGIN;
    int v = 0;
    for (int i = 0; i < 3; i++) {
        switch ((a >> 3 * i) % 7) {
            int inner;
        case 0: v += 1;
        default: inner = 5; v += inner; if (b & 1) break;
        case 3: v *= 2; continue;
        case 5: return;
        }
        switch (i) { case 1: if (b & 2) break; v += 100; case 2: v += 1000; }
        out[i] = v;
    }
    out[3] = v;
}

typedef struct { char tag; short2 pair; float weight[3]; } item;
void bump(int *p, int by) { *p += by; }
item make(uint bits) { item made = {bits, (short2)(bits >> 3, 7), {1, bits & 255}}; return made; }

KERNEL(private_memory) {
    BEGIN;
    uchar narrow[5] = {1, 2, 3};
    int2 pairs[4] = {(int2)(a), (int2)(b)};
    item items[2] = {make(a), make(b)};
    int x = 1, y = 2;
    union { uint whole; uchar bytes[4]; } both = {a};
    for (int i = 0; i < 5; i++) narrow[(a >> i) % 5] += 100 + i;
    if (b & 4) pairs[a & 3].yx = pairs[b & 3];
    bump(a & 1 ? &x : &y, 10);
    bump(&y, 5);
    items[b & 1].weight[a % 3] += 2;
    for (int i = 0; i < 4; i++) out[i] = narrow[i] + as_ulong(pairs[i]);
    out[4] = x * 100 + y, out[5] = both.bytes[b & 3], out[6] = items[0].weight[1] + items[1].weight[2] + items[a & 1].pair.x;
    int2 v = (int2)(a, b);
    v = v.yx;
    out[7] = as_ulong(v), out[8] = make(a).tag;
}

KERNEL(accesses_of_every_width) {
    const size_t id = get_global_id(0);
    global const char *bytes = (global const char *)in;
    global const int *nowhere = 0;
    ((global short *)out)[id] = bytes[id];
    if (bytes[id] > -100) ((global uchar *)(out + 64))[id] = ((global const ushort *)in)[id] >> 3;
    ((global char4 *)(out + 128))[id] = ((global const char4 *)in)[id].wzyx >> 1;
    if (id != 40) ((global int2 *)(out + 256))[id] = ((global const int2 *)in)[id].yx;
    ((global ulong2 *)(out + 512))[id] = ((global const ulong2 *)in)[id].yx;
    out[1024 + id] = id > 1000 ? nowhere[0] : id < 1000 || *nowhere;
    if (id == 17) out[1200] = in[id];
    atomic_add((global uint *)(out + 1201) + id % 3, bytes[id]);
}

KERNEL(barriers_among_masks) {
    BEGIN;
    local uint shared[32];
    const int me = get_local_id(0);
    uint kept[3] = {a, b}, carried = a;
    if (me > 26) return;
    shared[me] = a;
    barrier(CLK_LOCAL_MEM_FENCE);
    /* The same for all, though nothing shows it. */
    for (int round = me - me / 1 * 1 + (a & 0); round < 3; round++) {
        uint next = shared[(me + 1 + round) % 27];
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[me] = next + carried;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (next & 1) continue;
        kept[round] ^= carried = carried * 3 + next;
    }
    out[0] = carried, out[1] = kept[0] + kept[1] + kept[2], out[2] = shared[26 - me];
}

KERNEL(group_functions) {
    BEGIN;
    uint total = 0;
    for (int i = 0; i < 2; i++) total += work_group_reduce_add(a >> i) + work_group_scan_exclusive_max(b + total);
    out[0] = total, out[1] = work_group_scan_inclusive_add(1), out[2] = work_group_broadcast(a, 13);
    out[3] = work_group_reduce_min((long)in[id]), out[4] = work_group_all(a != 0) && work_group_any(b == 0);
}

int first_set(local const uint *flags, int count) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) % 3 == 2) return -2;
    for (int i = 0; i < count; i++) if (flags[i] & 4) return i;
    return -1;
}

KERNEL(what_a_group_has_in_common) {
    BEGIN;
    local uint shared[32];
    const uint me = get_local_id(0);
    uint step = 1, rounds, own = 0, unshared = 5, kept[2] = {a}, *through = kept;
    if (get_group_id(0) == 2) { out[0] = me; return; }
    shared[me] = a;
    out[0] = step;
    step += 2; /* not before the line above */
    out[1] = step;
    for (uint d = 16, turn = 0; d; d >>= 1, own += b, turn++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < d) shared[me] += shared[me + d] + turn;
        if (d == (get_group_id(0) & 1) * 2) break;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (a >> turn & 1) continue;
        unshared *= 3;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2] = shared[0], out[3] = own, out[4] = unshared, out[5] = first_set(shared, 8);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (8 == me) out[6] = 1;
    if (8 >= me && a & 1) out[7] = 1;
    if (get_global_id(0) == 40) out[8] = 1;
    if (me > 8) out[9] = 1;
    shared[0] = 77; /* all agree on it */
    uint seen = shared[0];
    rounds = 3;
    do through[1] += work_group_reduce_add(seen) + work_group_reduce_add((float)(b >> rounds & 255)); while (--rounds);
    out[10] = through[0] + through[1], out[11] = work_group_reduce_max((float)(a & 255));
    if (me & 1) return;
    out[12] = step;
}

KERNEL(sparse_rows) {
    BEGIN;
    global const uchar *column = (global const uchar *)(in + 8);
    int k = a % 9 - 4;
    uint sum = a, last = b % 9;
    for (int i = 0; i < 5; i++) sum = (sum ^ sum >> 7) * 5 + (sum << 3 ^ b) * a; /* so that gangs pay */
    for (; k < (int)last - 3; k++) sum += in[column[k]] ^ in[column[k] + 1];
    out[0] = sum, out[1] = k;
}

KERNEL(pointers_that_differ) {
    BEGIN;
    int first[4] = {a, 2, 3, 4}, second[4] = {5, b}, *walker = first;
    int *chosen = a & 1 ? first : second;
    for (int i = 0; i < b % 3; i++) walker++;
    chosen[b & 3] += 50;
    out[0] = *walker, out[1] = first[1] + second[1], out[2] = make(a).weight[b % 3];
    global const ulong *absent = 0;
    if (id == 1000) out[3] = absent[id - 1];
    item pair[2] = {make(a), make(b)};
    pair[a & 1].tag = 7;
    out[4] = id > 1000 ? pair[1].tag : 3;
}

typedef struct __attribute__((packed)) { char tag; int count; double weight; } tight;
typedef ulong2 loose_pair __attribute__((aligned(1)));

KERNEL(odd_alignments) {
    BEGIN;
    char line[7] __attribute__((aligned(64))), wide[3] __attribute__((aligned(1024)));
    local char odd[3], shared[5] __attribute__((aligned(512)));
    bool unset;
    tight own[2] = {{1, a, 2}};
    own[a & 1].count += 3;
    line[a % 7] = wide[a % 3] = odd[0] = shared[0] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    unset = b & 1;
    out[0] = (size_t)line % 64 + (size_t)wide % 1024 + (size_t)shared % 512, out[1] = own[0].count + unset;
    out[2] = ((global const tight *)in)[id].count, out[3] = ((global const loose_pair *)((global const char *)in + 3))[id].y;
}

KERNEL(values_that_do_not_fit) {
    BEGIN;
    float real = as_float(a);
    int scaled = b, near_top = (int)id + 0x7ffffffc;
    scaled *= real;
    out[0] = (int)real, out[1] = (uint)real, out[2] = (long)real, out[3] = (ulong)real, out[4] = (uchar)real;
    out[5] = scaled, out[6] = convert_int_sat(real), out[7] = fabs(real) < 100 ? (short)real : 0;
    out[8] = (int)a * (int)b + 1 > (int)a * (int)b, out[9] = near_top, out[10] = (int)a << (b & 31), out[11] = -(int)(a << 31);
    out[12] = as_uint((ushort2)(a, b) * (ushort2)(b, a)), out[13] = (int)(a << 31) / ((int)(b % 3) - 1);
}

KERNEL(guards_kept_in_variables) {
    BEGIN;
    bool is_inner = id != 0, is_low = id < 45 + zero, is_odd = a & 1, is_marked = (uint)id * 3 - 20 == zero + 1;
    int two = 2 + zero, is_past = id > 98;
    bool both = is_inner & is_low, either = is_marked | !is_low;
    if (both) out[0] = in[id - 1];
    if (either) out[1] = in[id]; else out[2] = in[id];
    if (is_inner & is_odd) out[3] = in[id];
    if (is_low & two) out[4] = in[id];
    if (is_past & is_inner) out[5] = in[id];
    if (id + 0x100000000 != 17 + zero) out[6] = in[id];
    if (71 + zero != id) out[7] = in[id];
    if (!is_marked) out[8] = in[id];
    if ((int)id == 64 + zero) return;
    out[9] = in[id];
}

KERNEL(addresses_in_bytes) {
    BEGIN;
    global const uchar *bytes = (global const uchar *)in;
    int at = id * 4 + 1 - 1, safe = at < 300 ? at : 0, chosen = zero ? 3 * (int)id : at;
    out[0] = *(global const uint *)(bytes + safe), out[1] = *(global const uint *)(bytes + chosen);
    out[2] = *(global const ushort *)(bytes + 600 - 2 * id), out[3] = *(in + 200 - (uint)id);
    out[4] = *(global const ulong *)(bytes + (id + (a % 16 == 0)) * 8);
    global const uint *kept = (global const uint *)(bytes + safe);
    if (a & 1) out[5] = *kept;
    out[6] = mad24(-3, 5, 2) * (long)a + (mad24(1u << 20, 1u << 12, 7u) + b) % mad24(3u, 2u, 1u);
}

KERNEL(narrow_numbers_with_gaps) {
    BEGIN;
    global const char *c = (global const char *)in;
    global const short *s = (global const short *)in;
    out[0] = c[2 * id], out[1] = c[3 * id + 1], out[2] = c[4 * id], out[3] = c[5 * id], out[4] = s[2 * id + 1];
    out[5] = ((global const uchar *)c)[3 * id], out[6] = ((global const ushort *)s)[2 * id], out[7] = s[3 * id];
    if (a & 7) out[8] = c[3 * id];
    out[9] = c[id] + s[id];
}

KERNEL(divisors_that_vary) {
    BEGIN;
    int x = id % 5 ? a : INT_MIN, y = id % 3 ? (int)b >> id % 32 : (int)(id % 2) - 1;
    out[0] = x / y, out[1] = x % y, out[2] = a / (uint)y, out[3] = a % (uint)y;
    out[4] = x / (int)(zero - 1), out[5] = x / (int)zero, out[6] = (zero + 1000) % (b >> 24), out[7] = ~0u / (~0u - id % 2);
    const int seven = mad24(3, 2, 1), none = mad24(3, 2, -6), minus_one = mad24(3, 2, -7);
    out[8] = x / seven, out[9] = x % seven, out[10] = x / none, out[11] = x / minus_one;
    out[12] = as_uint(copysign((float)x, (float)y)), out[13] = as_uint(copysign(2.5f, (float)x));
}

KERNEL(stores_that_other_lanes_may_read) {
    BEGIN;
    int unread = 1, other_branch = 2, next_turn = 3, in_test = 0, chosen = 4;
    if (a & 1) unread += 5, out[0] = unread;
    if (a & 2) other_branch = 7, out[1] = other_branch; else out[1] = other_branch;
    for (int i = 0; i < 3; i++)
        if (b >> i & 1) next_turn *= 5, out[2 + i] = next_turn;
    do {
        if (a & 4) in_test += 2;
    } while (out[5]++, ++in_test < 6);
    if (a & 8) out[6] = (a & 16 ? chosen++ : 0), out[7] = chosen;
}

KERNEL(words_with_gaps_and_repeats) {
    BEGIN;
    global const uint *words = (global const uint *)in;
    out[0] = words[2 * id + 1], out[1] = words[3 * id], out[2] = words[4 * id + zero];
    out[3] = words[id / 2], out[4] = words[(id + 1) / 2], out[5] = words[(id + in[0] % 2) / 2], out[6] = words[id / 3];
    if (a & 3) out[7] = words[3 * id], out[8] = words[(id + 1) / 2];
}

KERNEL(wide_numbers) {
    BEGIN;
    long x = id < 64 ? a >> 1 : id % 5 ? in[id] : LONG_MIN, y = id < 96 ? b % 9 : (long)(id % 3) - 1;
    out[0] = x / y, out[1] = x % y, out[2] = (ulong)x / (ulong)y, out[3] = id % (zero + 7), out[4] = id / zero;
    out[5] = (id + 0x7fffffc0) / (zero + 1), out[6] = (id + 0xffffffc0) % (zero + 77);
    ulong past = id - 13 + zero;
    long over = id + (LONG_MAX - 20) + zero;
    if (past < 50) out[7] = in[id];
    if (past > 50) out[8] = in[id];
    if (over <= 0) out[9] = in[id];
    if (over >= 0) out[10] = in[id];
    if (past != 2) out[11] = in[id];
    for (long i = id + zero; i < 300; i += zero + 101) out[12] += in[i];
}

KERNEL(variables_with_several_jobs) {
    BEGIN;
    uint x = 1, i, last = 0;
    if (a & 1) x = 2;
    out[0] = x;
    x = b;
    for (i = 0; i < 3; i++) {
        out[1] += x + last;
        if (a >> i & 2) continue;
        x = a + i;
        if (b >> i & 1) break;
        x = 5, last = i;
    }
    out[2] = x, out[3] = i;
    i = id % 8;
    do {
        out[4] += x;
        x = in[i];
        if (x & 1) continue;
        out[5] += i;
    } while ((i += 5) < 11);
    out[6] = x;
}
