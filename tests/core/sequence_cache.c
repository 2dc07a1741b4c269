/* The cache of recorded sequences. */
#include "core/submit/sequence_cache.h"
#include "support/test.h"

static uint64_t opening_in_slot(size_t slot) {
    uint64_t hash = 1;
    while (period_slot(hash) != slot) hash++;
    return hash;
}

static void add_longest(sequence_cache *known, size_t slot) {
    sequence *made = calloc(1, sizeof *made);
    CHECK(made);
    made->opening = opening_in_slot(slot);
    made->guards.count = SEQUENCE_LONGEST;
    sequence_cache_add(known, made);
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
