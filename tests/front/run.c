/* `sluice run`: what it shows a program, and its options. */
#include "programs/outcome.h"

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

static void check_lists_only_sluice(outcome listed, size_t platforms) {
    CHECK_EQ(count_of(listed.out, "Platform #"), platforms);
    CHECK_EQ(count_of(listed.out, ": sluice\n"), platforms);
}

TEST(a_program_sees_a_platform_for_each_chosen_device_and_no_other) {
    test_setenv("SLUICE_DISCRETE_CPUS", "2");
    check_lists_only_sluice(SUCCEED(SLUICE, "run", "--device", "cpu:*", CLINFO, "-l"), 3);
    check_lists_only_sluice(SUCCEED(SLUICE, "run", "--device", "cpu:1", "--", CLINFO, "-l"), 1);
}

TEST(clinfo_gets_an_answer_to_each_query) {
    const char *all = SUCCEED(SLUICE, "run", CLINFO).out;
    CHECK_CONTAINS(all, "OpenCL 3.0 sluice");
    CHECK(!strstr(all, ": error ") && !strstr(all, "size mismatch"));
}

TEST(the_opencl_back_end_leaves_the_driver_out) {
    test_setenv("OCL_ICD_VENDORS", DRIVER);
    const char *selector = "ONEAPI_DEVICE_SELECTOR=*:*", *reason = "it is sluice's own driver";
    CHECK_CONTAINS(SUCCEED("/usr/bin/env", selector, SLUICE, "devices").out, reason);
    CHECK_CONTAINS(SUCCEED(SLUICE, "run", "env", selector, SLUICE, "devices").out, reason);
}

TEST(a_pyopencl_solver_is_right_and_leaves_a_trace) {
    const char *trace = test_format("%s/run.json", test_folder());
    test_setenv("XDG_CACHE_HOME", test_folder());
    SUCCEED(SLUICE, "run", "--device", "cpu:0", "--trace", trace, PYTHON, "-B", PROGRAMS, "solver");
    CHECK_GT(number_of(SUCCEED(SLUICE, "report", trace), "commands"), 3000);
}

TEST(the_log_gets_the_cause_of_each_failure) {
    const char *log = test_format("%s/log", test_folder());
    const char *script = "import pyopencl as cl; cl.Buffer(cl.create_some_context(False), 1, 0)";
    REFUSE(1, "INVALID_BUFFER_SIZE", SLUICE, "run", "--log", log, PYTHON, "-c", script);
    CHECK_CONTAINS(test_read_file(log, NULL), "clCreateBuffer: size is 0");
    REFUSE(1, "cannot write", SLUICE, "run", "--log", test_folder(), "true");
}

TEST(run_passes_arguments_and_the_exit_status_on) {
    CHECK_TEXT(REFUSE(7, "", SLUICE, "run", "sh", "-c", "printf %s \"$0\"; exit 7", "--help").out, "--help");
    CHECK_CONTAINS(SUCCEED(SLUICE, "run", "--help").out, "--device SELECTOR");
    REFUSE(2, "no program is named", SLUICE, "run");
    REFUSE(2, "--trace needs a value", SLUICE, "run", "--trace");
    REFUSE(2, "unknown option \"--fast\"", SLUICE, "run", "--fast", "true");
    REFUSE(1, "no device matches \"cpu:9", SLUICE, "run", "--device", "cpu:9", "true");
    REFUSE(127, "cannot start no-such-program", SLUICE, "run", "no-such-program");
}
