// A dot product: each work-item takes a few float4s, and the group adds up in a tree.

#define PER_ITEM 4

kernel void partial_dots(global const float *a, global const float *b, global float *partial,
                         local float *sums) {
  const uint lid = get_local_id(0), size = get_local_size(0);
  float4 sum = {0, 0, 0, 0};
  for (uint k = 0, i = get_group_id(0) * size * PER_ITEM + lid; k < PER_ITEM; k++, i += size)
    sum = mad(vload4(i, a), vload4(i, b), sum);
  sum.lo += sum.hi;
  sums[lid] = sum.s0 + sum.s1;

  for (uint active = size / 2; active; active /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < active) sums[lid] += sums[lid + active];
  }
  if (!lid) partial[get_group_id(0)] = *sums;
}
