#include "outcome.h"

DEVICE_TEST(follow_their_parabolas_as_the_count_changes) {
    outcome ended = SUCCEED(PROGRAM, "--steps", "400", "--rate", "20");
    CHECK_NEAR(number_of(ended, "error"), 0, 1e-10);
    CHECK_NEAR(number_of(ended, "time"), 5.7, 0.5);    /* the step has shrunk from 0.025 as they sped up */
    CHECK_LT(number_of(ended, "particles"), 20 * 300); /* and the first ones have been retired */
}

TEST(nine_commands_in_ten_replay_on_a_gpu) {
    test_setenv("SLUICE_TEST_DEVICE", "cuda:0");
    outcome ended = RUN(PROGRAM);
    if (ended.status && strstr(ended.err, "cuda:0")) SKIP("no GPU was found");
    CHECK_EQ(ended.status, 0);
    CHECK_GE(10 * number_of(ended, "replayed"), 9 * number_of(ended, "commands"));
}
