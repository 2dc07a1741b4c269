/* Ranges of work-items, groups and arguments. */
#include "support/fixture.h"

static const char SOURCE[] =
    "kernel void visit(global uint *out) {\n"
    "    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n"
    "    size_t row = (z - get_global_offset(2)) * get_global_size(1) + y - get_global_offset(1);\n"
    "    out[row * get_global_size(0) + x - get_global_offset(0)] += (uint)(x + 1000 * y + 1000000 * z);\n"
    "}\n"
    "kernel void show_groups(global uint *out) {\n"
    "    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    out[i] = (uint)(get_local_id(0) | get_local_id(1) << 4 | get_group_id(0) << 8 | get_group_id(1) << 12 |\n"
    "                    get_local_size(0) << 16 | get_num_groups(1) << 20) | get_work_dim() << 24;\n"
    "}\n"
    "kernel void reverse(global uint *x, local uint *given, local uint *second) {\n"
    "    size_t i = get_local_id(0), n = get_local_size(0);\n"
    "    given[i] = x[get_global_id(0)];\n"
    "    second[i] = (uint)n;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    x[get_global_id(0)] = given[n - 1 - i] + second[(i + 1) % n] - (uint)n;\n"
    "}\n"
    "typedef struct { char tag; long wide; int many[40]; } record;\n"
    "kernel void store(global long *out, char c, int i, short s, long l, float f, record r, global const int *p) {\n"
    "    out[0] = c; out[1] = i; out[2] = s; out[3] = l; out[4] = (long)(f * 4);\n"
    "    out[5] = r.tag; out[6] = r.wide; out[7] = r.many[39]; out[8] = p == 0;\n"
    "}\n"
    "kernel void tally(global uint *total) { atomic_inc(total); }\n"
    "kernel void nothing(void) {}\n";

static slc_kernel *set_up_kernel(const char *name) {
    set_up();
    return kernel_of(new_program(SOURCE), name);
}

static void check_visits(slc_kernel *visit, slc_range range) {
    size_t size[3] = {1, 1, 1}, offset[3] = {0};
    for (size_t d = 0; d < range.dimensions; d++) size[d] = range.size[d], offset[d] = range.offset[d];
    size_t items = size[0] * size[1] * size[2];
    slc_buffer *out = new_words(items + 300, 0);
    CHECK_OK(slc_launch(the.queue, visit, range, SLC_ARGS(slc_write(out)), NULL));
    CHECK_WORDS(out, i >= items ? i
                                : i + offset[0] + i % size[0] + 1000 * (offset[1] + i / size[0] % size[1]) +
                                      1000000 * (offset[2] + i / size[0] / size[1]));
}

DEVICE_TEST(exactly_the_range_runs_whatever_its_size) {
    slc_kernel *visit = set_up_kernel("visit");
    const size_t sizes[] = {1, 2, 31, 64, 257, 1021, 65537};
    for (size_t s = 0; s < COUNT_OF(sizes); s++) check_visits(visit, slc_range1(sizes[s]));
}

DEVICE_TEST(ranges_have_up_to_three_dimensions) {
    slc_kernel *visit = set_up_kernel("visit");
    check_visits(visit, slc_range2(37, 19));
    check_visits(visit, slc_range3(7, 13, 11));
    check_visits(visit, slc_range3(1, 1, 301));
    check_visits(visit, slc_in_groups(slc_range3(8, 6, 4), 4, 3, 2));
}

DEVICE_TEST(a_range_may_be_tall) {
    slc_kernel *visit = set_up_kernel("visit");
    check_visits(visit, slc_range2(1, 70001));
    check_visits(visit, slc_range3(1, 1, 70001));
}

DEVICE_TEST(entries_past_the_dimensions_are_ignored) {
    slc_kernel *visit = set_up_kernel("visit");
    check_visits(visit, (slc_range){1, .size = {48, 0, 9}, .group = {16, 5, 0}, .offset = {0, 3, 3}});
    check_visits(visit, (slc_range){2, .size = {5, 3, 0}, .group = {0, 7, 7}});
}

DEVICE_TEST(an_offset_shifts_the_global_ids) {
    slc_kernel *visit = set_up_kernel("visit");
    check_visits(visit, (slc_range){1, .size = {101}, .offset = {7}});
    check_visits(visit, (slc_range){3, .size = {5, 4, 3}, .offset = {100, 20, 3}});
    check_visits(visit, (slc_range){2, .size = {8, 6}, .group = {4, 2}, .offset = {1, 1}});
}

DEVICE_TEST(groups_are_as_asked) {
    slc_kernel *show = set_up_kernel("show_groups");
    slc_buffer *out = new_blank(12 * 10 * 4);
    CHECK_OK(slc_launch(the.queue, show, slc_in_groups(slc_range2(12, 10), 4, 2, 1), SLC_ARGS(slc_discard(out)), NULL));
    CHECK_WORDS(out, i % 4 | (i / 12 % 2) << 4 | (i % 12 / 4) << 8 | (i / 24) << 12 | 4 << 16 | 5 << 20 | 2 << 24);
}

