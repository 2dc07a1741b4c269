/* Sub-groups of the size SIZE. Reals are whole numbers, so that sums are exact in any order. */
#define SUB_KERNEL(name) __attribute__((intel_reqd_sub_group_size(SIZE))) KERNEL(name)
#define FOLDS(f, x) PUT(f##_add(x)); PUT(f##_min(x)); PUT(f##_max(x))

int total(int x) { return sub_group_reduce_add(x); }

void uniform_functions(global long *out, int a, int b) {
    PUT(get_sub_group_local_id() + 100 * get_sub_group_id());
    PUT(get_sub_group_size() + 100 * get_max_sub_group_size() + 10000 * get_num_sub_groups());
    FOLDS(sub_group_reduce, a);
    FOLDS(sub_group_reduce, (ulong)a * b);
    FOLDS(sub_group_reduce, (float)(a % 999));
    FOLDS(sub_group_scan_inclusive, (uint)b);
    FOLDS(sub_group_scan_exclusive, b);
    PUT(sub_group_scan_inclusive_add((double)a));
    PUT(sub_group_broadcast(a, 0) + sub_group_broadcast((long)b, get_sub_group_size() - 1));
    PUT(!!sub_group_any(a % 7 == 0) + 2 * !!sub_group_all(a % 23 != 0));
}

SUB_KERNEL(uniform) { BEGIN; uniform_functions(out, a, b); }
SUB_KERNEL(uniform_odd_groups) { BEGIN; uniform_functions(out, a, b); }

SUB_KERNEL(narrow_types) {
    BEGIN;
    FOLDS(sub_group_reduce, (char)a);
    FOLDS(sub_group_scan_exclusive, (ushort)b);
    PUT(sub_group_reduce_max((half)(a % 99)));
    PUT(as_int(sub_group_broadcast(as_uchar4(c), 1)));
    PUT(sub_group_broadcast((float3)(a % 9, 2, b % 9), 2).z);
}

SUB_KERNEL(shuffles) {
    BEGIN;
    uint lane = get_sub_group_local_id();
    PUT(sub_group_shuffle(a, (uint)b % SIZE));
    PUT(sub_group_shuffle_xor((long)a << 20, 3));
    PUT(sub_group_shuffle((short)a, SIZE - 1));
    float up = sub_group_shuffle_up((float)(a % 999), 2), down = sub_group_shuffle_down((double)(b % 999), 1);
    PUT(lane >= 2 ? up : 0);
    PUT(lane + 1 < SIZE ? down : 0);
    PUT(sub_group_rotate(a, -3));
    PUT(sub_group_clustered_rotate(b, 1, 4));
    PUT(intel_sub_group_shuffle((int2)(a, b), (uint)c % SIZE).y);
    PUT(intel_sub_group_shuffle_xor(a, 1));
    PUT(intel_sub_group_shuffle_down(a, b, 3));
    PUT(intel_sub_group_shuffle_up(a, b, 3));
    global uint *own = (global uint *)scratch + 2 * SIZE * (item / SIZE);
    intel_sub_group_block_write2(own, (uint2)(a, b));
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    PUT(own[2 * SIZE - 1 - lane]);
    PUT(intel_sub_group_block_read4((global const uint *)in + 64).w);
}

SUB_KERNEL(in_branches) {
    BEGIN;
    if (a & 3) {
        uint4 votes = sub_group_ballot(b & 1);
        PUT(votes.x);
        PUT(sub_group_ballot_bit_count(votes) + 100 * sub_group_ballot_inclusive_scan(votes) + 10000 * sub_group_ballot_exclusive_scan(votes));
        PUT(!!sub_group_inverse_ballot(votes) + 2 * !!sub_group_ballot_bit_extract(votes, 2));
        PUT(votes.x ? sub_group_ballot_find_lsb(votes) + 100 * sub_group_ballot_find_msb(votes) : 0);
        PUT(!!sub_group_elect() + 2 * !!sub_group_non_uniform_all(c & 15) + 4 * !!sub_group_non_uniform_any(!(c & 7)));
        PUT(sub_group_broadcast_first(c));
        FOLDS(sub_group_non_uniform_reduce, b);
        PUT(sub_group_non_uniform_reduce_mul(b | 1));
        PUT(sub_group_non_uniform_scan_inclusive_xor(c));
        PUT(sub_group_non_uniform_scan_exclusive_or(c & 0x1111));
        PUT(sub_group_non_uniform_scan_exclusive_and((uchar)(c | b)));
        PUT(!!sub_group_non_uniform_reduce_logical_xor(c >> 1 & 1));
        PUT(sub_group_clustered_reduce_max(b, 4));
    } else {
        PUT(sub_group_non_uniform_reduce_add(1));
        PUT(!!sub_group_non_uniform_all_equal(b & 1));
    }
    PUT(sub_group_clustered_reduce_add(a, 2));
#if SIZE < 64 /* where those of Intel's driver are wrong */
    PUT(get_sub_group_eq_mask().x ^ 3 * get_sub_group_lt_mask().x ^ 5 * get_sub_group_le_mask().x);
    PUT(get_sub_group_gt_mask().x ^ 3 * get_sub_group_ge_mask().x);
#endif
}

/* Sub-groups take different numbers of turns, and their lanes part within each. */
void loops_and_barriers(global long *out, int a, int b, local int *sums) {
    int sum = 0;
    for (uint turn = 0; turn <= get_sub_group_id(); turn++) {
        sum += total(a >> turn);
        if (b >> turn & 1) sum ^= sub_group_non_uniform_reduce_max(a);
    }
    sum = sub_group_reduce_min(sum);
    if (!get_sub_group_local_id()) sums[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    PUT(sums[get_num_sub_groups() - 1 - get_sub_group_id()]);
    if (a & 1) b = sub_group_non_uniform_reduce_add(b);
    PUT(work_group_scan_inclusive_add(b));
}

SUB_KERNEL(with_barriers) { BEGIN; local int sums[16]; loops_and_barriers(out, a, b, sums); }
SUB_KERNEL(with_barriers_odd_groups) { BEGIN; local int sums[16]; loops_and_barriers(out, a, b, sums); }
