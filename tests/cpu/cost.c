#include "rig.h"

static float cost_after(cost_estimate *estimate, float sample, int times) {
    while (times--) cost_record(estimate, 100, sample);
    return cost_of(estimate, 100);
}

TEST(a_kernel_is_heavy_until_several_runs_were_light) {
    cost_estimate estimate = {0};
    CHECK(cost_of(&estimate, 100) > COST_BRIEF);
    CHECK(cost_after(&estimate, 20, 2) > COST_LIGHT);
    CHECK(cost_is_in_doubt(&estimate));
    CHECK(cost_after(&estimate, 20, 3) < COST_LIGHT);
}

TEST(one_slow_run_is_forgiven_and_two_are_believed) {
    cost_estimate estimate = {0};
    cost_after(&estimate, 20, 10);
    CHECK(cost_after(&estimate, 1e6F, 1) < COST_LIGHT);
    CHECK(cost_is_in_doubt(&estimate));
    CHECK(cost_after(&estimate, 20, 1) < COST_LIGHT);
    CHECK(!cost_is_in_doubt(&estimate));
    CHECK_NEAR(cost_after(&estimate, 1e6F, 2), 1e6, 1);
}

TEST(a_small_launch_says_nothing_about_a_large_one) {
    cost_table table = {0};
    cost_after(cost_for(&table, 100), 20, 10);
    CHECK(cost_of(cost_for(&table, 110), 110) < COST_LIGHT);
    CHECK(cost_of(cost_for(&table, 1000), 1000) == COST_UNKNOWN);
}
