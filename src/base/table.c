#include "base/table.h"

#include "base/mix.h"

#include <stdlib.h>

static table_entry *probe(const index_table *within, uint64_t key) {
    size_t at = mix(0, key);
    for (;; at++) {
        table_entry *entry = &within->entries[at & (within->capacity - 1)];
        if (!entry->is_taken || entry->key == key) return entry;
    }
}

uint32_t *table_at(index_table *within, uint64_t key) {
    if (2 * within->count >= within->capacity) {
        index_table grown = {.count = within->count, .capacity = within->capacity ? 2 * within->capacity : 16};
        grown.entries = calloc(grown.capacity, sizeof *grown.entries);
        if (!grown.entries) return NULL;
        for (size_t i = 0; i < within->capacity; i++)
            if (within->entries[i].is_taken) *probe(&grown, within->entries[i].key) = within->entries[i];
        free(within->entries);
        *within = grown;
    }
    table_entry *entry = probe(within, key);
    if (!entry->is_taken) {
        *entry = (table_entry){key, TABLE_NEW, 1};
        within->count++;
    }
    return &entry->value;
}

const uint32_t *table_find(const index_table *within, uint64_t key) {
    const table_entry *entry = within->capacity ? probe(within, key) : NULL;
    return entry && entry->is_taken ? &entry->value : NULL;
}

void table_free(index_table *unused) {
    free(unused->entries);
    *unused = (index_table){0};
}
