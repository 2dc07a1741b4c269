#include "core/submit/repertoire.h"

enum {
    OPENINGS = 256,
    SIGHTINGS = 512,
    MOST_LAUNCHES = 16384, /* in all of its refrains, at about 1 KB each */
    /* A passage that comes back less often belongs to a loop that would not fit, and would only push others out. */
    HORIZON = MOST_LAUNCHES / 2,
    FIRST_CREDIT = 4,
    COMPLETION_CREDIT = 2, /* a long loop's last passage is a false start, and that must not cost it its refrain */
    MOST_CREDIT = 16,
    MOST_SETBACKS = 6
};

typedef struct opening_entry {
    uint64_t opening;
    refrain *known;
    uint32_t rest; /* passages to let pass before another is written down */
    uint8_t credit, setbacks;
    bool is_wanted;
} opening_entry;

typedef struct sighting {
    uint64_t hash, when;
} sighting;

struct repertoire {
    opening_entry entries[OPENINGS];
    sighting sightings[SIGHTINGS];
    size_t launches, next_to_drop;
};

repertoire *repertoire_create(void) { return calloc(1, sizeof(repertoire)); }

static opening_entry *entry_for(repertoire *known, uint64_t hash) { return &known->entries[hash % OPENINGS]; }

static void drop(repertoire *known, opening_entry *entry) {
    if (entry->known) known->launches -= entry->known->whole.nodes.count;
    refrain_release(entry->known);
    entry->known = NULL;
}

void repertoire_free(repertoire *unused) {
    for (size_t i = 0; unused && i < OPENINGS; i++) drop(unused, &unused->entries[i]);
    free(unused);
}

static void set_back(repertoire *known, opening_entry *entry) {
    drop(known, entry);
    entry->rest = 1U << (2 * entry->setbacks);
    entry->setbacks += entry->setbacks < MOST_SETBACKS;
}

refrain *repertoire_find(repertoire *known, uint64_t hash, bool *is_wanted) {
    opening_entry *entry = entry_for(known, hash);
    if (entry->opening != hash) return NULL;
    *is_wanted = entry->is_wanted && !entry->known;
    entry->is_wanted = false;
    return entry->known;
}

bool repertoire_note(repertoire *known, uint64_t hash, uint64_t passage_hash, uint64_t now) {
    sighting *seen = &known->sightings[passage_hash % SIGHTINGS], before = *seen;
    *seen = (sighting){passage_hash, now};
    if (before.hash != passage_hash || now - before.when > HORIZON) return false;
    opening_entry *entry = entry_for(known, hash);
    if (entry->opening != hash) {
        if (entry->known && --entry->credit) return true;
        drop(known, entry);
        *entry = (opening_entry){.opening = hash};
    }
    entry->is_wanted = !entry->rest;
    entry->rest -= entry->rest != 0;
    return true;
}

void repertoire_add(repertoire *known, uint64_t hash, refrain *sealed) {
    opening_entry *entry = entry_for(known, hash);
    entry->is_wanted = false;
    if (!sealed) {
        set_back(known, entry);
        return;
    }
    while (known->launches + sealed->whole.nodes.count > MOST_LAUNCHES)
        set_back(known, &known->entries[known->next_to_drop++ % OPENINGS]);
    known->launches += sealed->whole.nodes.count;
    entry->known = sealed;
    entry->credit = FIRST_CREDIT;
}

void repertoire_judge(repertoire *known, uint64_t hash, bool was_completed) {
    opening_entry *entry = entry_for(known, hash);
    if (!was_completed) {
        if (!--entry->credit) set_back(known, entry);
    } else if (entry->credit + COMPLETION_CREDIT <= MOST_CREDIT) {
        entry->credit += COMPLETION_CREDIT;
    } else {
        entry->setbacks = 0;
    }
}
