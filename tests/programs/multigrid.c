#include "outcome.h"

DEVICE_TEST(takes_as_few_cycles_on_a_fine_grid_as_on_a_coarse_one) {
    for (const char *const *levels = (const char *[]){"4", "7", NULL}; *levels; levels++) {
        outcome ended = SUCCEED(PROGRAM, "--levels", *levels, "--solves", "3");
        CHECK_EQ(number_of(ended, "cycles"), 4);
        CHECK_NEAR(number_of(ended, "residual"), 2e-4, 1e-4);
    }
}

DEVICE_TEST(one_level_is_only_smoothed) {
    CHECK_EQ(number_of(SUCCEED(PROGRAM, "--levels", "1", "--solves", "1"), "side"), 3);
}

TEST(refuses_too_many_levels) { REFUSE(2, "from 1 to 11", PROGRAM, "--levels", "12"); }
