/* OpenCL C 2.0's generic pointers, variables at program scope, and atomics. */
typedef struct { int *to; int value; } slot;

void add(int *to, const int *from) { *to += from[0]; }
int *later(int *p, int by) { return p ? p + by : 0; }
#ifdef __SLUICE__
int where(void *p, int right) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p) + 8 * get_fence(p); }
#else /* Intel's driver for the CPU takes every pointer to be in every space */
int where(void *p, int right) { return right + 8 * (right == 2 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); }
#endif
float4 four(const float *from) { return vload4(0, from); }
int count(volatile atomic_int *n) { return atomic_fetch_add_explicit(n, 1, memory_order_relaxed, memory_scope_work_group); }

KERNEL(known_spaces) {
    BEGIN;
    local int near[64];
    int own[4] = {a, b, c, 1}, *walker = 0, whole[2];
    float reals[4] = {1, 2, 3, a % 99}, part;
    near[get_local_id(0)] = b;
    add(own, in + item), add(later(own, 1), &near[get_local_id(0)]), add(near + get_local_id(0), own + 2);
    for (walker = own; walker < own + 3; walker++) PUT(*walker);
    PUT(near[get_local_id(0)] + (walker - own) + (later(0, 1) == 0));
    PUT(where(scratch, 1) + 100 * where(near, 2) + 10000 * where(own, 4));
    PUT(four(reals).w + fract(a % 99 + 0.5f, (float *)&part) * 2 + part);
    PUT(*(global const int *)later((int *)in, 5) + sizeof(whole));
}

KERNEL(spaces_chosen_as_it_runs) {
    BEGIN;
    local int near[64];
    local atomic_int turns;
    int own = a;
    if (!get_local_id(0)) atomic_init(&turns, 0);
    near[get_local_id(0)] = b, scratch[item] = c;
    barrier(CLK_LOCAL_MEM_FENCE);
    slot slots[] = {{&own, 1}, {near + get_local_id(0), 2}, {scratch + item, 3}};
    int *chosen = slots[(uint)a % 3].to, *other = b & 1 ? chosen : &own;
    add(other, &slots[(uint)c % 3].value);
    int space = 4 >> (uint)a % 3;
    PUT(where(chosen, space) + 100 * where(other, b & 1 ? space : 4));
    PUT(own + near[get_local_id(0)] + scratch[item]);
    count(c & 1 ? (atomic_int *)&turns : (atomic_int *)(scratch + 200 + get_group_id(0)));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    PUT(atomic_load(&turns) + 100 * scratch[200 + get_group_id(0)]);
}

int remembered[128], launches = 5;
const int primes[] = {2, 3, 5, 7};
global int *global last = &remembered[127];
atomic_uint bits = ATOMIC_VAR_INIT(0);

int next_number(int item) {
    static int numbers[128];
    return numbers[item]++;
}

KERNEL(variables_are_set) {
    BEGIN;
    PUT(remembered[item] + next_number(item) + 10 * next_number(item));
    remembered[item] = a;
    add(remembered + item, primes + (b & 3));
    if (item == 3) launches++;
    atomic_fetch_xor(&bits, (uint)c);
}

KERNEL(variables_last_between_kernels) {
    BEGIN;
    PUT(remembered[127 - item] + *last);
    PUT(launches + 10 * next_number(item));
    PUT(atomic_load(&bits));
}

KERNEL(c11_atomics) {
    BEGIN;
    global atomic_int *own = (global atomic_int *)scratch + 300 + item;
    local atomic_uint most;
    local atomic_float sum;
    if (!get_local_id(0)) atomic_init(&most, 0), atomic_init(&sum, 0);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    atomic_store_explicit(own, a, memory_order_release);
    int expected = b & 1 ? a : b;
    PUT(atomic_compare_exchange_strong(own, &expected, c) + 2L * expected);
    PUT(atomic_exchange(own, 7) + (long)atomic_fetch_sub(own, b));
    PUT(atomic_fetch_min_explicit(own, c, memory_order_acq_rel, memory_scope_device));
    PUT(atomic_load_explicit(own, memory_order_acquire));
    global atomic_flag *flag = (global atomic_flag *)scratch + 500 + item;
    PUT(atomic_flag_test_and_set(flag));
    PUT(atomic_flag_test_and_set(flag));
    atomic_flag_clear(flag);
    atomic_fetch_max(&most, (uint)a);
    atomic_fetch_add_explicit(&sum, (float)(b % 999), memory_order_relaxed);
    atomic_fetch_max_explicit((global atomic_float *)scratch + 700 + get_group_id(0), (float)(c % 999), memory_order_relaxed);
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    PUT(atomic_load(&most));
    PUT(atomic_load(&sum) + 100000 * as_float(scratch[700 + get_group_id(0)]));
}
