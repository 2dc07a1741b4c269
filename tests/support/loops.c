#include "support/loops.h"

loop set_up_loop(uint32_t queue_flags) {
    set_up_counting();
    return (loop){.queue = new_queue(queue_flags), .x = new_words(LOOP_WORDS, 0), .y = new_words(LOOP_WORDS, 0)};
}

void run_turns(loop *running, loop_body *body, uint32_t turns) {
    for (uint32_t end = running->turn + turns; running->turn < end; running->turn++) body(running);
}

void run_until_replayed(loop *running, loop_body *body, uint32_t turns, unsigned percent) {
    /* OpenCL replays only where the driver offers command buffers. */
    bool required = replay_is_on() && !on_backend("opencl");
    CHECK_OK(slc_queue_wait(running->queue)); /* or earlier turns could count as replayed in the first round */
    for (unsigned round = 0; round < (required ? 60 : 2); round++) {
        mark();
        run_turns(running, body, turns);
        CHECK_OK(slc_queue_wait(running->queue));
        CHECK_LE(counted(SLC_REPLAYED_COMMANDS), counted(SLC_COMMANDS));
        if (!replay_is_on()) CHECK_EQ(counted(SLC_REPLAYED_COMMANDS), 0);
        if (counted(SLC_REPLAYED_COMMANDS) * 100 >= counted(SLC_COMMANDS) * percent) return;
        test_sleep_ms(round / 4);
    }
    if (required)
        FAIL("after %u turns only %llu of a round's %llu commands are replayed", running->turn,
             (unsigned long long)counted(SLC_REPLAYED_COMMANDS), (unsigned long long)counted(SLC_COMMANDS));
}
