/* The driver behind each loader that programs link or bring: through `sluice run`, and through its .icd file. */
#include "programs/outcome.h"

#include <glob.h>

static const char *device(void) { return getenv("SLUICE_TEST_DEVICE") ? getenv("SLUICE_TEST_DEVICE") : "cpu:0"; }

static void check_lists_sluice_once(outcome listed) {
    CHECK_CONTAINS(listed.out, "Platform #0: sluice\n");
    CHECK(!strstr(listed.out, "Platform #1"));
}

/* The first control shows that it is the loader that answers, and not the driver that the cases link. */
static void check_loader(const char *path) {
    const char *preload = test_format("LD_PRELOAD=%s", path), *vendors = test_folder();
    const char *listed = test_format("OCL_ICD_VENDORS=%s/", vendors), *libraries = getenv("LD_LIBRARY_PATH");
    const char *found = test_format("LD_LIBRARY_PATH=%s:%s", LIBRARIES, libraries ? libraries : LIBRARIES);
    const char *chosen = test_format("SLUICE_OPENCL_DEVICES=%s", device());
    test_setenv("OCL_ICD_FILENAMES", NULL);
    CHECK_CONTAINS(RUN("env", preload, listed, found, CASES, "a_map_need_not_block").out, "clGetPlatformIDs");

    test_write_file(test_format("%s/sluice.icd", vendors), test_read_file(ICD_FILE, NULL));
    check_lists_sluice_once(SUCCEED("env", preload, listed, found, chosen, CLINFO, "-l"));
    SUCCEED("env", preload, listed, found, CASES, "--device");

    test_setenv("OCL_ICD_FILENAMES", DRIVER);
    check_lists_sluice_once(SUCCEED(SLUICE, "run", "--device", device(), "env", preload, CLINFO, "-l"));
    SUCCEED(SLUICE, "run", "--device", device(), "env", preload, CASES, "--device");
}

static void free_matches(void *matches) { globfree(matches); }

static void check_loaders(const char *pattern) {
    glob_t *matches = test_memory(sizeof *matches);
    if (glob(pattern, GLOB_BRACE, NULL, matches)) SKIP("nothing matches %s", pattern);
    test_defer(free_matches, matches);
    for (size_t i = 0; i < matches->gl_pathc; i++) check_loader(matches->gl_pathv[i]);
}

DEVICE_TEST(the_driver_works_behind_the_systems_loader) {
    check_loaders("/usr/{lib64,lib/*-linux-gnu}/libOpenCL.so.1");
}

DEVICE_TEST(the_driver_works_behind_pyopencls_loader) { check_loaders(PACKAGES "/pyopencl/.libs/libOpenCL*"); }

DEVICE_TEST(the_driver_works_behind_cudas_loader) {
    check_loaders("{/usr/local/cuda/lib64," PACKAGES "/nvidia/*/lib}/libOpenCL.so.1");
}

/* Neither Debian nor conda-forge has Khronos's. */
DEVICE_TEST(the_driver_works_behind_a_named_loader) {
    if (!getenv("SLUICE_TEST_LOADER")) SKIP("does not apply: SLUICE_TEST_LOADER names none");
    check_loader(getenv("SLUICE_TEST_LOADER"));
}
