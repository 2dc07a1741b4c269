/* Which pairs of launches are fused. The first writes array 1, and the second reads that and writes array 2. */
#include "rig.h"

#define ID "int i = get_global_id(0); "
#define XY "int x = get_global_id(0), y = get_global_id(1); "
#define PLAIN ID "out[i] = a[i] * c;"
#define GRID_STRIDE(statement) "for (int i = get_global_id(0); i < n; i += get_global_size(0)) " statement

typedef struct pair {
    const char *first, *second, *flags; /* the last is for the second */
    slc_range range, second_range;      /* the default for the second is the first's */
    int n, stride, shift;
} pair;

static slc_kernel *kernel_with(const char *body, const char *flags) {
    slc_program *program;
    slc_source source = {.data = test_format("%s" KERNEL("k") " { %s }", rounding_pragma(), body), .flags = flags};
    CHECK_OK(slc_program_create(the.context, &source, 1, &program));
    return kernel_of(keep(program), "k");
}

/* The two kernels are of different programs. The answer must be the same for buffers and for pointers. */
static bool fuses(pair given) {
    slc_range range = given.range.dimensions ? given.range : slc_range1(ITEMS);
    call calls[] = {
        {kernel_with(given.first, NULL), range, {0, 0}, {0, 0}, {1, 0}, given.n, given.stride, given.shift, .c = 0.3F},
        {kernel_with(given.second, given.flags),
         given.second_range.dimensions ? given.second_range : range,
         {1, 0},
         {3, 0},
         {2, 0},
         given.n,
         given.stride,
         given.shift,
         .c = 0.7F}};
    uint64_t fused[2];
    for (int has_pointers = 0; has_pointers < 2; has_pointers++) {
        rig *arrays = new_rig(has_pointers);
        rig_record(arrays, calls, 2);
        fused[has_pointers] = rig_replay(arrays, calls, 2);
    }
    CHECK_EQ(fused[0], fused[1]);
    CHECK(fused[0] == 0 || fused[0] == 2);
    return fused[0];
}
#define FUSES(...) fuses((pair){.first = __VA_ARGS__})

DEVICE_TEST(a_product_is_rounded_before_the_next_kernel_adds_to_it) {
    set_up_fusing("2");
    CHECK(FUSES(PLAIN, ID "out[i] = a[i] + b[i];"));
    CHECK(FUSES(ID "out[i] = i * 0.001f;", ID "out[i] = i * 0.001f + b[i] - a[i];"));
}

DEVICE_TEST(a_launch_that_reads_a_neighbours_result_is_not_fused) {
    set_up_fusing("2");
    const char *shifted = ID "out[i] = a[i + shift];";
    CHECK(FUSES(PLAIN, shifted, .shift = 0));
    CHECK(!FUSES(PLAIN, shifted, .shift = 1));
    CHECK(!FUSES(PLAIN, shifted, .shift = ITEMS - 1));
    CHECK(FUSES(PLAIN, shifted, .shift = ITEMS));
    CHECK(!FUSES(PLAIN, ID "out[i] = a[(uchar)i];"));
}

DEVICE_TEST(guarded_and_grid_stride_forms_are_fused) {
    set_up_fusing("2");
    const char *strided = GRID_STRIDE("out[i] = a[i + shift] * c + b[i];");
    CHECK(FUSES(ID "if (i >= n) return; out[i] = a[i] * c;", ID "if (i < n) out[i] = a[i] + c;", .n = 200));
    CHECK(FUSES(GRID_STRIDE("out[i] = a[i] * c;"), strided, .n = FLOATS - 1));
    CHECK(!FUSES(GRID_STRIDE("out[i] = a[i] * c;"), strided, .n = 4000, .shift = ITEMS + 1));
    CHECK(FUSES(GRID_STRIDE("out[i] = a[i] * c;"),
                "for (long i = get_group_id(0) * get_local_size(0) + get_local_id(0); i < n; i += get_global_size(0)) "
                "out[i] = a[i] + c;",
                .range = slc_in_groups(slc_range1(ITEMS), 32, 1, 1), .n = 3000));
}

DEVICE_TEST(rows_are_fused_only_if_a_guard_keeps_them_apart) {
    set_up_fusing("2");
    const char *write = XY "if (x < stride && y < n) out[y * stride + x] = a[y * stride + x] * c;";
    const char *read = XY "if (x >= shift || y >= n) return; out[y * 128 + x] = a[y * stride + x] + c;";
    CHECK(FUSES(write, read, .range = slc_range2(128, 16), .n = 15, .stride = 100, .shift = 100));
    CHECK(!FUSES(write, read, .range = slc_range2(128, 16), .n = 15, .stride = 100, .shift = 101));
}

DEVICE_TEST(each_work_item_of_a_box_with_ragged_rows_runs_once) {
    set_up_fusing("2");
    const char *accumulate = XY "int i = (get_global_id(2) * n + y) * stride + x; out[i] += a[i] * c;";
    CHECK(FUSES(accumulate, accumulate, .range = slc_range3(150, 5, 3), .n = 5, .stride = 150));
}

