/* How many laps a trial takes. */
#include "backends/fusion/trial.h"

#include "support/test.h"

/* With laps of so many microseconds. */
static uint32_t count_laps_apart(uint64_t fused, uint64_t apart) {
    fusion_trial trial = {0};
    for (fusion_turn turn; (turn = fusion_next_turn(&trial)).is_timed;)
        fusion_note_lap(&trial, turn.fuses, 1000 * (turn.fuses ? fused : apart));
    CHECK_EQ(fusion_next_turn(&trial).fuses, fused < apart);
    return trial.laps[false];
}

TEST(only_a_clear_win_in_long_laps_ends_a_trial_early) {
    CHECK_EQ(count_laps_apart(1000, 9000), 1);
    CHECK_EQ(count_laps_apart(1000, 1500), FUSION_LAPS);
    CHECK_EQ(count_laps_apart(10, 9000), FUSION_LAPS);
    CHECK_EQ(count_laps_apart(9000, 1000), FUSION_LAPS);
}
