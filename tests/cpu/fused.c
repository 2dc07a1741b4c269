/* Chains that the cpu back end compiles as one loop give the bits of separate launches.
 *
 * SLUICE_TEST_SEED picks the random chains, and SLUICE_TEST_CHAINS how many there are. */
#include "support/fixture.h"

/* An array is then large enough for two threads' chains to be compiled. */
enum { ARRAY_BYTES = 512 << 10, ARRAYS = 3, MOST_LAUNCHES = 7 };

static void set_up_compiling(const char *mode) {
    if (!is_x86_with_fma()) SKIP("does not apply: chains are compiled only on x86 with FMA");
    test_setenv("SLUICE_FUSE", mode);
    test_setenv("SLUICE_CACHE_MB", "0");
    test_setenv("SLUICE_LINGER_US", "1000000");
    set_up_with((slc_context_options){.cpu_threads = 2});
}

static uint64_t state;
static uint32_t draw(uint32_t bound) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % bound;
}
#define PICK(choices) (choices)[draw(COUNT_OF(choices))]

/* ---- Running a chain both ways ---- */

typedef struct launch {
    slc_kernel *kernel;
    int a, b, out, n; /* three arrays, and a bound for guards */
    bool renews;      /* `out` is a new buffer, and the old one is released */
} launch;

typedef struct chain {
    slc_range range;
    launch launches[MOST_LAUNCHES];
    size_t count;
    slc_buffer *arrays[2][ARRAYS]; /* the second set is for separate launches */
} chain;

static slc_kernel *make_kernel(const char *type, const char *value, const char *body) {
    const char *source = test_format(
        "typedef %s T; typedef struct { float by[2]; } S; constant S table = {{0.%uf, -0.25f}};\n"
        "T value(T x, T y, float c, int flag) { %s }\n"
        "void put(global T *to, T x) { *to = x; }\n"
        "int stride(void) { return get_global_size(0); }\n"
        "kernel void k(global const T *a, global const T *b, global T *out, int n, float c, int flag) { %s }",
        type, draw(100), value, body);
    return kernel_of(new_program(source), "k");
}

/* With numbers between -1 and 1. */
static void make_arrays(chain *of, bool has_doubles) {
    void *numbers = test_memory(ARRAY_BYTES);
    for (int array = 0; array < ARRAYS; array++) {
        for (size_t i = 0; i < ARRAY_BYTES / sizeof(float); i++) {
            double number = draw(2000001) / 1e6 - 1;
            if (has_doubles)
                ((double *)numbers)[i / 2] = number;
            else
                ((float *)numbers)[i] = (float)number;
        }
        for (int set = 0; set < 2; set++) {
            of->arrays[set][array] = new_blank(ARRAY_BYTES);
            CHECK_OK(slc_copy(the.queue, slc_in(of->arrays[set][array], 0), slc_at(numbers), ARRAY_BYTES, NULL));
        }
        CHECK_OK(slc_queue_wait(the.queue));
    }
}

static int wait_at_gate(const slc_call *given) { return pass_gate(*(gate *const *)given->args[1]); }

/* Unless they are to run apart, the launches wait until all have been submitted and their temporaries released. */
static void run_chain(chain *of, bool is_apart) {
    slc_buffer **arrays = of->arrays[is_apart];
    gate *closed = new_gate();
    slc_kernel *stall = new_function_kernel(wait_at_gate, "stall");
    CHECK_OK(slc_launch(the.queue, stall, slc_range1(1),
                        SLC_ARGS(slc_write(arrays[0]), slc_bytes(&closed, sizeof(gate *))), NULL));
    if (is_apart) open_gate(closed, 0);
    for (const launch *each = of->launches; each < of->launches + of->count; each++) {
        slc_buffer *old = arrays[each->out], *out = each->renews ? new_blank(ARRAY_BYTES) : old;
        CHECK_OK(slc_launch(the.queue, each->kernel, of->range,
                            SLC_ARGS(slc_read(arrays[each->a]), slc_read(arrays[each->b]),
                                     each->renews ? slc_discard(out) : slc_write(out), slc_i32(each->n), slc_f32(0.7F),
                                     slc_i32(each->a)),
                            NULL));
        arrays[each->out] = out;
        if (each->renews) drop(old);
        if (is_apart) CHECK_OK(slc_queue_wait(the.queue));
    }
    open_gate(closed, 0);
    CHECK_OK(slc_queue_wait(the.queue));
}