DEVICE_TEST(a_work_item_may_own_several_elements) {
    set_up_fusing("2");
    const char *write = ID "for (int j = 0; j < stride; j++) out[i * stride + j] = a[i] * j;";
    const char *sum = ID "float s = 0; for (int j = 0; j < n; j++) s += a[i * stride + j]; out[i] = s;";
    CHECK(FUSES(write, sum, .n = 5, .stride = 5));
    CHECK(!FUSES(write, sum, .n = 6, .stride = 5));
    CHECK(FUSES(write, ID "((global int4 *)out)[i] = ((global const int4 *)a)[i] >> 1;", .stride = 4));
}

DEVICE_TEST(a_reduction_is_fused_at_the_end_of_a_chain_only) {
    set_up_fusing("2");
    const char *reduce =
        "local float part[64]; int l = get_local_id(0); part[l] = a[get_global_id(0)] * b[l];"
        "for (int d = 32; d; d /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (l < d) part[l] += part[l + d]; }"
        "if (!l) out[get_group_id(0)] = part[0];";
    slc_range range = slc_in_groups(slc_range1(ITEMS), 64, 1, 1);
    CHECK(FUSES(ID "if (i >= n) return; out[i] = a[i] * c;", reduce, .range = range, .n = 210));
    CHECK(!FUSES(reduce, ID "out[i] = a[i + shift];", .range = range, .shift = ITEMS));
}

static void set_up_driver(void) {
    set_up_fusing("2");
    if (on_backend("cpu")) SKIP("does not apply: a pool has only chains");
}

DEVICE_TEST(a_launch_with_a_work_item_for_each_group_of_the_one_before_is_its_tail) {
    set_up_driver();
    const char *sum = "float s = work_group_reduce_add(a[get_global_id(0)] * c);"
                      "if (get_local_id(0) == stride) out[get_group_id(0)] = s;";
    const char *shifted = ID "out[i] = a[i + shift] + get_global_size(0);";
    slc_range range = slc_in_groups(slc_range1(ITEMS), 64, 1, 1), groups = slc_range1(ITEMS / 64);
    CHECK(FUSES(sum, shifted, .range = range, .second_range = groups));
    CHECK(!FUSES(sum, shifted, .range = range, .second_range = groups, .shift = 1));
    CHECK(!FUSES(sum, shifted, .range = range, .second_range = groups, .stride = 40)); /* another work-item's result */
    CHECK(!FUSES(sum, shifted, .range = range, .second_range = slc_range1(ITEMS / 64 + 1)));
    /* The tail would overwrite what another work-item of the group has yet to read, two launches back. */
    call calls[] = {{kernel_with(PLAIN, NULL), range, {2, 0}, {3, 0}, {0, 0}, .c = 1},
                    {kernel_with(sum, NULL), range, {0, 0}, {3, 0}, {1, 0}, .c = 1},
                    {kernel_with(shifted, NULL), groups, {1, 0}, {3, 0}, {2, 0}, .c = 1}};
    rig *arrays = new_rig(false);
    rig_record(arrays, calls, 3);
    CHECK_EQ(rig_replay(arrays, calls, 3), 2);
    const char *by_all = "out[get_group_id(0) + get_local_id(0) * 20] = a[get_global_id(0)];";
    CHECK(!FUSES(by_all, shifted, .range = range, .second_range = groups, .shift = 20));
}

/* Their ranges differ, so the two are fused only if the first gets a work-item for each turn. */
static bool spreads(const char *body) {
    return FUSES(body, PLAIN, .range = slc_in_groups(slc_range1(ITEMS), 64, 1, 1), .second_range = slc_range1(4096),
                 .n = 4096, .shift = ITEMS);
}

DEVICE_TEST(a_grid_stride_loop_gets_a_work_item_for_each_turn_if_those_stand_alone) {
    set_up_fusing("2");
    if (on_backend("cpu") && !is_x86_with_fma()) SKIP("does not apply: a pool needs x86 with FMA for that");
    CHECK(spreads(GRID_STRIDE("out[i] = a[i] * c;")));
    CHECK(spreads("int size = get_global_size(0), start = get_local_size(0) * get_group_id(0); long i; float d = b[3];"
                  "for (i = start + get_local_id(0); i < n; i += size) {"
                  "float s = d; for (int j = 0; j < 3; j++) { if (s > 1) break; s += a[i]; } out[i] = s; }"));
    CHECK(!spreads("float s = 0; " GRID_STRIDE("out[i] = s += a[i];")));
    CHECK(!spreads("float s[1] = {0}, *p = s; " GRID_STRIDE("out[i] = *p += a[i];")));
    CHECK(!spreads(GRID_STRIDE("out[i] = get_global_id(0);")));
    CHECK(!spreads("int size = get_global_size(0), twice = 2 * size; " GRID_STRIDE("out[i] = twice;")));
    CHECK(!spreads(GRID_STRIDE("{ if (a[i] > 0) break; out[i] = c; }")));
    CHECK(!spreads(GRID_STRIDE("{ if (a[i] > 0) return; out[i] = c; }")));
    CHECK(!spreads(GRID_STRIDE("out[i] = a[i] + (i >= shift ? out[i - shift] : 0);")));
    CHECK(!spreads(GRID_STRIDE("out[i] = a[i];") "out[get_global_id(0)] += 1;"));
    CHECK(!spreads("for (int i = get_global_id(0); i < n; i += 2 * get_global_size(0)) out[i] = a[i];"));
    CHECK(!spreads("for (int i = get_global_id(0); i < n; i += shift) out[i] += a[i];"));
    CHECK(!spreads(
        "for (int i = get_global_id(0) + get_global_size(0) - shift; i < n; i += get_global_size(0)) out[i] = c;"));
}

