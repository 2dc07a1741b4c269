/* sluice as a contender. */
#include "sluice/rig.h"

int main(void) {
    static const work WORKS[] = {
        {"chain", run_chain},
        {"changing", run_changing},
        {"mixes", run_mixes},
        {"round-trip", run_round_trip},
        {"tasks", run_tasks},
        {"irregular", run_irregular},
        {"irregular-afresh", run_irregular_afresh},
        {"submits", run_submits},
        {"stranding", run_stranding},
        {"threads", run_threads},
        {"history", run_history},
        {"live", run_live},
        {"idle", run_idle},
        {"plan-cost", run_plan_cost},
        {"forked-plan-cost", run_forked_plan_cost},
        {"record", run_record},
        {"triad", run_triad},
        {"sum", run_sum},
        {"transfer", run_transfer},
        {"map", run_map},
        {"cg", run_cg},
        {"stepper", run_stepper},
        {"decoder", run_decoder},
        {"multigrid", run_multigrid},
        {"transport", run_transport},
        {"axpy", run_axpy},
        {"kernels", run_realistic},
        {"cold", run_cold},
        {"front-end", run_front_end},
        {0},
    };
    return trial_serve(WORKS);
}
