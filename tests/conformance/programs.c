/* Sources, flags, diagnostics and builds. */
#include "support/fixture.h"

static slc_status try_source(slc_source source) {
    slc_program *program = (slc_program *)&program;
    slc_status status = slc_program_create(the.context, &source, 1, &program);
    CHECK_EQ(program != NULL, status == SLC_OK);
    slc_release(program);
    return status;
}

/* What the program's kernel `answer` writes. */
static uint32_t answer_of(const slc_source *sources, size_t count) {
    slc_program *program = NULL;
    CHECK_OK(slc_program_create(the.context, sources, count, &program));
    slc_buffer *out = new_blank(4);
    CHECK_OK(
        slc_launch(the.queue, kernel_of(keep(program), "answer"), slc_range1(1), SLC_ARGS(slc_discard(out)), NULL));
    return *(uint32_t *)read_range(out, 0, 4);
}

#define ANSWER(value) "kernel void answer(global uint *out) { *out = " value "; }\n"

DEVICE_TEST(a_source_is_copied_and_ends_at_its_size) {
    set_up();
    char text[] = ANSWER("42") "this is not OpenCL C";
    slc_program *program = NULL;
    CHECK_OK(slc_program_create(the.context, &(slc_source){.data = text, .size = strlen(ANSWER("42"))}, 1, &program));
    memset(text, '?', sizeof text);
    slc_kernel *answer = kernel_of(keep(program), "answer");
    drop(program);
    slc_buffer *out = new_blank(4);
    CHECK_OK(slc_launch(the.queue, answer, slc_range1(1), SLC_ARGS(slc_discard(out)), NULL));
    CHECK_WORDS(out, 42);
}

DEVICE_TEST(flags_define_macros) {
    set_up();
    CHECK_EQ(answer_of(&(slc_source){.data = ANSWER("A + B"), .flags = "-DA=40 -D B=2 -cl-fast-relaxed-math"}, 1), 42);
    CHECK_EQ(answer_of(&(slc_source){.data = ANSWER("A + B"), .flags = "-DA=41 -DB"}, 1), 42);
}

TEST(a_path_is_read_and_locates_its_includes) {
    set_up();
    const char *folder = test_folder(), *elsewhere = test_folder(), *path = test_format("%s/a b;c.cl", folder);
    test_write_file(path, "#include \"near.h\"\n#include <far.h>\n" ANSWER("NEAR + FAR"));
    test_write_file(test_format("%s/near.h", folder), "#define NEAR 40\n");
    test_write_file(test_format("%s/far.h", elsewhere), "#define FAR 2\n");
    slc_source source = {.path = path, .flags = test_format("-I%s", elsewhere)};
    CHECK_EQ(answer_of(&source, 1), 42);
    test_write_file(test_format("%s/near.h", folder), "#define NEAR 50\n");
    CHECK_EQ(answer_of(&source, 1), 52);
}

TEST(a_missing_file_is_named) {
    set_up();
    const char *path = test_format("%s/absent.cl", test_folder());
    CHECK_ERROR(try_source((slc_source){.path = path}), SLC_IO_FAILED, path);
}

TEST(opencl_c_is_checked_when_the_program_is_made) {
    set_up();
    slc_source source = {.data = "kernel void k(global int *x) {\n    *x = unheard_of;\n}\n", .path = "mine.cl"};
    CHECK_ERROR(try_source(source), SLC_BUILD_FAILED, "mine.cl:2:10");
    CHECK_CONTAINS(slc_last_error(), "unheard_of");
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 0);
}

TEST(malformed_sources_are_refused) {
    set_up();
    slc_program *program = NULL;
    CHECK_INVALID(slc_program_create(the.context, &(slc_source){.data = ANSWER("1")}, 0, &program));
    CHECK_INVALID(slc_program_create(the.context, NULL, 1, &program));
    CHECK_STATUS(try_source((slc_source){0}), SLC_INVALID);
    CHECK_STATUS(try_source((slc_source){.language = (slc_language)99, .data = ANSWER("1")}), SLC_INVALID);
    CHECK_NE(try_source((slc_source){.data = ANSWER("1"), .flags = "-fplugin=x.so"}), SLC_OK);
    CHECK_CONTAINS(slc_last_error(), "-fplugin");
}

TEST(an_unknown_kernel_is_named) {
    set_up();
    slc_kernel *kernel = kernels.step;
    CHECK_ERROR(slc_program_kernel(the.program, "absent", &kernel), SLC_INVALID, "absent");
    CHECK(kernel == NULL);
    CHECK_INVALID(slc_program_kernel(new_program("int helper(void) { return 1; }\n" ANSWER("1")), "helper", &kernel));
}

DEVICE_TEST(a_build_ahead_leaves_none_for_the_launch) {
    set_up_with((slc_context_options){.cache_dir = ""});
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 0);
    CHECK_OK(slc_kernel_build(kernels.step, the.device, NULL));
    CHECK_GE(counted(SLC_KERNEL_BUILDS), 1);
    mark();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_launch(the.queue, kernel_of(the.program, "take_step"), slc_range1(WORDS),
                        SLC_ARGS(slc_write(x), slc_i32(1)), NULL));
    CHECK_WORDS(x, stepped(i, 1));
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 0);
}

static const char CUDA_ANSWER[] = "extern \"C\" __global__ void answer(unsigned *out) { *out = 7; }\n";

DEVICE_TEST(a_device_takes_a_native_source_before_opencl_c) {
    set_up();
    slc_source sources[] = {{.data = ANSWER("42")}, {.language = SLC_CUDA_C, .data = CUDA_ANSWER}};
    CHECK_EQ(answer_of(sources, 2), on_backend("cuda") || on_backend("hip") ? 7 : 42);
}

TEST(a_launch_with_no_source_for_its_device_is_refused) {
    set_up();
    slc_program *program = NULL;
    CHECK_OK(slc_program_create(the.context, &(slc_source){.language = SLC_CUDA_C, .data = CUDA_ANSWER}, 1, &program));
    slc_kernel *answer = kernel_of(keep(program), "answer");
    slc_buffer *out = new_words(1, 5);
    slc_queue *queue = new_queue_on(the.host, 0);
    CHECK_REFUSED(slc_launch(queue, answer, slc_range1(1), SLC_ARGS(slc_discard(out)), NULL), SLC_UNSUPPORTED);
    CHECK_REFUSED(slc_kernel_build(answer, the.host, NULL), SLC_UNSUPPORTED);
    CHECK_OK(slc_queue_wait(queue));
    CHECK_WORDS(out, 5);
}

TEST(with_no_compiler_the_launch_says_so) {
    test_setenv("PATH", test_folder());
    test_setenv("CC", NULL);
    test_setenv("SLUICE_CC", test_format("%s/cc", test_folder()));
    set_up_with((slc_context_options){.cache_dir = ""});
    slc_queue *queue = new_queue_on(the.host, 0);
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_NE(slc_launch(queue, kernels.step, slc_range1(WORDS), SLC_ARGS(slc_write(x), slc_i32(1)), NULL), SLC_OK);
    CHECK_CONTAINS(slc_last_error(), "compiler");
    CHECK_OK(slc_launch(queue, new_function_kernel(step_task, "by_function"), slc_range1(1),
                        SLC_ARGS(slc_write(x), slc_i32(2)), NULL));
    CHECK_WORDS(x, stepped(i, 2));
}
