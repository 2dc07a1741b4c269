/* How much a lane may prepare, by what its commands have earned. */
#include "core/replay/allowance.h"

#include "support/test.h"

enum { NODES = 128, MICROSECOND = 1000, SECOND = 1000000000 };

/* Of so many batches of NODES commands, each of which asks for a form. */
static uint64_t count_forms(uint64_t batches, uint64_t command_time, bool is_replayed) {
    allowance own = {0};
    uint64_t forms = 0;
    for (uint64_t i = 1; i <= batches; i++) {
        allowance_earn(&own, NODES, i * NODES * command_time);
        if (is_replayed) allowance_earn_by_replay(&own, NODES, 0);
        forms += allowance_spend(&own, NODES, true);
    }
    return forms;
}

TEST(a_new_lane_can_afford_any_turn_and_no_more) {
    allowance own = {0};
    CHECK(!allowance_spend(&own, NODES, true));
    CHECK(allowance_spend(&own, TURN_LONGEST, true));
    CHECK(!allowance_spend(&own, 1, true));
}

TEST(direct_launches_pay_for_one_node_in_forty_and_replayed_ones_for_more) {
    CHECK_EQ(count_forms(20, MICROSECOND, false), 0);
    CHECK_EQ(count_forms(4000, MICROSECOND, false), 97);
    CHECK_EQ(count_forms(4000, MICROSECOND, true), 873);
}

TEST(slow_commands_pay_by_their_time_and_an_idle_lane_earns_little) {
    CHECK_EQ(count_forms(3, UINT64_C(60) * MICROSECOND, false), 1);
    allowance own = {0};
    for (uint64_t i = 1; i <= 10; i++) allowance_earn(&own, 1, i * SECOND);
    CHECK(!allowance_spend(&own, NODES, true));
}

TEST(forms_of_unexpected_batches_cannot_starve_a_segment) {
    allowance own = {0};
    uint64_t unexpected = 0;
    for (uint64_t i = 1; i <= 1000; i++) {
        allowance_earn(&own, NODES, i);
        unexpected += allowance_spend(&own, 4, false);
    }
    CHECK_GT(unexpected, 0);
    CHECK(allowance_spend(&own, SEGMENT_LONGEST - ALLOWANCE_FORM_NODES, true));
}
