/* A launch is right or refused. tests/lang/access.c has the many ways in which a kernel can reach its memory. */
#include "support/fixture.h"

static const char SOURCE[] =
    "kernel void mixed(global int *out, int n, float a, long m, float2 pair) { *out = n + a + m + pair.x; }\n"
    "kernel void by_row(global int *x) { global int *row = x + get_global_id(0); row[0] = 7; }\n"
    "kernel void if_asked(global int *x, int asked) { if (asked) x[get_global_id(0)] = 7; }\n"
    "kernel void if_odd(global int *x) { global int *at = x + get_global_id(0); if (*at % 2) *at = 7; }\n"
    "kernel void pick(global const int *in, global int *x) { int i = get_global_id(0); if (x[i]) x[i] = in[i]; }\n"
    "kernel void guarded(global int *x, int n) { int i = get_global_id(0); if (i < n) x[i] = 7; }\n"
    "kernel void fours(global int4 *x) { x[get_global_id(0)] = 7; }\n";

static slc_program *program;

static void set_up_program(void) {
    set_up();
    program = new_program(SOURCE);
}

static slc_status launch(const char *name, size_t items, const slc_arg *args, size_t count) {
    return slc_launch(the.queue, kernel_of(program, name), slc_range1(items), args, count, NULL);
}

DEVICE_TEST(a_number_of_the_wrong_kind_is_refused) {
    set_up_program();
    slc_buffer *out = new_words(1, 0);
    slc_arg args[] = {slc_write(out), slc_i32(1), slc_f32(2), slc_i64(3), slc_i64(0)};
    CHECK_OK(launch("mixed", 1, args, 5));
    args[2] = slc_i32(2);
    CHECK_ERROR(launch("mixed", 1, args, 5), SLC_INVALID,
                "argument 2 of mixed is \"float a\", a floating-point number, but it is given slc_i32");
    args[2] = slc_bytes(&(float){4}, 4), args[3] = slc_f64(3);
    CHECK_ERROR(launch("mixed", 1, args, 5), SLC_INVALID, "\"long m\", an integer, but it is given slc_f64");
    CHECK_WORDS(out, 6);
    args[3] = (slc_arg){.kind = SLC_ARG_SCALAR, .value.i64 = 5, .size = 8}; /* as earlier headers made it */
    CHECK_OK(launch("mixed", 1, args, 5));
    CHECK_WORDS(out, 10);
}

DEVICE_TEST(a_sure_write_to_a_range_that_is_only_read_is_refused) {
    set_up_program();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_ERROR(
        launch("by_row", WORDS, SLC_ARGS(slc_read(x))), SLC_INVALID,
        "argument 0 of by_row is \"global int *x\", which the kernel writes, but its range is declared SLC_READ");
    CHECK_OK(launch("if_asked", WORDS, SLC_ARGS(slc_read(x), slc_i32(0))));
    CHECK_ERROR(launch("if_asked", WORDS, SLC_ARGS(slc_read(x), slc_i32(1))), SLC_INVALID, "SLC_READ");
    CHECK_WORDS(x, i);
}

DEVICE_TEST(an_access_that_depends_on_data_loses_nothing) {
    set_up_program();
    for (int round = 0; round < 2; round++) {
        slc_buffer *x = new_words(WORDS, 0), *in = new_words(WORDS, 5000);
        CHECK_OK(launch("if_odd", WORDS, SLC_ARGS(slc_read(x))));
        CHECK_WORDS(x, i % 2 ? 7 : i);
        CHECK_OK(launch("pick", WORDS, SLC_ARGS(slc_discard(in), slc_write(x))));
        CHECK_WORDS(x, i ? 5000 + i : 0);
    }
}

DEVICE_TEST(a_discarded_input_is_refused_unless_another_argument_fetches_it) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *out = new_blank(BYTES);
    slc_range all = slc_range1(WORDS);
    CHECK_OK(slc_launch(the.queue, kernels.step_into, all, SLC_ARGS(slc_discard(x), slc_write(x), slc_i32(1)), NULL));
    CHECK_ERROR(
        slc_launch(the.queue, kernels.step_into, all, SLC_ARGS(slc_discard(x), slc_write(out), slc_i32(1)), NULL),
        SLC_INVALID, "which the kernel reads, but its range is declared SLC_DISCARD");
    CHECK_ERROR(slc_launch(the.queue, kernels.step, all, SLC_ARGS(slc_discard(x), slc_i32(1)), NULL), SLC_INVALID,
                "which the kernel reads first");
    CHECK_WORDS(x, stepped(i, 1));
}

