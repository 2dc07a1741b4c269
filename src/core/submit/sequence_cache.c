#include "core/submit/sequence_cache.h"

static void drop(sequence_cache *known, sequence **slot) {
    if (*slot) known->launches -= (*slot)->guards.count;
    sequence_free(*slot);
    *slot = NULL;
}

void sequence_cache_clear(sequence_cache *known) {
    for (size_t i = 0; i < PERIOD_OPENINGS; i++) drop(known, &known->slots[i]);
}

/* Of its two places, the one that has it; or else an empty one, or the one that was used less recently. */
static sequence **slot_for(sequence_cache *known, uint64_t opening_hash) {
    sequence **two = &known->slots[period_slot(opening_hash)];
    for (int i = 0; i < 2; i++)
        if (two[i] && two[i]->opening == opening_hash) return two + i;
    return two + (two[0] && (!two[1] || two[1]->last_use < two[0]->last_use));
}

sequence *sequence_cache_find(sequence_cache *known, uint64_t opening_hash) {
    sequence *found = *slot_for(known, opening_hash);
    if (!found || found->opening != opening_hash) return NULL;
    found->last_use = ++known->clock;
    return found;
}

bool sequence_cache_make_room(sequence_cache *known, uint64_t opening_hash) {
    sequence *other = *slot_for(known, opening_hash);
    return !other || !sequence_cache_charge(known, other);
}

static sequence **least_recently_used(sequence_cache *known) {
    sequence **oldest = known->slots;
    for (sequence **each = known->slots; each < known->slots + PERIOD_OPENINGS; each++)
        if (*each && (!*oldest || (*each)->last_use < (*oldest)->last_use)) oldest = each;
    return oldest;
}

void sequence_cache_add(sequence_cache *known, sequence *sealed) {
    sequence **slot = slot_for(known, sealed->opening);
    drop(known, slot);
    while (known->launches + sealed->guards.count > SEQUENCE_CACHE_LAUNCHES) drop(known, least_recently_used(known));
    known->launches += sealed->guards.count;
    sealed->credit = SEQUENCE_FIRST_CREDIT;
    sealed->last_use = ++known->clock;
    *slot = sealed;
}

bool sequence_cache_charge(sequence_cache *known, sequence *mismatched) {
    if (--mismatched->credit) return true;
    drop(known, slot_for(known, mismatched->opening));
    return false;
}

bool sequence_cache_credit(sequence *completed) {
    bool has_most = completed->credit + SEQUENCE_COMPLETION_CREDIT > SEQUENCE_MOST_CREDIT;
    if (!has_most) completed->credit += SEQUENCE_COMPLETION_CREDIT;
    return has_most;
}
