/* Building, linking, binaries, logs and reflection. */
#include "client.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

static const char MAIN[] =
    "#include \"amount.h\"\n"
    "uint scale(uint x);\n"
    "kernel void k(global uint *x) { x[get_global_id(0)] = scale(x[get_global_id(0)]) + AMOUNT; }";

static const char *log_of(cl_program program) {
    char *log = test_memory(4096);
    CHECK_CL(clGetProgramBuildInfo(program, the.device, CL_PROGRAM_BUILD_LOG, 4096, log, NULL));
    return log;
}

static unsigned char *binary_of(cl_program program, size_t *size) {
    CHECK_CL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL));
    unsigned char *bytes = test_memory(*size);
    CHECK_CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, (void *)&bytes, NULL));
    return bytes;
}

static cl_program reload(cl_program program) {
    size_t size;
    const unsigned char *bytes = binary_of(program, &size);
    return keep_program(clCreateProgramWithBinary(the.context, 1, &the.device, &size, &bytes, NULL, NULL));
}

static cl_program compile(const char *source, const char *options) {
    cl_program program = new_source(source), header = new_source("#define AMOUNT 7");
    CHECK_CL(clCompileProgram(program, 0, NULL, options, 1, &header, &(const char *){"amount.h"}, NULL, NULL));
    return program;
}

static cl_program link_all(const char *options, cl_uint count, const cl_program *inputs, cl_int expected) {
    cl_int error;
    cl_program linked = keep_program(clLinkProgram(the.context, 0, NULL, options, count, inputs, NULL, NULL, &error));
    CHECK_EQ(error, expected);
    return linked;
}

