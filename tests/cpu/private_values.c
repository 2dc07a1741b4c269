/* What each work-item has to itself, and values that the language defines where C does not. */
#include "support/fixture.h"

enum { ITEMS = 32 };

/* `body` may use the work-item's id i and the arguments out and given. */
static slc_buffer *run(const char *declarations, const char *body) {
    const char *source = test_format("typedef struct { uint a, b[3]; } S; %s\n"
                                     "kernel void k(global uint *out, S given) { uint i = get_global_id(0); %s }",
                                     declarations, body);
    slc_buffer *out = new_words(ITEMS, 0);
    uint32_t given[4] = {100, 200, 300, 400};
    CHECK_OK(slc_launch(the.queue, kernel_of(new_program(source), "k"), slc_in_groups(slc_range1(ITEMS), 16, 1, 1),
                        SLC_ARGS(slc_write(out), slc_bytes(given, sizeof given)), NULL));
    return out;
}

DEVICE_TEST(each_work_item_has_its_own_copy_of_a_struct_argument) {
    set_up();
    slc_buffer *out = run("void add(uint *to, uint n) { *to += n; }",
                          "given.a += i; add(given.b + i % 3, 1); barrier(CLK_LOCAL_MEM_FENCE);"
                          "out[i] = given.a + given.b[1];");
    CHECK_WORDS(out, 400 + i + (i % 3 == 1));
}

DEVICE_TEST(private_memory_is_reached_through_pointers_that_differ) {
    set_up();
    slc_buffer *out = run("", "int id = i; float row[8]; for (int k = 0; k < 8; k++) row[k] = id + k;"
                              "out[id] = (int)vload2(0, row + id % 5).s1;");
    CHECK_WORDS(out, i + i % 5 + 1);
}

TEST(aligned_holds_for_every_work_item) {
    set_up();
    const char *declared = "char a[7] __attribute__((aligned(64))), b[3] __attribute__((aligned(4096)));"
                           "local char odd[3], c[5] __attribute__((aligned(2048))); a[i % 7] = b[i % 3] = odd[0] = 1;";
    /* The compiler cannot tell that the argument is 100, and so cannot take the alignment for granted. */
    const char *measured = "out[i] = (size_t)a % (given.a - 36) + (size_t)b % (given.a + 3996) +"
                           "(size_t)c % (given.a + 1948);";
    slc_buffer *on_stack = run("", test_format("%s %s", declared, measured));
    slc_buffer *in_frames = run("", test_format("%s barrier(CLK_LOCAL_MEM_FENCE); %s", declared, measured));
    CHECK_WORDS(on_stack, 0);
    CHECK_WORDS(in_frames, 0);
}

TEST(lgamma_r_gives_no_sign_at_zero_or_at_a_negative_integer) {
    set_up();
    static const int signs[8] = {0, -1, 0, 1, 0, -1, 0, 1}; /* of -3, -2.5 ... 0.5 */
    slc_buffer *out = run("", "float x = i % 8 * 0.5f - 3; int sign; lgamma_r(x == 0 && i > 8 ? -0.0f : x, &sign);"
                              "out[i] = sign;");
    CHECK_WORDS(out, signs[i % 8]);
}
