/* SPIR-V, OpenCL C through libocloc, and the cache. */
#include "on_test_driver.h"

TEST(spirv_takes_every_kind_of_argument) {
    use_driver("1.7", "");
    start();
    slc_buffer *out = new_blank(64);
    launch_every_kind(out, new_words(4, 0));
    const int64_t *found = read_range(out, 0, 64);
    for (int i = 0; i < 8; i++) CHECK_EQ(found[i], EVERY_KIND_SUM + 3 - i % 4);
}

TEST(spirv_runs_on_a_range_that_no_group_divides) {
    use_driver("1.7", "");
    start();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_launch(the.queue, spirv_kernel_named("add"), slc_range1(1021),
                        SLC_ARGS(words_of(x, SLC_WRITE, 1, 1021), slc_i32(5)), NULL));
    CHECK_OK(slc_launch(the.queue, spirv_kernel_named("in_eights"), slc_range1(16), SLC_ARGS(slc_write(x)), NULL));
    CHECK_WORDS(x, i < 16 ? 8 : i <= 1021 ? i + 5 : i);
}

TEST(correct_rounding_is_refused_by_a_device_that_lacks_it) {
    use_driver("1.7", "");
    start();
    slc_program *program;
    slc_source source = {.data = "kernel void k(global float *x) { *x /= x[1]; }",
                         .flags = "-cl-fp32-correctly-rounded-divide-sqrt"};
    CHECK_OK(slc_program_create(the.context, &source, 1, &program));
    CHECK_ERROR(slc_kernel_build(kernel_of(keep(program), "k"), the.device, NULL), SLC_BUILD_FAILED, source.flags);
}

TEST(arguments_are_checked_against_the_spirv) {
    use_driver("1.7", "");
    start();
    slc_kernel *add = spirv_kernel_named("add");
    slc_arg x = slc_write(new_words(WORDS, 0));
    CHECK_ERROR(slc_launch(the.queue, add, slc_range1(4), SLC_ARGS(x), NULL), SLC_INVALID, "2");
    CHECK_ERROR(slc_launch(the.queue, add, slc_range1(4), SLC_ARGS(x, slc_i64(1)), NULL), SLC_INVALID, "argument 1");
    CHECK_ERROR(slc_kernel_build(spirv_kernel_named("subtract"), the.device, NULL), SLC_INVALID, "subtract");
}

TEST(spirv_that_is_cut_short_never_reaches_the_driver) {
    use_driver("1.7", "");
    start();
    slc_program *program = NULL;
    slc_source source = {SLC_SPIRV, test_read_file(SPIRV_KERNELS, NULL), .size = 24};
    CHECK_OK(slc_program_create(the.context, &source, 1, &program));
    CHECK_ERROR(slc_kernel_build(kernel_of(keep(program), "add"), the.device, NULL), SLC_BUILD_FAILED, "bad SPIR-V");
    CHECK_EQ(DRIVER_SAW(builds), 0);
}

TEST(a_pointer_that_the_driver_does_not_know_fails_only_its_command) {
    use_driver("1.4", "");
    start();
    CHECK_OK(
        slc_launch(the.queue, kernels.step, slc_range1(4), SLC_ARGS(slc_pointer(host_words(4, 0)), slc_i32(1)), NULL));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_INVALID, "must point into memory from slc_alloc");
    slc_buffer *x = new_words(WORDS, 0);
    step(the.queue, x, 1, NULL);
    CHECK_WORDS(x, stepped(i, 1));
}

TEST(a_second_context_finds_its_kernels_in_the_cache) {
    use_driver("1.7", "");
    const char *folder = test_folder();
    for (int round = 0; round < 2; round++) {
        set_up_with((slc_context_options){.cache_dir = folder});
        mark_both();
        slc_buffer *x = new_words(WORDS, 0);
        step(the.queue, x, 1, NULL);
        CHECK_OK(slc_launch(the.queue, spirv_kernel_named("add"), slc_range1(WORDS), SLC_ARGS(slc_write(x), slc_i32(5)),
                            NULL));
        CHECK_WORDS(x, stepped(i, 1) + 5);
        CHECK_EQ(DRIVER_SAW(builds), round ? 0 : 2);
        CHECK_EQ(counted(SLC_KERNEL_BUILDS), DRIVER_SAW(builds));
    }
}

TEST(without_double_only_the_kernels_that_need_it_are_refused) {
    use_driver("1.7", "no_double");
    start();
    CHECK(!the.info->has_double);
    slc_program *program = new_program("kernel void wide(global double *x) { *x *= 2; }\n"
                                       "kernel void narrow(global uint *x) { *x = 3; }\n");
    slc_buffer *x = new_words(1, 0);
    CHECK_ERROR(slc_kernel_build(kernel_of(program, "wide"), the.device, NULL), SLC_UNSUPPORTED, "double");
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "narrow"), slc_range1(1), SLC_ARGS(slc_write(x)), NULL));
    CHECK_WORDS(x, 3);
}

TEST(each_device_takes_its_own_branch_of_a_test_for_double) {
    use_driver("1.7", "no_double");
    start();
    slc_program *program = new_program("#ifdef cl_khr_fp64\n"
                                       "typedef double real;\n"
                                       "kernel void only_wide(void) {}\n"
                                       "#else\n"
                                       "typedef float real;\n"
                                       "#endif\n"
                                       "kernel void k(global uint *x) { real r = *x; *x = r + sizeof r; }\n");
    slc_buffer *x = new_words(1, 0);
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "k"), slc_range1(1), SLC_ARGS(slc_write(x)), NULL));
    CHECK_WORDS(x, 4);
    CHECK_OK(
        slc_launch(new_queue_on(the.host, 0), kernel_of(program, "k"), slc_range1(1), SLC_ARGS(slc_write(x)), NULL));
    CHECK_WORDS(x, 4 + 8);
    CHECK_ERROR(slc_kernel_build(kernel_of(program, "only_wide"), the.device, NULL), SLC_UNSUPPORTED, "not define");

    program = new_program("#ifndef cl_khr_fp64\n#error needs double\n#endif\nkernel void k(void) {}");
    CHECK_OK(slc_kernel_build(kernel_of(program, "k"), the.host, NULL));
    CHECK_ERROR(slc_kernel_build(kernel_of(program, "k"), the.device, NULL), SLC_BUILD_FAILED, "error: needs double");
}