static void compare_sets(const chain *of, size_t bytes) {
    for (int array = 0; array < ARRAYS; array++)
        CHECK_BYTES(read_range(of->arrays[0][array], 0, bytes), read_range(of->arrays[1][array], 0, bytes), bytes);
}

/* ---- Random chains ---- */

/* Products and sums that a compiler may contract in several ways. `bound` receives its greatest size. */
static const char *expression(int depth, double *bound) {
    static const char *const LEAVES[] = {
        "x", "y", "x", "y", "t", "t", "c", "(c * c)", "(x / 4)", "table.by[flag & 1]", "sqrt(fabs(y))", "exp(-x * x)"};
    double left, right;
    *bound = 1;
    if (!depth) return PICK(LEAVES);
    const char *a = expression(depth - 1, &left), *b = expression((int)draw((uint32_t)depth), &right);
    uint32_t kind = draw(9);
    *bound = kind < 4 ? left * right : left + right;
    if (kind == 8) return test_format("(x > y ? (T)%s : (T)%s)", a, b);
    return draw(2) ? test_format("(%s %c %s)", a, "****++--"[kind], b)
                   : test_format("(%s %c %s)", b, "****++--"[kind], a);
}

/* It stays between -1 and 1, starts by adding to what it loads, and ends in a product. */
static const char *random_value(void) {
    static const char *const STARTS[] = {"x * y", "c * y", "x * y / 2; if (flag) t += c / 2",
                                         "x * c / 2; t += flag ? y / 2 : x * y / 2", "mad(x, y, (T)c) / 2"};
    double bound;
    const char *rest = expression(1 + (int)draw(2), &bound);
    return test_format("T t = %s; return (x + %s) * %ff;", PICK(STARTS), rest, 0.999 / (bound + 1));
}

#define ID "int i = get_global_id(0) - get_global_offset(0) + get_global_id(1) * get_global_size(0); "
#define VALUE "value(a[i], b[i], c, flag)"

/* The first few write only below `n`. The last has a loop, and so runs its own code. */
enum { GUARDED_BODIES = 2 };
static const char *const BODIES[] = {
    ID "if (i < n) out[i] = " VALUE ";",
    ID "if (i >= n) return; out[i] = " VALUE ";",
    ID "out[i] = " VALUE ";",
    ID "if (i % 3) out[i] = " VALUE "; else out[i] = -b[i];",
    ID "T x = a[i], y = b[i]; out[i] = x * y; if (i & 4) out[i] = value(out[i], y, c, flag);",
    ID "put(&out[i], " VALUE ");",
    "size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0) + get_global_id(1) * get_global_size(0);"
    "out[i] = " VALUE ";",
    ID "T x = a[i]; for (int j = 0; j <= flag; j++) x = value(x, b[i], c, j); out[i] = x;"};

#define EACH "for (int i = get_global_id(0); i < n; i += get_global_size(0)) "
static const char *const GRID_STRIDE_BODIES[] = {
    EACH "out[i] = " VALUE ";",
    "int size = get_global_size(0); long i;"
    "for (i = get_local_size(0) * get_group_id(0) + get_local_id(0); i < n; i += size) out[i] = " VALUE ";",
    "float d = c * c; " EACH "{ float e = exp(-d) * c - d * d; out[i] = value(a[i], b[i], e, flag); }",
    EACH "{ out[i] = -b[i]; if (i % 3) continue; out[i] = " VALUE "; }",
    "for (int i = get_global_id(0); i < n; i += stride()) out[i] = " VALUE ";",
    EACH "{ T x = a[i]; for (int j = 0; j <= flag; j++) x = value(x, b[i], c, j); out[i] = x; }"};

