#include "outcome.h"

static const char TWO_KERNELS[] = "kernel void first(global int *x) { x[get_global_id(0)] = 4321; }\n"
                                  "kernel void second(global int *x) { x[get_global_id(0)] = 8765; }\n";

TEST(compile_prints_each_targets_own_code) {
    const char *path = file_holding("k.cl", TWO_KERNELS), *targets[] = {"cpu", "cuda", "hip", "opencl"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const char *code = SUCCEED(PROGRAM, "compile", "--target", targets[i], path).out;
        CHECK(strstr(code, "4321") && strstr(code, "8765"));
        CHECK_EQ(strstr(code, "__global__") != NULL, i == 1 || i == 2);
        CHECK_EQ(strstr(code, "\nkernel void") != NULL, i == 3);
    }
}

TEST(compile_can_print_one_kernel) {
    const char *path = file_holding("k.cl", TWO_KERNELS),
               *code = SUCCEED(PROGRAM, "compile", "--kernel=second", path).out;
    CHECK(!strstr(code, "4321") && strstr(code, "8765"));
    REFUSE(1, "has no kernel \"third\"", PROGRAM, "compile", "--kernel", "third", path);
}

TEST(compile_keeps_each_flag_one_word) {
    char *folder = test_format("%s", file_holding("say \"hi\" there.h", "#define ADDED 1357\n"));
    *strrchr(folder, '/') = '\0';
    const char *path = file_holding("k.cl", "#include HEADER\nkernel void k(global TYPE *x) { *x = ADDED; }\n");
    outcome made =
        SUCCEED(PROGRAM, "compile", "-I", folder, "-DHEADER=<say \"hi\" there.h>", "-D", "TYPE=unsigned int", path);
    CHECK_CONTAINS(made.out, "1357");
}

TEST(compile_gives_diagnostics_and_no_code) {
    const char *path = file_holding("bad.cl", "kernel void k(global int *x) {\n    *x = missing;\n}\n");
    CHECK_TEXT(REFUSE(1, "bad.cl:2:10:", PROGRAM, "compile", "--target=cuda", path).out, "");
    REFUSE(1, "cannot open absent.cl", PROGRAM, "compile", "absent.cl");
}

TEST(devices_lists_what_is_there_and_why_the_rest_is_not) {
    test_setenv("SLUICE_DISCRETE_CPUS", "1");
    const char *out = SUCCEED(PROGRAM, "devices").out, *missing = strstr(out, "Back ends with no device:\n");
    CHECK(strncmp(out, "cpu:0 ", 6) == 0 && strstr(out, "\ncpu:1 "));
    CHECK(missing && strstr(missing, "\ncuda ") && strstr(missing, "\nlevel_zero ") && !strstr(missing, "\ncpu"));
    test_setenv("SLUICE_TEST_DEVICE", "cpu:what");
    REFUSE(1, "what", PROGRAM, "devices");
}

TEST(misuse_gets_the_usage) {
    REFUSE(2, "usage: sluice COMMAND", PROGRAM);
    REFUSE(2, "no command \"complie\"", PROGRAM, "complie");
    REFUSE(2, "expected a file", PROGRAM, "compile");
    REFUSE(2, "--target needs a value", PROGRAM, "compile", "k.cl", "--target");
    REFUSE(2, "-D needs a value", PROGRAM, "compile", "k.cl", "-D");
    REFUSE(2, "\"ptx\", but must be cpu, cuda, hip or opencl", PROGRAM, "compile", "--target", "ptx", "k.cl");
    CHECK_CONTAINS(SUCCEED(PROGRAM, "--help").out, "devices");
    CHECK_CONTAINS(SUCCEED(PROGRAM, "compile", "--help").out, "--target");
    CHECK_TEXT(SUCCEED(PROGRAM, "--version").out,
               test_format("sluice %d.%d.%d\n", SLC_VERSION / 10000, SLC_VERSION / 100 % 100, SLC_VERSION % 100));
}
