/* Work-items in the lanes of vectors give the bytes that they give one by one, whatever the vectors' size and
 * whichever statements the cost model keeps serial. */
#include "backends/cpu/compiler.h"
#include "compiling.h"
#include "lang/cpu/fused.h"
#include "lang/host.h"

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

enum { GROUPS = 4, GROUP = 32, EACH = 16, ITEMS = GROUPS * GROUP, VALUES = ITEMS * EACH, POISON = 0xa5 };

static void close_cache(void *opened) { cache_close(opened); }
static void close_library(void *library) { dlclose(library); }

/* `added` are more flags for the C compiler, and end in NULL. */
static void *build_with(const lang_module *module, lang_emit_options options, const char *const *added) {
    const char *flags[32] = {0};
    size_t count = 0;
    for (const char *const *flag = lang_cpu_flags(module); *flag; flag++) flags[count++] = *flag;
    while (*added) flags[count++] = *added++;
    cpu_device *device = test_memory(sizeof *device);
    CHECK_OK(cache_open(NULL, &device->cache));
    test_defer(close_cache, device->cache);
    const text *code = emitted(module, options);
    void *library;
    CHECK_OK(compiler_load(device, code, flags, 1, &library));
    test_defer(close_library, library);
    return library;
}

static void *build(const lang_module *module, lang_emit_options options) {
    return build_with(module, options, (const char *[]){NULL});
}

/* A kernel that ignores its group gets ragged ends. */
static const uint64_t *run(void *library, const lang_kernel *kernel) {
    uint64_t *in = test_memory(VALUES * sizeof *in),
             *out = memset(test_memory(VALUES * sizeof *out), POISON, VALUES * sizeof *out);
    for (uint64_t i = 0, bits = 1; i < VALUES; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        in[i] = bits ^ bits >> 31;
    }
    const lang_cpu_kernel *exported = dlsym(library, kernel->symbol);
    const void *block[] = {in, out, NULL /* zero */};
    lang_cpu_range range = {1, {ITEMS, 1, 1}, {GROUP, 1, 1}, {0}, NULL};
    size_t begin[3] = {kernel->uses_group ? 0 : 3}, end[3] = {kernel->uses_group ? GROUPS : ITEMS - 2, 1, 1};
    exported->entry(block, &range, begin, end, NULL,
                    test_memory(exported->scratch_size + GROUP * exported->scratch_per_item + 1));
    return out;
}

static void compare_ways(const lang_module *module, const lang_emit_options *ways, size_t count) {
    void *single = build(module, (lang_emit_options){.vector_bytes = 1});
    for (size_t way = 0; way < count; way++) {
        void *wide = build(module, ways[way]);
        for (size_t k = 0; k < lang_kernel_count(module); k++) {
            const lang_kernel *kernel = lang_kernel_at(module, k);
            const uint64_t *expected = run(single, kernel), *found = run(wide, kernel);
            for (size_t i = 0; i < VALUES; i++)
                if (found[i] != expected[i])
                    FAIL("in way %zu, %s gives %#jx as value %zu of work-item %zu, not %#jx", way, kernel->name,
                         (uintmax_t)found[i], i % EACH, i / EACH, (uintmax_t)expected[i]);
        }
    }
}

static const lang_emit_options WAYS[] = {{.vector_bytes = 32, .always_gangs = true}, {.vector_bytes = 16}};

TEST(gangs_agree_with_single_work_items) {
    const char *path = SOURCE_ROOT "/tests/lang/gangs.cl";
    const lang_module *module = compiled_at(path, test_read_file(path, NULL), NULL);
    const char *code = emitted(module, WAYS[0])->data;
    for (size_t k = 0; k < lang_kernel_count(module); k++)
        if (!strstr(code, test_format("slc_run8_%s)", lang_kernel_at(module, k)->name)))
            FAIL("%s has no gangs", lang_kernel_at(module, k)->name);
    CHECK(strstr(code, "slc_round8_barriers_among_masks") && !strstr(code, "slc_round8_what_a_group_has_in_common"));
    CHECK(strstr(emitted(module, WAYS[1])->data, "slc_wide"));
    compare_ways(module, WAYS, COUNT_OF(WAYS));
}

static bool has_gangs_of_turns(const lang_module *module, lang_emit_options options) {
    return strstr(emitted(module, options)->data, " + 8 <= (");
}

TEST(gangs_of_turns_agree_with_plain_loops) {
    const char *path = SOURCE_ROOT "/tests/lang/turns.cl";
    const lang_module *module = compiled_at(path, test_read_file(path, NULL), NULL);
    const lang_emit_options ways[] = {WAYS[0], {.vector_bytes = 16, .always_gangs = true}};
    compare_ways(module, ways, COUNT_OF(ways));
    for (size_t k = 0; k < lang_kernel_count(module); k++) {
        lang_emit_options one = WAYS[0];
        one.only = lang_kernel_at(module, k);
        bool is_found = has_gangs_of_turns(module, one);
        if (is_found != (strstr(one.only->name, "together") != NULL))
            FAIL("%s has %s gangs of turns", one.only->name, is_found ? "some" : "no");
    }
}