DEVICE_TEST(a_group_that_the_runtime_picks_divides_the_size) {
    slc_kernel *reverse = set_up_kernel("reverse");
    const size_t sizes[] = {1, 13, 1000, 1031};
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        slc_buffer *x = new_words(sizes[s], 0);
        CHECK_OK(slc_launch(the.queue, reverse, slc_range1(sizes[s]),
                            SLC_ARGS(slc_write(x), slc_local(sizes[s] * 4), slc_local(sizes[s] * 4)), NULL));
        uint32_t group = *(uint32_t *)read_range(x, 0, 4) + 1;
        CHECK_EQ(sizes[s] % group, 0);
        CHECK_WORDS(x, i / group * group + group - 1 - i % group);
    }
}

DEVICE_TEST(each_local_argument_has_memory_of_its_own) {
    slc_kernel *reverse = set_up_kernel("reverse");
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_launch(the.queue, reverse, slc_in_groups(slc_range1(WORDS), 32, 1, 1),
                        SLC_ARGS(slc_write(x), slc_local(129), slc_local(128)), NULL));
    CHECK_WORDS(x, i ^ 31);
}

DEVICE_TEST(the_largest_group_that_a_build_reports_runs) {
    slc_kernel *reverse = set_up_kernel("reverse");
    size_t most = 0;
    CHECK_OK(slc_kernel_build(reverse, the.device, &most));
    CHECK(most >= 1 && most <= the.info->max_group_size);
    slc_buffer *x = new_words(most + 1, 0);
    size_t group = most < the.info->local_memory / 8 ? most : the.info->local_memory / 8;
    slc_arg args[] = {slc_write(x), slc_local(group * 4), slc_local(group * 4)};
    CHECK_OK(slc_launch(the.queue, reverse, slc_in_groups(slc_range1(group), group, 1, 1), args, 3, NULL));
    CHECK_NE(slc_launch(the.queue, reverse, slc_in_groups(slc_range1(most + 1), most + 1, 1, 1), args, 3, NULL),
             SLC_OK);
    CHECK_CONTAINS(slc_last_error(), test_format("%zu", most));
    CHECK_WORDS(x, i < group ? group - 1 - i : i);
}

DEVICE_TEST(too_much_local_memory_is_refused) {
    slc_kernel *reverse = set_up_kernel("reverse");
    slc_buffer *x = new_words(8, 0);
    const size_t sizes[] = {the.info->local_memory, SIZE_MAX / 2 + 1, SIZE_MAX};
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        CHECK_NE(slc_launch(the.queue, reverse, slc_in_groups(slc_range1(8), 8, 1, 1),
                            SLC_ARGS(slc_write(x), slc_local(sizes[s]), slc_local(sizes[s])), NULL),
                 SLC_OK);
        CHECK_CONTAINS(slc_last_error(), "local");
    }
    CHECK_OK(slc_queue_wait(the.queue));
}

DEVICE_TEST(values_of_every_size_are_copied_when_submitted) {
    slc_kernel *store = set_up_kernel("store");
    slc_buffer *out = new_words(18, 0);
    signed char tiny = -3;
    short small = -300;
    struct {
        char tag;
        int64_t wide;
        int32_t many[40];
    } record = {'r', -((int64_t)1 << 40), {[39] = 39}};
    slc_arg args[] = {slc_discard(out),
                      slc_bytes(&tiny, 1),
                      slc_i32(-70000),
                      slc_bytes(&small, 2),
                      slc_i64(INT64_MAX),
                      slc_f32(2.25F),
                      slc_bytes(&record, sizeof record),
                      slc_pointer(NULL)};
    gate *held = hold(the.queue, slc_write(out), NULL);
    CHECK_OK(slc_launch(the.queue, store, slc_range1(1), args, COUNT_OF(args), NULL));
    memset(args, 0, sizeof args);
    memset(&record, 0, sizeof record);
    memset(&tiny, 0, 1);
    open_gate(held, 0);
    const int64_t expected[] = {-3, -70000, -300, INT64_MAX, 9, 'r', -((int64_t)1 << 40), 39, 1};
    CHECK_BYTES(read_range(out, 0, sizeof expected), expected, sizeof expected);
}

DEVICE_TEST(doubles_work_where_the_device_has_them) {
    set_up();
    if (!the.info->has_double) SKIP("does not apply: the device has no doubles");
    slc_kernel *third =
        kernel_of(new_program("kernel void third(global double *x, double y) { *x = y / 3; }"), "third");
    slc_buffer *x = new_blank(8);
    CHECK_OK(slc_launch(the.queue, third, slc_range1(1), SLC_ARGS(slc_discard(x), slc_f64(1e200)), NULL));
    CHECK_NEAR(*(double *)read_range(x, 0, 8), 1e200 / 3, 0);
}

