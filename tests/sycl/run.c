/* Runs the SYCL programs of this folder on the OpenCL driver. */
#include "programs/outcome.h"

#include <unistd.h>

static const char *device(void) { return getenv("SLUICE_TEST_DEVICE") ? getenv("SLUICE_TEST_DEVICE") : "cpu:0"; }

/* With no name, all of the program's cases. */
static const char *output_of(const char *program, const char *name) {
    const char *path = test_format("%s/%s", FOLDER, program);
    if (access(path, X_OK)) SKIP("the target sycl_programs, which needs DPC++, has not been built");
    const char *out = SUCCEED(SLUICE, "run", "--device", device(), path, name).out;
    CHECK_CONTAINS(out, "passed on sluice\n");
    return out;
}

static void check_kernels(const char *program) {
    const char *out = output_of(program, NULL);
    CHECK_CONTAINS(out, "printf: -2000 -125.00 \"text\"\n");
    CHECK_CONTAINS(out, "stream: -2000 1.5\n");
}

DEVICE_TEST(optimized_kernels_give_the_hosts_results) { check_kernels("optimized"); }
DEVICE_TEST(unoptimized_kernels_give_the_hosts_results) { check_kernels("unoptimized"); }

DEVICE_TEST(a_no_init_host_accessor_moves_no_bytes) {
    if (strcmp(device(), "cpu:0") == 0) SKIP("does not apply: the device works in host memory");
    output_of("behaviours", "no_init_moves_no_bytes");
}

DEVICE_TEST(events_that_nobody_looks_at_make_no_driver_event) { output_of("behaviours", "unseen_events_cost_nothing"); }
DEVICE_TEST(a_recorded_chain_is_a_single_path) { output_of("behaviours", "a_recorded_chain_is_a_single_path"); }

DEVICE_TEST(no_queue_is_stranded_while_the_host_waits_for_another) {
    test_setenv("SLUICE_CPU_THREADS", "4");
    output_of("behaviours", "no_queue_is_stranded");
}

DEVICE_TEST(an_old_events_status_closes_no_batch) {
    test_setenv("SLUICE_CPU_THREADS", "4");
    test_setenv("SLUICE_LINGER_US", "10000000");
    test_setenv("SLUICE_BATCH_SIZE", "64");
    test_setenv("SLUICE_REPLAY", "0");
    output_of("behaviours", "looking_closes_no_batch");
}