DEVICE_TEST(launches_that_fit_one_group_are_fused_whatever_they_read) {
    set_up_driver();
    const char *reversed = ID "out[i] = a[n - 1 - i] + b[i];";
    CHECK(FUSES(PLAIN, reversed, .range = slc_range1(1024), .n = 1024));
    CHECK(!FUSES(PLAIN, reversed, .range = slc_range1(1025), .n = 1025));
    const char *ids =
        XY "int i = (get_global_id(2) * 9 + y) * 12 + x; out[i] = a[i * 7 % 900] + get_work_dim();"
           "for (int d = 0; d < 3; d++) out[i] = out[i] * c + get_local_id(d) + 2 * get_group_id(d) + "
           "3 * get_num_groups(d) + 5 * get_local_size(d) + 7 * get_global_size(d) + get_global_offset(d);";
    slc_range box = slc_in_groups(slc_range3(10, 9, 10), 5, 3, 2);
    box.offset[0] = 2;
    CHECK(FUSES(ids, ids, .range = box, .second_range = slc_in_groups(slc_range2(12, 7), 3, 7, 1)));
}

DEVICE_TEST(a_member_of_a_run_may_have_barriers_if_it_has_one_group) {
    set_up_driver();
    const char *swap = "local float part[200]; int l = get_local_id(0); if (l >= n) return; part[l] = a[l] * c;"
                       "barrier(CLK_LOCAL_MEM_FENCE); out[get_global_id(0)] = part[n - 1 - l];";
    const char *scan = ID "out[i] = work_group_scan_inclusive_add((int)(a[i] * 99));";
    const char *reversed = ID "out[i] = a[999 - i] + b[i];";
    slc_range one = slc_in_groups(slc_range1(200), 200, 1, 1), wide = slc_range1(1000);
    CHECK(FUSES(swap, reversed, .range = one, .second_range = wide, .n = 150));
    CHECK(FUSES(reversed, swap, .range = wide, .second_range = one, .n = 200));
    CHECK(FUSES(scan, reversed, .range = one, .second_range = wide));
    CHECK(!FUSES(swap, reversed, .range = slc_in_groups(slc_range1(400), 200, 1, 1), .second_range = wide, .n = 200));
    /* A warp would wait for lanes that had returned. */
    CHECK(!FUSES(test_format("if (get_local_id(0) >= n) return; %s", scan), reversed, .range = one,
                 .second_range = wide, .n = 200));
    CHECK(!FUSES(test_format("if (get_local_id(0) < n) { %s }", scan), reversed, .range = one, .second_range = wide,
                 .n = 200));
}

DEVICE_TEST(kernels_with_atomics_or_other_math_are_not_fused) {
    set_up_fusing("2");
    CHECK(!FUSES(PLAIN, ID "atomic_add((global int *)out, (int)(a[i] * 100));"));
    CHECK(!FUSES(PLAIN, PLAIN, "-cl-fast-relaxed-math"));
    CHECK(!FUSES(PLAIN, PLAIN, "-cl-denorms-are-zero"));
}

/* Their own bytes lie far apart, but memory from elsewhere might be mapped twice. */
TEST(pointers_that_the_context_did_not_allocate_are_not_fused) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:0");
    set_up_fusing("2");
    for (int is_known = 0; is_known < 2; is_known++) {
        uint32_t *words = is_known ? new_memory(SLC_HOST_MEMORY, BYTES) : test_memory(BYTES);
        slc_queue *queue = new_queue(SLC_IN_ORDER);
        slc_graph *graph = start_recording(queue);
        CHECK_OK(
            slc_launch(queue, kernels.count_from, slc_range1(WORDS), SLC_ARGS(slc_pointer(words), slc_i32(0)), NULL));
        CHECK_OK(slc_launch(queue, kernels.step, slc_range1(WORDS), SLC_ARGS(slc_pointer(words), slc_i32(7)), NULL));
        CHECK_OK(slc_replay(queue, finish_recording(graph, NULL), NULL));
        CHECK_OK(slc_queue_wait(queue));
        CHECK_ARRAY(words, 0, WORDS, stepped(i, 7));
        CHECK_EQ(counted(SLC_FUSED_COMMANDS), 2 * is_known);
    }
}
