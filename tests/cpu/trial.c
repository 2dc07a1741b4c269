#include "backends/cpu/trial.h"
#include "support/test.h"

/* A loop of one kernel on a clock of its own, whose launches take so long each way. */
typedef struct loop {
    trial trial;
    uint64_t now;
} loop;

/* Gives the share of the time in which it ran whole. */
static double run_for(loop *of, uint64_t nanoseconds, uint64_t split, uint64_t whole) {
    uint64_t began = of->now, spent_whole = 0;
    while (of->now - began < nanoseconds) {
        trial_note(&of->trial, of, of->now);
        bool runs_whole = trial_runs_whole(&of->trial);
        of->now += runs_whole ? whole : split;
        spent_whole += runs_whole ? whole : 0;
    }
    return (double)spent_whole / (double)(of->now - began);
}

enum { SECOND = 1000000000 };

TEST(short_kernels_go_the_quicker_way_and_follow_when_that_changes) {
    loop one = {0};
    CHECK_NEAR(run_for(&one, SECOND, 13000, 7000), 0.98, 0.015);
    CHECK_NEAR(run_for(&one, SECOND, 6000, 7000), 0.03, 0.025);
    CHECK_NEAR(run_for(&one, SECOND, 6000, 60000), 0.02, 0.015);
}

TEST(a_lap_that_waits_for_workers_to_wake_does_not_decide_a_trial) {
    loop one = {0};
    while (!one.trial.is_challenging || trial_runs_whole(&one.trial)) run_for(&one, 1, 13000, 7000);
    run_for(&one, 500000, 100000, 7000);
    CHECK(run_for(&one, 10000000, 5000, 7000) < 0.01);
}

TEST(a_trial_whose_subject_has_gone_is_given_up) {
    loop one = {0};
    while (!trial_runs_whole(&one.trial)) run_for(&one, 1, 5000, 7000);
    trial_note(&one.trial, &one.now, one.now + TRIAL_LONGEST_LAP / 2);
    CHECK(trial_runs_whole(&one.trial));
    trial_note(&one.trial, &one.now, one.now + TRIAL_LONGEST_LAP);
    CHECK(!trial_runs_whole(&one.trial) && trial_is_of(&one.trial, &one.now));
}