static bool gangs_the_turns(const char *start, const char *turn) {
    const char *source = test_format("kernel void k(global const float *restrict x, global float *y, int n) {"
                                     "  %s; float sum = 0; for (int j = 0; j < n; j++) %s; y[i] = sum; }",
                                     start, turn);
    return has_gangs_of_turns(compiled_at("k.cl", source, NULL), (lang_emit_options){.vector_bytes = 32});
}

TEST(turns_get_gangs_only_where_those_pay_and_work_items_have_none) {
    const char *by_group = "int i = get_group_id(0)", *heavy = "sum += exp(x[j] - x[i]) / sqrt(x[j])";
    CHECK(gangs_the_turns(by_group, heavy));
    CHECK(gangs_the_turns("local int l[1]; int i = *l = get_global_id(0)", heavy));
    CHECK(gangs_the_turns("int i = get_global_id(0); printf(\"work-items that print have no gangs\")", heavy));
    CHECK(!gangs_the_turns("int i = get_global_id(0)", heavy));
    CHECK(!gangs_the_turns(by_group, "sum += x[j]"));
    CHECK(!gangs_the_turns(by_group, "y[j] = x[j] / 3 / x[i] / sqrt(x[j])"));
}

static const char *gang_code(const char *body) {
    const char *source = test_format("kernel void k(global uchar *p, int n) { int i = get_global_id(0); %s }", body);
    return strstr(emitted(compiled_at("k.cl", source, NULL), WAYS[0])->data, "SLC_ENTRY(slc_run8_k) {");
}

TEST(gangs_move_whole_vectors_where_addresses_are_near) {
    CHECK(strstr(gang_code("int at = 4 * i < n ? 4 * i : 0; *(global int *)(p + at) = 1;"), "slc_load(slc_int_x8"));
    CHECK(
        strstr(gang_code("int at = 4 * i; n = *(global int *)(p + at); at = i; p[at] = n;"), "slc_load(slc_uchar_x8"));
    CHECK(!strstr(gang_code("int at = i; if (i < n) { at += n; p[at] = 1; }"), "slc_int_x8 g"));
    CHECK(strstr(gang_code("p[i] = p[n + 3 * i];"), "slc_pick"));
    CHECK(!strstr(gang_code("p[i] = i / n + get_global_id(0) % n;"), "slc_lane"));
    CHECK(strstr(gang_code("for (long k = get_global_id(0) + n; k < 999; k += n) p[k] = 1;"), "for (;;)"));
}

TEST(a_variable_that_differs_between_lanes_in_one_job_is_a_scalar_in_another) {
    const char *code = gang_code("int k = p[i]; p[i] = k + 1; for (k = 0; k < n; k++) p[n + i] += k;");
    CHECK(!strstr(code, "slc_bits_x8"));
}

TEST(the_first_turn_of_a_do_while_has_no_mask) {
    const char *code = gang_code("do ((global int *)p)[i] = 1; while ((i += 16) < n);");
    CHECK_CONTAINS(code, "slc_load(slc_int_x8");
}

TEST(gangs_expect_neighbours_where_a_border_is_mirrored) {
    CHECK_CONTAINS(gang_code("int at = i - n; p[at < 0 ? -at : at] = 1;"), "slc_load(slc_uchar_x8");
}

TEST(gangs_wider_than_a_register_move_chars_and_shorts) {
    const lang_module *module =
        compiled_at("k.cl",
                    "__attribute__((intel_reqd_sub_group_size(16))) kernel void k(global char *in, global ulong *out) {"
                    "  int i = get_global_id(0) + get_max_sub_group_size();"
                    "  out[i] = in[i] + ((global uchar *)in)[i + 1] * 999 + ((global short *)in)[i];"
                    "  ((global char *)(out + 200))[i] = i * 7, ((global short *)(out + 300))[i] = i * 7777; }",
                    NULL);
    CHECK_CONTAINS(emitted(module, WAYS[0])->data, "slc_run16_k");
    compare_ways(module, WAYS, 1);
}

/* The C compiler may then multiply by a reciprocal, and 49 * (1.0 / 49) is less than one. */
TEST(gangs_divide_integers_exactly_under_relaxed_math) {
    const lang_module *module = compiled_at("k.cl",
                                            "kernel void k(global ulong *in, global int *out, int zero) {"
                                            "  uint i = get_global_id(0), n = zero + 49, x = i * n;"
                                            "  vstore4((int4)(x / n, (x + n) / n, (x - 1) / n, 2 * x % n), i, out); }",
                                            "-cl-fast-relaxed-math");
    compare_ways(module, WAYS, 1);
}

