/* Where commands are cut after a wait, and which loops are held until they are whole. */
#include "core/replay/cut.h"

#include "support/test.h"

/* Adds commands that stand for `first` and then one each, up to `total`, and waits. Gives a bit for each count after
 * which a segment ended. */
static uint64_t take_step(cutter *stream, uint32_t first, bool is_head, uint32_t total) {
    uint64_t cuts = 0;
    for (uint32_t done = first, count = first; done <= total; done++, count = 1)
        cuts |= (uint64_t)(cutter_add(stream, done, count, is_head && done == first, 1) == CUT_SEGMENT) << done;
    cutter_wait(stream);
    return cuts;
}

#define AT(count) (UINT64_C(1) << (count))

TEST(segments_end_at_the_points_of_the_ramp_and_after_a_head) {
    cutter *stream = test_memory(sizeof *stream);
    cutter_init(stream, (batch_size){.start = 16, .most = 16}, true);
    CHECK_EQ(take_step(stream, 1, false, 60), 0); /* nothing says yet that more will follow */
    CHECK_EQ(take_step(stream, 1, false, 60), AT(6) | AT(20) | AT(48));
    CHECK_EQ(take_step(stream, SEQUENCE_HEAD, true, 60), AT(SEQUENCE_HEAD) | AT(20) | AT(48));
    CHECK_EQ(take_step(stream, SEQUENCE_HEAD, false, 60), AT(20) | AT(48));
    CHECK_EQ(take_step(stream, 19, false, 60),
             AT(20) | AT(48)); /* a cut after the first would leave one command alone */
    CHECK_EQ(take_step(stream, 1, false, 50), AT(6) | AT(20) | AT(48));
    CHECK_EQ(take_step(stream, 1, false, 50), AT(6) | AT(20)); /* too few follow the third */
}

/* A step of 12 commands and a wait, in which the caller may pause after the third. Gives whether it was held. */
static bool hold_step(cutter *stream, bool pauses) {
    bool is_held = false;
    for (uint32_t i = 1; i <= 12; i++) {
        cutter_add(stream, i, 1, false, i);
        is_held = stream->is_known;
        if (pauses && i == 3) cutter_closed_early(stream, i, true);
    }
    cutter_closed_early(stream, 12, false);
    cutter_wait(stream);
    return is_held;
}

/* Of 1,000 steps, of which one in `period` has a pause. */
static uint32_t count_held(uint32_t period) {
    cutter *stream = test_memory(sizeof *stream);
    cutter_init(stream, (batch_size){.start = 16, .most = 16}, false);
    uint32_t held = 0;
    for (uint32_t step = 1; step <= 1000; step++) held += hold_step(stream, step % period == 0);
    return held;
}

TEST(a_loop_is_still_held_after_a_chance_pause) { CHECK_GE(count_held(40), 900); }

TEST(a_loop_that_keeps_pausing_is_seldom_held) {
    CHECK_LE(count_held(1), 10);
    CHECK_LE(count_held(3), 50);
}
