/* A buffer's interval map, against an array with an entry for each byte. */
#include "core/objects/intervals.h"
#include "support/test.h"

#include <string.h>

enum { SIZE = 3000 };

static size_t below(unsigned *seed, size_t bound) { return (size_t)rand_r(seed) % bound; }

static region any_region(unsigned *seed) {
    static const size_t pitches[] = {7, 64, 64, 100, 256};
    size_t pitch = pitches[below(seed, COUNT_OF(pitches))], size = 1 + below(seed, below(seed, 4) ? pitch : SIZE);
    size_t offset = below(seed, SIZE - size + 1);
    return region_of_rows(offset, size, size > pitch ? 1 : 1 + below(seed, (SIZE - offset - size) / pitch + 1), pitch);
}

static void fill(uint64_t *bytes, region where, uint64_t value) {
    CHECK_LE(where.offset + region_extent(where), SIZE);
    for (size_t n = 0; n < where.size * where.rows; n++)
        bytes[where.offset + n / where.size * where.pitch + n % where.size] = value;
}

static bool copy_out(interval *state, region where, void *bytes) {
    fill(bytes, where, state->valid);
    return true;
}

static size_t write_region(interval_map *map, region where, uint64_t value) {
    interval_vector pieces = {0};
    CHECK(intervals_select(map, &where, &pieces));
    size_t count = pieces.count;
    for (size_t i = 0; i < count; i++) pieces.items[i]->valid = value;
    vector_free(&pieces);
    return count;
}

TEST(a_map_says_of_each_byte_what_was_last_written_to_it) {
    static uint64_t expected[SIZE], found[SIZE];
    for (unsigned first = 1; first <= 60; first++) {
        unsigned seed = first;
        interval_map map;
        CHECK(intervals_init(&map, SIZE, 1));
        fill(expected, region_of_bytes(0, SIZE), 1);
        for (int step = 0; step < 40; step++) {
            region where = any_region(&seed);
            uint64_t value = 1 + below(&seed, 3);
            write_region(&map, where, value);
            fill(expected, where, value);
            if (!below(&seed, 4)) intervals_sweep(&map, 0);
            memset(found, 0, sizeof found);
            CHECK(intervals_visit(&map, region_of_bytes(0, SIZE), false, copy_out, found));
            if (memcmp(found, expected, sizeof found) != 0) FAIL("seed %u, step %d: the map differs", first, step);
        }
        intervals_free(&map);
    }
}

TEST(tiles_of_two_pitches_in_one_buffer_take_one_interval_each) {
    const size_t half = 1 << 20;
    interval_map map;
    CHECK(intervals_init(&map, 2 * half, 1));
    for (size_t column = 0; column < 8; column++) {
        CHECK_EQ(write_region(&map, region_of_rows(column * 256, 256, 8, half / 8), 2), 1);
        CHECK_EQ(write_region(&map, region_of_rows(half + column * 2, 2, 1024, 1024), 2), 1);
    }
    CHECK_LE(map.count, 2 * 9);
    intervals_free(&map);
}
