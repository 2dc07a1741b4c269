#include "outcome.h"

DEVICE_TEST(agrees_with_plain_c) {
    outcome ended = SUCCEED(PROGRAM, "--steps", "8", "--check", "3");
    CHECK_NEAR(number_of(ended, "error"), 0, 1e-5);
    CHECK_CONTAINS(value_of(ended, "tokens"), "245 4029 985 2410 1263 2187 3069 2435");
}

TEST(refuses_to_check_no_step) { REFUSE(2, "--check is \"0\"", PROGRAM, "--check", "0"); }

TEST(gpt2_replays_on_a_gpu_and_the_position_may_wrap) {
    test_setenv("SLUICE_TEST_DEVICE", "cuda:0");
    outcome ended = RUN(PROGRAM, "--gpt2", "--check", "2");
    if (ended.status && strstr(ended.err, "cuda:0")) SKIP("no GPU was found");
    CHECK_EQ(ended.status, 0);
    CHECK_GE(10 * number_of(ended, "replayed"), 9 * number_of(ended, "commands"));
    SUCCEED(PROGRAM, "--steps", "1", "--check", "130");
}
