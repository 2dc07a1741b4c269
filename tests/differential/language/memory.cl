/* Atomics and copies by a group. Only what does not depend on the order of work-items is compared. */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define WAIT barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* The whole group works on cells 0 to 9, and then each work-item on one of its own, to see the old values. */
#define ATOMICS(prefix, space, type, memory) { \
    volatile space type *cells = (volatile space type *)(memory), *own = cells + 10 + me; \
    type x = (type)a * 65537u, y = b; \
    WAIT; \
    if (me < 10) cells[me] = me == 6 ? -1 : 0; \
    *own = x; \
    WAIT; \
    prefix##add(cells, x); prefix##sub(cells + 1, x); prefix##inc(cells + 2); prefix##dec(cells + 3); \
    prefix##min(cells + 4, x); prefix##max(cells + 5, x); prefix##and(cells + 6, x | (type)0x0ff0f0ff); \
    prefix##or(cells + 7, x & (type)0x0ff0f0ff); prefix##xor(cells + 8, x); \
    for (type seen = 0, was; (was = prefix##cmpxchg(cells + 9, seen, seen + me)) != seen;) seen = was; \
    WAIT; \
    PUT(cells[me % 10]); \
    ulong olds = prefix##add(own, y); \
    olds = olds * 3 + prefix##sub(own, x); olds = olds * 3 + prefix##inc(own); olds = olds * 3 + prefix##max(own, x); \
    olds = olds * 3 + prefix##dec(own); olds = olds * 3 + prefix##min(own, y); olds = olds * 3 + prefix##xor(own, x); \
    olds = olds * 3 + prefix##or(own, y); olds = olds * 3 + prefix##and(own, x); olds = olds * 3 + prefix##xchg(own, y); \
    olds = olds * 3 + prefix##cmpxchg(own, c & 1 ? y : x, (type)5); \
    PUT(olds); PUT(*own); \
}

KERNEL(atomics_of_32_bits) {
    local int shared[80];
    BEGIN;
    const int me = get_local_id(0);
    global int *mine = scratch + 256 * get_group_id(0);
    ATOMICS(atomic_, local, int, shared)
    ATOMICS(atomic_, global, uint, mine)
    ATOMICS(atom_, local, uint, shared)
    ATOMICS(atom_, global, int, mine)
    global float *real = (global float *)(scratch + 1024) + item;
    *real = 2.5f;
    mem_fence(CLK_GLOBAL_MEM_FENCE); read_mem_fence(CLK_GLOBAL_MEM_FENCE); write_mem_fence(CLK_LOCAL_MEM_FENCE);
    PUT(2 * atomic_xchg(real, (float)item)); PUT(*real);
}

KERNEL(atomics_of_64_bits) {
    local long shared[80];
    BEGIN;
    const int me = get_local_id(0);
    global int *mine = scratch + 256 * get_group_id(0);
    ATOMICS(atom_, local, long, shared)
    ATOMICS(atom_, global, ulong, mine)
    ATOMICS(atom_, global, long, mine)
}

KERNEL(count_across_groups_ungrouped) { BEGIN; PUT(atomic_inc(scratch + 2000) < 127); atomic_max(scratch + 2001, a); }
KERNEL(read_the_count) { BEGIN; PUT(scratch[2000]); PUT(scratch[2001]); }

KERNEL(copies_odd_groups) {
    local int whole[100];
    local short3 triples[10];
    local uchar strided[50];
    BEGIN;
    const int me = get_local_id(0), group = get_group_id(0);
    global int *mine = scratch + 2048 + 512 * group;
    prefetch(in + item, 4);
    event_t events[2];
    events[0] = async_work_group_copy(whole, in + 7 * group, 100, 0);
    events[1] = async_work_group_copy(triples, (global const short3 *)in + group, 10, 0);
    async_work_group_strided_copy(strided, (global const uchar *)in + group, 50, 7, events[1]);
    wait_group_events(2, events);
    PUT(whole[99 - me]); PUT(triples[me % 10].z); PUT(strided[49 - me]);
    WAIT;
    whole[me] ^= a;
    WAIT;
    event_t done = async_work_group_copy(mine, whole, 40, 0);
    done = async_work_group_strided_copy(mine + 100, whole, 37, 3, done);
    wait_group_events(1, &done);
    WAIT;
    PUT(mine[40 - me]); PUT(mine[100 + 3 * (36 - me)]); PUT(mine[101 + 3 * me]);
}
