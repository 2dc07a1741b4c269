#include "support/fixture.h"

TEST(a_large_program_builds_only_the_kernels_that_are_launched) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:0");
    set_up_with((slc_context_options){.cache_dir = "", .cpu_threads = 2}); /* many would make short work of it all */
    const char *source = "";
    for (int i = 0; i < 100; i++)
        source = test_format("%skernel void add%d(global uint *x) { x[get_global_id(0)] += %d; }\n", source, i, i);
    slc_program *program = new_program(source);
    slc_buffer *x = new_words(WORDS, 0);
    for (int round = 0; round < 2; round++) {
        CHECK_OK(slc_launch(the.queue, kernel_of(program, "add7"), slc_range1(WORDS), SLC_ARGS(slc_write(x)), NULL));
        CHECK_OK(slc_launch(the.queue, kernel_of(program, "add90"), slc_range1(WORDS), SLC_ARGS(slc_write(x)), NULL));
    }
    CHECK_WORDS(x, i + 194);
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 2);
}
