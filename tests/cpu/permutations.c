/* Permutations of eight doubles that gcc 14.2 and older get wrong with AVX-512: lane 2 or 3 comes from the upper half,
 * and all others from their own pair. */
#include "support/fixture.h"

enum { LANES = 8 };

/* The kernel gets the numbers from 0 up in `in`. */
static void check_order(const char *source, size_t items, const char *expected) {
    static const double NUMBERS[2 * LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    slc_buffer *in = new_blank(sizeof NUMBERS), *out = new_blank(strlen(expected) * sizeof(double));
    CHECK_OK(slc_copy(the.queue, slc_in(in, 0), slc_at((void *)NUMBERS), sizeof NUMBERS, NULL));
    CHECK_OK(slc_launch(the.queue, kernel_of(new_program(source), "k"), slc_in_groups(slc_range1(items), items, 1, 1),
                        SLC_ARGS(slc_discard(out), slc_read(in)), NULL));
    const double *found = read_range(out, 0, strlen(expected) * sizeof(double));
    for (size_t i = 0; expected[i]; i++)
        if (found[i] != expected[i] - '0') FAIL("lane %zu is %g, not %c, in %s", i, found[i], expected[i], source);
}

static void check_body(const char *body, const char *expected) {
    check_order(test_format("kernel void k(global double *out, global const double *in) { %s; }", body), 1, expected);
}

static void set_up_on_cpu(void) {
    set_up();
    if (!on_backend("cpu")) SKIP("does not apply: it is about the C compiler");
}

DEVICE_TEST(lanes_cross_from_the_upper_half_of_a_vector_of_doubles) {
    set_up_on_cpu();
    check_body("*(global double4 *)out = (*(global double8 *)in).s0065", "0065");
    check_body("*(global double4 *)out = shuffle(*(global double8 *)in, (ulong4)(0, 1, 6, 6))", "0166");
    check_body("*(global double8 *)out = (*(global double16 *)in).s01634567", "01634567");
    check_body("double8 v = *(global double8 *)in; out[0] = v.s1, out[1] = v.s0, out[2] = v.s2, out[3] = v.s7", "1027");
}

DEVICE_TEST(lanes_cross_from_the_upper_half_of_a_sub_group) {
    set_up_on_cpu();
    check_order(
        "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global double *out, global const double *in) {\n"
        "    uint lane = get_sub_group_local_id();\n"
        "    out[get_global_id(0)] = sub_group_shuffle(in[get_global_id(0)], lane + (0x400 >> 4 * lane & 15));\n"
        "}",
        LANES, "01634567");
}
