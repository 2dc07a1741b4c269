/* Work sorted into levels. */
#include "backends/levels.h"

#include "support/test.h"

/* Level Zero puts a barrier ahead of a level by what its nodes follow, which must all be in earlier ones. */
TEST(a_barrier_has_a_level_of_its_own_unless_it_is_dropped) {
    operation barrier = {.kind = OPERATION_NONE}, fill = {.kind = OPERATION_FILL};
    work nodes = {(operation *[]){&barrier, &fill, &fill}, (uint32_t[]){0, 0, 1, 2}, (uint32_t[]){0, 0}, .count = 3};
    for (int drops = 0; drops < 2; drops++) {
        levels sorted;
        CHECK(levels_make(&sorted, &nodes, drops));
        uint32_t count = sorted.count, first_end = sorted.ends[0];
        levels_free(&sorted);
        CHECK_EQ(count, drops ? 1 : 2);
        CHECK_EQ(first_end, drops ? 3 : 1);
    }
}