TEST(only_groups_of_several_rows_prefetch) {
    CHECK(strstr(gang_code("p[get_local_id(1) * n + i] = 1;"), "__builtin_prefetch"));
    CHECK(!strstr(gang_code("p[get_local_id(0) + n] = 1;"), "__builtin_prefetch"));
}

static bool keeps_in_a_register(const char *body) {
    const char *source =
        test_format("kernel void k(global float *t, global float *y) { int i = get_global_id(0); %s }", body);
    const lang_module *module = compiled(source);
    const lang_kernel *kernel = lang_kernel_at(module, 0);
    lang_cpu_fusion fusion = {2, 8, {module, module}, {kernel, kernel}, {{1}, {1}}, .steps = {sizeof(float)}};
    text *code = new_text();
    CHECK_OK(lang_emit_fused_for_cpu(&fusion, code));
    return strstr(code->data, "slc_slots + 0");
}

TEST(a_fused_kernel_has_registers_for_temporaries_that_are_only_subscripted) {
    if (!host_has_fma()) SKIP("does not apply: chains are compiled only on x86 with FMA");
    CHECK(keeps_in_a_register("t[i] = y[i]; if (i & 1) y[i] += t[i];"));
    CHECK(!keeps_in_a_register("t[i] = y[i]; y[i] += *(t + i);"));
    CHECK(!keeps_in_a_register("t[i] = y[i]; y[i] += *(global short *)&t[i];"));
}

static const char *running_kernel;

static void report_trap(int signal_number) {
    (void)signal_number;
    // NOLINTNEXTLINE(bugprone-signal-handler): only a kernel is interrupted, and it holds no lock
    dprintf(STDERR_FILENO, "the C for %s has undefined behaviour\n", running_kernel);
    _exit(EXIT_FAILURE);
}

/* Traps need no run-time library, which would clash with that of a sanitized test. */
static void run_under_ubsan(const char *compiler) {
    static const char *const flags[] = {"-O0", "-fsanitize=undefined,float-cast-overflow",
                                        "-fsanitize-undefined-trap-on-error", NULL};
    const char *path = SOURCE_ROOT "/tests/lang/gangs.cl";
    const lang_module *module = compiled_at(path, test_read_file(path, NULL), NULL);
    test_setenv("SLUICE_CC", compiler);
    void *wide = build_with(module, WAYS[0], flags);
    void *single = build_with(module, (lang_emit_options){.vector_bytes = 1}, flags);
    signal(SIGILL, report_trap);
    signal(SIGTRAP, report_trap);
    for (size_t k = 0; k < lang_kernel_count(module); k++) {
        const lang_kernel *kernel = lang_kernel_at(module, k);
        running_kernel = kernel->name;
        CHECK_BYTES(run(wide, kernel), run(single, kernel), VALUES * sizeof(uint64_t));
    }
}

TEST(emitted_c_has_no_undefined_behaviour_under_gcc) { run_under_ubsan("gcc"); }
TEST(emitted_c_has_no_undefined_behaviour_under_clang) {
    if (!*CLANG) SKIP("clang was not found");
    run_under_ubsan(CLANG);
}

static bool yields_at_barriers(const char *body) {
    const char *source = test_format("kernel void k(global int *p, int n) { int me = get_local_id(0); %s }", body);
    const char *code = emitted(compiled_at("k.cl", source, NULL), WAYS[0])->data;
    const char *gangs = strstr(code, "struct slc_frame8_k");
    CHECK(gangs);
    return strstr(gangs, "slc_resume");
}

TEST(gangs_yield_only_where_a_group_may_part_ways_around_a_barrier) {
    CHECK(!yields_at_barriers("for (int i = 0; i < p[n]; i++) { p[me]++; barrier(0); }"));
    CHECK(!yields_at_barriers("if (get_group_id(0) > n) return; barrier(0); if (me) return; *p = 1;"));
    CHECK(yields_at_barriers("for (int i = me; i < n; i += 64) { p[i]++; barrier(0); }"));
    CHECK(yields_at_barriers("if (me > n) return; barrier(0); *p = 1;"));
    CHECK(yields_at_barriers("if (atomic_inc(p) >= 0) barrier(0);"));
}

static bool widens_counter(const char *term) {
    const char *source = test_format("kernel void k(global const int *at, global float *x, global float *y) {"
                                     "  int i = get_global_id(0); float sum = exp(y[i]); int k = at[i];"
                                     "  for (int end = at[i + 1]; k < end; k++) sum += y[k] * %s;"
                                     "  y[i] = sum + k; }",
                                     term);
    return strstr(emitted(compiled_at("k.cl", source, NULL), (lang_emit_options){.vector_bytes = 32})->data,
                  "slc_wide");
}

TEST(a_sparse_rows_counter_is_widened_only_if_it_is_a_plain_subscript) {
    CHECK(widens_counter("x[at[k]]"));
    CHECK(!widens_counter("x[at[k]] * (k << 30)"));
    CHECK(!widens_counter("x[at[k++]]"));
}