DEVICE_TEST(a_launch_past_its_range_is_refused_whatever_passed_before) {
    set_up_program();
    slc_buffer *x = new_words(WORDS, 0);
    for (int i = 0; i < 40; i++) CHECK_OK(launch("guarded", 2 * WORDS, SLC_ARGS(slc_write(x), slc_i32(WORDS))));
    CHECK_ERROR(launch("guarded", 2 * WORDS, SLC_ARGS(slc_write(x), slc_i32(WORDS + 1))), SLC_INVALID,
                "argument 0 of guarded is \"global int *x\", and the launch reaches outside its declared range of 4096 "
                "bytes: at <source>:6, work-item (1024, 0, 0) would write 4 bytes at offset 4096");
    CHECK_STATUS(launch("guarded", 2 * WORDS, SLC_ARGS(slc_part(x, SLC_WRITE, 4, SLC_TO_END), slc_i32(WORDS))),
                 SLC_INVALID);
    CHECK_OK(launch("by_row", 16, SLC_ARGS(words_of(x, SLC_WRITE, 0, 16))));
    CHECK_STATUS(launch("by_row", 17, SLC_ARGS(words_of(x, SLC_WRITE, 0, 16))), SLC_INVALID);
    CHECK_ERROR(launch("by_row", 17, SLC_ARGS(slc_tile(x, SLC_WRITE, 0, 64, 4, 128))), SLC_INVALID, "declared tile");
    slc_range shifted = slc_range1(16);
    shifted.offset[0] = 1;
    CHECK_INVALID(
        slc_launch(the.queue, kernel_of(program, "by_row"), shifted, SLC_ARGS(words_of(x, SLC_WRITE, 0, 16)), NULL));
    CHECK_OK(launch("by_row", 0, SLC_ARGS(words_of(x, SLC_WRITE, 0, 0))));
    CHECK_WORDS(x, 7);
}

DEVICE_TEST(a_misaligned_wrapped_address_is_refused_where_the_kernel_would_get_it) {
    set_up_program();
    slc_buffer *x = new_wrap(host_words(WORDS + 1, 0) + 1, BYTES, NULL);
    slc_status status = launch("fours", WORDS / 4, SLC_ARGS(slc_write(x)));
    if (the.device == the.host || status) {
        CHECK_ERROR(status, SLC_INVALID,
                    "of fours is \"global int4 *x\", which needs an alignment of 16 bytes, but its wrapped address");
        CHECK(the.info->shares_host_memory);
    } else {
        CHECK_WORDS(x, 7);
    }
}

DEVICE_TEST(a_plan_is_checked_as_recorded_and_as_updated) {
    set_up_program();
    slc_buffer *small = new_words(8, 0), *large = new_words(WORDS, 0);
    slc_event **node = new_slot();
    slc_graph *graph = start_recording(the.queue);
    CHECK_ERROR(launch("by_row", 9, SLC_ARGS(slc_write(small))), SLC_INVALID, "outside");
    CHECK_OK(
        slc_launch(the.queue, kernel_of(program, "by_row"), slc_range1(8), SLC_ARGS(slc_write(small)), EVENT(node)));
    slc_plan *plan = finish_recording(graph, NULL);
    slc_arg read = slc_read(large), written = slc_write(large);
    CHECK_ERROR(slc_plan_set_arg(plan, *node, 0, &read), SLC_INVALID, "SLC_READ");
    CHECK_OK(slc_plan_set_range(plan, *node, slc_range1(WORDS)));
    for (int i = 0; i < 2; i++)
        CHECK_ERROR(slc_replay(the.queue, plan, NULL), SLC_INVALID,
                    "of by_row is \"global int *x\", and the launch reaches outside");
    CHECK_OK(slc_plan_set_arg(plan, *node, 0, &written));
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_WORDS(large, 7);
    CHECK_WORDS(small, i);
}

DEVICE_TEST(a_small_range_of_a_large_buffer_serves_as_constant_memory) {
    set_up();
    slc_kernel *pick = kernel_of(new_program("kernel void k(constant uint *c, global uint *y) { *y = c[1]; }"), "k");
    slc_buffer *large = new_words(1 << 20, 0), *found = new_blank(4);
    for (uint32_t turn = 0; turn < 4; turn++) {
        uint32_t first = 1000 + turn / 2 * 500001;
        CHECK_OK(slc_launch(the.queue, pick, slc_range1(1),
                            SLC_ARGS(words_of(large, SLC_READ, first, 4), slc_discard(found)), NULL));
        CHECK_WORDS(found, first + 1);
    }
}
