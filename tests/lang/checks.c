/* SLUICE_CHECK names what a kernel does beyond what its launch declared. */
#include "support/fixture.h"

static const char SOURCE[] =
    "constant int table[] = {1, 2};\n"
    "int look(constant int *in, int i) { return in[i]; }\n"
    "void put(global int *to) { vstore2((int2)(1), 0, to); }\n"
    "kernel void shift(global const int *in, global int *out, int by) {\n"
    "    int i = get_global_id(0);\n"
    "    out[i] = in[i + by] + look(table, i & 1);\n"
    "}\n"
    "kernel void sneak(global int *x) { global int *p = x; if (get_global_id(0) == 5) put(p + 2); }\n"
    "kernel void count(global int *x, int clear) { if (clear) x[1] = 0;\n"
    "    atomic_inc(x + 1); }\n"
    "kernel void part(global int *x, int few) {\n"
    "    if (get_local_id(0) < few) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "}\n";

static slc_program *program;

static void set_up_checking(void) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:0");
    test_setenv("SLUICE_CHECK", "1");
    set_up_with((slc_context_options){0});
    program = new_program(SOURCE);
}

static slc_status outcome(const char *kernel, slc_range range, const slc_arg *args, size_t count) {
    CHECK_OK(slc_launch(the.queue, kernel_of(program, kernel), range, args, count, NULL));
    return slc_queue_wait(the.queue);
}

TEST(a_kernel_that_keeps_its_word_passes) {
    set_up_checking();
    slc_buffer *in = new_words(WORDS, 0), *out = new_blank(BYTES);
    CHECK_OK(outcome("shift", slc_range1(WORDS), SLC_ARGS(slc_read(in), slc_discard(out), slc_i32(0))));
    CHECK_WORDS(out, i + 1 + i % 2);
    CHECK_OK(outcome("count", slc_range1(1), SLC_ARGS(slc_discard(out), slc_i32(1))));
    CHECK_OK(outcome("part", slc_in_groups(slc_range1(16), 8, 1, 1), SLC_ARGS(slc_read(in), slc_i32(8))));
    /* Bytes that another argument reads are fetched. */
    CHECK_OK(outcome("shift", slc_range1(WORDS), SLC_ARGS(slc_read(in), slc_discard(in), slc_i32(0))));
}

TEST(a_loop_that_has_settled_is_checked_too) {
    set_up_checking();
    slc_buffer *in = new_words(8, 0), *out = new_words(8, 0);
    for (int i = 0; i < 3; i++)
        CHECK_OK(outcome("shift", slc_range1(8), SLC_ARGS(slc_read(in), slc_write(out), slc_i32(0))));
    CHECK_ERROR(outcome("shift", slc_range1(8), SLC_ARGS(slc_read(in), slc_write(out), slc_i32(1))), SLC_INVALID,
                "outside its declared range");
}

TEST(an_access_outside_the_range_is_named) {
    set_up_checking();
    slc_buffer *both = new_words(WORDS, 0);
    CHECK_ERROR(
        outcome("shift", slc_range1(8),
                SLC_ARGS(words_of(both, SLC_READ, 0, 8), words_of(both, SLC_WRITE, 8, 8), slc_i32(1))),
        SLC_INVALID,
        ":6: work-item (7, 0, 0) of kernel shift reads 4 bytes at offset 32 of argument 0, \"global const int *in\", "
        "outside its declared range of 32 bytes");
    CHECK_ERROR(outcome("shift", slc_range1(8),
                        SLC_ARGS(slc_read(new_words(8, 0)), slc_tile(new_words(WORDS, 0), SLC_WRITE, 0, 16, 4, 64),
                                 slc_i32(0))),
                SLC_INVALID,
                "(4, 0, 0) of kernel shift writes 4 bytes at offset 16 of argument 1, \"global int *out\", outside its "
                "declared tile");
}

TEST(a_write_to_a_range_that_is_only_read_is_named_and_not_made) {
    set_up_checking();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_ERROR(outcome("sneak", slc_range1(8), SLC_ARGS(slc_read(x))), SLC_INVALID,
                ":3: work-item (5, 0, 0) of kernel sneak writes 4 bytes at offset 8 of argument 0, \"global int *x\", "
                "which is declared SLC_READ");
    CHECK_WORDS(x, i);
}

TEST(a_read_of_discarded_bytes_is_named) {
    set_up_checking();
    CHECK_ERROR(outcome("count", slc_range1(8), SLC_ARGS(slc_discard(new_words(WORDS, 0)), slc_i32(0))), SLC_INVALID,
                ":10: work-item (0, 0, 0) of kernel count reads 4 bytes at offset 4 of argument 0, \"global int *x\", "
                "which is declared SLC_DISCARD");
}

TEST(a_barrier_that_some_miss_is_named) {
    set_up_checking();
    CHECK_ERROR(
        outcome("part", slc_in_groups(slc_range1(16), 8, 1, 1), SLC_ARGS(slc_read(new_words(WORDS, 0)), slc_i32(5))),
        SLC_INVALID, ":12: work-item (5, 0, 0) of kernel part does not reach this barrier");
}
