/* Other people's libraries, unchanged, give the results of code that runs on the host. */
#include "programs/outcome.h"

static const char *device(void) { return getenv("SLUICE_TEST_DEVICE") ? getenv("SLUICE_TEST_DEVICE") : "cpu:0"; }

static void check_program(const char *name) {
    test_setenv("XDG_CACHE_HOME", test_folder());
    const char *out = SUCCEED(SLUICE, "run", "--device", device(), PYTHON, "-B", PROGRAMS, name).out;
    const char *line_before = memrchr(out, '\n', strlen(out) - !!*out); /* OpenMM's warning */
    CHECK(strtod(line_before ? line_before : out, NULL) > 0);
}

DEVICE_TEST(pyopencls_operators_give_numpys_result) { check_program("expression"); }
DEVICE_TEST(opencv_finds_the_same_edges) { check_program("opencv"); }
DEVICE_TEST(openmm_finds_the_same_forces) { check_program("openmm"); }
DEVICE_TEST(clblast_finds_the_same_product) { check_program("gemm"); }

DEVICE_TEST(clblasts_own_test_of_dot_products_passes) {
    CHECK_CONTAINS(SUCCEED(SLUICE, "run", "--device", device(), CLBLAST_TEST).out, "test(s) passed");
}
