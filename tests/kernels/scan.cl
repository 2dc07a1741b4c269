// Exclusive prefix sums by an up-sweep and a down-sweep. A group takes two elements a work-item,
// and pads its scratch against bank conflicts, as code for the GPUs of 2009 did.

#define LOG_BANKS 5
#define PAD(i) ((i) + ((i) >> LOG_BANKS))

__kernel void scan_blocks(__global const uint *in, __global uint *out, __global uint *totals, __local uint *scratch)
{
	int lid = get_local_id(0);
	int n = 2 * get_local_size(0);
	int first = get_group_id(0) * n;
	int ai = lid, bi = lid + n / 2;
	int stride = 1;

	scratch[PAD(ai)] = in[first + ai];
	scratch[PAD(bi)] = in[first + bi];

	for (int active = n >> 1; active > 0; active >>= 1) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (lid < active) {
			int left = stride * (2 * lid + 1) - 1, right = left + stride;
			scratch[PAD(right)] += scratch[PAD(left)];
		}
		stride <<= 1;
	}
	if (lid == 0) {
		totals[get_group_id(0)] = scratch[PAD(n - 1)];
		scratch[PAD(n - 1)] = 0;
	}
	for (int active = 1; active < n; active <<= 1) {
		stride >>= 1;
		barrier(CLK_LOCAL_MEM_FENCE);
		if (lid < active) {
			int left = stride * (2 * lid + 1) - 1, right = left + stride;
			uint held = scratch[PAD(left)];
			scratch[PAD(left)] = scratch[PAD(right)];
			scratch[PAD(right)] += held;
		}
	}
	barrier(CLK_LOCAL_MEM_FENCE);

	out[first + ai] = scratch[PAD(ai)];
	out[first + bi] = scratch[PAD(bi)];
}

// Launched with the same groups as scan_blocks, once the totals have been scanned in turn.
__kernel void add_offsets(__global uint2 *data, __global const uint *offsets)
{
	data[get_global_id(0)] += offsets[get_group_id(0)];
}