/* Its range is much smaller than the arrays, and may not be whole gangs. */
static void make_grid_stride(chain *of, const char *type, size_t items) {
    size_t group = (size_t[]){32, 32, 32, 4}[draw(4)];
    of->range = slc_in_groups(slc_range1(group * (1 + draw(40))), group, 1, 1);
    for (launch *each = of->launches; each < of->launches + of->count; each++) {
        each->kernel = make_kernel(type, random_value(), PICK(GRID_STRIDE_BODIES));
        each->n = (int)items;
    }
}

/* Gives how many fused kernels it had. */
static uint64_t check_random_chain(bool is_grid_stride) {
    static const struct {
        const char *name;
        size_t size;
    } TYPES[] = {{"float", 4}, {"float", 4}, {"float", 4}, {"double", 8}, {"float2", 8}};
    size_t type = draw(COUNT_OF(TYPES)), items = ARRAY_BYTES / TYPES[type].size - (size_t[]){0, 0, 64, 5}[draw(4)];
    mark();
    bool has_groups = items % 32 == 0;
    chain made = {items % 256 == 0 && draw(2) ? slc_range2(256, items / 256) : slc_range1(items),
                  .count = 2 + draw(MOST_LAUNCHES - 1)};
    if (!draw(5)) made.range.offset[0] = (size_t[]){8, 64, 3}[draw(3)];
    if (has_groups) made.range = slc_in_groups(made.range, (size_t[]){32, 32, 4}[draw(3)], 1, 1);
    for (size_t i = 0; i < made.count; i++) {
        size_t body;
        do body = draw(COUNT_OF(BODIES));
        while (!has_groups && strstr(BODIES[body], "group"));
        launch *next = &made.launches[i];
        *next = (launch){.a = i ? next[-1].out : 0};
        if (!is_grid_stride) next->kernel = make_kernel(TYPES[type].name, random_value(), BODIES[body]);
        next->b = (int)draw(ARRAYS), next->out = draw(2) ? next->a : (int)draw(ARRAYS);
        next->renews = draw(4);
        next->n = (int)items - (next->renews || body >= GUARDED_BODIES ? 0 : (int)draw(20));
    }
    if (is_grid_stride) make_grid_stride(&made, TYPES[type].name, items);
    make_arrays(&made, *TYPES[type].name == 'd');
    for (int turn = 0; turn < 2; turn++) run_chain(&made, false), run_chain(&made, true);
    compare_sets(&made, items * TYPES[type].size);
    for (int i = 0; i < 2 * ARRAYS; i++) drop(made.arrays[i / ARRAYS][i % ARRAYS]);
    return counted(SLC_KERNEL_BUILDS) - made.count;
}

static uint64_t setting(const char *variable, uint64_t otherwise) {
    const char *given = getenv(variable);
    return given ? strtoull(given, NULL, 10) : otherwise;
}

static void check_random_chains(bool is_grid_stride) {
    set_up_compiling("2");
    state = setting("SLUICE_TEST_SEED", 1);
    uint64_t compiled = 0;
    for (uint64_t left = setting("SLUICE_TEST_CHAINS", 4); left--;) compiled += check_random_chain(is_grid_stride);
    printf("%llu fused kernels were compiled\n", (unsigned long long)compiled);
    CHECK_GT(compiled, 0);
}

TEST(random_compiled_chains_give_the_bits_of_separate_launches) { check_random_chains(false); }
TEST(random_grid_stride_chains_give_the_bits_of_separate_launches) { check_random_chains(true); }

/* ---- Chosen chains ---- */

/* From array 0 to array 1, with a temporary and with kernels of two programs. */
static chain usual_chain(size_t items) {
    slc_kernel *product = make_kernel("float", "return x * y;", BODIES[0]);
    slc_kernel *sum = make_kernel("float", "return (x + y) * table.by[flag & 1];", BODIES[3]);
    int n = (int)items;
    chain made = {slc_range1(items),
                  {{product, 0, 0, 2, n, true}, {sum, 2, 0, 2, n, true}, {sum, 2, 0, 1, n, false}},
                  .count = 3};
    make_arrays(&made, false);
    run_chain(&made, true);
    mark();
    return made;
}