DEVICE_TEST(atomics_count_every_work_item) {
    slc_kernel *tally = set_up_kernel("tally");
    slc_buffer *total = new_words(1, 0);
    CHECK_OK(slc_launch(the.queue, tally, slc_range2(333, 77), SLC_ARGS(slc_write(total)), NULL));
    CHECK_WORDS(total, 333 * 77);
}

DEVICE_TEST(a_kernel_may_take_no_arguments) {
    slc_kernel *nothing = set_up_kernel("nothing");
    CHECK_OK(slc_launch(the.queue, nothing, slc_range1(5), NULL, 0, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
}

DEVICE_TEST(a_buffer_argument_points_at_its_ranges_first_byte) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_launch(
        the.queue, kernels.step_into, slc_range1(3),
        SLC_ARGS(words_of(x, SLC_READ, 1, 3), slc_part(x, SLC_DISCARD, BYTES - 12, SLC_TO_END), slc_i32(0)), NULL));
    CHECK_WORDS(x, i < WORDS - 3 ? i : stepped(i - (WORDS - 4), 0));
}

DEVICE_TEST(a_range_with_no_work_items_discards_nothing) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    step(new_queue_on(the.other, 0), x, 1, NULL);
    CHECK_OK(slc_launch(the.queue, kernels.count_from, slc_range1(0), SLC_ARGS(slc_discard(x), slc_i32(0)), NULL));
    CHECK_OK(
        slc_launch(the.queue, kernels.count_from, slc_range3(4, 0, 4), SLC_ARGS(slc_discard(x), slc_i32(0)), NULL));
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_range_with_no_work_items_keeps_order) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **empty = new_slot();
    gate *held = hold(the.queue, slc_read(x), NULL);
    CHECK_OK(slc_launch(the.queue, kernels.step, slc_range1(0), SLC_ARGS(slc_write(x), slc_i32(0)), EVENT(empty)));
    CHECK_PENDING(*empty);
    open_gate(held, 0);
    CHECK_OK(slc_event_wait(*empty));
}

/* Takes a tile of words, its pitch in words and its height. */
static int mark_items(const slc_call *call) {
    uint32_t *out = call->args[0], width = *(uint32_t *)call->args[1], height = *(uint32_t *)call->args[2];
    if (call->arg_count != 3 || call->sizes[1] != 4 || call->device != the.device) return 1;
    for (size_t z = call->begin[2]; z < call->end[2]; z++)
        for (size_t y = call->begin[1]; y < call->end[1]; y++)
            for (size_t x = call->begin[0]; x < call->end[0]; x++) out[(z * height + y) * width + x] += 1000000;
    return 0;
}

DEVICE_TEST(a_function_kernels_calls_cover_its_range_once) {
    need_cpu_backend();
    set_up_with((slc_context_options){.cpu_threads = 4});
    slc_kernel *kernel = new_function_kernel(mark_items, "mark_items");
    slc_buffer *line = new_words(500000, 0), *cube = new_words(50 * 40 * 30, 0);
    CHECK_OK(
        slc_launch(the.queue, kernel, slc_range1(499999), SLC_ARGS(slc_write(line), slc_i32(0), slc_i32(0)), NULL));
    CHECK_OK(slc_launch(the.queue, kernel, (slc_range){3, .size = {47, 38, 29}, .offset = {3, 2, 1}},
                        SLC_ARGS(slc_write(cube), slc_i32(50), slc_i32(40)), NULL));
    CHECK_WORDS(line, i < 499999 ? i + 1000000 : i);
    CHECK_WORDS(cube, i % 50 >= 3 && i / 50 % 40 >= 2 && i >= 2000 ? i + 1000000 : i);
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 0);
}

DEVICE_TEST(a_function_kernel_runs_only_on_the_cpu_back_end) {
    set_up();
    slc_kernel *kernel = new_function_kernel(empty_task, "idle");
    CHECK_STATUS(slc_launch(the.queue, kernel, slc_range1(1), NULL, 0, NULL),
                 on_backend("cpu") ? SLC_OK : SLC_UNSUPPORTED);
    CHECK_OK(slc_queue_wait(the.queue));
}

static int fail_in_one_call(const slc_call *call) {
    return call->begin[0] <= 77777 && 77777 < call->end[0] ? failing_task(call) : 0;
}

DEVICE_TEST(one_failed_call_fails_a_function_kernel) {
    need_cpu_backend();
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 0), *z = new_words(WORDS, 0);
    slc_event **reader = new_slot();
    CHECK_OK(slc_launch(the.queue, new_function_kernel(fail_in_one_call, "picky"), slc_range1(1000000),
                        SLC_ARGS(slc_write(x)), NULL));
    step_into(the.queue, x, y, 1, EVENT(reader));
    step(the.queue, z, 2, NULL);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, FAILURE_MESSAGE);
    CHECK_STATUS(slc_event_wait(*reader), SLC_SKIPPED);
    CHECK_WORDS(z, stepped(i, 2));
}
