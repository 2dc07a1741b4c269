#include "outcome.h"

#include <math.h>

TEST(the_example_sums_its_decays) {
    double sum = 0;
    for (int i = 1; i <= 1000; i++) sum += pow(1 - 0.005 * i / 1000, 200);
    CHECK_NEAR(number_of(SUCCEED(PROGRAM), "sum"), sum, 1e-6);
}

TEST(the_manuals_program_runs) { CHECK_TEXT(value_of(SUCCEED(FROM_MANUAL), "y"), "1.0 3.0 5.0 7.0"); }

TEST(a_failed_check_stops_with_the_message) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:7");
    REFUSE(1, "cpu:7", PROGRAM);
}

TEST(callbacks_events_graphs_and_strings_cross_the_bindings) {
    outcome ended = SUCCEED(BINDINGS);
    CHECK_TEXT(value_of(ended, "device"), "cpu:1 F");
    CHECK_TEXT(value_of(ended, "nodes"), "1 T");
    CHECK_TEXT(value_of(ended, "x"), "1.0 7.5 11.5 15.5 19.5 6.0");
    CHECK(value_of(ended, "task")[0] == 'T');
    CHECK_CONTAINS(value_of(ended, "task"), "not today.");
    CHECK_CONTAINS(value_of(ended, "build"), "BUILD_FAILED");
    CHECK_CONTAINS(strstr(ended.out, "build:"), "absent");
}