DEVICE_TEST(objects_libraries_and_executables_survive_as_binaries) {
    set_up();
    cl_program helper = compile("uint scale(uint x) { return x * FACTOR; }", "-DFACTOR=3"),
               object = compile(MAIN, NULL);
    cl_program library = reload(link_all("-create-library", 1, &helper, CL_SUCCESS));
    cl_program whole = reload(link_all(NULL, 2, (cl_program[]){reload(object), library}, CL_SUCCESS));
    CHECK_CL(clBuildProgram(whole, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = keep_kernel(clCreateKernel(whole, "k", NULL));
    cl_mem x = new_words(0);
    CHECK_CL(clSetKernelArg(kernel, 0, sizeof x, (void *)&x));
    CHECK_CL(clEnqueueNDRangeKernel(the.queue, kernel, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, NULL));
    CHECK_WORDS(x, 3 * i + 7);
    CHECK_CONTAINS(log_of(link_all(NULL, 1, &object, CL_LINK_PROGRAM_FAILURE)), "scale");
    CHECK_CODE(clBuildProgram(whole, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION, "kernel objects");
}

TEST(a_binary_that_is_cut_or_changed_anywhere_is_refused) {
    set_up();
    size_t size;
    unsigned char *bytes = binary_of(the.program, &size);
    for (size_t i = 1; i < size; i++) {
        const unsigned char **list = (const unsigned char **)&bytes;
        CHECK_NOT_MADE(clCreateProgramWithBinary(the.context, 1, &the.device, &i, list, NULL, &error),
                       CL_INVALID_BINARY, "");
        bytes[i] ^= 1;
        CHECK_NOT_MADE(clCreateProgramWithBinary(the.context, 1, &the.device, &size, list, NULL, &error),
                       CL_INVALID_BINARY, "");
        bytes[i] ^= 1;
    }
}

static void CL_CALLBACK count_builds(cl_program program, void *count) { *(int *)count += *log_of(program) != 0; }

DEVICE_TEST(a_failed_build_calls_back_with_its_log_and_may_be_tried_again) {
    set_up();
    int failures = 0;
    cl_program program = new_source("kernel void k(global int *x) {\n  *x = VALUE;\n}");
    CHECK_CODE(clBuildProgram(program, 0, NULL, "", count_builds, &failures), CL_BUILD_PROGRAM_FAILURE, "VALUE");
    CHECK_CONTAINS(log_of(program), ":2:8: error");
    CHECK_NOT_MADE(clCreateKernel(program, "k", &error), CL_INVALID_PROGRAM_EXECUTABLE, "not been built");
    CHECK_CODE(clBuildProgram(program, 0, NULL, "-fwrong", NULL, NULL), CL_INVALID_BUILD_OPTIONS, "-fwrong");
    CHECK_CL(clBuildProgram(program, 0, NULL, "-D VALUE=1", count_builds, &failures));
    CHECK_EQ(failures, 1);
    CHECK_NOT_MADE(clCreateKernel(program, "other", &error), CL_INVALID_KERNEL_NAME, "\"other\"");
    cl_kernel kernel = keep_kernel(clCreateKernel(program, "k", NULL));
    CHECK_CODE(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, NULL, NULL), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
               "lack");
}

DEVICE_TEST(an_image_counts_as_one_argument) {
    set_up();
    cl_kernel kernel =
        new_kernel("kernel void k(write_only image1d_t a, local float *room) { local int own[8]; own[0] = 1; }", "k");
    char name[16];
    cl_uint count, space;
    cl_ulong local;
    CHECK_CL(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    CHECK_CL(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
    CHECK_CL(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL));
    CHECK_CL(clSetKernelArg(kernel, 1, 100, NULL));
    CHECK_CL(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local, NULL));
    CHECK(count == 2 && !strcmp(name, "room") && space == CL_KERNEL_ARG_ADDRESS_LOCAL && local == 132);
}

DEVICE_TEST(a_source_that_was_built_with_fast_math_is_exact_without_it) {
    set_up();
    const char *options[] = {"-cl-fast-relaxed-math", ""};
    uint32_t found = 0;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        cl_program program =
            new_source("kernel void k(global uint *x) { x[0] = as_uint(sin(ldexp(1.0f, (int)x[33]))); }");
        CHECK_CL(clBuildProgram(program, 0, NULL, options[i], NULL, NULL));
        cl_kernel kernel = keep_kernel(clCreateKernel(program, "k", NULL));
        cl_mem x = new_words(0);
        CHECK_CL(clSetKernelArg(kernel, 0, sizeof x, (void *)&x));
        CHECK_CL(clEnqueueNDRangeKernel(the.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
        found = *(uint32_t *)read_buffer(x, sizeof found);
    }
    float sine;
    memcpy(&sine, &found, sizeof sine);
    CHECK_NEAR(sine, sin(0x1p33), 1e-6);
}

/* Words 1 to 255 are subnormal floats. The kernel adds 1 to each, and leaves a subnormal half in word 0. */
static cl_mem add_subnormals(const char *options) {
    cl_program program =
        new_source("kernel void k(global uint *x) {"
                   "    size_t i = get_global_id(0);"
                   "    if (i) x[i] = as_uint(as_float(x[i]) + as_float(x[i] / (uint)i));"
                   "    else x[0] += 3, vstore_half(2 * vload_half(0, (global half *)x), 0, (global half *)x);"
                   "}");
    CHECK_CL(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = keep_kernel(clCreateKernel(program, "k", NULL));
    cl_mem x = new_words(0);
    CHECK_CL(clSetKernelArg(kernel, 0, sizeof x, (void *)&x));
    CHECK_CL(clEnqueueNDRangeKernel(the.queue, kernel, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, NULL));
    return x;
}

DEVICE_TEST(only_a_program_that_asks_for_it_flushes_subnormal_floats) {
    set_up();
    cl_mem before = add_subnormals(""), flushed = add_subnormals("-cl-denorms-are-zero"), after = add_subnormals("");
    CHECK_WORDS(before, i ? i + 1 : 6);
    CHECK_WORDS(flushed, i ? 0 : 6);
    CHECK_WORDS(after, i ? i + 1 : 6);
    volatile float least = 0x1p-149F;
    CHECK(least + least > 0);
}

DEVICE_TEST(a_kernel_may_print_in_many_short_calls) {
    enum { CALLS = 1 << 18 };
    set_up();
    if (on_backend("hip") || on_backend("level_zero"))
        SKIP("does not apply: the size of the buffer for printf is the driver's choice");
    cl_kernel kernel = new_kernel("kernel void k() { printf(\"%c\", 'a' + (int)get_global_id(0) % 26); }", "k");
    const char *path = test_format("%s/printed", test_folder());
    fflush(stdout);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), output = dup(STDOUT_FILENO);
    CHECK(file >= 0 && output >= 0 && dup2(file, STDOUT_FILENO) >= 0);
    cl_int error = clEnqueueNDRangeKernel(the.queue, kernel, 1, NULL, &(size_t){CALLS}, NULL, 0, NULL, NULL);
    if (!error) error = clFinish(the.queue);
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    close(output);
    close(file);
    CHECK_CL(error);
    CHECK_EQ(strlen(test_read_file(path, NULL)), CALLS);
}

/* cl_khr_subgroups promises that one sub-group may spin until another has stored. */
DEVICE_TEST(the_sub_group_extension_comes_only_with_independent_progress) {
    set_up();
    char extensions[4096];
    cl_bool progresses;
    CHECK_CL(clGetDeviceInfo(the.device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    CHECK_CL(clGetDeviceInfo(the.device, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, sizeof progresses,
                             &progresses, NULL));
    CHECK_EQ(strstr(extensions, "cl_khr_subgroups ") != NULL, progresses);
    if (on_backend("cpu")) CHECK(!progresses);
    if (on_backend("cuda")) CHECK(progresses);
    cl_program program = new_source("#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n"
                                    "kernel void k(global uint *x) { *x = sub_group_reduce_add(*x); }");
    CHECK_CL(clBuildProgram(program, 0, NULL, "-Werror", NULL, NULL));
}

DEVICE_TEST(a_kernels_own_array_may_fill_the_local_memory) {
    set_up();
    cl_ulong size;
    CHECK_CL(clGetDeviceInfo(the.device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof size, &size, NULL));
    cl_kernel kernel = new_kernel(test_format("kernel void k(global uint *x) { local uint own[%d]; own[x[5]] = 9;"
                                              "    barrier(CLK_LOCAL_MEM_FENCE); x[0] = own[x[4] + 1]; }",
                                              (int)size / 4),
                                  "k");
    cl_mem x = new_words(0);
    CHECK_CL(clSetKernelArg(kernel, 0, sizeof x, (void *)&x));
    CHECK_CL(clEnqueueNDRangeKernel(the.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    CHECK_WORDS(x, i ? i : 9);
}

DEVICE_TEST(kernels_see_a_macro_for_each_extension_of_the_device) {
    set_up();
    char *extensions = test_memory(8192), *source = "", *rest;
    CHECK_CL(clGetDeviceInfo(the.device, CL_DEVICE_EXTENSIONS, 8192, extensions, NULL));
    CHECK_CONTAINS(extensions, "cl_khr_icd");
    for (char *each = strtok_r(extensions, " ", &rest); each; each = strtok_r(NULL, " ", &rest))
        source = test_format("%s#ifndef %s\n#error %s\n#endif\n", source, each, each);
    new_kernel(test_format("%skernel void k(void) {}", source), "k");
}