TEST(a_chain_is_compiled_once_and_leaves_a_ragged_tile_to_its_kernels) {
    enum { ITEMS = ARRAY_BYTES / sizeof(float) - 3 };
    set_up_compiling("2");
    chain made = usual_chain(ITEMS);
    run_chain(&made, false), run_chain(&made, false);
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 1);
    CHECK_BYTES(read_range(made.arrays[0][1], 0, ARRAY_BYTES), read_range(made.arrays[1][1], 0, ARRAY_BYTES),
                ARRAY_BYTES);
}

TEST(a_chain_is_compiled_again_once_its_integers_part_ways) {
    set_up_compiling("2");
    chain made = usual_chain(ARRAY_BYTES / sizeof(float));
    made.launches[2].kernel = made.launches[0].kernel;
    run_chain(&made, false), run_chain(&made, true);
    made.launches[2].n /= 2, made.launches[2].b = 2;
    run_chain(&made, false), run_chain(&made, true);
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 2);
    compare_sets(&made, ARRAY_BYTES);
}

/* A group of 100 would give a range with a ragged end, whose work-items run one by one. */
TEST(grid_stride_loops_keep_their_bits_with_an_odd_group_or_a_call_in_the_step) {
    enum { ITEMS = 1309 * 100 };
    set_up_compiling("2");
    for (size_t group = 32; group <= 100; group += 68) {
        chain made = {slc_in_groups(slc_range1(1600), group, 1, 1), .count = 4};
        const char *body = "for (int i = get_global_id(0); i < n; i += stride()) out[i] = " VALUE ";";
        slc_kernel *kernel = make_kernel("float", "float p = x * c; return p + y;", body);
        for (size_t i = 0; i < made.count; i++) made.launches[i] = (launch){kernel, 0, 1, 0, ITEMS, false};
        make_arrays(&made, false);
        mark();
        run_chain(&made, false), run_chain(&made, true);
        CHECK_EQ(counted(SLC_FUSED_COMMANDS), made.count);
        compare_sets(&made, ARRAY_BYTES);
    }
}

TEST(launches_with_less_than_a_gang_for_each_thread_are_not_fused) {
    set_up_compiling("2");
    chain made = usual_chain(ARRAY_BYTES / sizeof(float));
    made.range = slc_range1(7);
    run_chain(&made, false);
    CHECK_EQ(counted(SLC_FUSED_COMMANDS), 0);
}

TEST(a_chain_that_stays_in_use_is_compiled_in_the_background) {
    set_up_compiling(NULL);
    chain made = usual_chain(ARRAY_BYTES / sizeof(float));
    run_chain(&made, false);
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 0);
    while (!counted(SLC_KERNEL_BUILDS)) run_chain(&made, false);
    for (int turn = 0; turn < 16; turn++) run_chain(&made, false), compare_sets(&made, ARRAY_BYTES);
}

TEST(a_chain_that_cannot_be_compiled_runs_its_kernels_own_code) {
    set_up_compiling("2");
    chain made = usual_chain(ARRAY_BYTES / sizeof(float));
    test_setenv("SLUICE_CC", "false");
    run_chain(&made, false);
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 0);
    CHECK_EQ(counted(SLC_FUSED_COMMANDS), made.count);
    compare_sets(&made, ARRAY_BYTES);
}

/* The square of 1 + 2^-12 rounds to 1 + 2^-11, and loses 2^-24. */
TEST(a_light_kernels_gangs_contract_only_within_an_expression) {
    set_up_compiling("0");
    slc_buffer *out = new_words(8 * WORDS, 0);
    slc_program *program = new_program("kernel void k(global float *out, float c, float d, int zero) {"
                                       "  int i = get_global_id(0); float x = c + (i & zero), y = x + zero, p = y * y;"
                                       "  vstore8((float8)(x * x - d, -(d - x * x), c * c - d, ((float2)x * x - d).y,"
                                       "                   p - d, (y = x * c) - d, fdim(x * x, d), 0), i, out); }");
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "k"), slc_range1(WORDS),
                        SLC_ARGS(slc_write(out), slc_f32(1 + 0x1p-12F), slc_f32(1 + 0x1p-11F), slc_i32(0)), NULL));
    CHECK_WORDS(out, i % 8 < 4 ? 0x33800000 : 0);
}
