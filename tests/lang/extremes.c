/* Built-ins at values where a device's own would go wrong. Drivers that bring their own built-ins are left out. */
#include "support/fixture.h"

/* Word i starts as i. */
static slc_buffer *result_of(const char *body) {
    set_up();
    if (on_backend("opencl") || on_backend("level_zero")) SKIP("does not apply: the built-ins are the driver's");
    const char *source = test_format("kernel void k(global uint *words) {\n"
                                     "uint x = words[get_global_id(0)], y; %s; words[get_global_id(0)] = y; }",
                                     body);
    slc_buffer *words = new_words(WORDS, 0);
    CHECK_OK(slc_launch(the.queue, kernel_of(new_program(source), "k"), slc_in_groups(slc_range1(WORDS), 64, 1, 1),
                        SLC_ARGS(slc_write(words)), NULL));
    return words;
}

DEVICE_TEST(a_lane_that_divides_by_zero_leaves_its_neighbours_right) {
    slc_buffer *words = result_of("uchar4 by = as_uchar4(x % 2 | 0x03000300), n = (uchar4)(x);\n"
                                  "y = as_uint(n / by) & 0xff00ff00 | (as_uint(n % by) & 0xff00ff00) >> 8");
    CHECK_WORDS(words, (i % 256 / 3 << 8 | i % 256 % 3) * 0x10001);
}

DEVICE_TEST(hypot_does_not_overflow_beside_the_largest_number) {
    slc_buffer *words =
        result_of("y = (hypot(DBL_MAX, (double)x) == DBL_MAX) + 2 * (hypot(-(float)x, FLT_MAX) == FLT_MAX)");
    CHECK_WORDS(words, 3);
}

DEVICE_TEST(idle_work_items_may_read_a_word_past_a_small_local_argument_on_cuda) {
    set_up();
    if (!on_backend("cuda")) SKIP("does not apply: it is about the cuda back end");
    slc_program *program =
        new_program("kernel void k(global uint *x, volatile local uint *near) {\n"
                    "uint i = get_local_id(0); if (i < 4) near[i] = 7 * i; barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "uint next = near[i + 1]; if (i < 3) x[i] = next; }");
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "k"), slc_in_groups(slc_range1(1024), 1024, 1, 1),
                        SLC_ARGS(slc_write(x), slc_local(16)), NULL));
    CHECK_WORDS(x, i < 3 ? 7 * (i + 1) : i);
}

DEVICE_TEST(halves_cross_a_sub_group_with_all_of_their_bits) {
    slc_buffer *words = result_of("y = as_uint(sub_group_broadcast(as_half2(0x7c01fd00 + x % 4), 1))");
    CHECK_WORDS(words, 0x7c01fd01);
}
