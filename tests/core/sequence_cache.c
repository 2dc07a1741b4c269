/* The cache of recorded sequences. */
#include "core/submit/sequence_cache.h"
#include "support/test.h"

/* The first above `after` that belongs to this pair of places. */
static uint64_t opening_after(uint64_t after, size_t pair) {
    while (period_slot(++after) != 2 * pair) continue;
    return after;
}

static uint64_t opening_in_slot(size_t pair) { return opening_after(0, pair); }

static void add(sequence_cache *known, uint64_t opening_hash, size_t launches) {
    sequence *made = calloc(1, sizeof *made);
    CHECK(made);
    made->opening = opening_hash;
    made->guards.count = launches;
    sequence_cache_add(known, made);
}

static void add_longest(sequence_cache *known, size_t pair) { add(known, opening_in_slot(pair), SEQUENCE_LONGEST); }

TEST(two_segments_of_a_loop_whose_hashes_collide_are_both_learnt) {
    static period_detector stream;
    static sequence_cache known;
    uint64_t first = opening_in_slot(3), hashes[] = {first, opening_after(first, 3)};
    for (int i = 0; i < 6; i++) {
        period_restart(&stream, 0);
        period_add(&stream, hashes[i % 2], 1);
        CHECK_EQ(period_expects_repeat(&stream), i >= 4);
        stream.signature = (uint64_t)(1 + i % 2) << 32;
        CHECK_EQ(period_remember(&stream, UINT32_MAX), i >= 2);
        period_end_segment(&stream);
    }
    for (int i = 0; i < 2; i++) add(&known, hashes[i], 1);
    CHECK(sequence_cache_find(&known, hashes[0]) && sequence_cache_find(&known, hashes[1]));
    sequence_cache_clear(&known);
}

TEST(a_full_cache_gives_up_the_least_recently_used_sequence) {
    static sequence_cache known;
    size_t room = SEQUENCE_CACHE_LAUNCHES / SEQUENCE_LONGEST, unused = 5;
    for (size_t slot = 0; slot < room; slot++) add_longest(&known, slot);
    for (size_t slot = 0; slot < room; slot++)
        CHECK(slot == unused || sequence_cache_find(&known, opening_in_slot(slot)));
    add_longest(&known, room);
    for (size_t slot = 0; slot <= room; slot++)
        CHECK_EQ(sequence_cache_find(&known, opening_in_slot(slot)) != NULL, slot != unused);
    sequence_cache_clear(&known);
}
