/* A stable radix sort of 32-bit keys, four bits a pass: count, scan the counts, scatter. */

enum { BITS = 4, DIGITS = 1 << BITS, GROUP = 128, EACH = 8, BLOCK = GROUP * EACH };
typedef unsigned int key;

inline uint digit_of(key k, uint shift) { return (k >> shift) & (DIGITS - 1); }

/* Every work-item of the group must call this. */
uint exclusive_sum(local uint *scratch, uint value, uint *total) {
  const uint me = get_local_id(0);
  scratch[me] = value;
  for (uint distance = 1; distance < GROUP; distance *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint left = me >= distance ? scratch[me - distance] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[me] += left;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint inclusive = scratch[me];
  *total = scratch[GROUP - 1];
  barrier(CLK_LOCAL_MEM_FENCE);
  return inclusive - value;
}

/* counts[digit][work-item], for the work-item's own run of keys. */
void count_run(global const key *keys, uint shift, local uint *counts) {
  const uint me = get_local_id(0);
  for (int d = 0; d < DIGITS; d++) counts[d * GROUP + me] = 0;
  for (int i = 0; i < EACH; i++) counts[digit_of(keys[get_global_id(0) * EACH + i], shift) * GROUP + me]++;
  barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void count(global const key *keys, global uint *table, uint shift) {
  local uint counts[DIGITS * GROUP];
  count_run(keys, shift, counts);
  const uint me = get_local_id(0);
  if (me >= DIGITS) return;
  uint sum = 0;
  for (int i = 0; i < GROUP; i++) sum += counts[me * GROUP + i];
  table[me * get_num_groups(0) + get_group_id(0)] = sum;
}

/* One group. `size` is a multiple of GROUP. */
kernel void scan_table(global uint *table, uint size) {
  local uint scratch[GROUP];
  global uint *mine = table + get_local_id(0) * (size / GROUP), *end = mine + size / GROUP;
  uint sum = 0, total;
  for (global uint *p = mine; p != end; ++p) sum += *p;
  sum = exclusive_sum(scratch, sum, &total);
  for (global uint *p = mine; p != end; ++p) {
    const uint here = *p;
    *p = sum;
    sum += here;
  }
}

kernel void scatter(global const key *keys, global key *sorted, global const uint *table, uint shift) {
  local uint counts[DIGITS * GROUP], scratch[GROUP], starts[DIGITS];
  const uint me = get_local_id(0);
  count_run(keys, shift, counts);

  uint sum = 0, total;
  for (int i = 0; i < DIGITS; i++) sum += counts[me * DIGITS + i];
  sum = exclusive_sum(scratch, sum, &total);
  for (int i = 0; i < DIGITS; i++) {
    const uint here = counts[me * DIGITS + i];
    counts[me * DIGITS + i] = sum;
    sum += here;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < DIGITS) starts[me] = table[me * get_num_groups(0) + get_group_id(0)] - counts[me * GROUP];
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int i = 0; i < EACH; i++) {
    const key k = keys[get_global_id(0) * EACH + i];
    const uint d = digit_of(k, shift);
    sorted[starts[d] + counts[d * GROUP + me]++] = k;
  }
}
