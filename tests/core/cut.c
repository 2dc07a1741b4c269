/* Where a GPU's commands are cut after a wait. */
#include "core/replay/cut.h"

#include "support/test.h"

/* Adds commands that stand for `first` and then one each, up to `total`, and waits. Gives a bit for each count after
 * which a segment ended. */
static uint64_t take_step(cutter *stream, uint32_t first, uint32_t total) {
    uint64_t cuts = 0;
    for (uint32_t done = first, count = first; done <= total; done++, count = 1)
        cuts |= (uint64_t)(cutter_add(stream, done, count, 1) == CUT_SEGMENT) << done;
    cutter_wait(stream);
    return cuts;
}

#define AT(count) (UINT64_C(1) << (count))

TEST(segments_end_at_the_points_of_the_ramp_and_after_a_head) {
    cutter *stream = test_memory(sizeof *stream);
    cutter_init(stream, (batch_size){.start = 16, .most = 16}, true);
    CHECK_EQ(take_step(stream, 1, 60), 0); /* nothing says yet that more will follow */
    CHECK_EQ(take_step(stream, 1, 60), AT(6) | AT(20) | AT(48));
    CHECK_EQ(take_step(stream, SEQUENCE_HEAD, 60), AT(SEQUENCE_HEAD) | AT(20) | AT(48));
    CHECK_EQ(take_step(stream, 19, 60), AT(20) | AT(48)); /* a cut after the first would leave one command alone */
    CHECK_EQ(take_step(stream, 1, 50), AT(6) | AT(20) | AT(48));
    CHECK_EQ(take_step(stream, 1, 50), AT(6) | AT(20)); /* too few follow the third */
}
